import pytest
from typer.testing import CliRunner

from app.cli import app
from app.commands.values import model_option
from pipeline.analyzers.signs.spec import VOCABULARY
from pipeline.opening import canonical, open_source
from tests.media import write_video


def said(*words):
    done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def test_choices_and_endings_work_in_upper_case(kinesight, tmp_path):
    video, session = write_video(tmp_path / "CLIP.MP4", frames=2), tmp_path / "session"
    assert (
        kinesight("run", video, "--device", "CPU", "--Tracker", "Paper", "--record", session).returncode == 0
    )
    assert kinesight("export", session / "session.json", tmp_path / "a", "--format", "CSV").returncode == 0
    assert (tmp_path / "a").read_text(encoding="utf-8-sig").startswith("type,")


def test_a_shipped_vocabulary_is_named_in_any_case():
    assert [model_option(VOCABULARY, typed) for typed in ("ISL-Emergency", "My.SIGNS")] == [
        "isl-emergency",
        "My.SIGNS",
    ]


def test_a_calibration_file_may_end_in_upper_case(tmp_path):
    said("calibrate", "import", "Kinect-V1", "-o", tmp_path / "A.JSON")
    assert "640×480" in said("calibrate", "SHOW", tmp_path / "A.JSON")


@pytest.mark.parametrize(
    ("typed", "spec"),
    [
        ("DEMO", "demo"),
        ("Webcam:1", "webcam:1"),
        ("RTSP://Me:Pw@cam/A", "rtsp://Me:Pw@cam/A"),
        ("A.MP4", "A.MP4"),
    ],
)
def test_a_source_is_named_in_any_case(typed, spec):
    assert canonical(typed) == spec


def test_a_file_that_is_called_demo_in_another_case_is_that_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "a.mkv", frames=2).rename("Demo")
    with open_source("Demo") as source:
        assert source.info.frame_count == 2
