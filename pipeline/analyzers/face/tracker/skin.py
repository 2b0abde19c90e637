"""The paper's skin search: the pixels whose Cg and Cr are close to the face's own."""

import cv2
import numpy as np

from pipeline.analyzers.face.tracker.pose import Bytes, Pose, Xyxy
from pipeline.analyzers.face.tracker.sampling import crop

_SIDE = 100
_TO_CG_CR = np.array([[-81.085, 112.0, -30.915], [112.0, -93.786, -18.214]], np.float32).T / 255


class SkinModel:
    """On grey video every pixel matches, so the search area is the whole frame."""

    def __init__(self, rgb: Bytes, face: Pose, tolerance: float) -> None:
        self._tolerance = tolerance
        self.adopt(rgb, face)

    def adopt(self, rgb: Bytes, face: Pose) -> None:
        self._centre = np.median(crop(rgb, face.scaled(0.6), (12, 12)).reshape(-1, 3) @ _TO_CG_CR, axis=0)

    def map(self, rgb: Bytes) -> Bytes:
        """The whole frame at 100x100: 255 on skin, else 0."""
        rows, columns = rgb.shape[:2]
        return self._mask(crop(rgb, Pose.from_xyxy((0, 0, columns, rows)), (_SIDE, _SIDE)))

    def share(self, rgb: Bytes, box: Pose) -> float:
        return float(self._mask(crop(rgb, box.scaled(0.8), (16, 16))).mean()) / 255

    def _mask(self, rgb: Bytes) -> Bytes:
        low, high = self._centre - self._tolerance, self._centre + self._tolerance
        return cv2.inRange(rgb @ _TO_CG_CR, tuple(low.tolist()), tuple(high.tolist()))


def skin_regions(skin_map: Bytes, frame_shape: tuple[int, ...], least_area: float) -> list[Xyxy]:
    """The bounding boxes, in the frame, of the connected regions of at least `least_area` of its pixels."""
    across, down = frame_shape[1] / _SIDE, frame_shape[0] / _SIDE
    return [
        (x * across, y * down, (x + width) * across, (y + height) * down)
        for x, y, width, height, area in cv2.connectedComponentsWithStats(skin_map)[2][1:].tolist()
        if area * across * down >= least_area
    ]
