import json
import os
from itertools import count
from pkgutil import resolve_name

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from app.pictures import Look
from pipeline.analyzers.face.spec import TRACK
from pipeline.options import Options
from tests.cameras import NetworkCamera
from tests.faces import DAVID_XYXY, david, iou
from tests.media import picture_number, write_video

LEFT = Qt.MouseButton.LeftButton
PATIENCE_MS = 90_000


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)


@pytest.fixture
def paused(open_window, until):
    """Opens a window, and pauses it at a time."""

    def open_paused(source, time_s=0.0, **request):
        window = open_window(source, **request)
        window.transport.play.trigger()
        window.transport.seek(time_s)
        until(lambda: window.view.scene.frame.epoch == 1)
        return window

    return open_paused


def face(window):
    result = window.view.scene and window.view.scene.results.get("face")
    return result.events[0] if result and result.events else None


def at(window, x, y, pane=0):
    return window.view.to_view(pane).map(QPointF(x, y)).toPoint()


def drag(qtbot, window, xyxy, pane=0):
    qtbot.mousePress(window.view, LEFT, pos=at(window, *xyxy[:2], pane))
    qtbot.mouseRelease(window.view, LEFT, pos=at(window, *xyxy[2:], pane))


def test_the_demo_opens_with_a_face_already_tracked_and_esc_lets_go(open_window, until, qtbot):
    window = open_window("demo")
    until(lambda: face(window) and window.panels["face"].state.text().startswith("Tracked"))
    assert face(window).state == "tracked"
    assert "synthetic" in window.windowTitle()
    until(window.isActiveWindow)
    qtbot.keyClick(window.view, Qt.Key.Key_Escape)
    until(lambda: face(window) is None)


def test_one_click_snaps_to_a_real_face_while_paused(paused, until, qtbot, data):
    clip = data / "faces/faceocc2"
    x, y, width, height = np.loadtxt(clip / "groundtruth.txt", delimiter=",")[0]
    window = paused(clip / "video.mp4")
    qtbot.mouseClick(window.view, LEFT, pos=at(window, x + width / 2, y + height / 2))
    until(lambda: face(window))
    assert iou(face(window).xyxy, (x, y, x + width, y + height)) > 0.5


def test_a_drag_on_the_depth_pane_chooses_the_same_pixels(paused, until, qtbot):
    window = paused("demo", 1.0)
    window.controls.look.setCurrentText(Look.BOTH.value)
    drag(qtbot, window, (120, 100, 180, 170), pane=1)
    until(lambda: face(window) and face(window).xyxy == pytest.approx((120, 100, 180, 170), abs=2))
    window.view.hover_xy = (320, 200)
    metres = window.view.scene.frame.depth_mm[200, 320] / 1000
    until(lambda: f"{metres:.2f} m" in window.controls.reading.text())


def test_a_box_that_is_too_small_is_refused_and_the_next_one_works(paused, until, qtbot, data):
    window = paused(david(data)[0])
    drag(qtbot, window, (100, 100, 130, 102))
    until(lambda: "too small" in window.banner.message.text())
    drag(qtbot, window, DAVID_XYXY)
    until(lambda: face(window))
    assert face(window).xyxy == DAVID_XYXY


def test_analysing_the_whole_file_gives_what_run_gives(paused, until, qtbot, kinesight, data, tmp_path):
    video, truth = david(data)
    window = paused(video, 2.0)
    frame = window.view.scene.frame
    x1, y1, x2, y2 = truth[frame.index].astype(int)
    drag(qtbot, window, (x1, y1, x2, y2))
    until(lambda: window.player.options[TRACK])
    window.analysis.start.trigger()
    until(window.analysis.save.isEnabled)
    window.analysis.save_to(tmp_path / "events.jsonl")
    printed = kinesight("run", video, "--track", f"{x1},{y1},{x2 - x1},{y2 - y1}@2").stdout
    assert (tmp_path / "events.jsonl").read_text() == printed
    assert json.loads(printed.splitlines()[0])["frame"] == frame.index > 0


def test_the_transport_steps_seeks_and_starts_again_at_the_end(paused, until, qtbot, tmp_path):
    window = paused(write_video(tmp_path / "clip.mp4", frames=60), 1.0, models=())
    transport = window.transport

    def shown():
        return picture_number(window.view.scene.frame.color_rgb)

    assert shown() == 30
    transport.forward.trigger()
    until(lambda: shown() == 31)
    transport.back.trigger()
    until(lambda: shown() == 30)
    qtbot.mouseClick(transport.slider, LEFT, pos=transport.slider.rect().topRight() / 10 * 9)
    until(lambda: shown() > 48)
    transport.play.trigger()
    until(lambda: shown() == 59 and window.player.engine.capture.at_end)
    transport.play.trigger()
    until(lambda: shown() < 59)


