"""Who does what, and when. The last frame leads back into the first, so the demo loops."""

import math
from dataclasses import dataclass

from pipeline.sources.demo.skeleton import STRIDE_M, Gesture, Pose, ease, gesture_angles

DURATION_S = 20.0
FPS = 30.0
_RAISE_S, _TURN_S = 0.4, 0.45


@dataclass(frozen=True, slots=True)
class Turn:
    """One figure's turn to gesture, from the arm's first movement to its last."""

    figure: int
    gesture: Gesture
    arm: int  # 0 is on the left of the picture.
    start_s: float
    end_s: float


@dataclass(frozen=True, slots=True)
class Route:
    """Where a figure stands, and its walk out of the picture and back."""

    x_m: float
    z_m: float
    away_x_m: float
    leave_s: float
    return_s: float
    walk_s: float


ROUTES = (
    Route(-0.88, 2.75, -2.3, leave_s=4.6, return_s=7.6, walk_s=2.0),
    Route(0.0, 2.35, 2.1, leave_s=12.9, return_s=16.6, walk_s=2.7),
    Route(0.92, 2.85, 2.35, leave_s=8.4, return_s=11.0, walk_s=2.0),
)
TURNS = (
    Turn(0, "wave", 0, 0.8, 4.0),
    Turn(2, "circle", 1, 4.8, 7.8),
    Turn(1, "wave", 1, 8.8, 12.0),
    Turn(0, "swipe", 0, 14.2, 17.2),
)
#: The figure whose face is tracked from the first frame.
LEAD_FIGURE = 1


def turn_at(time_s: float) -> Turn | None:
    """The gesture being made, if any."""
    return next((turn for turn in TURNS if turn.start_s <= time_s < turn.end_s), None)


def pose_at(figure: int, time_s: float) -> Pose:
    """A figure's pose."""
    route = ROUTES[figure]
    x_m, yaw, gait, walked_m = route.x_m, 0.0, 0.0, 0.0
    for start_s, way_m in (
        (route.leave_s, route.away_x_m - route.x_m),
        (route.return_s, route.x_m - route.away_x_m),
    ):
        share = min(max((time_s - start_s) / route.walk_s, 0.0), 1.0)
        moved_m = way_m * (0.35 * share + 0.65 * ease(share))
        x_m, walked_m = x_m + moved_m, walked_m + abs(moved_m)
        inside_s = min(time_s - start_s, start_s + route.walk_s - time_s)
        gait += ease(inside_s / _TURN_S)
        yaw += math.copysign(1.25, way_m) * ease(inside_s / _TURN_S / 1.5 + 0.4)
    sway = 0.018 * math.sin(2 * math.pi * time_s * (3 + figure) / DURATION_S + 2 * figure)
    arm, raised = (0.0, 0.0, 0.0, 0.0), [0.0, 0.0]
    turn = turn_at(time_s)
    if turn is not None and turn.figure == figure:
        arm = gesture_angles(turn.gesture, time_s - turn.start_s)
        raised[turn.arm] = ease(min(time_s - turn.start_s, turn.end_s - time_s) / _RAISE_S)
        sway += 0.03 * (raised[0] - raised[1])
    phase = 2 * math.pi * walked_m / STRIDE_M
    return Pose(x_m, route.z_m, yaw, phase, gait, sway, arms=(arm, arm), raised=(raised[0], raised[1]))


def blinks(figure: int, time_s: float) -> bool:
    """Whether a figure's eyes are shut."""
    return (time_s + 0.6 + 1.1 * figure) % 4.0 < 0.1
