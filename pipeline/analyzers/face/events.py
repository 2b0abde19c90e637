"""The face tracker's event."""

from collections.abc import Iterator
from typing import ClassVar, Literal, Self

from pipeline.events import Box, Event, OscMessage, Scale, osc_floats


class FaceEvent(Event, frozen=True, kw_only=True, tag="face"):
    lane: ClassVar[str | None] = "Face"

    state: Literal["tracked", "lost"]
    xyxy: tuple[int, int, int, int] | None = None
    confidence: float | None = None
    distance_m: float | None = None
    id: int | None = None  # rises with each face that is chosen

    @property
    def present(self) -> bool:
        return self.state == "tracked"

    def gone(self) -> Self | None:
        return type(self)(frame=self.frame, time=self.time, state="lost") if self.present else None

    def osc(self, scale: Scale) -> Iterator[OscMessage]:
        rest = osc_floats(self.confidence, self.distance_m)
        yield "/kinesight/face", [int(self.present), *scale.box(self.xyxy), *rest]

    def boxes(self) -> Iterator[Box]:
        if self.xyxy is not None:
            yield Box("face", self.xyxy, self.confidence or 0.0, tracked=True, subject=self.id)
