"""Finds where movement starts and ends in a stream, for when there are no hands to go by."""

import heapq
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.analyzers.signs.clip import Clip, Pacer, reduced, within
from pipeline.analyzers.signs.depth import nearness
from pipeline.analyzers.signs.focus import EVERYWHERE
from pipeline.analyzers.signs.movement import FPS, MAP_PIXELS, Image, change, downscale, thumbnail
from pipeline.events import XYXY
from pipeline.frame import Frame

_DEPTH_GAIN = 3  # A hand stands out less from the body in depth than in colour.


@dataclass(frozen=True, slots=True)
class SpotterSettings:
    """A level is the mean change of the picture, in grey levels above noise, over 1/15 s."""

    start_level: float = 0.02
    over_rest: float = 3.0  # Movement is this many times the level at rest,
    of_peak: float = 0.05  # and this share of the sign's own peak.
    rest_memory_s: float = 6.0
    pause_s: float = 0.45  # Stillness that ends a sign.
    shortest_s: float = 0.35
    longest_s: float = 8.0
    least_peak: float = 0.07
    most_busy: float = 0.6  # When more of the picture keeps changing, the camera or the whole body moves.
    look_back_s: float = 1.5  # Where the level at rest is sought, for a person who has just been named.
    grace_s: float = 0.3  # The gesturer model may lose a person for this long.
    lag_s: float = 0.3  # It names a person this long after they begin, and lets go this long after they end.


@dataclass(frozen=True, slots=True, eq=False)
class Span:
    """A stretch of movement. It has no clip if it was too long, or too large, to be a sign."""

    start_s: float
    end_s: float
    clip: Clip | None
    person: int | None = None  # whose hands they are


@dataclass(frozen=True, slots=True, eq=False)
class _Sample:
    frame: Frame
    change: Image  # Since the sample before.
    steps: float  # How many fifteenths of a second that was.

    def level(self, region: XYXY) -> float:
        return float(cv2.sumElems(within(self.change, region))[0]) / self.change.size / self.steps


class Spotter:
    def __init__(self, settings: SpotterSettings | None = None) -> None:
        self.settings = settings or SpotterSettings()
        self._pacer = Pacer()
        self._last: tuple[float, Image] | None = None
        self._before: deque[_Sample] = deque()
        self._levels: deque[float] = deque(maxlen=round(self.settings.rest_memory_s * FPS))
        self._sign: list[_Sample] = []
        self._region = EVERYWHERE
        self._too_long = False
        self._highest: list[float] = []
        self._start_s = self._moved_s = self._named_s = self._rest = 0.0

    @property
    def moving(self) -> bool:
        return bool(self._sign)

    @property
    def _peak(self) -> float:
        """The third highest level, since a cut or a lamp switched on makes one or two high ones."""
        return self._highest[2] if len(self._highest) > 2 else 0.0

    def feed(self, frame: Frame, region: XYXY | None = EVERYWHERE) -> Span | None:
        """The span that this frame closes, if any.

        Only movement in `region` (shares of the width and height) counts; with None, no sign starts.
        """
        if not self._pacer.takes(frame.time_s):
            return None
        sample = self._sample(frame)
        self._before.append(sample)
        keep_s = 2 / FPS if region == EVERYWHERE else self.settings.look_back_s
        while len(self._before) > 2 and self._before[0].frame.time_s < frame.time_s - keep_s:
            self._before.popleft()
        if self._sign:
            return self._follow(sample, region)
        if region is not None:
            self._watch(sample, region)
        return None

    def flush(self) -> Span | None:
        """Close the span that is open, at the end of a stream."""
        sign, self._sign = self._sign, []
        start_s, end_s = self._start_s, self._moved_s
        if sign and self._region != EVERYWHERE and self._named_s < sign[-1].frame.time_s:
            end_s = min(end_s, self._named_s - self.settings.lag_s)
        sign = [sample for sample in sign if sample.frame.time_s <= end_s + 1.5 / FPS]
        if not sign or end_s - start_s < self.settings.shortest_s or self._peak < self.settings.least_peak:
            return None
        if self._too_long or _busy_share(sign) > self.settings.most_busy:
            return Span(start_s, end_s, None)
        return Span(start_s, end_s, Clip.of("the movement", [sample.frame for sample in sign], self._region))

    def _sample(self, frame: Frame) -> _Sample:
        if frame.color_rgb is not None:
            picture, gain = thumbnail(frame.color_rgb), 1
        else:
            assert frame.depth_mm is not None
            picture, gain = nearness(downscale(frame.depth_mm, MAP_PIXELS, blend=False)), _DEPTH_GAIN
        before_s, before = self._last or (frame.time_s, picture)
        self._last = frame.time_s, picture
        if before.shape != picture.shape:  # The source has lost one of its streams, or found it again.
            before, self._sign = picture, []
            self._before.clear()
        difference = change(before, picture, gain)
        return _Sample(frame, difference, float(np.clip((frame.time_s - before_s) * FPS, 0.5, 3)))

    def _watch(self, sample: _Sample, region: XYXY) -> None:
        level = sample.level(region)
        # A person is named only once they move, so their rest lies further back.
        self._note(level if region == EVERYWHERE else min(each.level(region) for each in self._before))
        threshold = max(self.settings.start_level, self.settings.over_rest * self._rest)
        if level <= threshold:
            return
        first = len(self._before) - 1
        # Back to where the movement began, before the person was named.
        for at in range(first, -1, -1):
            earlier = self._before[at]
            if sample.frame.time_s - earlier.frame.time_s > self.settings.lag_s + 0.5 / FPS:
                break
            if earlier.level(region) > threshold:
                first = at
        samples = list(self._before)[max(0, first - 1) :]
        self._too_long, self._named_s = False, sample.frame.time_s
        self._sign = [_Sample(reduced(s.frame), s.change, s.steps) for s in samples]
        self._region, self._highest = region, heapq.nlargest(3, (s.level(region) for s in samples))
        self._start_s, self._moved_s = samples[0].frame.time_s, sample.frame.time_s

    def _follow(self, sample: _Sample, region: XYXY | None) -> Span | None:
        time_s, settings = sample.frame.time_s, self.settings
        if region is not None and _same_person(region, self._region):
            self._region, self._named_s = _union(region, self._region), time_s
        # Once the person is no longer named, what moves there is somebody else.
        level = sample.level(self._region) if time_s - self._named_s <= settings.grace_s else 0.0
        self._too_long = self._moved_s - self._start_s > settings.longest_s
        if self._too_long:  # Perhaps a fan or a screen: let the level at rest catch up with it.
            self._note(level)
        else:
            self._sign.append(_Sample(reduced(sample.frame), sample.change, sample.steps))
        self._highest = heapq.nlargest(3, [*self._highest, level])
        if level > max(settings.start_level, settings.over_rest * self._rest, settings.of_peak * self._peak):
            self._moved_s = time_s
        if time_s - self._moved_s < settings.pause_s:
            return None
        return self.flush()

    def _note(self, level: float) -> None:
        self._levels.append(level)
        self._rest = sorted(self._levels)[len(self._levels) // 3]


def _busy_share(samples: list[_Sample]) -> float:
    """The share of the picture that changes in more than a few of the samples."""
    changed = np.mean([cv2.blur(sample.change, (7, 7)) > 2 for sample in samples], axis=0)
    return float(np.mean(changed > 0.15))


def _same_person(a: XYXY, b: XYXY) -> bool:
    return abs(a[0] + a[2] - b[0] - b[2]) / 2 < (b[2] - b[0]) / 4


def _union(a: XYXY, b: XYXY) -> XYXY:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])
