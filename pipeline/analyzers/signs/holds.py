"""Held poses: finding the one in a take, and matching a frame's hands to those that were taught."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.analyzers.signs.activity import runs, unrest
from pipeline.analyzers.signs.movement import Floats
from pipeline.analyzers.signs.shapes import MIRROR, SHAPE_FEATURES, shapes
from pipeline.analyzers.signs.track import Hands, length

ANOTHER_SHAPE = 0.6  # Shapes this far apart differ by a finger.
_FARTHEST = 0.8  # from a taught pose, for a match
_OTHER_HAND, _SPARE_HAND = (
    0.15,
    0.25,
)  # added for a pose in a mirror, and for a raised hand that it leaves out
_SHORTEST_S, _FORMING_S = 0.12, 1.1
_DRIFT_M, _RISE_M = 0.08, 0.08
_SAMPLES = 3


@dataclass(frozen=True, slots=True, eq=False)
class Hold:
    shapes: Floats  # [samples, one or two hands, SHAPE_FEATURES]
    rests: Floats  # [any, SHAPE_FEATURES]: the hands before they formed it
    alone: bool  # nothing else was done but to form or raise it, and to let it go

    @property
    def pair(self) -> Floats:
        """Its middle, as a frame's shapes."""
        middle = self.shapes[len(self.shapes) // 2]
        return np.pad(middle, ((0, 2 - len(middle)), (0, 0)), constant_values=np.nan)


def find_hold(hands: Hands) -> Hold | None:
    """The longest stillness in a shape other than the first, or else the longest of all."""
    shape, moving, times_s = shapes(hands), unrest(hands) > 1, hands.times_s
    stills = runs(~moving & hands.shaped.any(axis=1))
    stills = [s for s in stills if times_s[s.stop - 1] - times_s[s.start] >= _SHORTEST_S or len(times_s) == 1]
    if not stills:
        return None
    first = shape[hands.shaped.any(axis=1)][0]
    formed = [
        s for s in stills if np.fmax.reduce(length(shape[s] - first)[(s.stop - s.start) // 2]) > ANOTHER_SHAPE
    ]
    still = max(formed or stills, key=lambda s: s.stop - s.start)
    used = np.flatnonzero(hands.shaped[still].mean(axis=0) >= 0.5 * hands.shaped[still].mean(axis=0).max())
    whole = shape[still][hands.shaped[still][:, used].all(axis=1)][:, used]
    if not len(whole):
        return None
    samples = np.stack([np.median(part, axis=0) for part in np.array_split(whole, min(_SAMPLES, len(whole)))])
    sides = [np.arange(still.start, -1, -1), np.arange(still.stop - 1, len(times_s))]
    frame_s = np.gradient(times_s) if len(times_s) > 1 else np.zeros(1)
    alone = True
    for side in sides:  # Away from the hold, into the past and then into the future.
        palms = hands.palms_m[side][:, used[0]]
        seen = np.isfinite(palms[:, 0])
        drop_m = max(float(palms[seen][-1, 1] - palms[seen][0, 1]), 0) if seen.any() else 0.0
        path_m = (length(np.diff(palms[seen], axis=0)) * moving[side][seen][1:]).sum()
        busy_s = frame_s[side][moving[side]].sum()
        lowered = drop_m > _RISE_M or not hands.raised[side[-1], used[0]]
        alone &= busy_s <= (_FORMING_S if formed or lowered else 0) and path_m < _DRIFT_M + 1.5 * drop_m
    rests = first[np.isfinite(first[:, 0])] if formed and not moving[:3].any() else first[:0]
    return Hold(samples, rests, bool(alone))


def _trusted(holds: Sequence[tuple[int, Hold]]) -> list[tuple[int, Hold]]:
    """Without the takes that show their sign's rest, or one of its two hands that is another sign."""
    paired = {sign for sign, hold in holds if hold.shapes.shape[1] == 2}
    singles = [hold.shapes[0] for sign, hold in holds if sign not in paired]

    def misleads(sign: int, hold: Hold) -> bool:
        def among(groups: Sequence[Floats]) -> int:
            return sum(bool((length(group - hold.shapes[0, 0]) < ANOTHER_SHAPE).any()) for group in groups)

        siblings = [each for own, each in holds if own == sign]
        if among([each.rests for each in siblings]) > among([each.shapes[0] for each in siblings]):
            return True
        return sign in paired and hold.shapes.shape[1] == 1 and among(singles) > 0

    return [(sign, hold) for sign, hold in holds if not misleads(sign, hold)]


class Poses:
    """Nearest neighbours among the taught poses. A resting hand, as the takes show it, is none of them."""

    def __init__(self, holds: Sequence[tuple[int, Hold]], signs: int) -> None:
        """Each hold comes with the number of its sign, out of so many."""
        self._signs = signs
        kept = _trusted(holds)
        self._classes = np.array([sign for sign, hold in kept for _ in hold.shapes])
        self._shapes = np.full((len(self._classes), 2, SHAPE_FEATURES), np.nan, np.float32)
        for at, sample in enumerate(sample for _, hold in kept for sample in hold.shapes):
            self._shapes[at, : len(sample)] = sample
        self._single = np.isnan(self._shapes[:, 1, 0])
        rests = np.concatenate([hold.rests for _, hold in kept])
        apart = length(rests[:, None] - self._shapes[self._single, 0]).min(axis=1, initial=np.inf)
        self._rests = rests[apart > ANOTHER_SHAPE]

    def __call__(self, pair: Floats) -> Floats:
        """How well a frame's [2, SHAPE_FEATURES] fits each sign: 1 for a copy, and under 0 for no match."""
        both = np.stack([pair, pair * MIRROR])
        apart = np.nan_to_num(length(both[:, :, None, None] - self._shapes), nan=np.inf)
        apart[1] += _OTHER_HAND
        resting = length(both[:, :, None] - self._rests).min(axis=(0, 2), initial=np.inf)
        apart = apart.min(axis=0)  # [hand, sample, its hand]
        apart[apart > resting[:, None, None] + _OTHER_HAND] += _FARTHEST
        one = apart[:, :, 0].min(axis=0) + _SPARE_HAND * np.isfinite(pair[:, 0]).all()
        two = np.minimum(apart[0, :, 0] + apart[1, :, 1], apart[1, :, 0] + apart[0, :, 1]) / 2
        # Two hands that make a pose together outrank what either makes alone.
        distances = np.where(self._single, one + _FARTHEST * (two.min() < _FARTHEST), two)
        nearest = np.full(self._signs, 3 * _FARTHEST, np.float32)
        np.minimum.at(nearest, self._classes, distances)
        return 1 - nearest / _FARTHEST
