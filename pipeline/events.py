"""Events: one JSON object a line, the same on stdout and in a session.

An event also says how it is sent over OSC, exported and shown on a timeline, so those know no model.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import msgspec
from msgspec import Struct

XYXY = tuple[float, float, float, float]
OscMessage = tuple[str, list[int | float | str]]  # an address and its arguments
Row = dict[str, Any]  # by CSV column; `xyxy` and `xy` are spread over theirs

START_MODEL, STOP_MODEL = "start_model", "stop_model"


class Mask(Struct, frozen=True):
    """A COCO run-length code over the whole frame."""

    size: tuple[int, int]  # height, width
    counts: str


@dataclass(frozen=True, slots=True)
class Box:
    """Something that a model found on a frame, for MOT and COCO."""

    label: str
    xyxy: XYXY
    score: float
    tracked: bool = False  # it is followed from frame to frame
    id: int | None = None  # the model's number for its track; a model that follows one thing has none
    mask: Mask | None = None
    subject: int | None = None  # tells apart tracks that have no `id` to keep


class Mark(NamedTuple):
    """A span on a timeline."""

    start_s: float
    end_s: float
    text: str


@dataclass(frozen=True, slots=True)
class Scale:
    """Turns pixels into shares of the frame, which an OSC patch can use with any camera."""

    width: int
    height: int

    def point(self, xy: tuple[float, float] | None) -> list[float]:
        return [0.0, 0.0] if xy is None else [xy[0] / self.width, xy[1] / self.height]

    def box(self, xyxy: XYXY | None) -> list[float]:
        """Its centre, width and height."""
        x1, y1, x2, y2 = xyxy or (0, 0, 0, 0)
        return self.point(((x1 + x2) / 2, (y1 + y2) / 2)) + self.point((x2 - x1, y2 - y1))


def osc_floats(*values: float | None) -> list[float]:
    """OSC has no null, so a value that is not known is 0."""
    return [float(value or 0) for value in values]


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="type"):
    """One line of output. A field that is left at its default is not written."""

    # False: it is a frame's state, and a frame has one. True: it tells of something that happened.
    occurrence: ClassVar[bool] = False
    lane: ClassVar[str | None] = None  # the title of its lane in a timeline
    columns: ClassVar[tuple[str, ...]] = ()  # what its rows add to the CSV's standard columns
    # Its boxes are all that there are of their classes, so a data set keeps only the frames that have it.
    exhaustive: ClassVar[bool] = False

    frame: int
    time: float
    file: str | None = None

    @classmethod
    def type_name(cls) -> str:
        return str(cls.__struct_config__.tag)

    @property
    def present(self) -> bool:
        """For a state: whether the model sees what it looks for, which fills its lane."""
        return False

    def gone(self) -> Self | None:
        """For a state in which something is seen: the same with nothing seen, for when the source is lost."""
        return None

    def mark(self) -> Mark:
        """For an occurrence: its place in its lane."""
        return Mark(self.time, self.time, "")

    def osc(self, scale: Scale) -> Iterable[OscMessage]:
        """Addresses are fixed; users' labels travel as arguments."""
        return ()

    def rows(self) -> Iterable[Row]:
        return [msgspec.to_builtins(self)]

    def boxes(self) -> Iterable[Box]:
        return ()

    def retimed(self, convert: Callable[[float], float]) -> Self:
        """The event with each of its times other than `time` converted to another clock."""
        return self


class ActionEvent(Event, frozen=True, kw_only=True, tag="action"):
    """Something that the user did in the window."""

    occurrence: ClassVar[bool] = True

    action: str  # start_model, stop_model, or one that a model's spec names
    model: str | None = None
    xyxy: XYXY | None = None


def encode_line(event: Event) -> bytes:
    return msgspec.json.encode(event) + b"\n"
