"""Decides whose each hand is, and which of their two."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from pipeline.analyzers.people.bodies import BodyTrack
from pipeline.analyzers.people.hands import HandTrack
from pipeline.analyzers.people.person import SHOULDERS, SIDES, WRIST, WRISTS, Side
from pipeline.analyzers.people.settings import SETTINGS

_NEVER = 1e3
_FAR_M, _FAR_WEIGHT = 0.5, 0.1  # a wrist further off than this is simply wrong, and says little more


@dataclass(slots=True, eq=False)
class Group:
    """The tracks of one person: a body, hands, or both."""

    body: BodyTrack | None
    hands: dict[Side, HandTrack] = field(default_factory=dict)

    @property
    def parts(self) -> list[BodyTrack | HandTrack]:
        return [*([self.body] if self.body else []), *self.hands.values()]

    @property
    def xy(self) -> NDArray[np.float32]:
        return self.parts[0].xy

    @property
    def px_per_m(self) -> float:
        return self.parts[0].px_per_m


def group(bodies: Sequence[BodyTrack], hands: Sequence[HandTrack]) -> list[Group]:
    """A third hand within somebody's reach is left out, since it is most often one of theirs found twice."""
    groups = [Group(body) for body in bodies]
    if not bodies or not hands:
        return groups + _pairs(list(hands))
    costs = np.array([[[_cost(hand, body, arm) for arm in (0, 1)] for body in bodies] for hand in hands])
    nearest = costs.min(axis=2, keepdims=True)
    costs = np.where(nearest > nearest.min(axis=1, keepdims=True) + SETTINGS.other_body_m, _NEVER, costs)
    costs = np.where(costs > nearest + SETTINGS.other_arm_m, _NEVER, costs)
    for row, column in zip(*linear_sum_assignment(costs.reshape(len(hands), -1)), strict=True):
        if costs[row, column // 2, column % 2] < _NEVER:
            groups[column // 2].hands[SIDES[column % 2]] = hands[row]
    return groups + _pairs([hand for hand, own in zip(hands, costs, strict=True) if own.min() >= _NEVER])


def _cost(hand: HandTrack, body: BodyTrack, arm: int) -> float:
    scale = max(body.px_per_m, hand.px_per_m)
    wrist = hand.points[WRIST, :2].tolist()
    if math.dist(wrist, body.points[SHOULDERS[arm]].tolist()) > SETTINGS.reach_m * scale:
        return _NEVER
    apart_m = math.dist(wrist, body.points[WRISTS[arm]].tolist()) / scale
    seen = float(body.visibility[WRISTS[arm]])
    cost = seen * min(apart_m, _FAR_M) + (1 - seen) * SETTINGS.unseen_wrist_m + _FAR_WEIGHT * apart_m
    cost += SETTINGS.handedness_m * hand.right * (1 - 2 * arm) + _FAR_M * hand.missed
    return cost - SETTINGS.keep_arm_m * (hand.number == body.number and hand.side == SIDES[arm])


def _pairs(hands: list[HandTrack]) -> list[Group]:
    """Hands without a body. Two that are near each other are taken for one person's."""
    groups = []
    while hands:
        hand = hands.pop(0)
        other = min(hands, key=lambda other: math.dist(other.xy, hand.xy), default=None)
        if other and math.dist(other.xy, hand.xy) < SETTINGS.pair_m * min(hand.px_per_m, other.px_per_m):
            hands.remove(other)
            left, right = sorted((hand, other), key=lambda one: one.right)
            groups.append(Group(None, {"left": left, "right": right}))
        else:
            groups.append(Group(None, {SIDES[hand.right > 0]: hand}))
    return groups
