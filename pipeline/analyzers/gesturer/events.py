"""The gesturer model's event."""

from collections.abc import Iterator
from typing import ClassVar, Self

import msgspec

from pipeline.events import Box, Event, OscMessage, Row, Scale, osc_floats


class GesturerEvent(Event, frozen=True, kw_only=True, tag="gesturer"):
    lane: ClassVar[str | None] = "Gestures"

    active: bool
    person: int | None = None  # their number in the people model
    xy: tuple[int, int] | None = None
    xyxy: tuple[int, int, int, int] | None = None
    head_xyxy: tuple[int, int, int, int] | None = None
    distance_m: float | None = None
    confidence: float | None = None
    reused: bool = False

    @property
    def present(self) -> bool:
        return self.active

    def gone(self) -> Self | None:
        return type(self)(frame=self.frame, time=self.time, active=False) if self.active else None

    def osc(self, scale: Scale) -> Iterator[OscMessage]:
        rest = osc_floats(self.confidence, self.distance_m)
        yield "/kinesight/gesturer", [int(self.active), *scale.point(self.xy), *rest]
        yield "/kinesight/gesturer/person", [self.person or 0]

    def rows(self) -> list[Row]:
        return [msgspec.to_builtins(self) | {"id": self.person}]

    def boxes(self) -> Iterator[Box]:
        if self.xyxy is not None:
            yield Box("gesturer", self.xyxy, self.confidence or 0.0)
