"""The gesturer model's event."""

from collections.abc import Iterator
from typing import ClassVar

from pipeline.events import Box, Event, OscMessage, Scale, osc_floats


class GesturerEvent(Event, frozen=True, kw_only=True, tag="gesturer"):
    lane: ClassVar[str | None] = "Gestures"

    active: bool
    xy: tuple[int, int] | None = None
    xyxy: tuple[int, int, int, int] | None = None
    head_xyxy: tuple[int, int, int, int] | None = None
    distance_m: float | None = None
    confidence: float | None = None
    reused: bool = False

    @property
    def present(self) -> bool:
        return self.active

    def osc(self, scale: Scale) -> Iterator[OscMessage]:
        rest = osc_floats(self.confidence, self.distance_m)
        yield "/kinesight/gesturer", [int(self.active), *scale.point(self.xy), *rest]

    def boxes(self) -> Iterator[Box]:
        if self.xyxy is not None:
            yield Box("gesturer", self.xyxy, self.confidence or 0.0)
