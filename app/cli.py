"""The `kinesight` command."""

import ctypes
import io
import logging
import os
import platform
import sys
import threading
from contextlib import suppress
from typing import Annotated, NoReturn

import typer

from app.commands import calibrate, train
from app.commands.classify import classify
from app.commands.count import count
from app.commands.doctor import doctor
from app.commands.export import export
from app.commands.teach import teach
from app.commands.watch import watch_command
from app.passwords import guard_secrets

_M_ARENA_MAX = -8

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 110,
        "token_normalize_func": str.lower,  # choices and options in any letter case
    },
)
app.command("window", help="Open the window: on a camera if there is one, else on the demo.")(watch_command())
app.command("run", help="Run without a window, and print events as JSON Lines.")(watch_command())
app.command()(count)
app.command()(export)
app.command()(teach)
app.command()(classify)
app.add_typer(calibrate.app, name="calibrate")
app.add_typer(train.app, name="train")
app.command()(doctor)


@app.callback(invoke_without_command=True)
def _top(
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
    debug: Annotated[bool, typer.Option("--debug", help="Show the traceback of a failure.")] = False,
) -> None:
    """Makes a Kinect, a webcam or a video understand what it sees.

    `kinesight [SOURCE] [OPTIONS]` opens the window; `kinesight window --help` lists the options.
    """
    if debug:
        logging.basicConfig(format="%(message)s")
        logging.getLogger("kinesight").setLevel(logging.DEBUG)
    if version:
        from importlib.metadata import version as installed

        typer.echo(f"kinesight {installed('kinesight')}")


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    command = typer.main.get_group(app)
    guard_secrets(command)
    words = [word for word in sys.argv[1:] if word != "--debug"]
    if not words or words[0] not in (*command.commands, "-h", "--help", "--version"):
        words.insert(0, "window")
    set_up_libraries(training=words[0] == "train")
    sys.argv[1:] = ["--debug"] * ("--debug" in sys.argv) + words  # only there does Windows get its * expanded
    code = 0
    try:
        command.main(prog_name="kinesight")
    except SystemExit as stop:
        code = int(stop.code or 0)
    except Exception as error:  # the process's boundary: one message, and no traceback
        from app.console import say
        from pipeline.errors import describe

        say("error", describe(error))
        code = 1
    _leave(code)


def set_up_libraries(training: bool) -> None:
    """Libraries read these when they are imported."""
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # we name the cause of a failure ourselves
    os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", "3")
    if not training:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        if platform.libc_ver()[0] == "glibc":
            # With a heap for each thread, every model that was ever switched on would keep its memory.
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
        sys.setswitchinterval(0.001)  # a busy model's Python code holds up a frame for this long at most


def _leave(code: int) -> NoReturn:
    """A closed engine has joined its threads, so any that is left is stuck and is not waited for."""
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
        if threading.active_count() == 1:
            sys.exit(code)
    os._exit(code)
