"""Names a hand's pose by rule, from the shape of its landmarks. The rules hold for either hand."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipeline.analyzers.people.person import INDEX_TIP, THUMB_TIP, WRIST, Pose, px_per_m

_KNUCKLES, _TIPS = [5, 9, 13, 17], [8, 12, 16, 20]
_LITTLE_KNUCKLE = 17
_INDEX_AND_MIDDLE_JOINTS = [5, 6, 7, 10, 11]


@dataclass(frozen=True, slots=True)
class PoseSettings:
    """Lengths are in palms, from the wrist to the knuckles."""

    # A fingertip's distance from the wrist, over its knuckle's: near 1.8 when straight, and 0.8 in a fist.
    extended: float = 1.4
    curled: float = 1.3
    bent: float = 0.85  # the index finger's over the middle finger's; 0.93 when both are straight
    thumb_clear: float = 0.4  # of the thumb's tip from the curled fingers
    thumb_folded: float = 0.75  # of the thumb's tip from the little finger's knuckle
    thumb_spread: float = 1.0  # the same
    thumb_tilt_degrees: float = 50.0
    touching: float = 0.2  # between the tips of the thumb and the index finger
    apart: float = 0.9
    ok_pinch: float = 0.6


SETTINGS = PoseSettings()


def pose_of(points: NDArray[np.float32], world_m: NDArray[np.float32]) -> Pose | None:
    """`points` are in the picture, which says where up is, and `world_m` are the same in metres."""
    # The network places the two apart. The picture's are truer across the view, and the world's in depth.
    reach = (_reach(points) + _reach(world_m)) / 2
    fingers = "".join(
        "|" if one > SETTINGS.extended else "." if one < SETTINGS.curled else "?" for one in reach
    )
    from_thumb = _lengths(world_m - world_m[THUMB_TIP]) / _palm(world_m)
    index_is_bent = reach[0] < SETTINGS.bent * reach[1]
    if fingers.endswith("|||") and index_is_bent and pinch_of(points, world_m) > SETTINGS.ok_pinch:
        return "ok"
    match fingers:
        case "||||":
            return "palm" if from_thumb[_LITTLE_KNUCKLE] > SETTINGS.thumb_folded else None
        case "||..":
            return "victory" if from_thumb[_LITTLE_KNUCKLE] < SETTINGS.thumb_spread else None
        case "|...":
            return "point"
        case "....":
            clear = from_thumb[_INDEX_AND_MIDDLE_JOINTS].min() > SETTINGS.thumb_clear
            return _thumb_pose(points) if clear else "fist"
    return None


def pinch_of(points: NDArray[np.float32], world_m: NDArray[np.float32]) -> float:
    """From 0, with the thumb and the index finger wide apart, to 1, with their tips together."""
    # The picture places tips better than the world landmarks do, but only those have a true depth.
    across = math.dist(points[THUMB_TIP, :2], points[INDEX_TIP, :2]) / px_per_m(points, world_m)
    gap = math.hypot(across, (world_m[THUMB_TIP, 2] - world_m[INDEX_TIP, 2]) / 2) / _palm(world_m)
    return min(max((SETTINGS.apart - gap) / (SETTINGS.apart - SETTINGS.touching), 0.0), 1.0)


def _thumb_pose(points: NDArray[np.float32]) -> Pose | None:
    dx, dy = (points[THUMB_TIP, :2] - points[_LITTLE_KNUCKLE, :2]).tolist()
    if math.degrees(math.atan2(abs(dx), abs(dy))) > SETTINGS.thumb_tilt_degrees:
        return None
    return "thumb_up" if dy < 0 else "thumb_down"


def _reach(points: NDArray[np.float32]) -> NDArray[np.float32]:
    return _lengths(points[_TIPS] - points[WRIST]) / _lengths(points[_KNUCKLES] - points[WRIST])


def _palm(world_m: NDArray[np.float32]) -> float:
    return float(_lengths(world_m[_KNUCKLES] - world_m[WRIST]).mean())


def _lengths(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    lengths: NDArray[np.float32] = np.maximum(np.sqrt((rows * rows).sum(axis=1)), 1e-6)
    return lengths
