"""Counts as tables, for the CSV file, the workbook and the window."""

import csv
import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from pipeline.text import csv_cell
from pipeline.traffic.counts import Counts, Crossing, Visit
from pipeline.traffic.crossings import DIRECTIONS
from pipeline.traffic.site import CountLine, Zone
from pipeline.traffic.spans import Span, length_s, merged, within
from pipeline.traffic.zones import most_at_once

Cell = str | int | float | datetime | None

ALL_TIME = (-1e12, 1e12)

_KMH_A_MPH = 1.609344
_QUARTER_S = 900
_MISSING_S, _MISSING_SHARE = 0.5, 0.002  # an interval that lacks more than both is incomplete


@dataclass(frozen=True, slots=True)
class Format:
    interval_s: int = 900
    mph: bool = False

    @property
    def unit(self) -> str:
        return "mph" if self.mph else "km/h"

    def speed(self, kmh: float | None) -> float | None:
        return None if kmh is None else round(kmh / (_KMH_A_MPH if self.mph else 1), 1)

    def speeds(self, crossings: Iterable[Crossing]) -> tuple[int, float | None, float | None]:
        """How many have a speed, and the mean and the 85th percentile of those."""
        known = [crossing.speed_kmh for crossing in crossings if crossing.speed_kmh is not None]
        if not known:
            return 0, None, None
        return len(known), self.speed(sum(known) / len(known)), self.speed(float(np.percentile(known, 85)))


@dataclass(frozen=True, slots=True)
class Report:
    counts: Counts
    picture: bytes | None  # of the camera's view


@dataclass(frozen=True, slots=True)
class Interval:
    start_s: float
    end_s: float
    watched_s: float

    @property
    def complete(self) -> bool:
        whole_s = self.end_s - self.start_s
        return whole_s - self.watched_s <= max(_MISSING_S, _MISSING_SHARE * whole_s)


@dataclass(frozen=True, slots=True)
class Peak:
    start_s: float
    total: int
    factor: float  # the peak hour factor: the hour's count over four times that of its busiest quarter


@dataclass(frozen=True, slots=True)
class Occupancy:
    entries: int
    mean_stay_s: float | None
    longest_stay_s: float | None
    mean_inside: float | None  # vehicles, over the watched time
    most_inside: int
    share_occupied: float | None  # of the watched time


def has_speeds(counts: Counts) -> bool:
    calibration = counts.camera.site.calibration
    return calibration is not None and calibration.road is not None


def when(counts: Counts, time_s: float) -> datetime | float:
    """The clock time where the start is known, and else seconds from it."""
    started_at = counts.camera.started_at
    if started_at is None:
        return round(time_s) if time_s == round(time_s) else round(time_s, 2)
    return started_at.replace(microsecond=0) + timedelta(
        seconds=round(time_s + started_at.microsecond / 1e6, 2)
    )


