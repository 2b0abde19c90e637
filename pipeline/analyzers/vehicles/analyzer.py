"""The vehicles analyzer."""

from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from numpy.typing import NDArray

from models_onnx.vehicles import PERSON, Detections, VehicleModel, encode_mask
from pipeline.analyzers.vehicles.events import Vehicle, VehiclesEvent
from pipeline.analyzers.vehicles.spec import CLASSES, LINES, MIN_SCORE, VEHICLE_WEIGHTS
from pipeline.analyzers.vehicles.stillness import Stillness
from pipeline.errors import KinesightError
from pipeline.events import Mask
from pipeline.frame import Frame, Result
from pipeline.model.analyzer import Analyzer
from pipeline.options import Options
from pipeline.sources.base import SourceInfo
from pipeline.traffic.crossings import DIRECTIONS, Line, Passage
from pipeline.traffic.events import CrossingEvent
from pipeline.traffic.remembered import in_use_note, recall_lines

if TYPE_CHECKING:
    from pipeline.analyzers.vehicles.tracks import Track
    from pipeline.traffic.speed import Speedometer

DEFAULT_MIN_SCORE = 0.35
WEAK_SCORE = 0.2  # down to this, a detection carries on a confirmed track


@dataclass(frozen=True, slots=True, eq=False)
class RunDetail:
    """A new one tells the overlay that numbers start again from 1."""

    labels: tuple[str, ...]  # all that the model knows


def chosen_classes(labels: Sequence[str], options: Options) -> tuple[str, ...]:
    """Those of a model's labels that are to be reported, in the model's order."""
    if unknown := [name for name in options[CLASSES] if name not in labels]:
        raise KinesightError(f"the vehicle model has no class {unknown[0]!r}. It has: {', '.join(labels)}.")
    return tuple(
        name for name in labels if (name in options[CLASSES] if options[CLASSES] else name != PERSON)
    )


