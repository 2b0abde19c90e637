"""Where a face is, and the array types that the tracker's parts exchange."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Xyxy = tuple[float, float, float, float]


class Pose(NamedTuple):
    """A box by its centre, turned clockwise by `angle` radians. Pixel (0, 0) spans 0 to 1."""

    x: float
    y: float
    width: float
    height: float
    angle: float = 0.0

    @classmethod
    def from_xyxy(cls, xyxy: Xyxy) -> Self:
        left, top, right, bottom = map(float, xyxy)
        return cls((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)

    @property
    def xyxy(self) -> Xyxy:
        """The upright box of the same centre and size."""
        half_width, half_height = self.width / 2, self.height / 2
        return (self.x - half_width, self.y - half_height, self.x + half_width, self.y + half_height)

    @property
    def size(self) -> float:
        return (self.width * self.height) ** 0.5

    def scaled(self, across: float, down: float | None = None) -> Self:
        return self._replace(width=self.width * across, height=self.height * (down or across))

    def boxes_from(self, other: "Pose") -> float:
        """The distance between the centres along the worse axis, in this box's widths or heights."""
        return max(abs(self.x - other.x) / self.width, abs(self.y - other.y) / self.height)

    def share_inside(self, frame_shape: tuple[int, ...]) -> float:
        left, top, right, bottom = self.xyxy
        across = min(right, frame_shape[1]) - max(left, 0)
        down = min(bottom, frame_shape[0]) - max(top, 0)
        return max(across, 0) * max(down, 0) / (self.width * self.height)

    def jittered(self, rng: np.random.Generator, count: int, amount: float) -> Floats:
        """Rows of poses, shifted, stretched and turned at random by about `amount` of the box."""
        spread = amount * np.array([self.width / 2, self.height / 2, self.width, self.height, 1.5])
        return (self + spread * rng.standard_normal((count, 5))).astype(np.float32)
