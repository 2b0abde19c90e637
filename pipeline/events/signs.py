"""The sign reader's event."""

from pipeline.events.base import Event


class SignEvent(Event, frozen=True, kw_only=True, tag="sign"):
    start: float
    end: float
    label: str | None  # None for movement that matches nothing known
    confidence: float
