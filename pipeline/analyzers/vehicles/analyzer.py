"""The vehicles analyzer."""

from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from numpy.typing import NDArray

from models_onnx.vehicles import Detections, VehicleModel, encode_mask
from pipeline.analyzers.vehicles.events import Vehicle, VehiclesEvent
from pipeline.analyzers.vehicles.spec import (
    CLASSES,
    DEFAULT_MIN_SCORE,
    LINES,
    MIN_SCORE,
    PLAYBACK_ONLY,
    TRACKS_ONLY,
    VEHICLE_WEIGHTS,
    WEAK_SCORE,
)
from pipeline.analyzers.vehicles.stillness import Stillness
from pipeline.errors import KinesightError
from pipeline.events import Mask
from pipeline.frame import Frame, Result
from pipeline.model.analyzer import Analyzer
from pipeline.options import Options
from pipeline.sources.base import SourceInfo
from pipeline.traffic.crossings import DIRECTIONS, Line
from pipeline.traffic.events import CrossingEvent
from pipeline.traffic.findings import Findings, default_classes
from pipeline.traffic.remembered import in_use_note, recall_site
from pipeline.traffic.site import CountLine, named
from pipeline.traffic.spans import Span, length_s, merged

if TYPE_CHECKING:
    from pipeline.analyzers.vehicles.tracks import Track

_WARN_EVERY_S = 600.0
_RESIZING_S = 1.0  # a picture that changes size within this time is still the same view


@dataclass(frozen=True, slots=True, eq=False)
class RunDetail:
    run: object  # another one says that numbers start again from 1
    labels: tuple[str, ...]  # all that the model knows
    findings: Findings  # what this frame adds to a study


def chosen_classes(labels: Sequence[str], options: Options) -> tuple[str, ...]:
    """Those of a model's labels that are to be reported, in the model's order."""
    if unknown := [name for name in options[CLASSES] if name not in labels]:
        raise KinesightError(f"the vehicle model has no class {unknown[0]!r}. It has: {', '.join(labels)}.")
    return tuple(name for name in labels if name in options[CLASSES]) or default_classes(labels)


