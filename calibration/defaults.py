"""Nominal cameras, a Kinect v1 above all, used until their owner measures better ones."""

from calibration.model import Calibration, Disparity, Intrinsics, Pose, Size

_VGA = (640, 480)
_COLOR_FOCAL_PX = 525.0
_DEPTH_FOCAL_PX = 580.0
_PROJECTOR_BASELINE_M = 0.075
_DISPARITY_AT_INFINITY = 1090
_DISPARITY_STEPS_PER_PX = 8
_METRE_STEPS = _PROJECTOR_BASELINE_M * _DEPTH_FOCAL_PX * _DISPARITY_STEPS_PER_PX

KINECT_V1_COLOR = Intrinsics.pinhole(_VGA, _COLOR_FOCAL_PX)
KINECT_V1_DEPTH = Intrinsics.pinhole(_VGA, _DEPTH_FOCAL_PX)
KINECT_V1_POSE = Pose(((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)), (-0.025, 0.0, 0.0))
KINECT_V1_DISPARITY = Disparity(_DISPARITY_AT_INFINITY / _METRE_STEPS, -1 / _METRE_STEPS)
KINECT_V1 = Calibration(
    color=KINECT_V1_COLOR, depth=KINECT_V1_DEPTH, depth_to_color=KINECT_V1_POSE, disparity=KINECT_V1_DISPARITY
)


def nominal_camera(size_wh: Size, *, registered: bool = False) -> Intrinsics:
    """A camera as wide as a Kinect v1's depth camera, or as its colour camera for ``registered`` depth."""
    focal_px = _COLOR_FOCAL_PX if registered else _DEPTH_FOCAL_PX
    return Intrinsics.pinhole(size_wh, focal_px * size_wh[0] / _VGA[0])


def any_camera(size_wh: Size) -> Intrinsics:
    """A camera of ordinary width, for work in which the true one matters little."""
    return Intrinsics.pinhole(size_wh, float(max(size_wh)))
