"""The counting lines that are remembered for each source."""

import msgspec

from pipeline.errors import KinesightError
from pipeline.memory import remembered_file
from pipeline.sources.base import SourceInfo
from pipeline.storage import write_json
from pipeline.traffic.crossings import Line


class _Lines(msgspec.Struct):
    version: int
    size_wh: tuple[int, int]
    lines: tuple[Line, ...]


def recall_lines(source: SourceInfo) -> tuple[Line, ...]:
    """Scaled to the source's present size, since a camera may be opened at another resolution."""
    path = remembered_file("lines", source.key)
    if not path.exists():
        return ()
    try:
        kept = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=_Lines)
        sx, sy = (now / then for now, then in zip(source.size_wh, kept.size_wh, strict=True))
    except (ValueError, msgspec.DecodeError, ZeroDivisionError) as error:
        raise KinesightError(
            f"the counting lines in {path} cannot be read ({error}). Delete that file."
        ) from None
    return tuple(
        (x1 * sx, y1 * sy, x2 * sx, y2 * sy) for x1, y1, x2, y2 in kept.lines if (x1, y1) != (x2, y2)
    )


def in_use_note(source: SourceInfo) -> str:
    """What the user is told when the lines that were recalled are counted on."""
    return f"Using the counting lines remembered for {source.name}."


def remember_lines(source: SourceInfo, lines: tuple[Line, ...]) -> None:
    path = remembered_file("lines", source.key)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_json(path, _Lines(1, source.size_wh, lines))
