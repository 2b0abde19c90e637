import csv
import json
import shutil

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QLineEdit

from app.features.sessions.feature import Sessions
from pipeline.sessions.labels import Label, read_labels
from pipeline.sessions.session import open_session
from pipeline.sessions.writer import SessionWriter
from tests.media import picture_number, write_video
from tests.pipeline.sessions.scripted import numbers, record_everything, replay
from tests.systems import moves_open_files

WAIT = {"timeout": 30_000}
CTRL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def video(tmp_path):
    return write_video(tmp_path / "clip.mp4", frames=900)


@pytest.fixture
def folder(tmp_path):
    record_everything(tmp_path / "study")
    return tmp_path / "study"


@pytest.fixture
def start(open_window, qtbot):
    def start(source, **request):
        window = open_window(source, **request)
        qtbot.waitUntil(window.isActiveWindow, **WAIT)
        return window, window.findChild(Sessions)

    return start


def go_to(qtbot, window, number):
    window.player.engine.capture.pause(True)
    window.transport.seek(number / 30)
    qtbot.waitUntil(lambda: window.view.scene and window.view.scene.frame.index == number, **WAIT)


def test_one_key_records_into_a_dated_folder_with_labels_and_offers_the_replay(
    start, qtbot, video, user_folders
):
    window, sessions = start(video, models=())
    qtbot.keyClick(window, Qt.Key.Key_R, CTRL)
    recorder = sessions.recording.recorder
    qtbot.waitUntil(lambda: recorder.frames > 3 and "kB" in sessions.recording.status.text(), **WAIT)
    assert "Recording 0:" in sessions.recording.status.text() and "free" in sessions.recording.status.text()
    marked = picture_number(window.view.scene.frame.color_rgb)
    qtbot.keyClick(window, Qt.Key.Key_S)
    qtbot.keyClick(window, Qt.Key.Key_R, CTRL)
    assert recorder.folder.parent == user_folders / "videos_dir" / "Kinesight"
    (span,) = read_labels(recorder.folder)
    assert numbers(frame for frame in replay(recorder.folder) if frame.time_s == span.start) == [marked]
    assert span.end == round(recorder.elapsed_s, 3)
    window.banner.button.click()
    qtbot.waitUntil(lambda: sessions.replayed is not None, **WAIT)
    assert sessions.labeller.labels == [span]


def test_the_record_option_takes_the_first_frame_and_closing_ends_the_session(start, qtbot, video, tmp_path):
    window, sessions = start(video, record=tmp_path / "take")
    qtbot.waitUntil(lambda: sessions.recording.recorder.frames > 2, **WAIT)
    window.close()
    assert numbers(replay(tmp_path / "take"))[0] == 0
    assert open_session(tmp_path / "take").header.ended is not None


def test_a_full_disk_ends_the_recording_with_a_message_and_the_view_goes_on(start, qtbot, video, monkeypatch):
    window, sessions = start(video)
    sessions.recording.toggle.trigger()
    recorder = sessions.recording.recorder
    qtbot.waitUntil(lambda: recorder.frames > 2, **WAIT)

    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(SessionWriter, "write_frame", full)
    qtbot.waitUntil(lambda: not sessions.recording.toggle.isChecked(), **WAIT)
    assert "the disk is full" in window.banner.message.text()
    shown = window.view.scene.frame.index
    qtbot.waitUntil(lambda: window.view.scene.frame.index > shown, **WAIT)
    assert len(replay(recorder.folder)) == recorder.frames


def test_labels_are_made_named_edited_deleted_and_undone_by_keyboard(start, qtbot, folder):
    window, sessions = start(folder)
    go_to(qtbot, window, 6)
    qtbot.keyClicks(window, "2sl")
    qtbot.keyClicks(sessions.labeller.name, "<b>small 1\r")
    go_to(qtbot, window, 15)
    qtbot.keyClicks(window, "s1m")
    span, moment = Label("<b>small 1", 0.2, 0.5), Label("label 1", 0.5, 0.5)
    assert read_labels(folder) == [span, moment]
    qtbot.keyClick(window, Qt.Key.Key_F2)
    qtbot.keyClicks(sessions.label_list.table.findChild(QLineEdit), "peak\r")
    qtbot.waitUntil(lambda: read_labels(folder) == [span, Label("peak", 0.5, 0.5)], **WAIT)
    qtbot.keyClick(window, Qt.Key.Key_PageUp)
    qtbot.waitUntil(lambda: window.view.scene.frame.index == 6, **WAIT)
    qtbot.keyClick(window, Qt.Key.Key_Delete)
    assert [label.label for label in read_labels(folder)] == ["peak"]
    for _ in range(2):
        qtbot.keyClick(window, Qt.Key.Key_Z, CTRL)
    assert read_labels(folder) == [span, moment]
    model = sessions.label_list.table.model()
    for typed in ("0.1", "soon", "nan", "0,75"):
        assert read_labels(folder)[0] == span
        model.setData(model.index(0, 2), typed)
        qtbot.wait(1)
    assert read_labels(folder)[0].end == 0.75


