"""The sign reader's event."""

from collections.abc import Callable, Iterator
from typing import ClassVar, Literal, Self

from msgspec.structs import replace

from pipeline.events import Event, Mark, OscMessage, Scale, osc_floats

Reason = Literal["no_hand", "too_far", "too_long", "no_match"]
REMEDIES: dict[Reason, str] = {
    "no_hand": "No hand seen. Hold it up, in view and in the light.",
    "too_far": "Too far to see your hands. Come closer.",
    "too_long": "That was too long or too large. Rest after each sign.",
    "no_match": "No sign that it knows.",
}


class SignEvent(Event, frozen=True, kw_only=True, tag="sign"):
    occurrence: ClassVar[bool] = True
    lane: ClassVar[str | None] = "Signs"

    start: float
    end: float
    label: str | None  # None for movement that matches nothing known
    confidence: float
    person: int | None = None  # their number in the people model
    reason: Reason | None = None  # why the label is None
    nearest: str | None = None  # and the sign that came closest

    def mark(self) -> Mark:
        return Mark(self.start, self.end, self.label or "?")

    def osc(self, scale: Scale) -> Iterator[OscMessage]:
        yield "/kinesight/sign", [self.label or "", *osc_floats(self.confidence)]

    def retimed(self, convert: Callable[[float], float]) -> Self:
        return replace(self, start=convert(self.start), end=convert(self.end))