def test_a_model_that_is_off_has_no_thread_and_one_that_cannot_be_fed_says_why(open_window, until, tmp_path):
    Image.new("RGB", (160, 120)).save(tmp_path / "photo.png")
    window = open_window(tmp_path / "photo.png")
    worker = window.player.engine.workers["face"]
    window.panels["face"].toggle.trigger()
    window.panels["gesturer"].toggle.trigger()
    until(lambda: not worker.thread.is_alive())
    assert window.player.engine.workers == {}
    assert "needs movement" in window.panels["gesturer"].status.text()


def test_a_bad_file_gets_a_plain_message_and_a_dropped_one_then_plays(open_window, until, tmp_path):
    bad = tmp_path / ("&lt;notes.mp4" if os.name == "nt" else "<b>notes.mp4")  # Windows allows no <
    bad.write_text("no video here")
    window = open_window(bad)
    assert f"{bad.name} is not a video" in window.banner.message.text()
    assert window.banner.message.textFormat() is Qt.TextFormat.PlainText
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(write_video(tmp_path / "good 東京.mp4")))])
    nothing = Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, LEFT, nothing))
    until(lambda: window.view.scene)
    assert window.windowTitle().startswith("good 東京.mp4") and not window.banner.isVisible()


def test_layout_choices_and_recent_files_are_remembered(open_window, tmp_path):
    clip = write_video(tmp_path / "a, b & c.mp4")
    window = open_window(clip)
    window.panels["face"].toggle.trigger()
    window.controls.mirror.trigger()
    window.performance.parent().parent().parent().close()
    window.full_screen.trigger()
    window.close()
    again = open_window("demo")
    assert (again.player.models, again.controls.mirror.isChecked()) == (set(), True)
    assert again.toolbar.isVisible() and not again.performance.isVisible()
    again.sources.recent.aboutToShow.emit()
    assert [entry.text().rpartition(os.sep)[2] for entry in again.sources.recent.actions()] == [
        "a, b && c.mp4"
    ]


def test_a_stream_that_drops_says_so_and_its_password_is_kept_nowhere(open_window, until, user_folders):
    with NetworkCamera("http", login="admin:hunter2") as camera:
        window = open_window(camera.url, options=Options())
        camera.stop()
        until(lambda: "come back" in window.banner.message.text())
        shown = window.windowTitle() + window.banner.message.text() + window.sources.button.text()
        camera.start()
        until(lambda: "is back" in window.banner.message.text())
        window.close()
    stored = b"".join(path.read_bytes() for path in user_folders.rglob("*") if path.is_file())
    assert "hunter2" not in shown and b"geometry" in stored and b"hunter2" not in stored


def test_a_stream_that_is_down_is_waited_for(open_window, until):
    with NetworkCamera("http") as camera:
        camera.stop()
        window = open_window(camera.url, options=Options())
        assert "Waiting for it to come up" in window.banner.message.text()
        camera.start()
        until(lambda: window.view.scene)
        assert window.banner.message.text() == f"{camera.url} is up."


def test_a_snapshot_saves_the_view_as_it_is_shown(paused, user_folders, tmp_path):
    window = paused(write_video(tmp_path / "clip.mp4"), 0.7, models=())
    window.controls.mirror.trigger()
    window.controls.snapshot.trigger()
    (saved,) = user_folders.rglob("*.png")
    assert picture_number(np.asarray(Image.open(saved))[:, ::-1]) == 21


def test_a_remembered_vocabulary_is_the_one_in_use(open_window, until, tmp_path):
    clip = write_video(tmp_path / "clip.mp4")
    window = open_window(clip)
    window.panels["signs"].use("isl-emergency")
    window.close()
    again = open_window(clip)
    again.show_panel("signs")
    until(lambda: "thief" in again.panels["signs"].knows.text())


@pytest.mark.parametrize("broken", ["pipeline.sources.files.video.VideoSource.read", "model"])
def test_an_analysis_that_fails_says_so_and_offers_nothing_to_save(
    paused, until, qtbot, tmp_path, monkeypatch, broken
):
    window = paused(write_video(tmp_path / "clip.mp4", frames=120), models=("signs",))
    if broken == "model":
        broken = "pipeline.analyzers.signs.analyzer.SignsAnalyzer.process"
    works, calls = resolve_name(broken), count()

    def fails_at_81(*arguments):
        if next(calls) >= 81:
            raise OSError(5, "Input/output error")
        return works(*arguments)

    monkeypatch.setattr(broken, fails_at_81)
    with qtbot.waitSignal(window.player.started, timeout=PATIENCE_MS):
        window.analysis.start.trigger()
    until(window.analysis.isHidden)
    assert "failed" in window.banner.message.text() and "Input/output error" in window.banner.message.text()
    assert not window.analysis.save.isEnabled() and "Save" not in window.banner.button.text()
