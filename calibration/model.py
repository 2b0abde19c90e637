"""What a calibration holds. These types are also the JSON file format, so fields are only ever added.

Camera axes are OpenCV's: x right, y down, z forward. A pixel's centre has whole coordinates.
"""

import math
from typing import Annotated, Self

import msgspec
from msgspec.structs import replace

from calibration.errors import CalibrationError

FORMAT_VERSION = 1
MAX_SIDE_PX = 32768
_ASPECT_TOLERANCE = 0.005  # 854×480 stands for 16:9

Side = Annotated[int, msgspec.Meta(gt=0, le=MAX_SIDE_PX)]
Size = tuple[Side, Side]
Point = tuple[float, float]
Vector = tuple[float, float, float]
Matrix = tuple[Vector, Vector, Vector]


def same_shape(a_wh: Size, b_wh: Size) -> bool:
    """Whether two picture sizes have one aspect ratio."""
    return math.isclose(a_wh[0] * b_wh[1], a_wh[1] * b_wh[0], rel_tol=_ASPECT_TOLERANCE)


def _scales(measured_wh: Size, wanted_wh: Size) -> Point:
    if not same_shape(measured_wh, wanted_wh):
        raise CalibrationError(
            f"the calibration was measured at {measured_wh[0]}×{measured_wh[1]}, and the picture is "
            f"{wanted_wh[0]}×{wanted_wh[1]}, which has another aspect ratio. Calibrate again at this size."
        )
    return wanted_wh[0] / measured_wh[0], wanted_wh[1] / measured_wh[1]


def _scale_point(xy: Point, scales: Point) -> Point:
    return (xy[0] + 0.5) * scales[0] - 0.5, (xy[1] + 0.5) * scales[1] - 0.5


def _dot(a: Vector, b: Vector) -> float:
    return sum(p * q for p, q in zip(a, b, strict=True))


class Intrinsics(msgspec.Struct, frozen=True, omit_defaults=True):
    """One camera's pinhole model and lens distortion, in OpenCV's terms."""

    camera_matrix: Matrix
    distortion: tuple[float, ...]
    size_wh: Size
    error_px: float | None = None  # RMS reprojection error, where it was measured

    def __post_init__(self) -> None:
        numbers = (*self.camera_matrix[0], *self.camera_matrix[1], *self.distortion)
        if not all(map(math.isfinite, numbers)) or min(self.focal_xy) <= 0:
            raise ValueError("the focal lengths must be positive, and every number finite")
        if tuple(self.camera_matrix[2]) != (0, 0, 1):
            raise ValueError("the last row of camera_matrix must be 0, 0, 1 (is it transposed?)")
        if len(self.distortion) not in (0, 4, 5, 8, 12, 14):
            raise ValueError(f"distortion has {len(self.distortion)} numbers, not 4, 5, 8, 12 or 14")

    @classmethod
    def pinhole(cls, size_wh: Size, focal_px: float) -> Self:
        """A camera with square pixels, no distortion and its axis through the picture's centre."""
        cx, cy = (size_wh[0] - 1) / 2, (size_wh[1] - 1) / 2
        return cls(((focal_px, 0.0, cx), (0.0, focal_px, cy), (0.0, 0.0, 1.0)), (0.0,) * 5, size_wh)

    @property
    def focal_xy(self) -> Point:
        return self.camera_matrix[0][0], self.camera_matrix[1][1]

    @property
    def centre_xy(self) -> Point:
        return self.camera_matrix[0][2], self.camera_matrix[1][2]

    def rescaled(self, size_wh: Size) -> Self:
        """The same camera at another resolution. Another aspect ratio is refused."""
        if size_wh == self.size_wh:
            return self
        scales = _scales(self.size_wh, size_wh)
        cx, cy = _scale_point(self.centre_xy, scales)
        fx, fy = self.focal_xy[0] * scales[0], self.focal_xy[1] * scales[1]
        matrix = ((fx, self.camera_matrix[0][1] * scales[0], cx), (0.0, fy, cy), (0.0, 0.0, 1.0))
        error_px = None if self.error_px is None else self.error_px * scales[0]
        return replace(self, camera_matrix=matrix, size_wh=size_wh, error_px=error_px)


