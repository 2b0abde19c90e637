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
    walked: tuple[float, float] = (0.8, 0.5)  # by the shoulders, within the same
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
        return {
            person.id: self._standing(person, time_s)
            * max(self._score(person, arm, time_s) for arm in (0, 1))
            for person in people
        }

    def _standing(self, person: Person, time_s: float) -> float:
        """From 1 for somebody who stays in place to 0 for one who walks, whose arms swing and are misread."""
        if person.body is None:
            return 1.0
        neck, width = _neck_and_width(np.array(person.body))
        return _ramp(self._travel(person.id, "neck", neck.tolist(), time_s) / width, SETTINGS.walked)

    def _travel(self, number: int, part: str, xy: list[float], time_s: float) -> float:
        """Notes where a part is, and gives how far it has lately been from there."""
        path = self._paths.setdefault((number, part), deque())
        path.append((time_s, xy[0], xy[1]))
        return max(math.dist(xy, earlier[1:]) for earlier in path)

    def _score(self, person: Person, arm: int, time_s: float) -> float:
        hand = person.hand(SIDES[arm])
        if person.body is not None:
            raised, xy = _on_a_body(np.array(person.body), arm, hand)
        else:
            raised, xy = _alone(hand) if hand else (0.0, None)
        if xy is None:
            return 0.0
        travel = self._travel(person.id, SIDES[arm], xy, time_s)
        # It may have been raised from out of view.
        is_new = time_s - self._paths[person.id, SIDES[arm]][0][0] < SETTINGS.new_s
        if is_new or (hand is not None and hand.pose not in _RESTING_POSES):
            return raised
        return raised * _ramp(travel, SETTINGS.travel)


def _neck_and_width(body: NDArray[np.float64]) -> tuple[NDArray[np.float64], float]:
    """The shoulders' width is taken from the trunk's length when they are turned."""
    neck, hips = body[SHOULDERS, :2].mean(axis=0), body[HIPS, :2].mean(axis=0)
    return neck, max(math.dist(*body[SHOULDERS, :2]), math.dist(neck, hips) / SETTINGS.trunk, 1)


def _on_a_body(body: NDArray[np.float64], arm: int, hand: Hand | None) -> tuple[float, list[float] | None]:
    """How well a hand is raised by somebody who faces the camera, and where it is from their shoulders."""
    (left, right), (neck, width) = body[SHOULDERS, :2], _neck_and_width(body)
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
