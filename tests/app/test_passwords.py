import os
import subprocess
import sys
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from app import cli
from pipeline import urls
from pipeline.errors import KinesightError, describe
from tests.app.conftest import COMMAND

URL = "rtsp://admin:Hunter2@127.0.0.1:9/stream"


@pytest.fixture(autouse=True)
def no_secrets_yet(monkeypatch):
    monkeypatch.setattr(urls, "_secrets", {})


@pytest.fixture
def refusal(monkeypatch, capsys, tmp_path):
    """Runs the command's own `main` in this process and in an empty folder, and gives all that it said."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli, "_leave", sys.exit)
    monkeypatch.setattr(cli, "set_up_libraries", lambda training: None)

    def run(*words):
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as stop:
            patch.setattr(sys, "argv", ["kinesight", *words])
            patch.setattr(sys, "stderr", sys.stderr)
            cli.main()
        assert stop.value.code in (1, 2) and not os.listdir()  # noqa: PTH208
        return "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["Run", URL], "rtsp://127.0.0.1:9/stream"),
        (["run", URL, URL + "2"], "rtsp://127.0.0.1:9/stream2"),
        (["teach", URL, "--output", "a.signs"], "URL|does not exist"),
        (["classify", URL], "not a URL"),
        (["run", "demo", "--depth", URL], "not a URL"),
        (["run", "demo", f"--record={URL}"], "not a URL"),
        (["export", URL, "a.csv"], "not a URL"),
        (["run", "demo", "--models", URL], "is not one of"),
        (["run", "demo", "--device", URL], "is not one of"),
        (["calibrate", URL], "No such command"),
        (["calibrate", "import", URL, "-o", "a.json"], "cannot read"),
    ],
)
def test_a_url_in_the_wrong_place_is_refused_without_its_password(refusal, words, cause):
    said = refusal(*words)
    assert "hunter2" not in said.lower() and "admin" not in said
    assert any(each in said for each in cause.split("|"))


def test_a_traceback_has_no_password(tmp_path):
    done = subprocess.run(
        [*COMMAND, "--debug", "calibrate", "import", URL, "-o", tmp_path / "a.json"], capture_output=True
    )
    assert b"Traceback" in done.stderr and b"127.0.0.1" in done.stderr and b"Hunter2" not in done.stderr


@pytest.mark.parametrize(
    "typed",
    [
        "rtsp://admin:Hunter2@cam",
        "rtsp://admin:Hun/ter2@cam/h264",
        "rtsp://admin:Hun'\"\\ter2@cam/h264",
        "rtsp://admin:Hun@cam,ter2@cam/h264",
        "http://cam/video.cgi?user=admin&pwd=Hunter2",
        "rtsp://cam/user=admin&password=Hunter2/main",
        "admin:Hunter2@cam/h264",
    ],
)
def test_no_way_of_quoting_an_address_shows_its_password(typed):
    urls.note_secrets(typed)
    posix, windows = PurePosixPath(typed), PureWindowsPath(typed)
    for quoted in (
        typed,
        typed.lower(),
        repr(typed),
        posix,
        posix.name,
        posix.parent,
        windows,
        repr(str(windows)),
    ):
        said = describe(KinesightError(f"{quoted} is wrong."))
        assert "hun" not in said.lower() and "ter2" not in said and said.endswith(" is wrong.")


def test_other_words_are_left_as_they_are():
    typed = ["rtsp://cam/h264", "1,2,3,4@5", "openni:1d27/0601@1/5", "C:\\me@home\\a.mp4", "north=0,1,2,3"]
    for word in typed:
        urls.note_secrets(word)
    assert urls.without_secrets(" ".join(typed)) == " ".join(typed)
