"""A frame at the three sizes that the model reads, and what has changed in it."""

from dataclasses import dataclass, field
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from models_onnx.people import Crop
from pipeline.analyzers.people.person import Box
from pipeline.analyzers.people.settings import SETTINGS

_GREY_PIXELS = 640 * 480
_THUMBNAIL_CELLS = 80 * 60
_PATCH_PX = 24
_FLAT_LEVELS = 8.0  # keeps the noise of a flat patch from counting as change


@dataclass(frozen=True, slots=True, eq=False)
class Picture:
    rgb: NDArray[np.uint8]
    time_s: float
    grey: NDArray[np.uint8]
    grey_px: int  # pixels of `rgb` across one of `grey`
    thumbnail: NDArray[np.uint8]  # in colour, since a hand may be as bright as the wall behind it
    cell_px: int
    _changes: dict[float, NDArray[np.bool_]] = field(default_factory=dict)

    @classmethod
    def of(cls, rgb: NDArray[np.uint8], time_s: float) -> Self:
        small, grey_px = rgb, 1
        while small.shape[0] * small.shape[1] > _GREY_PIXELS and min(small.shape[:2]) > 1:
            small, grey_px = _halved(small), 2 * grey_px
        grey, cell_px = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), grey_px
        while small.shape[0] * small.shape[1] > 2 * _THUMBNAIL_CELLS and min(small.shape[:2]) > 1:
            small, cell_px = _halved(small), 2 * cell_px
        return cls(rgb, time_s, grey, grey_px, small, cell_px)

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.rgb.shape[1], self.rgb.shape[0]

    def holds(self, points: NDArray[np.float32]) -> NDArray[np.bool_]:
        """Which points are inside it."""
        return np.asarray(((points[:, :2] >= 0) & (points[:, :2] < self.size_wh)).all(axis=1))

    def cut_grey(self, crop: Crop, size_px: int) -> NDArray[np.uint8]:
        step = self.grey_px
        return Crop(crop.x / step, crop.y / step, crop.side / step, crop.angle).cut(self.grey, size_px, True)

    def patch(self, crop: Crop) -> NDArray[np.float32]:
        """A crop's look, small and regardless of brightness, for `patch_change`."""
        patch = _halved(self.cut_grey(crop, 2 * _PATCH_PX)).astype(np.float32)
        mean, deviation = cv2.meanStdDev(patch)
        return (patch - np.float32(mean[0, 0])) / np.float32(deviation[0, 0] + _FLAT_LEVELS)

    def changed_since(self, earlier: "Picture") -> NDArray[np.bool_]:
        """The cells of the thumbnail that differ from an earlier picture's."""
        if earlier.time_s not in self._changes:
            levels = cv2.absdiff(self.thumbnail, earlier.thumbnail)
            self._changes[earlier.time_s] = (
                cv2.inRange(levels, (0, 0, 0), (SETTINGS.changed_levels,) * 3) == 0
            )
        return self._changes[earlier.time_s]

    def cells(self, xyxy: Box) -> tuple[slice, slice]:
        """The thumbnail's rows and columns under a box."""
        x1, y1, x2, y2 = (max(round(edge / self.cell_px), 0) for edge in xyxy)
        return slice(y1, y2), slice(x1, x2)


def patch_change(before: NDArray[np.float32], after: NDArray[np.float32]) -> float:
    return float(cv2.norm(before, after, cv2.NORM_L2)) / _PATCH_PX


def _halved(picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
    height, width = picture.shape[0] // 2, picture.shape[1] // 2
    halved: NDArray[np.uint8] = cv2.resize(picture[: 2 * height, : 2 * width], (width, height))
    return halved
