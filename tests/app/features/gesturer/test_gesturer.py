import cv2
import numpy as np
import pytest

from app.features.sessions.painting import ExportPainter
from pipeline.analyzers.gesturer.analyzer import GesturerAnalyzer
from pipeline.frame import Result, Scene
from pipeline.opening import open_source
from pipeline.options import Options
from pipeline.sources.demo.stage import Stage


def test_on_colour_alone_a_wave_gets_the_waver_marked_and_their_face_followed(kinesight, tmp_path):
    stage, times_s = Stage(), np.arange(0.6, 1.8, 1 / 15)
    for i, time_s in enumerate(times_s):
        cv2.imwrite(str(tmp_path / f"{i}.bmp"), stage.render(time_s)[0][..., ::-1])
    done = kinesight("run", tmp_path, "--fps", 15, "--models", "gesturer", "--follow-gesturer")
    face, gesturer = done.events[-2:]
    assert {event["type"] for event in done.events} == {"face", "gesturer"}
    assert gesturer["active"] and gesturer["person"] in (1, 2, 3)
    true_face = np.reshape(stage.truth(times_s[-1]).faces_xyxy[0], (2, 2)).mean(axis=0)
    for box in (face["xyxy"], gesturer["head_xyxy"]):
        assert np.reshape(box, (2, 2)).mean(axis=0) == pytest.approx(true_face, abs=12)


def test_run_refuses_photos(kinesight, tmp_path):
    cv2.imwrite(str(tmp_path / "1.png"), np.zeros((120, 160, 3), np.uint8))
    done = kinesight("run", tmp_path, "--models", "gesturer")
    assert done.returncode == 1 and "needs movement" in done.stderr


def test_run_fails_on_depth_that_is_all_holes(kinesight, tmp_path):
    for i in range(3):
        cv2.imwrite(str(tmp_path / f"{i}.png"), np.zeros((120, 160), np.uint16))
    done = kinesight("run", tmp_path, "--models", "gesturer")
    assert done.returncode == 1 and done.stderr.count("all holes") == 1


def test_the_overlay_marks_the_gesturer_alone_also_in_a_replay(qapp):
    with open_source("demo") as demo:
        analyzer = GesturerAnalyzer(demo.info, Options())
        analyzer.load()
        demo.seek(1.5)
        for frame in (demo.read() for _ in range(20)):
            result = analyzer.process(frame, {})
    for shown in (result, Result.of(frame, *result.events)):
        painted = ExportPainter()(Scene(frame, {"gesturer": shown}), (), frame.size_wh)
        changed = (painted != frame.color_rgb).any(axis=2)
        assert changed[:, :240].sum() > 2000 and not changed[:, 280:].any()


def test_a_wave_hands_the_face_to_the_tracker_when_the_box_is_ticked(open_window, qtbot):
    window = open_window("demo")
    panel, faces = window.panels["gesturer"], []
    window.player.resulted.connect(lambda name, result: faces.extend(result.events if name == "face" else ()))
    panel.follow.click()
    assert window.player.models >= {"face", "gesturer"}
    # The middle figure is followed at first, and the left one waves twice in each loop.
    qtbot.waitUntil(lambda: any(face.xyxy and face.xyxy[2] < 200 for face in faces), timeout=60_000)
    panel.refresh()
    assert "gesturing" in panel.state.text()
