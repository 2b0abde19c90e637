"""A single person over time, as 3D points that can be stood anywhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numba import njit
from numpy.typing import NDArray

from calibration.model import Floor

Role = Literal["gesture", "still", "moving"]
HEAD, STIRRING = 1, 2  # A point's flags.
_HEAD_RADIUS_MM = 140
_STIR_MM, _STIR_FRAMES = 100, 3


@dataclass(frozen=True, slots=True, eq=False)
class Clip:
    """Points at 30 fps, in millimetres: x to the right, y up from the floor, z away, radius, and flags."""

    points: NDArray[np.int16]
    starts: NDArray[np.int64]  # Frame i has the points from starts[i] to starts[i + 1].
    solid: bool = False  # Whole spheres, seen from any side; a recording shows the front alone.

    def __len__(self) -> int:
        return len(self.starts) - 1

    @classmethod
    def of(cls, frames: Sequence[NDArray[np.floating]]) -> "Clip":
        """From each frame's spheres."""
        return cls(np.concatenate(frames).astype(np.int16), np.cumsum([0, *map(len, frames)]), solid=True)


@dataclass(frozen=True, slots=True)
class Take:
    """A stretch of a clip, `first` to `last` inclusive, in which the person does one thing."""

    clip: Clip
    first: int
    last: int
    role: Role
    name: str
    speed_m_s: float = 0.0  # For a walk on the spot: how fast to carry it across the floor.


def floor_axes(floor: Floor) -> NDArray[np.float64]:
    """Columns: right, up and away along the floor, in the camera's axes."""
    up = np.array(floor.normal)
    away = np.array([0.0, 0.0, 1.0]) - up * up[2]
    away /= np.linalg.norm(away)
    return np.column_stack([np.cross(away, up), up, away])


@njit(cache=True, nogil=True)
def _lift(
    depth_mm: NDArray[np.uint16], axes: NDArray[np.float64], focal_px: float
) -> tuple[NDArray[np.int16], NDArray[np.int64]]:
    frames, height, width = depth_mm.shape
    points = np.zeros((np.count_nonzero(depth_mm), 5), np.int16)
    starts, n = np.zeros(frames + 1, np.int64), 0
    for t in range(frames):
        before = depth_mm[max(t - _STIR_FRAMES, 0)]
        for row in range(1, height - 1):
            for column in range(1, width - 1):
                z = float(depth_mm[t, row, column])
                if z == 0:
                    continue
                x, y = (column - (width - 1) / 2) * z / focal_px, (row - (height - 1) / 2) * z / focal_px
                for axis in range(3):
                    points[n, axis] = round(x * axes[0, axis] + y * axes[1, axis] + z * axes[2, axis])
                points[n, 3] = np.ceil(0.64 * z / focal_px)
                # A pixel beside the old outline is the sensor's flicker, not a limb on the move.
                stirring = True
                for dy, dx in ((0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)):
                    stirring &= abs(before[row + dy, column + dx] - z) > _STIR_MM
                points[n, 4] = STIRRING * stirring
                n += 1
        starts[t + 1] = n
    return points[:n], starts


@njit(cache=True, nogil=True)
def _mark_heads(points: NDArray[np.int16], starts: NDArray[np.int64]) -> None:
    """The head is the highest part above the trunk that is wider than a hand."""
    for t in range(len(starts) - 1):
        body = points[starts[t] : starts[t + 1]]
        if len(body) == 0:
            continue
        middle = np.median(body[body[:, 1] >= body[:, 1].mean(), 0])
        above = body[np.abs(body[:, 0] - middle) < 150]
        if len(above) == 0:
            continue
        heights = np.sort(above[:, 1])
        hand = int(0.5 * (60 / body[0, 3]) ** 2)  # The points that a hand covers.
        center_y = heights[max(len(heights) - 1 - hand, 0)] - 60
        skull = above[above[:, 1] >= center_y]
        x, z = np.median(skull[:, 0]), np.median(skull[:, 2])
        for point in body:
            if (point[0] - x) ** 2 + (point[1] - center_y) ** 2 + (
                point[2] - z
            ) ** 2 / 2 < _HEAD_RADIUS_MM**2:
                point[4] |= HEAD


def clip_from_depth(person_mm: NDArray[np.uint16], floor: Floor, *, measured: bool = True) -> Clip:
    """From cut-out frames, time first. Where the floor is not `measured`, the feet give its height."""
    focal_px = floor.camera.focal_xy[0] * person_mm.shape[2] / floor.camera.size_wh[0]
    points, starts = _lift(np.ascontiguousarray(person_mm), floor_axes(floor), focal_px)
    some = points[::17]
    ground_mm = -1000 * floor.height_m if measured else np.percentile(some[:, 1], 0.3)
    points[:, :3] -= np.array([np.median(some[:, 0]), ground_mm, np.median(some[:, 2])], np.int16)
    _mark_heads(points, starts)
    return Clip(points, starts)