class Pose(msgspec.Struct, frozen=True):
    """Moves a point between two cameras' axes: ``rotation @ point + translation_m``."""

    rotation: Matrix
    translation_m: Vector

    def __post_init__(self) -> None:
        rows = self.rotation
        if not all(abs(_dot(rows[i], rows[j]) - (i == j)) < 0.01 for i in range(3) for j in range(3)):
            raise ValueError("rotation is not a rotation matrix")
        if not self.baseline_m < 5:
            raise ValueError(f"the cameras are {self.baseline_m:.0f} m apart: give the translation in metres")

    @property
    def baseline_m(self) -> float:
        return math.hypot(*self.translation_m)


class Disparity(msgspec.Struct, frozen=True):
    """A Kinect v1's raw disparity ``d`` as a distance: ``metres = 1 / (offset + slope * d)``."""

    offset: float
    slope: float

    def __post_init__(self) -> None:
        if not (0 < self.offset < math.inf and -math.inf < self.slope < 0):
            raise ValueError("offset must be positive and slope negative")


class Floor(msgspec.Struct, frozen=True):
    """The floor as ``camera`` sees it: a point is ``normal @ point + height_m`` metres above the floor."""

    normal: Vector  # of unit length, pointing up
    height_m: float
    camera: Intrinsics  # of the depth picture that it was measured on

    def __post_init__(self) -> None:
        if not (abs(math.hypot(*self.normal) - 1) < 0.01 and 0 < self.height_m < math.inf):
            raise ValueError("normal must have length 1, and height_m must be positive")

    @property
    def tilt_deg(self) -> float:
        """How far the camera looks down from level; negative when it looks up."""
        return math.degrees(math.atan2(-self.normal[2], math.hypot(self.normal[0], self.normal[1])))

    @property
    def roll_deg(self) -> float:
        """How far the camera is turned clockwise about its axis, seen from behind."""
        return math.degrees(math.atan2(-self.normal[0], -self.normal[1]))


class Road(msgspec.Struct, frozen=True):
    """Points on a flat road: where each is in the picture, and where on the ground."""

    image_xy: tuple[Point, ...]
    ground_m: tuple[Point, ...]
    size_wh: Size

    def __post_init__(self) -> None:
        if len(self.image_xy) != len(self.ground_m) or len(self.image_xy) < 4:
            raise ValueError("image_xy and ground_m must list the same four or more points")

    def rescaled(self, size_wh: Size) -> Self:
        if size_wh == self.size_wh:
            return self
        scales = _scales(self.size_wh, size_wh)
        return replace(self, image_xy=tuple(_scale_point(p, scales) for p in self.image_xy), size_wh=size_wh)


class Calibration(msgspec.Struct, frozen=True, kw_only=True):
    """Whatever is known of one camera. Every part is optional."""

    version: int = FORMAT_VERSION
    color: Intrinsics | None = None
    depth: Intrinsics | None = None
    depth_to_color: Pose | None = None
    disparity: Disparity | None = None
    floor: Floor | None = None
    road: Road | None = None

    @property
    def parts(self) -> tuple[str, ...]:
        """The names of the parts that are present."""
        return tuple(name for name in self.__struct_fields__[1:] if getattr(self, name) is not None)

    def updated(self, newer: "Calibration | None") -> Self:
        """This calibration, with each part that ``newer`` has taken from it."""
        if newer is None:
            return self
        return replace(self, **{part: getattr(newer, part) for part in newer.parts})

    def rescaled(self, color_wh: Size | None, depth_wh: Size | None = None) -> Self:
        """The calibration for pictures of these sizes; ``None`` leaves that camera's parts alone."""
        color, road, depth = self.color, self.road, self.depth
        if color_wh:
            color, road = color and color.rescaled(color_wh), road and road.rescaled(color_wh)
        if depth_wh:
            depth = depth and depth.rescaled(depth_wh)
        return replace(self, color=color, road=road, depth=depth)
