"""Pixels to rays and points, and back, for a calibrated camera."""

from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from calibration.model import Disparity, Intrinsics

Floats = NDArray[np.float64]

DISPARITY_HOLE = 2047
_MAX_DISPARITY_RANGE_M = 10.0
_UNDISTORT_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-3)


def as_tuples(array: ArrayLike) -> Any:
    """An array as the nested tuples of plain floats that a calibration stores."""
    values = np.asarray(array, dtype=float)
    return tuple(values.tolist()) if values.ndim == 1 else tuple(as_tuples(row) for row in values)


def opencv_model(camera: Intrinsics) -> tuple[Floats, Floats]:
    """The camera matrix and distortion coefficients, as OpenCV takes them."""
    return np.array(camera.camera_matrix), np.array(camera.distortion or (0.0,) * 5)


def rays(camera: Intrinsics, pixels_xy: ArrayLike) -> Floats:
    """Each pixel's direction, with the lens distortion removed: (n, 3), with z = 1."""
    pixels = np.asarray(pixels_xy, dtype=float).reshape(-1, 2)
    if any(camera.distortion) and len(pixels):
        matrix, distortion = opencv_model(camera)
        xy = cv2.undistortPoints(pixels[:, None], matrix, distortion, criteria=_UNDISTORT_CRITERIA)
    else:
        xy = (pixels - camera.centre_xy) / camera.focal_xy
    return np.column_stack([xy.reshape(-1, 2), np.ones(len(pixels))])


@lru_cache(maxsize=4)
def ray_grid(camera: Intrinsics) -> NDArray[np.float32]:
    """``rays`` for every pixel: (height, width, 3), read-only."""
    width, height = camera.size_wh
    pixels = np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1)
    grid = rays(camera, pixels).astype(np.float32).reshape(height, width, 3)
    grid.flags.writeable = False
    return grid


def project(camera: Intrinsics, points: ArrayLike) -> Floats:
    """The pixels at which points in the camera's axes appear: (n, 2)."""
    xyz = np.asarray(points, dtype=float).reshape(-1, 1, 3)
    return cv2.projectPoints(xyz, np.zeros(3), np.zeros(3), *opencv_model(camera))[0].reshape(-1, 2)


@lru_cache(maxsize=4)
def _millimetre_table(disparity: Disparity) -> NDArray[np.uint16]:
    inverse_m = disparity.offset + disparity.slope * np.arange(DISPARITY_HOLE + 1)
    seen = inverse_m >= 1 / _MAX_DISPARITY_RANGE_M
    seen[[0, DISPARITY_HOLE]] = False
    return np.where(seen, np.rint(1000 / np.where(seen, inverse_m, 1)), 0).astype(np.uint16)


def disparity_to_mm(raw: NDArray[np.uint16], disparity: Disparity) -> NDArray[np.uint16]:
    """A Kinect v1's 11-bit picture in millimetres, with 0 for holes."""
    return _millimetre_table(disparity).take(raw, mode="clip")