def intervals(counts: Counts, interval_s: int, longest_gap_s: float = 0) -> list[Interval]:
    """Those that have footage, and those of gaps up to that long. They fall on round clock times."""
    at = counts.camera.started_at
    offset_s = (at - at.replace(hour=0, minute=0, second=0, microsecond=0)).total_seconds() if at else 0.0
    steps = {int((crossing.time_s + offset_s) // interval_s) for crossing in counts.crossings}
    last_s = -math.inf
    for start_s, end_s in counts.seen:
        start_s, last_s = last_s if start_s - last_s <= longest_gap_s else start_s, end_s
        first, last = ((t + offset_s) // interval_s for t in (start_s + 0.05, max(start_s, end_s - 0.05)))
        steps.update(range(int(first), int(max(first, last)) + 1))
    edges = ((step * interval_s - offset_s, (step + 1) * interval_s - offset_s) for step in sorted(steps))
    return [Interval(start_s, end_s, counts.watched_s(start_s, end_s)) for start_s, end_s in edges]


def peak_hour(counts: Counts, line: CountLine | None = None) -> Peak | None:
    """The busiest four quarters of an hour in a row that are all complete, at one line or at all."""
    quarters = [quarter for quarter in intervals(counts, _QUARTER_S) if quarter.complete]
    totals = [sum(line in (None, c.line) for c in counts.between(q.start_s, q.end_s)) for q in quarters]
    hours = [
        Peak(first.start_s, sum(four), sum(four) / (4 * max(four)))
        for index, (first, last) in enumerate(zip(quarters, quarters[3:], strict=False))
        if round(last.end_s - first.start_s) == 3600 and any(four := totals[index : index + 4])
    ]
    return max(hours, key=lambda hour: hour.total, default=None)


def movement_matrix(counts: Counts) -> list[list[int]]:
    """A row for each line that vehicles came by, and a column for each that they left by."""
    ways = Counter((first.line.name, last.line.name) for first, last in counts.movements)
    lines = counts.camera.site.lines
    return [[ways[first.name, last.name] for last in lines] for first in lines]


def occupancies(counts: Counts, zone: Zone, spans: Sequence[Span]) -> list[Occupancy]:
    """For each span, which are in order. A stay belongs to the span in which it began."""
    touching: defaultdict[int, list[Visit]] = defaultdict(list)
    for visit in counts.visits:
        if visit.zone == zone:
            index = bisect_left(spans, visit.start_s, key=lambda span: span[1])
            while index < len(spans) and spans[index][0] <= visit.end_s:
                touching[index].append(visit)
                index += 1
    found = []
    for index, (start_s, end_s) in enumerate(spans):
        visits, watched = touching[index], within(counts.watched, start_s, end_s)
        stays_s = [visit.end_s - visit.start_s for visit in visits if start_s <= visit.start_s < end_s]
        inside = [part for visit in visits for part in within(watched, visit.start_s, visit.end_s)]
        watched_s = length_s(watched)
        found.append(
            Occupancy(
                len(stays_s),
                round(sum(stays_s) / len(stays_s), 1) if stays_s else None,
                round(max(stays_s), 1) if stays_s else None,
                round(length_s(inside) / watched_s, 2) if watched_s else None,
                most_at_once(inside),
                round(length_s(merged(inside)) / watched_s, 3) if watched_s else None,
            )
        )
    return found


def corrected(counts: Counts) -> list[Crossing]:
    """The crossings that the user added, reclassified or deleted."""
    return [crossing for user in counts.users if user.correction for crossing in user.crossings]


def count_rows(cameras: Sequence[Counts], form: Format) -> Iterator[list[Cell]]:
    """A header, and a row for each camera, interval and line."""
    classes = list(dict.fromkeys(label for counts in cameras for label in counts.classes))
    columns = [(label, way) for way in DIRECTIONS for label in classes]
    dated = {counts.camera.started_at is not None for counts in cameras}
    timed, unit = any(map(has_speeds, cameras)), form.unit.replace("/", "")
    yield [
        *(["start", "end"] if True in dated else []),
        *(["start_s", "end_s"] if dated != {True} else []),
        *("line", "watched_s", *(f"{label}_{way}" for label, way in columns), "total"),
        *("camera", "complete", "corrected", "in_name", "out_name"),
        *(f"{figure}_{unit}_{way}" for way in DIRECTIONS for figure in ("mean", "p85") if timed),
    ]
    for counts in cameras:
        amended = corrected(counts)
        for interval in intervals(counts, form.interval_s):
            start_s, end_s = interval.start_s, interval.end_s
            times: list[Cell] = [when(counts, start_s), when(counts, end_s)]
            if len(dated) > 1:
                times = [*times, None, None] if counts.camera.started_at else [None, None, *times]
            crossings = counts.between(start_s, end_s)
            for line in counts.camera.site.lines:
                own = [crossing for crossing in crossings if crossing.line is line]
                tally = Counter((crossing.user.label, crossing.direction) for crossing in own)
                speeds = (
                    form.speeds(c for c in own if c.direction == way)[1:] for way in DIRECTIONS if timed
                )
                yield [
                    *(
                        *times,
                        line.name,
                        round(interval.watched_s, 1),
                        *(tally[c] for c in columns),
                        len(own),
                    ),
                    *(counts.camera.name, "yes" if interval.complete else "no"),
                    sum(c.line is line and start_s <= c.time_s < end_s for c in amended),
                    *(line.in_name, line.out_name, *(figure for pair in speeds for figure in pair)),
                ]


def write_csv(path: Path, cameras: Sequence[Counts], form: Format) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [csv_cell(cell) if isinstance(cell, str) else cell for cell in row]
            for row in count_rows(cameras, form)
        )