class VehiclesAnalyzer(Analyzer):
    """Lines, tracks and the road are in the pixels of the source's first frame, whatever size comes later."""

    def __init__(self, source: SourceInfo, options: Options) -> None:
        super().__init__(source, options)
        self._lines = options[LINES]
        self._min_score = DEFAULT_MIN_SCORE if (given := options[MIN_SCORE]) is None else given
        self._floor = self._min_score if source.photos else min(self._min_score, WEAK_SCORE)
        self._pool = ThreadPoolExecutor(options.threads, "vehicles")  # it starts no thread until it is used
        self._prefetched: dict[Frame, Future[Detections] | None] = {}  # None for an unchanged picture
        self._found: Detections | None = None
        self._last: Result | None = None
        self._broken = self._hurried = False
        self._stillness = Stillness()
        self._totals: Counter[tuple[Line, str]] = Counter()  # of the crossing events
        self._blind: list[Span] = []
        self._run = object()

    def load(self) -> None:
        from calibration.road import RoadPlane
        from pipeline.analyzers.vehicles.follower import Follower
        from pipeline.traffic.running import RunningCount

        options, source = self.options, self.source
        self._model = VehicleModel(options[VEHICLE_WEIGHTS], options.device, _network_threads(options))
        self.version, self.provider = self._model.model.version, self._model.model.provider
        self._classes = chosen_classes(self._model.labels, options)
        self._follower = Follower(source.size_wh, self._model.labels, self._min_score)
        self._count = RunningCount(source.size_wh, RoadPlane.of(source.calibration))
        if not (self._lines or source.photos or options[TRACKS_ONLY] or options[PLAYBACK_ONLY]):
            self._lines = recall_site(source).lines
            self.notes = [in_use_note(source)] if self._lines else []

    def reconfigure(self, options: Options) -> None:
        super().reconfigure(options)
        self._model.model.set_threads(_network_threads(options))

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def set_classes(self, classes: tuple[str, ...]) -> None:
        self._classes, self._found = classes, None

    def set_lines(self, lines: tuple[CountLine, ...]) -> Result | None:
        """Gives the last result again with the new lines, so that a paused picture shows them."""
        self._lines = lines
        if (last := self._last) is None or self._broken:
            return None
        places = self._places(last.size_wh or self.source.size_wh)
        event = msgspec.structs.replace(last.events[0], lines=places, totals=self._line_totals(), reused=True)
        return replace(last, events=(event,), detail=self._detail(Findings()), warning=None)

    def reset(self) -> None:
        self._found, self._broken = None, True

    def prefetch(self, frames: Sequence[Frame]) -> None:
        for frame in () if self.options[TRACKS_ONLY] else frames:
            if frame not in self._prefetched and (rgb := frame.color_rgb) is not None:
                self._prefetched[frame] = (
                    self._pool.submit(self._detect, rgb) if self._is_new(frame) else None
                )

    def process(self, frame: Frame, upstream: Mapping[str, Result]) -> Result | None:
        if (rgb := frame.color_rgb) is None:
            return None
        if self._broken and not self._is_only_resized(frame):
            self._follower.reset()
        self._broken = False
        if self.options[TRACKS_ONLY] and not (self._hurried or self._follower.is_due(frame.time_s)):
            return None
        found, reused = self._search(frame, rgb)
        tracks: Sequence[Track | None] = [None] * len(found)
        findings = Findings()
        if not self.source.photos:
            glance = self._follower.glance(found, rgb, frame.time_s)
            self._hurried = glance.is_mostly_new
            tracks, findings = self._follower.follow(glance)
        crossings = self._crossings(frame, findings)
        event = VehiclesEvent(
            **frame.stamp(),
            objects=() if self.options[TRACKS_ONLY] else self._describe(frame, found, tracks),
            lines=self._places(frame.size_wh),
            totals=self._line_totals(),
            reused=reused,
        )
        detail, warning = self._detail(findings), self._warning(findings)
        self._found, self._last = found, Result.of(frame, event, *crossings, detail=detail, warning=warning)
        return self._last

    def summary(self) -> str | None:
        rows = []
        for line in named(self._lines):
            ways = (
                f"{sum(row)} {line.way(direction)} "
                f"({', '.join(f'{n} {label}' for n, label in zip(row, self._classes, strict=True))})"
                for direction, row in zip(
                    DIRECTIONS, self._count.by_class(line.xyxy, self._classes), strict=True
                )
            )
            rows.append(f"line {line.name} ({','.join(f'{n:g}' for n in line.xyxy)}): {', '.join(ways)}")
        if rows and self._blind:
            rows.append(f"{length_s(self._blind):.1f} s had too few frames, so these counts are too low.")
        return "\n".join(rows) or None

    def _detail(self, findings: Findings) -> RunDetail:
        return RunDetail(self._run, self._model.labels, findings)

    def _is_only_resized(self, frame: Frame) -> bool:
        last = self._last
        return bool(last and last.size_wh != frame.size_wh and 0 < frame.time_s - last.time_s < _RESIZING_S)

    def _places(self, size_wh: tuple[int, int]) -> tuple[Line, ...]:
        sx, sy = (now / then for now, then in zip(size_wh, self.source.size_wh, strict=True))
        return tuple((x1 * sx, y1 * sy, x2 * sx, y2 * sy) for x1, y1, x2, y2 in (n.xyxy for n in self._lines))

    def _line_totals(self) -> tuple[tuple[int, int], ...]:
        return tuple((self._totals[line.xyxy, "in"], self._totals[line.xyxy, "out"]) for line in self._lines)

    def _warning(self, findings: Findings) -> str | None:
        counts = (bool(self._lines) or self.options[TRACKS_ONLY]) and not self.options[PLAYBACK_ONLY]
        if not (findings.blind and counts):
            return None
        start_s = findings.blind[0][0]
        fresh = not self._blind or start_s - self._blind[-1][1] > _WARN_EVERY_S
        self._blind = merged(self._blind + findings.blind)
        cause = "" if self.options.offline else ", or this computer is too busy for them"
        text = f"From {start_s:.1f} s, {self.source.name} has too few frames for its traffic{cause}."
        return f"{text} Vehicles are missed, and that time does not count as watched." if fresh else None

    def _search(self, frame: Frame, rgb: NDArray[np.uint8]) -> tuple[Detections, bool]:
        """The frame's detections, and whether they are those of an earlier frame."""
        if frame in self._prefetched:
            if begun := self._prefetched.pop(frame):
                return begun.result(), False
        elif self._is_new(frame):
            return self._detect(rgb), False
        return (self._detect(rgb), False) if self._found is None else (self._found, True)

    def _is_new(self, frame: Frame) -> bool:
        return self.source.photos or self._stillness.has_changed(frame)

    def _detect(self, rgb: NDArray[np.uint8]) -> Detections:
        if self.options[TRACKS_ONLY]:
            return self._model.detect(rgb, self._floor, masks=False)
        # Every vehicle is followed, since its track settles its class, and a two-wheeler shows up a rider.
        followed = () if self.source.photos else default_classes(self._model.labels)
        return self._model.detect(rgb, self._floor, (*self._classes, *followed))

    def _describe(
        self, frame: Frame, found: Detections, tracks: "Sequence[Track | None]"
    ) -> tuple[Vehicle, ...]:
        width, height = frame.size_wh
        boxes = found.xyxy.round().clip(0, [width, height] * 2).astype(int).tolist()
        vehicles = []
        for i, (track, score) in enumerate(zip(tracks, found.scores.tolist(), strict=True)):
            number = track.id if track else None
            label = track.label if track else self._model.labels[found.class_odds[i].argmax()]
            shown = score >= self._min_score or (number is not None and self.options[MIN_SCORE] is None)
            left, top, right, bottom = boxes[i]
            if shown and label in self._classes and right > left and bottom > top:
                mask = Mask((height, width), encode_mask(found.masks[i], found.xyxy[i], frame.size_wh))
                speed = self._count.speed_kmh(number, frame.time_s)
                vehicles.append(
                    Vehicle(number, label, (left, top, right, bottom), round(score, 3), mask, speed)
                )
        return tuple(vehicles)

    def _crossings(self, frame: Frame, findings: Findings) -> list[CrossingEvent]:
        alive = {track.id for track in self._follower.tracker.tracks}
        events = []
        for crossed in self._count.advance(findings.traces, [line.xyxy for line in self._lines], alive):
            if crossed.label in self._classes:
                self._totals[crossed.line, crossed.direction] += 1
                events += [
                    CrossingEvent(
                        **frame.stamp(),
                        line=index,
                        id=crossed.number,
                        label=crossed.label,
                        direction=crossed.direction,
                        name=line.name or None,
                        speed_kmh=crossed.speed_kmh,
                    )
                    for index, line in enumerate(self._lines)
                    if line.xyxy == crossed.line
                ]
        return events


def _network_threads(options: Options) -> int:
    """Offline the pool has the threads: a frame for each is half again as fast as all on one frame."""
    return 1 if options.offline else options.threads
