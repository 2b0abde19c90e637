"""Finds the tracks in a run of frames, and searches only as many of those as the tracks need."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from models_onnx.vehicles import Detections
from pipeline.analyzers.vehicles.follower import Follower
from pipeline.analyzers.vehicles.stillness import Stillness
from pipeline.frame import Frame
from pipeline.traffic.findings import Collector, Findings

Detect = Callable[[NDArray[np.uint8]], Detections]

_MOST_HELD = 8  # frames, which may be large


def scan(
    frames: Iterable[Frame], detect: Detect, labels: Sequence[str], size_wh: tuple[int, int]
) -> Findings:
    """Frames are searched a step apart. Where the tracks do not explain one, those before it are too."""
    follower = Follower(size_wh, labels)
    scanner = _Scanner(detect, follower)
    held: list[Frame] = []
    epoch = 0
    for frame in frames:
        if frame.epoch != epoch:  # a break in time
            scanner.take(held)
            follower.reset()
            held, epoch = [], frame.epoch
        held = [*(held[1::2] if len(held) == _MOST_HELD else held), frame]
        if follower.is_due(frame.time_s):
            scanner.take(held)
            held = []
    scanner.take(held)
    return scanner.collector.take()


class _Scanner:
    def __init__(self, detect: Detect, follower: Follower) -> None:
        self.collector = Collector()
        self._detect, self._follower, self._stillness = detect, follower, Stillness()
        self._searched: Detections | None = None

    def take(self, frames: Sequence[Frame], found: Detections | None = None) -> None:
        """Follows the tracks to the last of these frames, by way of the others if need be."""
        if not frames:
            return
        *between, frame = frames
        assert frame.color_rgb is not None
        if found is None:
            if self._stillness.has_changed(frame) or self._searched is None:
                self._searched = self._detect(frame.color_rgb)
            found = self._searched
        glance = self._follower.glance(found, frame.color_rgb, frame.time_s)
        if between and glance.is_mostly_new:
            half = len(frames) // 2
            self.take(frames[:half])
            self.take(frames[half:], found)
        else:
            self.collector.add(self._follower.follow(glance)[1])
