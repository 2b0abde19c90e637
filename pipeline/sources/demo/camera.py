"""The demo's camera. World axes, in metres: x to the right, y up from the floor, z away from the camera."""

import math

import numpy as np
from numpy.typing import NDArray

from calibration.model import Floor, Intrinsics

SIZE_WH = (640, 480)
FOCAL_PX = 525.0
INTRINSICS = Intrinsics.pinhole(SIZE_WH, FOCAL_PX)
CENTER_XY = INTRINSICS.centre_xy
HEIGHT_M = 1.4
TILT_DEG = 10.0  # Below the horizon.

_SIN, _COS = math.sin(math.radians(TILT_DEG)), math.cos(math.radians(TILT_DEG))
#: Rows: the camera's right, down and forward directions in the world.
CAMERA_AXES = np.array([[1.0, 0.0, 0.0], [0.0, -_COS, -_SIN], [0.0, -_SIN, _COS]])
POSITION = np.array([0.0, HEIGHT_M, 0.0])
FLOOR = Floor((0.0, -_COS, -_SIN), HEIGHT_M, INTRINSICS)


def project(points_xyz: NDArray[np.float64]) -> NDArray[np.float64]:
    """World points, (..., 3), as pixel column, pixel row and depth in metres."""
    seen = (points_xyz - POSITION) @ CAMERA_AXES.T
    seen[..., :2] = seen[..., :2] * (FOCAL_PX / seen[..., 2:]) + CENTER_XY
    return seen
