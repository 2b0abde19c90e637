"""Reads the values of command-line options, as people type them."""

import math
import re

import typer

from pipeline.analyzers import ANALYZERS
from pipeline.options import Line

MODELS = tuple(name for name in ANALYZERS if name != "face")


def _wrong(option: str, message: str) -> typer.BadParameter:
    return typer.BadParameter(message, param_hint=option)


def numbers(option: str, text: str, count: int, form: str) -> list[float]:
    try:
        found = [float(part) for part in re.split(r"[,;\s]+", text.strip(" ()[]"))]
    except ValueError:
        found = []
    if len(found) != count or not all(map(math.isfinite, found)):
        raise _wrong(option, f"expected {form}, got {text!r}")
    return found


def track_box(text: str) -> tuple[tuple[float, float, float, float], float]:
    """The box as xyxy, and its time."""
    box, at, seconds = text.partition("@")
    x, y, width, height = numbers("--track", box, 4, "X,Y,W,H[@SECONDS]")
    (time_s,) = numbers("--track", seconds.removesuffix("s"), 1, "seconds after @") if at else (0.0,)
    if min(width, height) <= 0 or time_s < 0:
        raise _wrong("--track", f"the width and height must be above 0, and the time 0 or more: {text!r}")
    return (x, y, x + width, y + height), time_s


def counting_line(text: str) -> Line:
    x1, y1, x2, y2 = numbers("--line", text, 4, "X1,Y1,X2,Y2")
    if (x1, y1) == (x2, y2):
        raise _wrong("--line", f"both ends are the same point: {text!r}")
    return x1, y1, x2, y2


def model_names(text: str) -> tuple[str, ...]:
    names = set(re.findall(r"[^,\s]+", text.lower()))
    if unknown := sorted(names - set(MODELS)):
        hint = " A face is followed with --track." if "face" in unknown else ""
        raise _wrong("--models", f"{unknown[0]!r} is not one of {', '.join(MODELS)}.{hint}")
    return tuple(name for name in MODELS if name in names)


def frame_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*([1-9]\d{1,3})\s*[xX×,]\s*([1-9]\d{1,3})\s*", text)
    if match is None:
        raise _wrong("--size", f"expected WIDTHxHEIGHT, such as 1280x720, got {text!r}")
    return int(match[1]), int(match[2])


def host_and_port(text: str) -> tuple[str, int]:
    host, _, port = text.strip().rpartition(":")
    if not (port.isdecimal() and 0 < int(port) < 65536):
        raise _wrong("--osc", f"expected HOST:PORT, such as 127.0.0.1:9000, got {text!r}")
    return host.strip("[]") or "127.0.0.1", int(port)
