"""Empty rooms with a floor to stand on: recorded ones, and synthetic ones for the camera angles they lack."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from calibration.defaults import nominal_camera
from calibration.errors import CalibrationError
from calibration.floor import fit_floor, heights_m
from calibration.geometry import as_tuples, ray_grid
from calibration.model import Floor, Intrinsics
from models_onnx.gesturer import DEPTH_WH, downsample_depth
from pipeline.sources.demo import camera as demo_camera
from pipeline.sources.demo.stage import Stage
from training.gesturer.clips import floor_axes

_USUAL_HEIGHT_M = 1.2


@dataclass(frozen=True, slots=True, eq=False)
class Room:
    depth_mm: NDArray[np.uint16]  # At `DEPTH_WH`.
    floor: Floor


def level_floor(camera: Intrinsics) -> Floor:
    """The guess for a view that shows no floor: a level camera at chest height."""
    return Floor((0.0, -1.0, 0.0), _USUAL_HEIGHT_M, camera)


def recorded_room(depth_mm: NDArray[np.uint16], camera: Intrinsics | None = None) -> Room:
    """A floor that is out of view is put below everything that is in view."""
    camera = camera or nominal_camera((depth_mm.shape[1], depth_mm.shape[0]))
    try:
        floor = fit_floor(depth_mm, camera)
    except CalibrationError:
        floor = level_floor(camera)
        lowest_m = float(np.nanpercentile(heights_m(depth_mm, floor), 1))
        floor = replace(floor, height_m=floor.height_m - min(lowest_m, 0.0))
    return Room(downsample_depth(depth_mm), floor)


def enlarged(room: Room, scale: float) -> Room:
    """The same view of a larger room, which leaves space for people far from the camera."""
    depth_mm = np.minimum(room.depth_mm * scale, 20_000).astype(np.uint16)
    return Room(depth_mm, replace(room.floor, height_m=min(room.floor.height_m * scale, 2.6)))


def demo_room() -> Room:
    return Room(downsample_depth(Stage().room_depth_mm), demo_camera.FLOOR)


def synthetic_room(holes_like: Room, rng: np.random.Generator) -> Room:
    """Walls and boxy furniture, from a camera at any usual height, tilt and roll."""
    height_m = rng.uniform(0.6, 2.8)
    tilt_deg = np.degrees(np.arctan2(height_m - 1.0, rng.uniform(2, 4.5))) + rng.uniform(-6, 10)
    up = Rotation.from_euler("xz", (tilt_deg, rng.normal(0, 3)), degrees=True).apply((0, -1, 0))
    floor = Floor(as_tuples(up), height_m, Intrinsics.pinhole(DEPTH_WH, rng.uniform(110, 150)))
    rays = (ray_grid(floor.camera).reshape(-1, 3) @ floor_axes(floor)).T

    def span(center: NDArray[np.float64], half: NDArray[np.float64]) -> tuple[NDArray[np.float32], ...]:
        """The depths at which each ray enters and leaves a box that is turned at random."""
        turn = Rotation.from_euler("y", rng.uniform(-0.7, 0.7)).as_matrix()
        offset, inverse = turn @ (center - (0, height_m, 0)), 1 / ((turn @ rays).astype(np.float32) + 1e-9)
        near, far = ((offset + side * half).astype(np.float32)[:, None] * inverse for side in (-1, 1))
        return np.minimum(near, far).max(axis=0), np.maximum(near, far).min(axis=0)

    depth_m = span(np.array([0, 1.7, 1.0]), np.array([rng.uniform(1.1, 4.5), 1.7, rng.uniform(2.5, 7)]))[1]
    for _ in range(rng.integers(2, 16)):
        half = rng.uniform((0.05, 0.03, 0.05), (0.7, 0.5 if rng.random() < 0.7 else 1.0, 0.4))
        center = np.array([rng.uniform(-3, 3), half[1] + 0.7 * (rng.random() < 0.3), rng.uniform(1.6, 6.5)])
        enter, leave = span(center, half)
        depth_m = np.where((enter > 0.5) & (enter < leave), np.minimum(depth_m, enter), depth_m)
    depth_m = depth_m.reshape(DEPTH_WH[::-1])
    seen = (depth_m < rng.uniform(4, 12)) & ((holes_like.depth_mm > 0) | (rng.random() < 0.5))
    if rng.random() < 0.04:  # A source that removes the background.
        seen[:] = False
    return Room((depth_m * seen * 1000).astype(np.uint16), floor)
