"""The vehicle model's events."""

from collections.abc import Iterator
from typing import ClassVar, Self

import msgspec
from msgspec import Struct

from pipeline.events import Box, Event, Mask, OscMessage, Row, Scale, osc_floats
from pipeline.traffic.crossings import Line


class Vehicle(Struct, frozen=True, omit_defaults=True):
    id: int | None  # None until its track is confirmed
    label: str
    xyxy: tuple[int, int, int, int]
    score: float
    mask: Mask
    speed_kmh: float | None = None


class VehiclesEvent(Event, frozen=True, kw_only=True, tag="vehicles"):
    exhaustive: ClassVar[bool] = True

    objects: tuple[Vehicle, ...]
    lines: tuple[Line, ...] = ()  # a crossing's `line` is an index into these
    totals: tuple[tuple[int, int], ...] = ()  # for each line, the crossings in and out so far
    reused: bool = False

    def gone(self) -> Self | None:
        return type(self)(frame=self.frame, time=self.time, objects=()) if self.objects else None

    def osc(self, scale: Scale) -> Iterator[OscMessage]:
        yield "/kinesight/vehicles", [len(self.objects)]
        for found in self.objects:
            number, rest = -1 if found.id is None else found.id, osc_floats(found.score, found.speed_kmh)
            yield "/kinesight/vehicle", [number, found.label, *scale.box(found.xyxy), *rest]

    def rows(self) -> list[Row]:
        """A frame with no vehicles keeps a row, which tells it from one that was not analysed."""
        row = msgspec.to_builtins(self)
        return [row | found | {"confidence": found["score"]} for found in row.pop("objects")] or [row]

    def boxes(self) -> Iterator[Box]:
        for found in self.objects:
            yield Box(found.label, found.xyxy, found.score, found.id is not None, found.id, found.mask)
