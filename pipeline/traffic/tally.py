"""Counts of crossings by line, class and direction, over time and as a CSV table."""

import csv
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from models_onnx.vehicles import LABELS
from pipeline.frame import Result
from pipeline.storage import atomic_write
from pipeline.traffic.crossings import DIRECTIONS, Line
from pipeline.traffic.events import CrossingEvent, WatchesLines

_LONGEST_STEP_S = 5.0  # a longer wait between two results is time in which nobody watched
COLUMNS = [(label, direction) for direction in DIRECTIONS for label in LABELS]


class LineCounts:
    def __init__(self) -> None:
        self.totals: Counter[tuple[str, str]] = Counter()  # by class and direction
        self.by_second: defaultdict[int, Counter[tuple[str, str]]] = defaultdict(Counter)
        self.watched: list[tuple[float, float]] = []  # spans of time, in order

    def has_watched(self, time_s: float) -> bool:
        return any(start < time_s <= end for start, end in self.watched)

    def watch(self, start_s: float, end_s: float) -> None:
        apart = [span for span in self.watched if span[1] < start_s or span[0] > end_s]
        starts, ends = zip(
            (start_s, end_s), *(span for span in self.watched if span not in apart), strict=True
        )
        self.watched = sorted([*apart, (min(starts), max(ends))])

    def between(self, start_s: float, end_s: float) -> tuple[float, Counter[tuple[str, str]]]:
        """The seconds watched in a span, and what crossed."""
        counts: Counter[tuple[str, str]] = Counter()
        for second in range(math.ceil(start_s), math.ceil(end_s)):
            if second in self.by_second:
                counts.update(self.by_second[second])
        return sum(max(0.0, min(end, end_s) - max(start, start_s)) for start, end in self.watched), counts


class Tally:
    """Each stretch of a source counts once for each line, however often it is played."""

    def __init__(self, started_at: datetime | None = None) -> None:
        self.lines: tuple[Line, ...] = ()
        self.time_s = 0.0  # of the last result
        # Seconds are counted from a whole hour of the clock, so that intervals fall on round times.
        self._origin = started_at and started_at.replace(minute=0, second=0, microsecond=0)
        self._offset_s = (started_at - self._origin).total_seconds() if started_at and self._origin else 0.0
        self._counts: defaultdict[Line, LineCounts] = defaultdict(LineCounts)
        self._epoch: int | None = None

    def totals(self, line: Line) -> Counter[tuple[str, str]]:
        return self._counts[line].totals

    def add(self, result: Result) -> None:
        lines = next((e.lines for e in result.events if isinstance(e, WatchesLines)), self.lines)
        now_s, before_s = result.time_s + self._offset_s, self.time_s + self._offset_s
        fresh = {line for line in lines if not self._counts[line].has_watched(now_s)}
        for event in result.events:
            if isinstance(event, CrossingEvent) and event.line < len(lines) and lines[event.line] in fresh:
                counts = self._counts[lines[event.line]]
                counts.totals[event.label, event.direction] += 1
                counts.by_second[int(now_s)][event.label, event.direction] += 1
        unbroken = result.position.epoch == self._epoch and 0 < now_s - before_s <= _LONGEST_STEP_S
        for line in lines:
            self._counts[line].watch(before_s if unbroken and line in self.lines else now_s - 1e-6, now_s)
        self.lines, self.time_s, self._epoch = lines, result.time_s, result.position.epoch

    def flow(self, lines: Sequence[Line], step_s: int, steps: int) -> list[tuple[float, Counter[str]]]:
        """The source time at which each of the last steps starts, and its crossings by class."""
        last = int((self.time_s + self._offset_s) // step_s)
        flow = []
        for start_s in range((last - steps + 1) * step_s, (last + 1) * step_s, step_s):
            by_class: Counter[str] = Counter()
            for line in lines:
                for (label, _), number in self._counts[line].between(start_s, start_s + step_s)[1].items():
                    by_class[label] += number
            flow.append((start_s - self._offset_s, by_class))
        return flow

    def rows(self, lines: Sequence[Line], interval_s: int) -> Iterator[list[object]]:
        """A header, and a row for each interval and line. An interval that was not watched has no row."""
        times = ["start", "end"] if self._origin else ["start_s", "end_s"]
        yield [*times, "line", "watched_s", *(f"{label}_{way}" for label, way in COLUMNS), "total"]
        spans = [span for line in lines for span in self._counts[line].watched]
        steps = {
            n for start, end in spans for n in range(int(start // interval_s), int(end // interval_s) + 1)
        }
        for start_s in sorted(step * interval_s for step in steps):
            for number, line in enumerate(lines):
                watched_s, counts = self._counts[line].between(start_s, start_s + interval_s)
                if round(watched_s, 1) or counts:
                    ends = (self._written(start_s), self._written(start_s + interval_s))
                    yield [*ends, number, round(watched_s, 1), *(counts[c] for c in COLUMNS), counts.total()]

    def save_csv(self, path: Path, lines: Sequence[Line], interval_s: int) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(self.rows(lines, interval_s))

    def _written(self, seconds: int) -> str | int:
        return (self._origin + timedelta(seconds=seconds)).isoformat(" ") if self._origin else seconds
