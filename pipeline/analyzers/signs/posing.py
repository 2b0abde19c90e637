"""Says when one person makes a held pose: once, when it is formed."""

import math
from dataclasses import dataclass

import numpy as np

from pipeline.analyzers.signs.holds import ANOTHER_SHAPE
from pipeline.analyzers.signs.movement import Floats
from pipeline.analyzers.signs.shapes import DIGITS
from pipeline.analyzers.signs.track import length


@dataclass(frozen=True, slots=True)
class PosingSettings:
    steady: float = 1.6  # the most unrest of a hand that holds a pose
    formed_s: float = 0.18  # A pose must match for this long, and be steady at the end.
    next_s: float = 0.45  # Straight after another it takes longer, since fingers close one by one.
    better: float = 0.45  # by which another must match, to take over from a pose that is formed
    released_s: float = 0.18
    lost_s: float = 0.3  # A hand may be missed for this long.
    # A pose that a moving sign also has is named when it has been held this long,
    patience_s: float = 1.3
    busy_s: float = 0.75  # or when it is let go after less movement than this.


SETTINGS = PosingSettings()


@dataclass(slots=True, eq=False)
class Holding:
    """The time in which the fingers keep one pose, wherever the hand goes."""

    sign: int
    matches: Floats
    digits: Floats
    start_s: float
    end_s: float
    needs_s: float
    steady_s: float = 0.0
    moving_s: float = 0.0
    formed: bool = False
    named: bool = False

    @property
    def stands(self) -> bool:
        """Whether it has been named, or may yet be."""
        return self.named or (self.formed and self.moving_s <= SETTINGS.busy_s)


class Posing:
    def __init__(self, shared: frozenset[int]) -> None:
        """`shared` has the poses that moving signs also have."""
        self._shared = shared
        self._holding: Holding | None = None
        self._rival: tuple[int, float] = (-1, 0.0)  # the sign that matches best, and since when
        self._time_s = self._released_s = -math.inf

    @property
    def posed_s(self) -> float:
        """When a pose was last held."""
        return self._holding.end_s if self._holding and self._holding.stands else self._released_s

    def feed(self, time_s: float, pair: Floats, matches: Floats, unrest: float) -> Holding | None:
        """The pose to name now, if any. `pair` has the shapes of the hands."""
        step_s, self._time_s = min(time_s - self._time_s, SETTINGS.lost_s), time_s
        kept = self._holding.sign if self._holding and self._holding.formed else -1
        best = int(matches.argmax()) if matches.max() > 0 else -1
        if best >= 0 and kept >= 0 and matches[best] - matches[kept] < SETTINGS.better:
            best = kept
        if best != self._rival[0]:
            self._rival = best, time_s
        holding, released = self._holding, None
        if holding is not None:
            fingers = np.fmin.reduce(length(pair[:, DIGITS] - holding.digits)) < ANOTHER_SHAPE
            # Another pose takes over at once from one that never formed.
            ousted = best >= 0 and (not holding.formed or time_s - self._rival[1] >= SETTINGS.formed_s)
            if best == holding.sign or (fingers and not ousted):
                holding.end_s = time_s
            elif (
                ousted
                or time_s - holding.end_s
                >= (SETTINGS.released_s, SETTINGS.lost_s)[np.isnan(pair).all().item()]
            ):
                released, holding = self.release(), None
                if best >= 0 and released is not None:  # The hand went on to another, so it was on its way.
                    released = released if released.steady_s >= SETTINGS.next_s else None
        if holding is None and best >= 0:
            since_s = self._rival[1]
            needs_s = SETTINGS.next_s if since_s - self._released_s < SETTINGS.lost_s else SETTINGS.formed_s
            digits = pair[np.isfinite(pair[:, 0])][:, DIGITS]
            holding = self._holding = Holding(
                best, matches, digits[digits.sum(axis=1).argmax()], since_s, time_s, needs_s
            )
        if holding is None or holding.end_s < time_s:
            return released
        holding.moving_s += step_s * (unrest > 1)
        if best != holding.sign or unrest > SETTINGS.steady:
            holding.steady_s = 0.0
            return released
        holding.steady_s, holding.matches = holding.steady_s + step_s, matches
        holding.formed |= (
            time_s - self._rival[1] >= holding.needs_s and holding.steady_s >= SETTINGS.formed_s / 2
        )
        patient = holding.sign not in self._shared or (
            holding.stands and holding.steady_s >= SETTINGS.patience_s
        )
        if holding.named or not (holding.formed and patient):
            return released
        holding.named = True
        return holding

    def release(self) -> Holding | None:
        """The pose to name now that it is let go, if any."""
        holding, self._holding = self._holding, None
        if holding is None or not holding.stands:
            return None
        self._released_s = holding.end_s
        return None if holding.named else holding
