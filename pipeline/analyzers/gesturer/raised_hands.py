"""How much each person looks to be gesturing: a raised hand that moves, or holds a pose."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipeline.analyzers.people.events import Hand, Person
from pipeline.analyzers.people.person import (
    ELBOWS,
    HIPS,
    INDEX_FINGERS,
    SHOULDERS,
    SIDES,
    WRIST,
    WRISTS,
)


@dataclass(frozen=True, slots=True)
class RaiseSettings:
    """Lengths are in shoulder widths. Each pair is where a sign counts for nothing, and where in full."""

    below_shoulders: tuple[float, float] = (1.1, 0.7)
    above_elbow: tuple[float, float] = (-0.3, 0.0)
    facing: tuple[float, float] = (0.3, 0.6)  # how much of that width the camera sees, from the front
    bare_wrist: tuple[float, float] = (0.7, 0.95)  # the visibility of a wrist whose hand is not found
    travel: tuple[float, float] = (0.1, 0.3)  # of the hand about the shoulders, within `travel_s`
    travel_s: float = 1.0
    new_s: float = 0.4
    visible: float = 0.5
    trunk: float = 1.5  # from the shoulders to the hips
    palm: float = 0.27  # from the wrist to the middle knuckle


SETTINGS = RaiseSettings()
_MIDDLE_KNUCKLE = 9
_RESTING_POSES = (None, "fist")


class RaisedHands:
    def __init__(self) -> None:
        self._paths: dict[tuple[int, str], deque[tuple[float, float, float]]] = {}

    def scores(self, people: Sequence[Person], time_s: float) -> dict[int, float]:
        """From 0 to 1, by each person's number."""
        for key, path in list(self._paths.items()):
            while path and path[0][0] < time_s - SETTINGS.travel_s:
                path.popleft()
            if not path:
                del self._paths[key]
        return {person.id: max(self._score(person, arm, time_s) for arm in (0, 1)) for person in people}

    def _score(self, person: Person, arm: int, time_s: float) -> float:
        hand = person.hand(SIDES[arm])
        if person.body is not None:
            raised, xy = _on_a_body(np.array(person.body), arm, hand)
        else:
            raised, xy = _alone(hand) if hand else (0.0, None)
        if xy is None:
            return 0.0
        path = self._paths.setdefault((person.id, SIDES[arm]), deque())
        path.append((time_s, xy[0], xy[1]))
        is_new = time_s - path[0][0] < SETTINGS.new_s  # it may have been raised from out of view
        if is_new or (hand is not None and hand.pose not in _RESTING_POSES):
            return raised
        return raised * _ramp(max(math.dist(xy, earlier[1:]) for earlier in path), SETTINGS.travel)


def _on_a_body(body: NDArray[np.float64], arm: int, hand: Hand | None) -> tuple[float, list[float] | None]:
    """How well a hand is raised by somebody who faces the camera, and where it is from their shoulders."""
    (left, right), neck = body[SHOULDERS, :2], body[SHOULDERS, :2].mean(axis=0)
    width = max(math.dist(left, right), math.dist(neck, body[HIPS, :2].mean(axis=0)) / SETTINGS.trunk, 1)
    if hand is not None:
        at, seen = np.array(hand.xy), 1.0
    elif body[WRISTS[arm], 2] > SETTINGS.visible:
        at = body[[WRISTS[arm], INDEX_FINGERS[arm]], :2].mean(axis=0)
        seen = _ramp(body[WRISTS[arm], 2], SETTINGS.bare_wrist)
    else:
        return 0.0, None
    raised = seen * _ramp((at[1] - neck[1]) / width, SETTINGS.below_shoulders)
    if body[ELBOWS[arm], 2] > SETTINGS.visible:
        raised *= _ramp((body[ELBOWS[arm], 1] - at[1]) / width, SETTINGS.above_elbow)
    return raised * _ramp((left[0] - right[0]) / width, SETTINGS.facing), ((at - neck) / width).tolist()


def _alone(hand: Hand) -> tuple[float, list[float]]:
    """A hand without a body is raised if it holds a pose, or does not hang."""
    points = np.array(hand.points)[:, :2]
    palm = max(math.dist(points[WRIST], points[_MIDDLE_KNUCKLE]), 1)
    upright = (points[WRIST, 1] - points[_MIDDLE_KNUCKLE, 1]) / palm
    raised = 1.0 if hand.pose in ("thumb_up", "thumb_down") else _ramp(upright, (0.0, 0.5))
    return raised, (np.array(hand.xy) / palm * SETTINGS.palm).tolist()


def _ramp(value: float, nothing_and_full: tuple[float, float]) -> float:
    nothing, full = nothing_and_full
    return min(max(float(value - nothing) / (full - nothing), 0.0), 1.0)
