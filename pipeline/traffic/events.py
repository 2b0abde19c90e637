"""What counting reports while it runs."""

from collections.abc import Iterator
from typing import ClassVar

from pipeline.events import Event, Mark, OscMessage, Scale
from pipeline.traffic.crossings import Direction


class CrossingEvent(Event, frozen=True, kw_only=True, tag="crossing"):
    occurrence: ClassVar[bool] = True
    lane: ClassVar[str | None] = "Crossings"

    line: int
    id: int
    label: str
    direction: Direction
    name: str | None = None  # of the line
    speed_kmh: float | None = None

    def mark(self) -> Mark:
        return Mark(self.time, self.time, f"{self.label} {self.direction}")

    def osc(self, scale: Scale) -> Iterator[OscMessage]:
        yield "/kinesight/crossing", [self.line, self.id, self.label, self.direction]
