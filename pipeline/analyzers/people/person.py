"""What the people model knows of each person in a frame, and the names of the landmarks."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Box = tuple[float, float, float, float]
Side = Literal["left", "right"]
Pose = Literal["fist", "palm", "point", "victory", "thumb_up", "thumb_down", "ok"]

SIDES: tuple[Side, Side] = ("left", "right")
# A body's landmarks. Each pair is the person's left, then their right.
NOSE = 0
HEAD = list(range(11))
EARS, SHOULDERS, ELBOWS, WRISTS, HIPS = [7, 8], [11, 12], [13, 14], [15, 16], [23, 24]
LITTLE_FINGERS, INDEX_FINGERS, THUMBS = [17, 18], [19, 20], [21, 22]
# A hand's landmarks: the wrist, and then four a finger, from its base to its tip.
WRIST, THUMB_TIP, INDEX_TIP = 0, 4, 8


@dataclass(frozen=True, slots=True, eq=False)
class TrackedHand:
    side: Side
    points: NDArray[np.float32]  # 21 rows of x, y and z, in pixels
    world_m: NDArray[np.float32]  # its shape in metres, about its centre
    pose: Pose | None
    pinch: float


@dataclass(frozen=True, slots=True, eq=False)
class TrackedPerson:
    id: int
    xyxy: Box
    face_xyxy: Box | None
    body: NDArray[np.float32] | None  # 33 rows of x, y and visibility
    hands: tuple[TrackedHand, ...]
    px_per_m: float  # how large they appear
    outline: NDArray[np.float32] | None
    distance_m: float | None = None


def box_of(points: NDArray[np.float32]) -> Box:
    (x1, y1), (x2, y2) = points[:, :2].min(axis=0).tolist(), points[:, :2].max(axis=0).tolist()
    return x1, y1, x2, y2


def px_per_m(points: NDArray[np.float32], world_m: NDArray[np.float32]) -> float:
    """How large something appears, from the spread of its landmarks in the picture and in the world."""
    spread_px, spread_m = points[:, :2].var(axis=0).sum(), world_m[:, :2].var(axis=0).sum()
    return max(float(np.sqrt(spread_px / max(spread_m, 1e-6))), 1.0)
