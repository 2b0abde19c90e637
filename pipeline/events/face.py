"""The face tracker's event."""

from typing import Literal

from pipeline.events.base import Event


class FaceEvent(Event, frozen=True, kw_only=True, tag="face"):
    state: Literal["tracked", "lost"]
    xyxy: tuple[int, int, int, int] | None = None
    confidence: float | None = None
    distance_m: float | None = None
