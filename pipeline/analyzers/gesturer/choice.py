"""Decides who holds the mark, so that it neither blinks nor jumps between people."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline.analyzers.gesturer.body import Body, Cell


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


class Chooser:
    """Whoever gestures first keeps the mark until they stop."""

    def __init__(self) -> None:
        self._holder: Body | None = None
        self._held_at_s = 0.0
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
        if self._holder is not None:
            own = heat * self._holder.cells
            if own.max() > SETTINGS.keep_above and (body := body_at(_peak(own))):
                self._holder, self._held_at_s = body, time_s
            if time_s - self._held_at_s <= SETTINGS.keep_for_s:
                return self._holder, float(own.max())
        ready = heat * (self._bright_for_s >= SETTINGS.take_after_s)
        self._holder, self._held_at_s = body_at(_peak(ready)) if ready.any() else None, time_s
        return self._holder, float((ready if self._holder else heat).max())
