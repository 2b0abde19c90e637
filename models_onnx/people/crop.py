"""The turned square of a picture that a network is shown."""

import math
from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, slots=True)
class Crop:
    """Its centre and side are in pixels. At angle 0 it is upright, and it turns clockwise, in radians."""

    x: float
    y: float
    side: float
    angle: float = 0.0

    @classmethod
    def whole(cls, picture: NDArray[Any]) -> Self:
        """The square that just holds the picture."""
        height, width = picture.shape[:2]
        return cls(width / 2, height / 2, max(width, height))

    @classmethod
    def around(cls, xyxy: ArrayLike, scale: float = 1.0) -> Self:
        """The upright square on a box's centre, `scale` times its longer side."""
        x1, y1, x2, y2 = np.asarray(xyxy, float).tolist()
        return cls((x1 + x2) / 2, (y1 + y2) / 2, scale * max(x2 - x1, y2 - y1))

    @classmethod
    def towards(cls, centre_xy: NDArray[Any], top_xy: NDArray[Any]) -> Self:
        """The square on a centre whose top edge has its middle at another point."""
        dx, dy = float(top_xy[0] - centre_xy[0]), float(top_xy[1] - centre_xy[1])
        return cls(float(centre_xy[0]), float(centre_xy[1]), 2 * math.hypot(dx, dy), math.atan2(dx, -dy))

    @property
    def xy(self) -> NDArray[np.float32]:
        return np.array([self.x, self.y], np.float32)

    @property
    def xyxy(self) -> tuple[float, float, float, float]:
        """Its box, were it upright."""
        half = self.side / 2
        return self.x - half, self.y - half, self.x + half, self.y + half

    def scaled(self, scale: float, raised: float = 0.0) -> Self:
        """Grown about its centre, once that has moved towards its own top by a share of its side."""
        x = self.x + raised * self.side * math.sin(self.angle)
        y = self.y - raised * self.side * math.cos(self.angle)
        return type(self)(x, y, self.side * scale, self.angle)

    def cut(self, picture: NDArray[Any], size_px: int, replicate: bool = False) -> NDArray[Any]:
        """Its pixels. Beyond the picture they are black, or with `replicate` those of the nearest edge."""
        cos, sin = self.side * math.cos(self.angle) / size_px, self.side * math.sin(self.angle) / size_px
        # OpenCV counts from the centre of the first pixel, and places count from its corner.
        middle = (size_px - 1) / 2
        x, y = self.x - 0.5 - (cos - sin) * middle, self.y - 0.5 - (sin + cos) * middle
        return cv2.warpAffine(
            picture,
            np.array([[cos, -sin, x], [sin, cos, y]]),
            (size_px, size_px),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE if replicate else cv2.BORDER_CONSTANT,
        )

    def to_picture(self, shares_xy: NDArray[Any]) -> NDArray[np.float32]:
        """Points that run from 0 to 1 across the crop, in pixels of the picture."""
        return ((shares_xy - 0.5) @ self._axes() + self.xy).astype(np.float32)

    def to_shares(self, points_xy: NDArray[Any]) -> NDArray[np.float32]:
        """The inverse of `to_picture`."""
        return ((points_xy - self.xy) @ self._axes().T / self.side**2 + 0.5).astype(np.float32)

    def _axes(self) -> NDArray[np.float64]:
        cos, sin = self.side * math.cos(self.angle), self.side * math.sin(self.angle)
        return np.array([[cos, sin], [-sin, cos]])
