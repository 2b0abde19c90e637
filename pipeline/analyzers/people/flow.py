"""Carries points from one frame to the next by Lucas-Kanade optical flow."""

import cv2
import numpy as np
from numpy.typing import NDArray

from models_onnx.people import Crop
from pipeline.analyzers.people.picture import Picture

_SIZE_PX = 96  # flow is found in a crop of this size, so its cost and reach are the same at any distance
_ROUND_TRIP_PX = 1.0
_OPTIONS = {
    "winSize": (9, 9),
    "maxLevel": 3,
    "criteria": (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03),
}


def flow(
    before: Picture, after: Picture, crop: Crop, points: NDArray[np.float32]
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """How far each point in a crop has moved, and whether following it back returns it to its start."""
    first, second = before.cut_grey(crop, _SIZE_PX), after.cut_grey(crop, _SIZE_PX)
    start = crop.to_shares(points) * _SIZE_PX - 0.5
    end, found, _ = cv2.calcOpticalFlowPyrLK(first, second, start, None, **_OPTIONS)
    back, found_back, _ = cv2.calcOpticalFlowPyrLK(second, first, end, None, **_OPTIONS)
    sure = (found & found_back)[:, 0].astype(bool) & (np.abs(back - start).max(axis=1) < _ROUND_TRIP_PX)
    return crop.to_picture((end + 0.5) / _SIZE_PX) - points, sure


def median(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """Of each column. NumPy's own takes ten times as long on so few rows."""
    ordered = np.sort(rows, axis=0)
    middle: NDArray[np.float32] = (ordered[len(rows) // 2] + ordered[(len(rows) - 1) // 2]) / 2
    return middle
