"""A site: one camera's named lines and zones, and its road calibration. This is also the site file."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Self, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from calibration.errors import CalibrationError
from calibration.model import Calibration, Point, Size
from pipeline.errors import KinesightError
from pipeline.storage import write_json
from pipeline.text import printable, typed_numbers
from pipeline.traffic.crossings import Direction, Line

FORMAT_VERSION = 1
SITE_FILE = "site.json"  # in a camera's folder, it is used without being named
MAX_LINES = MAX_ZONES = 32
MAX_CORNERS = 100
MAX_NAME = 60
LINE_FORM, ZONE_FORM = "[NAME=]X1,Y1,X2,Y2", "[NAME=]X,Y,X,Y,X,Y..."
_MAX_FILE_BYTES = 1_000_000


def _check_names(*names: str) -> None:
    for name in names:
        if len(name) > MAX_NAME or re.search(r"[\x00-\x1f]", name):
            raise ValueError(f"a name is one line of at most {MAX_NAME} characters, and {name!r} is not")


class CountLine(Struct, frozen=True, omit_defaults=True):
    xyxy: Line
    name: str = ""  # a site numbers those that have none
    in_name: str = ""  # such as "northbound"
    out_name: str = ""

    def __post_init__(self) -> None:
        _check_names(self.name, self.in_name, self.out_name)
        if self.xyxy[:2] == self.xyxy[2:]:
            raise ValueError("both ends of a line are the same point")

    @classmethod
    def parse(cls, text: str) -> Self:
        name, _, numbers = text.rpartition("=")
        x1, y1, x2, y2 = typed_numbers(numbers, 4, LINE_FORM)
        return cls((x1, y1, x2, y2), printable(name.strip()))

    @property
    def title(self) -> str:
        return f"Line {self.name}" if self.name.isdecimal() else self.name

    @property
    def xy(self) -> tuple[Point, ...]:
        return self.xyxy[:2], self.xyxy[2:]

    def at(self, xy: Sequence[Point]) -> Self:
        return replace(self, xyxy=(*xy[0], *xy[1]))

    def way(self, direction: Direction) -> str:
        return (self.in_name if direction == "in" else self.out_name) or direction


class Zone(Struct, frozen=True, omit_defaults=True):
    xy: tuple[Point, ...]
    name: str = ""

    def __post_init__(self) -> None:
        _check_names(self.name)
        if not 3 <= len(self.xy) <= MAX_CORNERS:
            raise ValueError(f"a zone has 3 to {MAX_CORNERS} corners, not {len(self.xy)}")
        x0, y0 = self.xy[0]
        if all((a - x0) * (d - y0) == (b - y0) * (c - x0) for a, b in self.xy for c, d in self.xy):
            raise ValueError("a zone's corners lie on one line")

    @classmethod
    def parse(cls, text: str) -> Self:
        name, _, numbers = text.rpartition("=")
        corners = len(re.findall(r"[^,;\s()\[\]]+", numbers)) // 2
        flat = typed_numbers(numbers, 2 * corners, ZONE_FORM)
        return cls(tuple(zip(flat[::2], flat[1::2], strict=True)), printable(name.strip()))

    @property
    def title(self) -> str:
        return f"Zone {self.name}" if self.name.isdecimal() else self.name

    def at(self, xy: Sequence[Point]) -> Self:
        return replace(self, xy=tuple(xy))


Shape = CountLine | Zone
S = TypeVar("S", CountLine, Zone)


def named(shapes: Iterable[S]) -> tuple[S, ...]:
    """Each that has no name gets the lowest number that is free. Raises ValueError if two share a name."""
    shapes = list(shapes)
    names = [shape.name for shape in shapes if shape.name]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"the name {twice[0]!r} is used twice")
    free = (str(number) for number in count() if str(number) not in names)
    return tuple(shape if shape.name else replace(shape, name=next(free)) for shape in shapes)


def _joined(held: Sequence[S], added: Sequence[S]) -> tuple[S, ...]:
    """One that is added takes the place of its namesake. A nameless copy of one that is held adds nothing."""
    by_name: dict[str, S] = {shape.name: shape for shape in held}
    for shape in added:
        if shape.name:
            by_name[shape.name] = by_name.get(shape.name, shape).at(shape.xy)
    kept: list[S] = list(by_name.values())
    return tuple(kept + [s for s in added if not s.name and all(s.xy != other.xy for other in kept)])


class Site(Struct, frozen=True, kw_only=True):
    version: int = FORMAT_VERSION
    size_wh: Size  # of the picture whose pixels the places are in
    lines: tuple[CountLine, ...] = ()
    zones: tuple[Zone, ...] = ()
    calibration: Calibration | None = None

    def __post_init__(self) -> None:
        for field, shapes, most in (("lines", self.lines, MAX_LINES), ("zones", self.zones, MAX_ZONES)):
            if len(shapes) > most:
                raise ValueError(f"there are {len(shapes)} {field}, and the limit is {most}")
        msgspec.structs.force_setattr(self, "lines", named(self.lines))
        msgspec.structs.force_setattr(self, "zones", named(self.zones))

    @property
    def shapes(self) -> tuple[Shape, ...]:
        return (*self.lines, *self.zones)

    def having(self, shapes: Iterable[Shape]) -> Self:
        """The site with these lines and zones in place of its own."""
        shapes = list(shapes)
        return self._with(
            [shape for shape in shapes if isinstance(shape, CountLine)],
            [shape for shape in shapes if isinstance(shape, Zone)],
        )

    def adding(self, lines: Sequence[CountLine] = (), zones: Sequence[Zone] = ()) -> Self:
        return self._with(_joined(self.lines, lines), _joined(self.zones, zones))

    def rescaled(self, size_wh: Size) -> Self:
        """The same places in a picture of another size. A calibration keeps its own size."""
        sx, sy = (now / then for now, then in zip(size_wh, self.size_wh, strict=True))
        moved = (shape.at([(x * sx, y * sy) for x, y in shape.xy]) for shape in self.shapes)
        return self if size_wh == self.size_wh else replace(self.having(moved), size_wh=size_wh)

    def _with(self, lines: Sequence[CountLine], zones: Sequence[Zone]) -> Self:
        try:
            return type(self)(
                size_wh=self.size_wh, lines=tuple(lines), zones=tuple(zones), calibration=self.calibration
            )
        except ValueError as error:
            raise KinesightError(f"{error}.") from None


def misfit(shapes: Iterable[Shape], size_wh: Size, source: str) -> str | None:
    """Why one of these cannot be meant for that source's picture."""
    width, height = size_wh
    for shape in shapes:
        xs, ys = zip(*shape.xy, strict=True)
        kind = "line" if isinstance(shape, CountLine) else "zone"
        where = f"the {kind} {','.join(f'{n:g}' for point in shape.xy for n in point)}"
        if max(xs) <= 0 or max(ys) <= 0 or min(xs) >= width or min(ys) >= height:
            return f"{where} lies outside the {width}×{height} picture of {source}."
        if max(*xs, *ys) <= 1 or not math.hypot(*xs, *ys) < 1e7:
            return f"{where} is not in pixels. The picture of {source} is {width}×{height}."
    return None


class _Header(Struct):
    version: int = FORMAT_VERSION


def load_site(path: Path) -> Site:
    try:
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise ValueError("it is larger than 1 MB")
        text = path.read_text(encoding="utf-8-sig")
        if msgspec.json.decode(text, type=_Header).version > FORMAT_VERSION:
            raise ValueError("it is from a later release. Upgrade Kinesight")
        return msgspec.json.decode(text, type=Site, strict=False)
    except (ValueError, msgspec.DecodeError, CalibrationError) as error:
        raise KinesightError(f"{path} is not a usable site file: {error}.") from None


def save_site(site: Site, path: Path) -> None:
    write_json(path, site)
