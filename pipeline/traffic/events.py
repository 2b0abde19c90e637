"""What counting reports, and what it reads from a model's events."""

from collections.abc import Iterator
from typing import ClassVar, Protocol, runtime_checkable

from pipeline.events import Event, Mark, OscMessage, Scale
from pipeline.traffic.crossings import Direction, Line


@runtime_checkable
class WatchesLines(Protocol):
    """An event that says which lines were watched on its frame."""

    @property
    def lines(self) -> tuple[Line, ...]: ...


class CrossingEvent(Event, frozen=True, kw_only=True, tag="crossing"):
    occurrence: ClassVar[bool] = True
    lane: ClassVar[str | None] = "Crossings"

    line: int
    id: int
    label: str
    direction: Direction

    def mark(self) -> Mark:
        return Mark(self.time, self.time, f"{self.label} {self.direction}")

    def osc(self, scale: Scale) -> Iterator[OscMessage]:
        yield "/kinesight/crossing", [self.line, self.id, self.label, self.direction]
