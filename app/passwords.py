"""Keeps a camera's password out of all that the command prints or creates, wherever its URL was typed."""

import sys
from functools import wraps
from pathlib import Path
from typing import Any, TextIO

import typer

from pipeline.urls import is_url_as_path, note_secrets, without_secrets


class _Cleaned:
    """Usage errors, messages, the log and tracebacks all leave through here."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return self._stream.write(without_secrets(text) if text else text)

    def __getattr__(self, name: str) -> Any:
        if name == "buffer":  # or Typer could write past the cleaning
            raise AttributeError(name)
        return getattr(self._stream, name)


def guard_secrets(command: Any) -> None:
    for word in sys.argv[1:]:
        note_secrets(word)
    sys.stderr = _Cleaned(sys.stderr)
    _refuse_urls_as_paths(command)


def _refuse_urls_as_paths(command: Any) -> None:
    """`--record URL` would make a folder with the password in its name."""
    for subcommand in getattr(command, "commands", {}).values():
        _refuse_urls_as_paths(subcommand)
    if (run := command.callback) is None:
        return

    @wraps(run)
    def checked(**values: Any) -> Any:
        for parameter in command.params:
            value = values.get(parameter.name)
            for each in value if isinstance(value, list | tuple) else [value]:
                if isinstance(each, Path) and is_url_as_path(each):
                    raise typer.BadParameter("it takes a file or a folder, not a URL.", param=parameter)
        return run(**values)

    command.callback = checked
