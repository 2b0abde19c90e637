"""The interface that every source of frames has."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pipeline.errors import KinesightError
from pipeline.events import XYXY
from pipeline.frame import Frame
from pipeline.text import printable

if TYPE_CHECKING:
    from calibration.model import Calibration

MAX_SIDE = 8192


class SourceError(KinesightError):
    """The source cannot be opened, or cannot go on."""


class Disconnected(SourceError):
    """A live source stopped giving frames, or does not answer. It is opened again until it is back."""


class Damaged(SourceError):
    """A part of the input is unreadable. The engine reports it and calls `read` again."""


@dataclass(frozen=True, slots=True)
class SourceInfo:
    name: str  # for titles and messages; never holds a password
    key: str  # what lines and calibrations are remembered under: a file's `content_key`; never a password
    size_wh: tuple[int, int]  # of the first frame
    fps: float  # nominal; each frame has its own time
    has_color: bool = True
    has_depth: bool = False
    depth_registered: bool = False  # depth lines up with colour, perhaps at another resolution
    live: bool = False  # a camera or stream: it sets the pace, and cannot seek
    duration_s: float | None = None
    frame_count: int | None = None  # for progress; may be an estimate
    photos: bool = False  # the frames are unrelated to one another
    faces_user: bool = False  # a webcam: the window mirrors it by default
    started_at: datetime | None = None  # the clock time of the first frame, where it is known
    calibration: "Calibration | None" = None
    first_face: XYXY | None = None  # a face to follow from the first frame
    pixel_aspect: float = 1.0  # as in `Frame`
    path: Path | None = None  # of a file or folder, resolved
    notes: tuple[str, ...] = ()  # what the user should know, such as that something remembered is in use
    warnings: tuple[str, ...] = ()  # doubts about the input, which the engine passes on when it starts

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", printable(self.name))


@dataclass(frozen=True, slots=True)
class Device:
    """A camera or sensor that is plugged in."""

    spec: str  # what `open_source` takes, such as "webcam:1"
    name: str


@dataclass(frozen=True, slots=True)
class Finding:
    """One line of `kinesight doctor`."""

    subject: str
    ok: bool
    detail: str  # what was found, or how to get what is missing


class Source(ABC):
    """Frames from somewhere. Making one does no I/O; it can be opened again after `close`.

    One thread uses a source at a time. Every wait in it has a time-out.
    """

    info: SourceInfo  # set by `open`

    @abstractmethod
    def open(self) -> None:
        """Start from the first frame, whose index and time are 0. Raises SourceError."""

    @abstractmethod
    def read(self) -> Frame | None:
        """The next frame, or None at the end. Only live sources wait."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the file or device. Harmless if it is not open."""

    def seek(self, time_s: float) -> None:
        """Make the next frame the one nearest to that time. Every source that is not live can."""
        raise SourceError(f"{self.info.name} is live, so it cannot seek.")

    def __iter__(self) -> Iterator[Frame]:
        return iter(self.read, None)

    def __enter__(self) -> Self:
        """For a source that is already open: `with open_source(spec) as source:`."""
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def check_size(name: str, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE:
        raise SourceError(
            f"{name} is {width}×{height}, and the limit is {MAX_SIDE} pixels a side. Scale it down first."
        )
