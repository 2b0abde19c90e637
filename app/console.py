"""Messages and progress, on stderr so that stdout holds events alone."""

import sys
from contextlib import suppress
from typing import Any, TextIO, cast

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn


class _Stderr:
    """After a hang-up nobody reads the messages, and that must not keep a run from closing its files."""

    def write(self, text: str) -> None:
        with suppress(OSError):
            sys.stderr.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            sys.stderr.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr, name)


# Markup is off: file names and labels are shown as they are.
console = Console(file=cast(TextIO, _Stderr()), markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(level: str, text: str) -> None:
    """Prints `error: …` or `warning: …`, with further lines indented under the first."""
    prefix = "" if level == "info" else f"{level}: "
    console.print(prefix + text.replace("\n", "\n" + " " * len(prefix)))


def progress_bar() -> Progress:
    """A bar that shows only on a terminal, and goes when it is done."""
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )
