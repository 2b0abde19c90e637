"""Crossings and speeds as they happen, for a run's events. The rules are those of a study's counts."""

from collections import Counter, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from calibration.road import RoadPlane
from pipeline.traffic.crossings import DIRECTIONS, Direction, Line, Passage, middle_of
from pipeline.traffic.findings import Trace, is_road_user
from pipeline.traffic.speed import LONGEST_SPAN_S, Footprint, footprints, speed_kmh


class Crossed(NamedTuple):
    line: Line
    number: int  # of the track
    label: str
    direction: Direction
    speed_kmh: float | None


@dataclass(slots=True)
class _Vehicle:
    label: str | None = None  # None while it is taken for a part of another
    passages: dict[Line, Passage] = field(default_factory=dict)
    crossed: list[tuple[Line, Direction]] = field(default_factory=list)
    feet: deque[Footprint] = field(default_factory=deque)


class RunningCount:
    def __init__(self, size_wh: tuple[int, int], road: RoadPlane | None) -> None:
        self._size_wh, self._road = size_wh, road
        self._scale = np.array([1, *size_wh, *size_wh, 1])
        self._vehicles: dict[int, _Vehicle] = {}
        self._ended: Counter[tuple[Line, Direction, str | None]] = Counter()

    def advance(
        self, traces: Mapping[int, Trace], lines: Sequence[Line], alive: Collection[int | None]
    ) -> list[Crossed]:
        """Takes one frame's traces. Tracks that are not `alive` have ended."""
        points = (
            np.reshape([point for trace in traces.values() for point in trace.points], (-1, 6)) * self._scale
        )
        feet = (
            footprints(self._road, points, self._size_wh) if self._road and len(points) else points * np.nan
        )
        rows, crossed = zip(points.tolist(), feet.tolist(), strict=True), list[Crossed]()
        for number, trace in traces.items():
            vehicle = self._vehicles.setdefault(number, _Vehicle())
            label = max(trace.votes, key=trace.votes.__getitem__)
            vehicle.label = label if is_road_user(label, trace.travel, trace.carried) else None
            vehicle.passages = {line: vehicle.passages.get(line) or Passage(line) for line in lines}
            for _, (point, foot) in zip(trace.points, rows, strict=False):
                if foot[0] == point[0]:  # else it is NaN
                    vehicle.feet.append(foot)
                while vehicle.feet and vehicle.feet[0][0] < point[0] - LONGEST_SPAN_S:
                    vehicle.feet.popleft()
                crossed += self._cross(number, vehicle, point)
        for number in self._vehicles.keys() - alive:
            vehicle = self._vehicles.pop(number)
            self._ended.update((*way, vehicle.label) for way in vehicle.crossed)
        return crossed

    def speed_kmh(self, number: int | None, time_s: float) -> float | None:
        vehicle = self._vehicles.get(number or 0)
        return speed_kmh(list(vehicle.feet), time_s) if vehicle and vehicle.feet else None

    def by_class(self, line: Line, classes: Sequence[str]) -> list[list[int]]:
        """For each direction, the crossings of each class, as the whole of each track so far settles that."""
        tally = self._ended + Counter((*way, v.label) for v in self._vehicles.values() for way in v.crossed)
        return [[tally[line, direction, label] for label in classes] for direction in DIRECTIONS]

    def _cross(self, number: int, vehicle: _Vehicle, point: Sequence[float]) -> Iterator[Crossed]:
        middle = middle_of(point, self._size_wh)
        for line, passage in vehicle.passages.items():
            if passed := passage.advance(*middle):
                vehicle.crossed.append((line, passed.direction))
                if vehicle.label is not None:
                    speed = speed_kmh(list(vehicle.feet), passed.time_s, final=True)
                    yield Crossed(line, number, vehicle.label, passed.direction, speed)
