"""The One Euro filter (Casiez, Roussel and Vogel, 2012): steady at rest, and prompt in motion."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.analyzers.people.settings import SETTINGS


class OneEuro:
    """Smooths rows of coordinates. Each row's cutoff rises with its own speed."""

    def __init__(self) -> None:
        self._last: tuple[float, NDArray[np.float32], NDArray[np.float32]] | None = None

    def __call__(self, points: NDArray[np.float32], time_s: float, px_per_m: float) -> NDArray[np.float32]:
        smooth, velocity = points.copy(), np.zeros_like(points)
        if self._last is not None and (elapsed_s := time_s - self._last[0]) > 0:
            _, smooth, velocity = self._last
            step = points - smooth
            velocity = velocity + (step / elapsed_s - velocity) * _gain(SETTINGS.speed_cutoff_hz, elapsed_s)
            speed_m_s = np.hypot(velocity[:, :1], velocity[:, 1:2]) / px_per_m
            smooth = smooth + step * _gain(SETTINGS.min_cutoff_hz + SETTINGS.beta * speed_m_s, elapsed_s)
        self._last = time_s, smooth, velocity
        return smooth


def _gain(cutoff_hz: Any, elapsed_s: float) -> Any:
    """Of a first-order low-pass filter, for one cutoff or an array of them."""
    turn = 2 * math.pi * cutoff_hz * elapsed_s
    return turn / (1 + turn)
