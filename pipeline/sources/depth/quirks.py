"""What is true of the OpenNI2 drivers that misreport their sensors, from their source code."""

from dataclasses import dataclass

from calibration.model import Size


@dataclass(frozen=True, slots=True)
class Quirks:
    always_mirrored: bool = False  # with mirroring off, whatever a stream says of itself
    size_wh: Size | None = None  # the mode in which both streams fill their pictures and line up
    focal_px: float | None = None  # at that size


# The SDK's pictures are mirrored. Its depth stream says so, and its colour stream cannot say.
_KINECT_SDK = Quirks(always_mirrored=True)
# Its default mode puts depth in a corner of 640×480, and it states a Kinect v1's field of view.
# It registers by drawing colour into the depth camera's view.
_FREENECT2 = Quirks(always_mirrored=True, size_wh=(512, 424), focal_px=365.0)


def quirks_of(uri: str) -> Quirks:
    """Both drivers call their sensor "Microsoft Kinect", as libfreenect's does, so only the URI tells."""
    if uri.startswith("freenect2://"):
        return _FREENECT2
    return _KINECT_SDK if uri.upper().startswith("USB\\") else Quirks()  # Windows' name for the connection


def is_alias(uri: str) -> bool:
    """libfreenect2's driver lists each sensor once more for each of its depth modes."""
    return uri.startswith("freenect2://") and "&depth-size=" in uri
