"""A calibration in words."""

import math
from dataclasses import dataclass

from calibration.model import Calibration, Intrinsics


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a calibration job measured, and how each view fared."""

    calibration: Calibration
    views: tuple[tuple[str, str], ...] = ()  # a view's name, and its error or why it was left out
    notes: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        return "\n".join((*describe_parts(self.calibration), *self.notes))


def _camera(title: str, camera: Intrinsics) -> str:
    (fx, fy), (cx, cy), (width, height) = camera.focal_xy, camera.centre_xy, camera.size_wh
    angle_deg = math.degrees(2 * math.atan(width / 2 / fx))
    error = "" if camera.error_px is None else f", error {camera.error_px:.2f} px"
    return (
        f"{title}: {width}×{height}, focal length {fx:.1f}, {fy:.1f} px ({angle_deg:.0f}° wide), "
        f"centre {cx:.1f}, {cy:.1f}{error}"
    )


def describe_parts(calibration: Calibration) -> list[str]:
    """A line for each part."""
    cameras = (("Colour camera", calibration.color), ("Depth camera", calibration.depth))
    lines = [_camera(title, camera) for title, camera in cameras if camera]
    if pose := calibration.depth_to_color:
        lines.append(f"Depth to colour: baseline {1000 * pose.baseline_m:.1f} mm")
    if curve := calibration.disparity:
        lines.append(f"Disparity: metres = 1 / ({curve.offset:.5f} - {-curve.slope:.7f} d)")
    if floor := calibration.floor:
        lines.append(
            f"Floor: the camera is {floor.height_m:.3f} m up, tilted {abs(floor.tilt_deg):.1f}° "
            f"{'down' if floor.tilt_deg >= 0 else 'up'}, rolled {floor.roll_deg:z.1f}°"
        )
    if road := calibration.road:
        span_m = max(math.dist(a, b) for a in road.ground_m for b in road.ground_m)
        lines.append(f"Road: {len(road.image_xy)} points, up to {span_m:.1f} m apart")
    return lines
