"""The gesturer model's event."""

from pipeline.events.base import Event


class GesturerEvent(Event, frozen=True, kw_only=True, tag="gesturer"):
    active: bool
    xy: tuple[int, int] | None = None
    xyxy: tuple[int, int, int, int] | None = None
    head_xyxy: tuple[int, int, int, int] | None = None
    distance_m: float | None = None
    confidence: float | None = None
    reused: bool = False
