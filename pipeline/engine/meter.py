"""Rate, latency and skipped frames of one stage."""

import time
from collections import deque
from dataclasses import dataclass

import numpy as np

_KEPT = 1800  # frames: a minute at 30 fps
_RATE_SPAN_S = 2.0


@dataclass(frozen=True, slots=True)
class Figures:
    frames: int
    skipped: int
    rate_hz: float  # over the last two seconds
    work_ms: float  # the median time that the stage spends on a frame
    median_ms: float  # from capture to the end of the stage
    p99_ms: float


class Meter:
    """One thread counts; any thread reads."""

    def __init__(self) -> None:
        self.frames = 0
        self.skipped = 0
        self._since = time.perf_counter()
        self._samples: deque[tuple[float, float, float]] = deque(maxlen=_KEPT)

    def count(self, captured_at: float, started_at: float) -> None:
        """The stage has just finished a frame. Both times are from `time.perf_counter`."""
        self.frames += 1
        # A stage that starts on a paused frame is not to blame for the pause.
        self._samples.append((max(captured_at, self._since), started_at, time.perf_counter()))

    def figures(self) -> Figures:
        samples = self._samples.copy()
        if not samples:
            return Figures(0, self.skipped, 0.0, 0.0, 0.0, 0.0)
        captured, started, ended = np.array(samples).T
        recent = ended[ended > time.perf_counter() - _RATE_SPAN_S]
        span = float(recent[-1] - recent[0]) if len(recent) else 0.0
        median, p99 = 1000 * np.percentile(ended - captured, [50, 99])
        work = 1000 * np.median(ended - started)
        rate = (len(recent) - 1) / span if span else 0.0
        return Figures(self.frames, self.skipped, rate, float(work), float(median), float(p99))
