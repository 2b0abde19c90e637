"""Messages and progress, on stderr so that stdout holds events alone."""

import signal
import sys

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

STOP_SIGNALS = [signal.SIGINT, signal.SIGTERM]
if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup ignores it
    STOP_SIGNALS.append(signal.SIGHUP)

# Markup is off: file names and labels are shown as they are.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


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
