"""Gives each person a number that survives a crossing and a short absence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from pipeline.analyzers.people.appearance import Histogram, hellinger
from pipeline.analyzers.people.grouping import Group
from pipeline.analyzers.people.settings import SETTINGS


@dataclass(slots=True, eq=False)
class _Identity:
    number: int
    xy: NDArray[np.float32]
    seen_s: float
    look: Histogram | None = None


class Identities:
    def __init__(self) -> None:
        self._known: list[_Identity] = []
        self._issued = 0

    def forget(self) -> None:
        """Numbers are not used again."""
        self._known.clear()

    def resume(self, time_s: float) -> None:
        """After a break in time, everyone counts as having just left, and is known again by their colours."""
        for known in self._known:
            known.seen_s = time_s

    def number(self, groups: Sequence[Group], time_s: float) -> list[int]:
        """Each group's number, which its tracks are marked with too."""
        self._known = [known for known in self._known if time_s - known.seen_s <= SETTINGS.absence_s]
        # Each group has a column of its own for being somebody new.
        costs = np.full((len(groups), len(self._known) + len(groups)), SETTINGS.same_look)
        for row, group in enumerate(groups):
            costs[row, : len(self._known)] = [_cost(group, known) for known in self._known]
        known_before, numbers = list(self._known), []
        for group, column in zip(groups, linear_sum_assignment(costs)[1], strict=True):
            known = known_before[column] if column < len(known_before) else self._issue(group, time_s)
            _refresh(known, group, time_s)
            numbers.append(known.number)
        return numbers

    def _issue(self, group: Group, time_s: float) -> _Identity:
        self._issued += 1
        self._known.append(_Identity(self._issued, group.xy, time_s))
        return self._known[-1]


def _cost(group: Group, known: _Identity) -> float:
    unlike = SETTINGS.unseen_look
    if group.body is not None and known.look is not None:
        unlike = hellinger(group.body.look, known.look)
    cost = unlike + SETTINGS.cost_a_metre * min(math.dist(group.xy, known.xy) / group.px_per_m, 1)
    # A track keeps its number however its look changes, unless another number fits it much better.
    held = [part.number for part in group.parts if part.number is not None]
    if held and held[0] == known.number:
        return min(cost, SETTINGS.same_look) - SETTINGS.keep_number * (1 if group.body else 0.5)
    return cost


def _refresh(known: _Identity, group: Group, time_s: float) -> None:
    known.xy, known.seen_s = group.xy, time_s
    for part in group.parts:
        part.number = known.number
    for side, hand in group.hands.items():
        hand.side, hand.had_body = side, group.body is not None
    if group.body is None:
        return
    look = group.body.look
    if known.look is None:
        known.look = look
    elif group.body.measured_s == time_s and hellinger(look, known.look) < SETTINGS.learn_look:
        known.look = known.look + (1 - SETTINGS.look_memory) * (look - known.look)
