"""The sign reader's event."""

from collections.abc import Callable, Iterator
from typing import ClassVar, Self

from msgspec.structs import replace

from pipeline.events import Event, Mark, OscMessage, Scale, osc_floats


class SignEvent(Event, frozen=True, kw_only=True, tag="sign"):
    occurrence: ClassVar[bool] = True
    lane: ClassVar[str | None] = "Signs"

    start: float
    end: float
    label: str | None  # None for movement that matches nothing known
    confidence: float

    def mark(self) -> Mark:
        return Mark(self.start, self.end, self.label or "?")

    def osc(self, scale: Scale) -> Iterator[OscMessage]:
        yield "/kinesight/sign", [self.label or "", *osc_floats(self.confidence)]

    def retimed(self, convert: Callable[[float], float]) -> Self:
        return replace(self, start=convert(self.start), end=convert(self.end))
