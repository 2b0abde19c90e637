"""Decides who holds the mark, so that it neither blinks nor jumps between people."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline.analyzers.gesturer.body import Body, Cell
from pipeline.analyzers.people.events import Person

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class ChoiceSettings:
    take_above: float = 0.6
    take_after_s: float = 0.09  # So at least two frames, at any rate.
    keep_above: float = 0.2
    keep_for_s: float = 0.3  # Bridges the pause at the turn of a gesture.


SETTINGS = ChoiceSettings()
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def _peak(heat: NDArray[np.float32]) -> Cell:
    return divmod(int(heat.argmax()), heat.shape[1])


class Mark(Generic[T]):
    """Whoever gestures first keeps it until they stop."""

    def __init__(self) -> None:
        self.holder: T | None = None
        self._held_at_s = 0.0

    def update(self, time_s: float, still: T | None, newcomer: Callable[[], T | None]) -> None:
        """`still` is the holder as they are now, if they still gesture."""
        if still is None and self.holder is not None and time_s - self._held_at_s <= SETTINGS.keep_for_s:
            return
        self.holder, self._held_at_s = still or newcomer(), time_s


class Chooser:
    """Gives the mark by a heat map."""

    def __init__(self) -> None:
        self._mark = Mark[Body]()
        self._bright_for_s: NDArray[np.float32] | None = None  # By cell; negative where it is not bright.
        self._time_s = 0.0

    def update(
        self, heat: NDArray[np.float32], time_s: float, body_at: Callable[[Cell], Body | None]
    ) -> tuple[Body | None, float]:
        """The gesturer, if any, and the map's value on them; with none, the map's highest value."""
        before = np.full_like(heat, -np.inf) if self._bright_for_s is None else self._bright_for_s
        lasted_s = np.maximum(cv2.dilate(before, _NEIGHBOURS) + np.float32(time_s - self._time_s), 0)
        self._bright_for_s = np.where(heat > SETTINGS.take_above, lasted_s, np.float32(-np.inf))
        self._time_s = time_s
        own = None if self._mark.holder is None else heat * self._mark.holder.cells
        still = body_at(_peak(own)) if own is not None and own.max() > SETTINGS.keep_above else None
        ready = heat * (self._bright_for_s >= SETTINGS.take_after_s)
        self._mark.update(time_s, still, lambda: body_at(_peak(ready)) if ready.any() else None)
        holder = self._mark.holder
        return holder, float((heat if holder is None else heat * holder.cells).max())


class PersonChooser:
    """Gives the mark by a score for each person."""

    def __init__(self) -> None:
        self._mark = Mark[Person]()
        self._high_since_s: dict[int, float] = {}

    def update(
        self, people: Sequence[Person], scores: Mapping[int, float], time_s: float
    ) -> tuple[Person | None, float]:
        """The gesturer, if any, and their score; with none, the highest score."""
        high = (number for number, score in scores.items() if score > SETTINGS.take_above)
        self._high_since_s = {number: self._high_since_s.get(number, time_s) for number in high}
        by_number = {person.id: person for person in people}
        ready = [
            by_number[n]
            for n, since_s in self._high_since_s.items()
            if time_s - since_s >= SETTINGS.take_after_s
        ]
        held = self._mark.holder
        still = by_number[held.id] if held and scores.get(held.id, 0) > SETTINGS.keep_above else None
        self._mark.update(time_s, still, lambda: max(ready, key=lambda p: scores[p.id], default=None))
        if (holder := self._mark.holder) is None:
            return None, max(scores.values(), default=0.0)
        return by_number.get(holder.id, holder), scores.get(holder.id, 0.0)
