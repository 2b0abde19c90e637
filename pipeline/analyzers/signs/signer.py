"""One person's recent hands, and the stretches in which they move."""

import math
from dataclasses import dataclass

import numpy as np

from pipeline.analyzers.signs.activity import LAG_S, unrest
from pipeline.analyzers.signs.track import HANGING_M, Hands, Track, unseen


@dataclass(frozen=True, slots=True)
class SignerSettings:
    memory_s: float = 4.0
    pause_s: float = 0.6  # Stillness that ends a sign while a hand stays up,
    down_s: float = 0.15  # and how long the hands must be down to end it.
    shortest_s: float = 0.25
    longest_s: float = 8.0
    quick_m: float = 0.12  # A blur of this size may be a hand that is too quick to be found.
    idle_s: float = 1.0  # With no hand up for this long, there is nothing to read.


SETTINGS = SignerSettings()


class Signer:
    def __init__(self, number: int) -> None:
        self.number = number
        self.track: Track = unseen([])
        self.hands = Hands.of(self.track)
        self.unrest = 0.0
        self.start_s: float | None = None  # of the movement that is under way
        self.from_rest = False  # It began with both arms hanging in view, and so will likely end.
        self.seen_s = self.raised_s = self.shaped_s = self.named_s = -math.inf
        self._moved_s = self._up_s = self._calm_s = self._closed_s = -math.inf

    @property
    def time_s(self) -> float:
        return float(self.track["time_s"][-1])

    @property
    def idle(self) -> bool:
        return self.time_s - self.raised_s > SETTINGS.idle_s

    def feed(self, row: Track) -> tuple[float, float] | None:
        """The start and end of the movement that this row closes, if any."""
        time_s = float(row["time_s"][0])
        began_s = max(self.start_s or time_s, time_s - SETTINGS.longest_s - SETTINGS.pause_s)
        kept = self.track["time_s"] >= min(time_s - SETTINGS.memory_s, began_s - SETTINGS.idle_s)
        self.track = np.concatenate([self.track[kept], row])
        self.hands = hands = Hands.of(self.track)
        self.unrest = float(unrest(hands)[-1])
        if hands.raised[-1].any():
            self.raised_s = time_s
        if hands.shaped[-1].any():
            self.shaped_s = time_s
        quick = hands.bodied and row["blur"][0, 2] > SETTINGS.quick_m * hands.px_per_m
        if self.raised_s == time_s or quick or not hands.bodied:
            self._up_s = time_s
        self._calm_s = self._calm_s if quick else time_s
        if self.unrest > 1 or (quick and self.shaped_s < time_s < self.raised_s + SETTINGS.pause_s):
            self._moved_s = time_s - LAG_S / 2
            if self.start_s is None:
                began_s = min(time_s - LAG_S, max(self._calm_s, time_s - SETTINGS.pause_s))
                self.start_s = max(began_s, self._closed_s, float(self.track["time_s"][0]))
                self.from_rest = bool((hands.palms_m[:, :, 1] > HANGING_M).any(axis=0).all()) and hands.bodied
        over = time_s - self._moved_s > SETTINGS.pause_s or time_s - self._up_s > SETTINGS.down_s
        return self.close() if over else None

    def close(self) -> tuple[float, float] | None:
        start_s, self.start_s = self.start_s, None
        self._closed_s = self._moved_s
        if start_s is None or self._moved_s - start_s < SETTINGS.shortest_s:
            return None
        return start_s, self._moved_s
