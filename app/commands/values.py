"""Reads the values of command-line options, as people type them."""

import re
from typing import Any

import typer

from pipeline.model import registry
from pipeline.options import Option
from pipeline.text import parse_address, typed_numbers


def _wrong(option: str, message: str) -> typer.BadParameter:
    return typer.BadParameter(message, param_hint=option)


def numbers(option: str, text: str, count: int, form: str) -> list[float]:
    try:
        return typed_numbers(text, count, form)
    except ValueError as error:
        raise _wrong(option, str(error)) from None


def model_option(option: Option[Any], typed: Any) -> Any:
    try:
        return option.parse(typed) if option.parse else typed
    except ValueError as error:
        raise _wrong(option.flag, str(error)) from None


def listed_models() -> list[str]:
    """Those that --models takes."""
    return [name for name, spec in registry.specs().items() if not spec.started_by]


def model_names(text: str) -> tuple[str, ...]:
    names, listed = set(re.findall(r"[^,\s]+", text.lower())), listed_models()
    if unknown := sorted(names - set(listed)):
        spec = registry.specs().get(unknown[0])
        hint = f" It is started with {spec.started_by[0].flag}." if spec else ""
        raise _wrong("--models", f"{unknown[0]!r} is not one of {', '.join(listed)}.{hint}")
    return tuple(name for name in listed if name in names)


def frame_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*([1-9]\d{1,3})\s*[xX×,]\s*([1-9]\d{1,3})\s*", text)
    if match is None:
        raise _wrong("--size", f"expected WIDTHxHEIGHT, such as 1280x720, got {text!r}")
    return int(match[1]), int(match[2])


def host_and_port(text: str) -> tuple[str, int]:
    try:
        return parse_address(text)
    except ValueError as error:
        raise _wrong("--osc", str(error)) from None
