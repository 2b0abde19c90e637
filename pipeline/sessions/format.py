"""What a session folder holds. These types are the file format, so fields are only ever added."""

import codecs
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from pipeline.errors import KinesightError
from pipeline.frame import MAX_PIXEL_ASPECT

FORMAT_VERSION = 1
HEADER = "session.json"
FRAMES = "frames.jsonl"
EVENTS = "events.jsonl"
LABELS = "labels.json"
COLOR, DEPTH = "color", "depth"
LAST_S = 1e9

T = TypeVar("T")
Seconds = Annotated[float, Meta(ge=0, le=LAST_S)]
Count = Annotated[int, Meta(ge=0, le=2**62)]


class SessionError(KinesightError):
    """A session cannot be written, read or exported."""


class SourceFacts(Struct, frozen=True, kw_only=True):
    name: str = ""
    fps: Annotated[float, Meta(gt=0)] = 30.0
    has_color: bool = False
    has_depth: bool = False
    depth_registered: bool = False
    photos: bool = False
    pixel_aspect: Annotated[float, Meta(ge=1 / MAX_PIXEL_ASPECT, le=MAX_PIXEL_ASPECT)] = 1.0


class ModelFacts(Struct, frozen=True):
    version: str = ""
    provider: str = ""


class Ending(Struct, frozen=True, omit_defaults=True):
    frames: int
    dropped: int
    duration: float
    failure: str | None = None


class Header(Struct, frozen=True, kw_only=True):
    version: int = FORMAT_VERSION
    kinesight: str = ""  # the release that recorded it
    recorded_at: datetime | None = None
    started_at: datetime | None = None  # when the first frame was filmed, where that is known
    source: SourceFacts = SourceFacts()
    calibration: dict[str, Any] | None = None  # as in a calibration file, with a version of its own
    models: dict[str, ModelFacts] = {}
    ended: Ending | None = None  # None while it records, and after a crash


class FrameRow(Struct, frozen=True, omit_defaults=True, gc=False):
    """One line of the frame table."""

    frame: Count
    time: Seconds
    shot: Count = 0  # rises at each break in time
    dropped: Count = 0  # frames lost just before this one
    color_at: Count | None = None  # the byte of the video from which this frame can be decoded
    depth_at: Count | None = None
    file: str | None = None


class _Versioned(Struct):
    version: int


def to_ms(time_s: float) -> int:
    """A session keeps whole milliseconds, rounded as the times of events are."""
    return round(round(time_s, 3) * 1000)


def video_name(kind: str, from_ms: int) -> str:
    """A video cannot change size, so each new size starts a file that is named for its first time."""
    return f"{kind}-{from_ms:09}.mkv" if from_ms else f"{kind}.mkv"


def is_session(path: Path | str) -> bool:
    """Whether this is a session folder, whole or not, or the `session.json` of one."""
    path = Path(path)
    if path.name.lower() == HEADER:
        return path.is_file()
    return any(
        (path / name).is_file() for name in (HEADER, FRAMES, video_name(COLOR, 0), video_name(DEPTH, 0))
    )


class TooNew(SessionError):
    """A later release wrote the file, in a way that this one would misread."""


def read_json(path: Path, kind: type[T]) -> T:
    """A versioned JSON file of the session."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        version = msgspec.json.decode(text, type=_Versioned, strict=False).version
        if version > FORMAT_VERSION:
            raise TooNew(
                f"{path} has format version {version}, and this release reads up to version "
                f"{FORMAT_VERSION}. Upgrade Kinesight to open it."
            )
        return msgspec.json.decode(text, type=kind, strict=False)  # 1.0 is a whole number too
    except UnicodeDecodeError as error:
        raise SessionError(f"{path.name} is not UTF-8 text.") from error
    except msgspec.DecodeError as error:
        raise SessionError(f"{path.name} is damaged: {error}.") from error


def read_lines(path: Path, decode: Callable[[bytes], T], problems: list[str]) -> Iterator[tuple[int, T]]:
    """Each readable line of a JSON Lines file, with the byte where it starts.

    A last line that a crash cut short is passed over in silence; other damage is added to `problems`.
    """
    damaged: list[int] = []
    cause = ""
    with path.open("rb", buffering=1 << 20) as file:
        at = file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)
        for number, line in enumerate(file, 1):
            try:
                yield at, decode(line)
            except msgspec.ValidationError as error:
                damaged.append(number)
                cause = cause or str(error)
            except (msgspec.DecodeError, UnicodeDecodeError):
                if line.strip() and (b"\n" in line or b"\r" in line):
                    damaged.append(number)
                    cause = cause or "each must be one JSON object in UTF-8, ended by a line feed"
            at += len(line)
    if damaged:
        more = f" and {len(damaged) - 1} more" if damaged[1:] else ""
        problems.append(f"Line {damaged[0]}{more} of {path.name} cannot be read: {cause}.")
