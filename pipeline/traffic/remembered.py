"""The lines and zones that are remembered for each source."""

import msgspec

from calibration.model import Size
from pipeline.errors import KinesightError
from pipeline.memory import remembered_file
from pipeline.sources.base import SourceInfo
from pipeline.storage import write_json
from pipeline.traffic.crossings import Line
from pipeline.traffic.site import CountLine, Site, Zone


class _Places(msgspec.Struct):
    version: int
    size_wh: Size
    lines: tuple[CountLine | Line, ...]  # version 1 has the bare ends
    zones: tuple[Zone, ...] = ()


def recall_site(source: SourceInfo) -> Site:
    """Scaled to the source's present size, since a camera may be opened at another resolution."""
    path = remembered_file("lines", source.key)
    if not path.exists():
        return Site(size_wh=source.size_wh)
    try:
        kept = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=_Places)
        lines = tuple(line if isinstance(line, CountLine) else CountLine(line) for line in kept.lines)
        return Site(size_wh=kept.size_wh, lines=lines, zones=kept.zones).rescaled(source.size_wh)
    except (ValueError, msgspec.DecodeError) as error:
        raise KinesightError(
            f"the counting lines in {path} cannot be read ({error}). Delete that file."
        ) from None


def in_use_note(source: SourceInfo) -> str:
    """What the user is told when the lines that were recalled are counted on."""
    return f"Using the counting lines remembered for {source.name}."


def remember_site(source: SourceInfo, site: Site) -> None:
    path = remembered_file("lines", source.key)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_json(path, _Places(2, site.size_wh, site.lines, site.zones))
