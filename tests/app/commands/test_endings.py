"""How the real command ends: with a reader that stalls, a signal, or a failure while it closes."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.app.conftest import COMMAND
from tests.media import write_video
from tests.systems import needs_linux, sends_signals
from tests.waiting import wait_until

TRACK = ["--track", "10,10,60,50"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


@pytest.fixture(scope="module")
def long_clip(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("clip") / "long.mkv", frames=2700)


def lines_in(path):
    return path.read_text().count("\n") if path.exists() else 0


def ending_of(folder):
    return json.loads((folder / "session.json").read_text())["ended"]


def after(prelude):
    """The real command, after some lines of Python."""
    return [sys.executable, "-c", f"{prelude}\nfrom app.cli import main\nmain()"]


@needs_linux("it sets the size of a pipe, and sends a signal")
def test_a_stalled_reader_costs_a_live_recording_no_event_and_its_own_loss_is_reported(long_clip, tmp_path):
    import fcntl

    reading, writing = os.pipe()
    fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 4096)  # about fifty events
    arguments = [*COMMAND, "run", long_clip, *TRACK, "--realtime", "--record", tmp_path]
    with subprocess.Popen(arguments, stdout=writing, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_until(lambda: lines_in(tmp_path / "frames.jsonl") > 200, 120)
        finally:
            process.send_signal(signal.SIGINT)
        errors = process.stderr.read()
    os.close(reading), os.close(writing)
    assert json.loads((tmp_path / "events.jsonl").read_text().splitlines()[-1])["frame"] > 190
    assert process.returncode == 0 and "stdout could not keep up, and lost" in errors


@sends_signals
@pytest.mark.parametrize(("name", "code"), [("SIGINT", 0), ("SIGTERM", 143), ("SIGHUP", 129)])
def test_a_file_that_is_stopped_midway_says_where(long_clip, name, code):
    process = subprocess.Popen([*COMMAND, "run", long_clip, *TRACK], **PIPES)
    first = os.read(process.stdout.fileno(), 1)  # the full pipe holds the run up, so it cannot end first
    process.send_signal(getattr(signal, name))
    printed, errors = process.communicate(timeout=30)
    last = json.loads((first.decode() + printed).splitlines()[-1])
    assert process.returncode == code
    stopped_s = float(re.search(r"Stopped at ([\d.]+) s of 90.0 s", errors)[1])
    assert stopped_s == pytest.approx(last["time"], abs=0.06)


@needs_linux("it opens a pseudo-terminal")
def test_a_terminal_that_hangs_up_still_gets_a_closed_recording(long_clip, tmp_path):
    import pty

    terminal, its_end = pty.openpty()
    arguments = [*COMMAND, "run", long_clip, "--realtime", "--record", tmp_path]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=its_end) as process:
        os.close(its_end)
        os.set_blocking(terminal, False)

        def recording():
            with suppress(BlockingIOError):
                os.read(terminal, 1 << 16)
            return lines_in(tmp_path / "frames.jsonl") > 5

        wait_until(recording, 120)
        os.close(terminal)
        process.send_signal(signal.SIGHUP)
    assert process.returncode == 129 and ending_of(tmp_path)["frames"] > 5


def test_a_finished_run_leaves_no_thread_so_python_exits_normally(tmp_path):
    command = after("import atexit; atexit.register(print, 'a normal exit')")
    clip = write_video(tmp_path / "clip.mkv", frames=3)
    done = subprocess.run(
        [*command, "run", clip, "--models", "vehicles", "--record", tmp_path / "take"], **PIPES
    )
    assert done.returncode == 0 and done.stdout.endswith("a normal exit\n")
    assert "Stopped" not in done.stderr


def close_window(command, clip, folder, number):
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    process = subprocess.Popen([*command, clip, "--record", folder], env=environment, **PIPES)
    try:
        wait_until(lambda: lines_in(folder / "frames.jsonl") > 3, 120)
    finally:
        process.send_signal(number)
    errors = process.communicate(timeout=30)[1]
    return process.returncode, errors


@sends_signals
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_closes_the_window_and_its_recording(long_clip, tmp_path, user_folders, name):
    code, _ = close_window(COMMAND, long_clip, tmp_path, getattr(signal, name))
    assert code == 0 and ending_of(tmp_path)["frames"] > 3
    assert list(user_folders.rglob("window.ini"))


@sends_signals
def test_an_error_while_the_window_closes_reaches_stderr(long_clip, tmp_path):
    full_disk = (
        "from pipeline.sessions.writer import SessionWriter\n"
        "def close(*_): raise OSError(28, 'No space left on device')\n"
        "SessionWriter.close = close"
    )
    code, errors = close_window(after(full_disk), long_clip, tmp_path, signal.SIGTERM)
    assert (code, errors.count("the disk is full")) == (1, 1)