class VehiclesAnalyzer(Analyzer):
    def __init__(self, source: SourceInfo, options: Options) -> None:
        super().__init__(source, options)
        self._lines = options[LINES]
        self._min_score = DEFAULT_MIN_SCORE if (given := options[MIN_SCORE]) is None else given
        self._floor = self._min_score if source.photos else min(self._min_score, WEAK_SCORE)
        self._pool = ThreadPoolExecutor(options.threads, "vehicles")  # it starts no thread until it is used
        self._prefetched: dict[Frame, Future[Detections] | None] = {}  # None for an unchanged picture
        self._passages: dict[Track, dict[Line, Passage]] = {}
        self._speedometers: dict[Track, Speedometer] = {}
        self._seen: tuple[Detections, Result] | None = None
        self._stillness = Stillness()
        self._totals: Counter[tuple[Line, str, str]] = Counter()

    def load(self) -> None:
        from calibration.road import RoadPlane
        from pipeline.analyzers.vehicles.tracks import Tracker

        options = self.options
        self._model = VehicleModel(options[VEHICLE_WEIGHTS], options.device, _network_threads(options))
        self.version, self.provider = self._model.model.version, self._model.model.provider
        self._run = RunDetail(self._model.labels)
        self._classes = chosen_classes(self._model.labels, options)
        self._tracker = Tracker(self._min_score, self._model.labels)
        self._road = RoadPlane.of(self.source.calibration)
        if not (self._lines or self.source.photos) and (lines := recall_lines(self.source)):
            self._lines, self.notes = lines, [in_use_note(self.source)]

    def reconfigure(self, options: Options) -> None:
        super().reconfigure(options)
        self._model.model.set_threads(_network_threads(options))

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def set_classes(self, classes: tuple[str, ...]) -> None:
        self._classes, self._seen = classes, None

    def set_lines(self, lines: tuple[Line, ...]) -> Result | None:
        """Gives the last result again with the new lines, so that a paused picture shows them."""
        self._lines = lines
        if self._seen is None:
            return None
        last = self._seen[1]
        event = msgspec.structs.replace(last.events[0], lines=lines, totals=self._line_totals(), reused=True)
        return replace(last, events=(event,))

    def reset(self) -> None:
        self._tracker.reset()
        self._seen = None

    def prefetch(self, frames: Sequence[Frame]) -> None:
        for frame in frames:
            if frame not in self._prefetched and (rgb := frame.color_rgb) is not None:
                self._prefetched[frame] = (
                    self._pool.submit(self._detect, rgb) if self._is_new(frame) else None
                )

    def process(self, frame: Frame, upstream: Mapping[str, Result]) -> Result | None:
        if (rgb := frame.color_rgb) is None:
            return None
        found, reused = self._search(frame, rgb)
        tracks = [None] * len(found) if self.source.photos else self._tracker.update(found, rgb, frame.time_s)
        objects = self._describe(frame, found, tracks)
        crossings = self._crossings(frame, tracks)
        event = VehiclesEvent(
            **frame.stamp(),
            objects=objects,
            lines=self._lines,
            totals=self._line_totals(),
            reused=reused,
        )
        result = Result.of(frame, event, *crossings, detail=self._run)
        self._seen = found, result
        return result

    def summary(self) -> str | None:
        def by_class(line: Line, way: str) -> str:
            return ", ".join(f"{self._totals[line, name, way]} {name}" for name in self._classes)

        rows = []
        for number, (line, totals) in enumerate(zip(self._lines, self._line_totals(), strict=True)):
            ways = (f"{n} {way} ({by_class(line, way)})" for way, n in zip(DIRECTIONS, totals, strict=True))
            rows.append(f"line {number} ({','.join(f'{n:g}' for n in line)}): {', '.join(ways)}")
        return "\n".join(rows) or None

    def _line_totals(self) -> tuple[tuple[int, int], ...]:
        def total(line: Line, way: str) -> int:
            return sum(self._totals[line, name, way] for name in self._classes)

        return tuple((total(line, "in"), total(line, "out")) for line in self._lines)

    def _search(self, frame: Frame, rgb: NDArray[np.uint8]) -> tuple[Detections, bool]:
        """The frame's detections, and whether they are those of an earlier frame."""
        if frame in self._prefetched:
            if begun := self._prefetched.pop(frame):
                return begun.result(), False
        elif self._is_new(frame):
            return self._detect(rgb), False
        return (self._seen[0], True) if self._seen else (self._detect(rgb), False)

    def _is_new(self, frame: Frame) -> bool:
        return self.source.photos or self._stillness.has_changed(frame)

    def _detect(self, rgb: NDArray[np.uint8]) -> Detections:
        return self._model.detect(rgb, self._floor, self._classes)

    def _describe(
        self, frame: Frame, found: Detections, tracks: "Sequence[Track | None]"
    ) -> tuple[Vehicle, ...]:
        width, height = frame.size_wh
        boxes = found.xyxy.round().clip(0, [width, height] * 2).astype(int).tolist()
        speeds = self._speeds(frame, found, tracks)
        vehicles = []
        for i, (track, score) in enumerate(zip(tracks, found.scores.tolist(), strict=True)):
            number = track.id if track else None
            carried = number is not None and self.options[MIN_SCORE] is None
            left, top, right, bottom = boxes[i]
            if (score >= self._min_score or carried) and right > left and bottom > top:
                label = track.label if track else self._model.labels[found.class_odds[i].argmax()]
                mask = Mask((height, width), encode_mask(found.masks[i], found.xyxy[i], frame.size_wh))
                vehicles.append(
                    Vehicle(number, label, (left, top, right, bottom), round(score, 3), mask, speeds[i])
                )
        return tuple(vehicles)

    def _speeds(
        self, frame: Frame, found: Detections, tracks: "Sequence[Track | None]"
    ) -> list[float | None]:
        if self._road is None or not any(tracks):
            return [None] * len(found)
        from pipeline.traffic.speed import Speedometer, footprints

        meters = self._speedometers = {
            t: self._speedometers.get(t) or Speedometer() for t in self._tracker.tracks
        }
        feet = footprints(self._road, found.xyxy, frame.size_wh)
        return [
            meters[t].update(frame.time_s, foot) if t else None for t, foot in zip(tracks, feet, strict=True)
        ]

    def _crossings(self, frame: Frame, tracks: "Sequence[Track | None]") -> list[CrossingEvent]:
        self._passages = {track: self._passages.get(track, {}) for track in self._tracker.tracks}
        events = []
        for track in filter(None, tracks):
            left, top, right, bottom = track.xyxy.tolist()
            passages, ways = self._passages[track], {}
            for line in dict.fromkeys(self._lines):
                passage = passages[line] = passages.get(line) or Passage(line)
                ways[line] = passage.advance(
                    (left + right) / 2, (top + bottom) / 2, track.size, bool(track.id)
                )
                if way := ways[line]:
                    self._totals[line, track.label, way] += 1
            events += [
                CrossingEvent(**frame.stamp(), line=number, id=track.id, label=track.label, direction=way)
                for number, line in enumerate(self._lines)
                if (way := ways[line]) and track.id
            ]
        return events


def _network_threads(options: Options) -> int:
    """Offline the pool has the threads: a frame for each is half again as fast as all on one frame."""
    return 1 if options.offline else options.threads
