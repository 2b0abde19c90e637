"""Keeps users' text as text where it is written out, and reads what they type."""

import math
import os
import re
from pathlib import Path


def typed_path(text: str | Path) -> Path:
    """The path with `~` expanded. Unlike `Path.expanduser`, it takes `~draft.mp4` for a plain name."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def printable(name: str) -> str:
    """A file name for JSON and labels, with "?" for the bytes in it that are not UTF-8."""
    return name.encode(errors="replace").decode()


def csv_cell(text: str) -> str:
    """The text for a CSV cell, with an apostrophe before what a spreadsheet would run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def natural_key(name: str) -> list[str | int]:
    """Sorts frame2 before frame10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", name.casefold()))]


def clock(time_s: float) -> str:
    """A span of time as m:ss, or h:mm:ss from one hour on."""
    minutes, seconds = divmod(int(time_s), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def typed_numbers(text: str, count: int, form: str) -> list[float]:
    """That many numbers, however they are separated. Raises ValueError, which names the `form`."""
    try:
        found = [float(part) for part in re.split(r"[,;\s]+", text.strip(" ()[]"))]
    except ValueError:
        found = []
    if len(found) != count or not all(map(math.isfinite, found)):
        raise ValueError(f"expected {form}, got {text!r}")
    return found


def typed_names(text: str) -> tuple[str, ...]:
    """The names in a list such as "Car, bus", in lower case and each once."""
    return tuple(dict.fromkeys(filter(None, (name.strip().casefold() for name in text.split(",")))))


def parse_address(text: str) -> tuple[str, int]:
    """The host and port of HOST:PORT. Without a host, it is this machine."""
    host, _, port = text.strip().rpartition(":")
    if not (port.isdecimal() and 0 < int(port) < 65536):
        raise ValueError(f"expected HOST:PORT, such as 127.0.0.1:9000, got {text!r}")
    return host.strip("[]") or "127.0.0.1", int(port)
