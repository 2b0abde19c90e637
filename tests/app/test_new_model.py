"""A model is its spec and one registration."""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QPointF

from app.features.sessions.feature import Sessions
from pipeline.model import registry
from pipeline.options import Options
from tests.media import write_video
from tests.toy import OFFSET, TOY

ROOT = Path(__file__).resolve().parents[2]
WITH_TOY = (
    "from pipeline.model.registry import register; from tests.toy import TOY; register(TOY);"
    "from app.cli import main; main()"
)
WAIT = {"timeout": 60_000}


@pytest.fixture
def registered():
    registry.register(TOY)
    yield
    del registry.specs()[TOY.name]


@pytest.fixture
def clip(tmp_path):
    return write_video(tmp_path / "clip.mkv", frames=6)


def command(*arguments):
    words = [sys.executable, "-c", WITH_TOY, *map(str, arguments)]
    return subprocess.run(words, cwd=ROOT, capture_output=True, text=True, check=True).stdout


def drawn_number(window):
    """What the toy's layer has painted on the view."""
    if window.view.scene is None:
        return None
    color = window.view.grab().toImage().pixelColor(window.view.to_view().map(QPointF(120, 80)).toPoint())
    return color.green() if (color.red(), color.blue()) == (0, 255) else None


def test_it_runs_sends_records_exports_and_replays(registered, clip, tmp_path, osc_inbox, open_window, qtbot):
    assert "--toy-offset N" in command("run", "--help")
    take = tmp_path / "take"
    printed = command(
        "run", clip, "--models", "toy", "--toy-offset", 100, "--osc", osc_inbox.address, "--record", take
    )
    events = [json.loads(line) for line in printed.splitlines()]
    assert [(event["type"], event["number"]) for event in events] == [("digits", 100 + n) for n in range(6)]
    assert osc_inbox.take() == [("/kinesight/toy", [100 + n, 0.625, 0.5]) for n in range(6)]

    command("export", take, tmp_path / "take.csv")
    rows = csv.DictReader((tmp_path / "take.csv").read_text(encoding="utf-8-sig").splitlines())
    assert [(row["type"], row["number"]) for row in rows] == [("digits", str(100 + n)) for n in range(6)]
    command("export", take, tmp_path / "take.txt")
    assert (tmp_path / "take.txt").read_text().splitlines()[0] == "1,1,100,60,40,40,1.0,-1,-1,-1"

    window = open_window(take)
    timeline = window.findChild(Sessions).timeline
    qtbot.waitUntil(lambda: drawn_number(window) == 105 and len(timeline.lanes) == 2, **WAIT)
    assert window.player.status("toy") is None
    assert (timeline.lanes[0].title, len(timeline.lanes[0].spans_s)) == ("Even", 3)


def test_it_has_a_switch_and_a_layer_in_the_window(registered, clip, open_window, qtbot):
    window = open_window(clip, options=Options().set(OFFSET, 40))
    panel = window.panels["toy"]
    assert panel.toggle in window.toolbar.actions() and drawn_number(window) is None
    panel.toggle.trigger()
    qtbot.waitUntil(lambda: drawn_number(window) == 45 and panel.status.text() == "Running on CPU", **WAIT)


def test_a_name_that_is_taken_is_refused(registered):
    with pytest.raises(ValueError, match="--toy-offset, digits, toy"):
        registry.register(TOY)


@pytest.mark.parametrize(
    "folder",
    [
        "pipeline/engine",
        "pipeline/outputs",
        "pipeline/sessions",
        "app/window",
        "app/overlay",
        "app/features/sessions",
    ],
)
def test_shared_code_names_no_model(folder):
    """import-linter checks the imports, and this the strings."""
    names = "|".join([*registry.specs(), *registry.event_models()])
    files = list((ROOT / folder).rglob("*.py"))
    assert (
        files
        and [path.name for path in files if re.search(rf"[\"']({names})[\"']", path.read_text("utf-8"))] == []
    )
