import csv
import subprocess

import numpy as np
import platformdirs
import pytest
from msgspec.structs import replace
from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtWidgets import QApplication, QLineEdit, QPushButton

from app.features.sessions.painting import ExportPainter
from models_onnx.vehicles import encode_mask
from pipeline.analyzers.face.spec import TRACK
from pipeline.analyzers.vehicles.events import Vehicle, VehiclesEvent
from pipeline.analyzers.vehicles.spec import LINES
from pipeline.counting.recordings import lay_out, probe
from pipeline.events import Mask
from pipeline.frame import Frame, Result, Scene
from pipeline.options import Options
from pipeline.traffic.findings import Findings
from pipeline.traffic.site import CountLine
from pipeline.traffic.study import Piece, Study
from tests.cameras import NetworkCamera
from tests.media import write_video
from tests.roads import camera_of, down, study_of, ways
from tests.systems import program

LEFT = Qt.MouseButton.LeftButton


def press(panel, text):
    panel.refresh()
    next(button for button in panel.findChildren(QPushButton) if button.text() == text).click()


def drag(qtbot, view, start, end):
    start, end = (view.to_view().map(QPointF(*xy)).toPoint() for xy in (start, end))
    qtbot.mousePress(view, LEFT, pos=start)
    qtbot.mouseRelease(view, LEFT, pos=end)


def given(*xyxy):
    return Options().set(LINES, (CountLine(xyxy),))


def await_ways(qtbot, panel, expected):
    qtbot.waitUntil(
        lambda: bool(panel.study.counted) and ways(panel.study.counted.counts) == expected, timeout=120_000
    )


def test_lines_and_zones_are_drawn_moved_remembered_and_removed(open_window, qtbot, tmp_path):
    video = write_video(tmp_path / "road.mp4", frames=2)
    window = open_window(video)
    panel, view = window.panels["vehicles"], window.view
    press(panel, "Draw line")
    drag(qtbot, view, (20, 60), (140, 70))
    assert "vehicles" in window.player.models
    drag(qtbot, view, (80, 65), (80, 85))
    drag(qtbot, view, (140, 90), (150, 100))
    assert window.player.options[TRACK] is None
    press(panel, "Draw zone")
    for corner in ((10, 10), (50, 10), (50, 40), (10, 10)):
        drag(qtbot, view, corner, corner)
    drawn = [((20, 80), (150, 100)), ((10, 10), (50, 10), (50, 40))]
    assert [shape.xy for shape in panel.study.site.shapes] == drawn
    window.close()

    panel = open_window(video, models=(), options=given(0, 30, 160, 30)).panels["vehicles"]
    press(panel, "Remove")
    lines = open_window(video, models=()).panels["vehicles"].study.site.shapes
    assert [line.xy for line in lines] == [drawn[0], ((0, 30), (160, 30))]


def test_a_paused_file_is_counted_in_the_background_and_keeps_its_analysis(
    open_window, qtbot, data, tmp_path
):
    cut = ["-ss", "4.5", "-t", "4", "-i", data / "vehicles/videos/intel-car-detection.mp4"]
    subprocess.run(
        [program("ffmpeg"), "-v", "error", *cut, "-vf", "fps=4,scale=256:144", tmp_path / "a.mp4"], check=True
    )
    window = open_window(tmp_path / "a.mp4", options=given(0, 72, 256, 72), models=("vehicles",))
    window.player.pause()
    panel = window.panels["vehicles"]
    qtbot.waitUntil(
        lambda: bool(panel.study.counted and panel.study.counted.counts.crossings), timeout=120_000
    )
    (crossing,) = panel.study.counted.counts.crossings
    panel.refresh()
    assert [panel.table.item(row, 1).text() for row in range(2)] == ["0", "1"]
    panel.review.list.setCurrentIndex(panel.review.list.model().index(0))
    qtbot.waitUntil(lambda: abs(window.view.scene.frame.time_s - crossing.time_s) < 0.13, timeout=30_000)
    window.close()

    panel = open_window(tmp_path / "a.mp4", models=("vehicles",)).panels["vehicles"]
    qtbot.waitUntil(lambda: bool(panel.study.counted) and panel.study.desk.progress is None, timeout=120_000)
    assert panel.study.counted.counts.crossings[0].user.journey.tracks == crossing.user.journey.tracks


