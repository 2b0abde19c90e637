"""Files that the released version wrote open whole."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from calibration.road import RoadPlane
from pipeline import calibration_files
from pipeline.analyzers.signs.recognizer import Recognizer
from pipeline.analyzers.signs.vocabulary import load_vocabulary
from pipeline.events import encode_line
from pipeline.opening import open_source
from pipeline.sessions.export.run import export_session
from pipeline.sessions.labels import Label, read_labels
from pipeline.sessions.session import open_session

RELEASED = Path(__file__).resolve().parents[2] / "shared" / "released"

pytestmark = pytest.mark.skipif(not RELEASED.is_dir(), reason="needs the files in ../shared/released")


def test_the_session_replays_every_frame_event_and_label():
    folder = RELEASED / "session"
    with open_source(folder) as source:
        frames = list(source)
    stored = [event for frame in frames for result in frame.stored.values() for event in result.events]
    assert (len(frames), source.info.warnings) == (30, ())
    assert b"".join(map(encode_line, stored)) == (folder / "events.jsonl").read_bytes()
    assert read_labels(folder) == [Label("queue", 0.5, 2.0)]


def test_the_session_exports_the_same_csv(tmp_path):
    assert export_session(open_session(RELEASED / "session"), tmp_path / "now.csv", "csv") == []
    assert (tmp_path / "now.csv").read_bytes() == (RELEASED / "session.csv").read_bytes()


def test_the_road_maps_its_own_points():
    road = json.loads((RELEASED / "road.json").read_text())["road"]
    plane = RoadPlane.of(calibration_files.load(RELEASED / "road.json"))
    assert plane.to_metres(road["image_xy"]) == pytest.approx(np.array(road["ground_m"]), abs=0.01)


def test_the_vocabulary_has_every_take_and_can_be_read_with():
    with zipfile.ZipFile(RELEASED / "taught.signs") as archive:
        takes = {name.split("/")[1] for name in archive.namelist() if name.startswith("takes/")}
    vocabulary = Recognizer(load_vocabulary(RELEASED / "taught.signs"), "cpu").vocabulary
    assert len(vocabulary.takes) == len(takes) > 1 and vocabulary.matcher is not None
    assert set(vocabulary.labels) == {take.label for take in vocabulary.takes}
    assert all(len(take.views) and len(take.negatives) for take in vocabulary.takes)
