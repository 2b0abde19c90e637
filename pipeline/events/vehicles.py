"""The vehicle model's events."""

from typing import Literal

from msgspec import Struct

from pipeline.events.base import Event


class Mask(Struct, frozen=True):
    """A COCO run-length code over the whole frame."""

    size: tuple[int, int]  # height, width
    counts: str


class Vehicle(Struct, frozen=True, omit_defaults=True):
    id: int | None  # None until its track is confirmed
    label: str
    xyxy: tuple[int, int, int, int]
    score: float
    mask: Mask
    speed_kmh: float | None = None


class VehiclesEvent(Event, frozen=True, kw_only=True, tag="vehicles"):
    objects: tuple[Vehicle, ...]
    lines: tuple[tuple[float, float, float, float], ...] = ()  # a crossing's `line` is an index into these
    totals: tuple[tuple[int, int], ...] = ()  # for each line, the crossings in and out so far
    reused: bool = False


class CrossingEvent(Event, frozen=True, kw_only=True, tag="crossing"):
    line: int
    id: int
    label: str
    direction: Literal["in", "out"]
