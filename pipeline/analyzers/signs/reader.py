"""Reads one person's signs as they come: held poses, gestures by their path, and whole movements."""

import math
from typing import NamedTuple

from pipeline.analyzers.signs.posing import Holding, Posing
from pipeline.analyzers.signs.recognizer import Reading, Recognizer
from pipeline.analyzers.signs.shapes import shapes
from pipeline.analyzers.signs.signer import SETTINGS, Signer
from pipeline.analyzers.signs.spotter import Span
from pipeline.analyzers.signs.watcher import Watcher

_STROKE_S = 1.2  # A gesture that is named by its path is taken to have begun no earlier.
_OVER, _OVER_S = 0.2, 0.25  # It is over when its probability has stayed this low for this long.
_WAIT_S = 1.5
_LETTING_GO_S = 1.0  # Movement this brief, beside a pose or after a gesture, is a part of it.


class Finding(NamedTuple):
    start_s: float
    end_s: float
    reading: Reading
    person: int | None


class Reader:
    def __init__(self, recognizer: Recognizer, watcher: Watcher, signer: Signer) -> None:
        self._recognizer, self._watcher, self.signer = recognizer, watcher, signer
        self._posing = Posing(recognizer.hands.shared_poses)
        self._stroke: int | None = None  # the last gesture named by its path, until it is over
        self._stroke_s = self._named_s = -math.inf
        self._waiting: Finding | None = None

    def step(self) -> list[Finding]:
        """What the signer's newest frame completes."""
        return self._in_time(self._gesture()) + self._pose()

    def finish(self) -> list[Finding]:
        return self._posed(self._posing.release())

    def explains(self, span: Span) -> bool:
        """Whether that movement has been named already, or only formed a pose or let it go."""
        if self._waiting is not None and span.clip is not None:
            self._waiting = None
            return self._named_s >= span.start_s
        if self._named_s >= span.start_s or self._stroke_s >= (span.start_s + span.end_s) / 2:
            return True
        return (
            span.end_s - span.start_s <= _LETTING_GO_S
            and self._posing.posed_s >= span.start_s - SETTINGS.down_s
        )

    def _in_time(self, gestures: list[Finding]) -> list[Finding]:
        """Someone whose arms hung will soon drop them, and the whole movement is read better than its path.

        So their gesture waits a little, unless they make it again.
        """
        signer, due = self.signer, list[Finding]()
        for gesture in gestures:
            again = self._waiting is not None and self._waiting.reading.label == gesture.reading.label
            if (
                signer.from_rest
                and not again
                and self._named_s < (signer.start_s or 0)
                and signer.start_s is not None
            ):
                self._waiting = gesture
            else:
                due, self._waiting = [*filter(None, [self._waiting]), gesture], None
        if self._waiting is not None and signer.time_s - self._waiting.end_s > _WAIT_S:
            due, self._waiting = [self._waiting], None
        self._named_s = signer.time_s if due else self._named_s
        return due

    def _pose(self) -> list[Finding]:
        poses, signer = self._recognizer.hands.poses, self.signer
        if poses is None or signer.idle or signer.time_s - signer.named_s > SETTINGS.idle_s:
            return []
        pair = shapes(signer.hands)[-1]
        return self._posed(self._posing.feed(signer.time_s, pair, poses(pair), signer.unrest))

    def _posed(self, holding: Holding | None) -> list[Finding]:
        if holding is None:
            return []
        self.signer.close()
        clip = self._watcher.clip(self.signer, holding.start_s)
        reading = self._recognizer.pose_reading(holding.matches, clip)
        return [Finding(holding.start_s, holding.end_s, reading, self.signer.number)]

    def _gesture(self) -> list[Finding]:
        signer, time_s = self.signer, self.signer.time_s
        if not self._recognizer.reads_paths or signer.idle or time_s - signer.named_s > SETTINGS.idle_s:
            return []
        probabilities = self._recognizer.follow(signer.hands)[-1]
        best, before_s = int(probabilities.argmax()), self._stroke_s
        if self._stroke is not None and time_s - before_s <= _OVER_S and probabilities[self._stroke] > _OVER:
            self._stroke_s = time_s
        if time_s - self._stroke_s <= _OVER_S or not self._recognizer.is_sure(probabilities):
            return []
        self._stroke, self._stroke_s = best, time_s
        start_s = max(signer.start_s or 0.0, before_s, time_s - _STROKE_S)
        reading = self._recognizer.path_reading(probabilities, self._watcher.clip(signer, start_s))
        return [Finding(start_s, time_s, reading, signer.number)]