def test_a_study_is_reviewed_with_single_keys(open_window, qtbot, tmp_path):
    study_of(tmp_path / "a.study", [down(5), down(9, score=0.36)]).close()
    panel = open_window(tmp_path / "a.study", models=()).panels["vehicles"]
    await_ways(qtbot, panel, [("car", "in")] * 2)
    listed = panel.review.list
    listed.setCurrentIndex(listed.model().index(0))
    for key, modifier, expected in (
        (Qt.Key.Key_Delete, Qt.KeyboardModifier.NoModifier, ["car"]),
        (Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier, ["car", "car"]),
        (Qt.Key.Key_3, Qt.KeyboardModifier.NoModifier, ["car", "truck"]),
    ):
        qtbot.keyClick(listed, key, modifier)
        await_ways(qtbot, panel, [(name, "in") for name in expected])

    def type_name():
        dialog = QApplication.activeModalWidget()
        qtbot.keyClicks(dialog.findChild(QLineEdit), "Gate")
        dialog.accept()

    QTimer.singleShot(0, type_name)
    press(panel, "Name…")
    panel.saving.save_to(tmp_path / "counts.csv")
    qtbot.waitUntil((tmp_path / "counts.csv").exists, timeout=30_000)
    (row,) = csv.DictReader((tmp_path / "counts.csv").read_text().splitlines())
    assert (row["line"], row["truck_in"], row["corrected"]) == ("Gate", "1", "1")


def test_a_click_shows_the_moment_in_whichever_of_a_studys_files_has_it(open_window, qtbot, tmp_path):
    files = [write_video(tmp_path / f"{frames}.mp4", frames, fps=2) for frames in (6, 8)]
    clips, _ = lay_out([probe(file).clip for file in files], print)
    with study_of(tmp_path / "a.study", [], camera=replace(camera_of(), clips=clips)) as study:
        study.add(Piece(clips[1].key, 0, 0, 4), Findings({1: down(2)}, [(0, 4)]))
    window = open_window(tmp_path / "a.study", models=())
    panel = window.panels["vehicles"]
    qtbot.waitUntil(lambda: window.player.info.name == "6.mp4", timeout=30_000)
    await_ways(qtbot, panel, [("car", "in")])
    panel.review.list.setCurrentIndex(panel.review.list.model().index(0))
    qtbot.waitUntil(lambda: panel.study.now_s() == 5, timeout=30_000)
    assert (window.player.info.name, window.player.paused) == ("8.mp4", True)


def test_a_cameras_study_is_on_disk_while_it_runs_and_its_counts_are_saved_at_the_end(open_window, qtbot):
    with NetworkCamera("http") as camera:
        window = open_window(camera.url, options=given(0, 60, 160, 60), models=("vehicles",))
        study = window.panels["vehicles"].study
        qtbot.waitUntil(lambda: bool(study.counted and study.counted.counts.seen), timeout=120_000)
        (path,) = platformdirs.user_documents_path().rglob("counts-*.study")
        with Study(path) as stored:
            assert stored.pieces(stored.cameras()[0].clips[0].key)[0].seen
        window.close()
    assert path.with_suffix(".csv").read_text().startswith("start,end,line,watched_s,car_in")


def test_the_overlay_moves_a_mask_on_between_detections_until_it_is_stale(qapp):
    paint, black = ExportPainter(), np.zeros((100, 300, 3), np.uint8)

    def result_at(time_s):
        xyxy = (round(20 + 200 * time_s), 60, round(40 + 200 * time_s), 80)
        mask = Mask((100, 300), encode_mask(np.ones((28, 28), np.float32), np.array(xyxy), (300, 100)))
        frame = Frame(0, time_s, black)
        return Result.of(frame, VehiclesEvent(**frame.stamp(), objects=(Vehicle(1, "car", xyxy, 0.9, mask),)))

    def painted_columns(time_s, result):
        picture = paint(Scene(Frame(0, time_s, black), {"vehicles": result}), [], (300, 100))
        return np.flatnonzero(picture[76].any(1))

    assert painted_columns(0, result_at(0)).mean() == pytest.approx(30, abs=1)
    last = result_at(0.1)
    assert painted_columns(0.3, last).mean() == pytest.approx(90, abs=1)
    assert not len(painted_columns(1.0, last))
