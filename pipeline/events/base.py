"""What all events share."""

from msgspec import Struct


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="type"):
    """One line of output. A field that is left at its default is not written."""

    frame: int
    time: float
    file: str | None = None


class ActionEvent(Event, frozen=True, kw_only=True, tag="action"):
    """Something that the user did in the window."""

    action: str  # choose_face, release_face, start_model or stop_model
    model: str | None = None
    xyxy: tuple[float, float, float, float] | None = None