def test_the_timeline_shows_what_was_stored_and_seeks_on_a_click(start, qtbot, folder):
    window, sessions = start(folder)
    timeline = sessions.timeline
    qtbot.waitUntil(lambda: len(timeline.lanes) > 1, **WAIT)
    assert {lane.title: lane.spans_s.round(2).tolist() for lane in timeline.lanes} == {
        "Face": [[0, 0.33], [0.5, 1]],
        "Signs": [[0.2, 0.5]],
        "Crossings": [[0.2, 0.2]],
        "Labels": [],
    }
    go_to(qtbot, window, 0)
    qtbot.mouseClick(timeline, Qt.MouseButton.LeftButton, pos=QPoint(round(timeline.x_of(0.7)), 8))
    qtbot.waitUntil(lambda: window.view.scene.frame.index == 21, **WAIT)
    assert window.view.scene.results["face"].events[0].xyxy[0] == 21


def test_a_model_rests_while_its_stored_results_are_replayed(start, qtbot, folder, video):
    window, sessions = start(video)
    window.player.models = {"signs"}
    window.player.open(str(folder))
    qtbot.waitUntil(lambda: sessions.replayed is not None, **WAIT)
    assert window.player.engine.workers == {}
    window.player.open(str(video))
    qtbot.waitUntil(lambda: sessions.replayed is None, **WAIT)
    assert window.player.models == {"signs"} and sessions.timeline.isHidden()


def test_the_dialog_exports_a_span_and_asks_before_it_replaces(start, qtbot, folder):
    labels = [{"label": "part", "start": 0.5, "end": 0.6}]
    (folder / "labels.json").write_text(json.dumps({"version": 1, "labels": labels}))
    output = folder.with_name("study-export.csv")
    output.write_text("mine")
    window, sessions = start(folder)
    qtbot.keyClick(window, Qt.Key.Key_E, CTRL)
    dialog = sessions.dialog
    dialog.path.setText(str(output))
    assert dialog.format.currentText().startswith("CSV")
    dialog.part.setCurrentIndex(1)
    dialog.start.click()
    assert (dialog.start.text(), dialog.busy, output.read_text()) == ("Replace", False, "mine")
    dialog.start.click()
    qtbot.waitUntil(dialog.isHidden, **WAIT)
    rows = csv.DictReader(output.read_text(encoding="utf-8-sig").splitlines())
    assert {row["frame"] for row in rows} == {"15", "16", "17", "18"}


@moves_open_files
def test_the_dialog_cancels_and_reports_a_failure(start, qtbot, folder, monkeypatch):
    _, sessions = start(folder)
    sessions.export.trigger()
    dialog = sessions.dialog
    with monkeypatch.context() as patch:  # holds the first frame until Cancel is pressed
        patch.setattr("pipeline.sessions.export.mp4.labels_at", lambda *_: dialog._cancelled.wait(30) and [])
        dialog.start.click()
        dialog.reject()
        qtbot.waitUntil(lambda: not dialog.busy, **WAIT)
    assert list(folder.parent.iterdir()) == [folder]
    shutil.rmtree(folder)
    dialog.start.click()
    qtbot.waitUntil(lambda: "does not exist" in dialog.message.text(), **WAIT)


@moves_open_files
def test_a_label_goes_to_the_open_session_after_its_folder_is_renamed(start, qtbot, folder):
    window, _ = start(folder)
    go_to(qtbot, window, 6)
    renamed = folder.rename(folder.with_name("monday"))
    qtbot.keyClick(window, Qt.Key.Key_M)
    assert (folder.exists(), read_labels(renamed)) == (False, [Label("label 1", 0.2, 0.2)])
