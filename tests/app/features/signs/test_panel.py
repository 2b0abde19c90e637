from functools import partial

from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QTransform

from app.features.signs.layer import SignsLayer
from app.features.signs.panel import outcome
from app.overlay.canvas import Canvas
from app.widgets import Picture
from pipeline.analyzers.signs.catalog import own_folder
from pipeline.analyzers.signs.events import SignEvent
from pipeline.analyzers.signs.vocabulary import load_vocabulary
from pipeline.frame import Frame, Result
from tests.pipeline.sessions.scripted import record_everything
from tests.signs_media import drawn_frames, write_pictures, write_sign

WAIT_MS = 180_000


def repeating(path, sign):
    """A long video of one sign. The jump back to its start is a cut, which is no movement."""
    return write_pictures(path, [frame.color_rgb for frame in drawn_frames(sign, rest=9)] * 12)


def test_two_signs_are_taught_in_the_window_and_then_read(open_window, qtbot, tmp_path):
    window = open_window(repeating(tmp_path / "right.mp4", "right"))
    panel = window.panels["signs"]
    window.show_panel("signs")
    panel.teach_button.click()
    dialog = panel.teaching
    dialog.countdown_s = 0.1
    dialog.count.setValue(1)

    def teach(name, message):
        qtbot.waitUntil(dialog.record_button.isEnabled, timeout=WAIT_MS)
        dialog.name.setText(name)
        qtbot.keyClick(dialog.name, Qt.Key.Key_Return)

        def said():
            assert message in dialog.message.text()

        qtbot.waitUntil(said, timeout=WAIT_MS)

    teach("", "name first")
    teach("<b>右</b>", "add another")
    with qtbot.waitSignal(window.player.started, timeout=WAIT_MS):
        window.player.open(str(repeating(tmp_path / "up.mp4", "up")))
    teach("up", "Try it now")
    window.player.reopen()  # On a slow machine it has played to its end.
    qtbot.waitUntil(lambda: panel.transcript.toPlainText().endswith("  up"), timeout=WAIT_MS)
    panel.refresh()
    assert panel.knows.text() == "Knows <b>右</b>, up" and panel.ranks[0][0].text() == "up"
    assert panel.choice.currentText() == "my.signs"

    dialog.takes.setCurrentRow(0)
    for button, takes in ((dialog.delete_button, 1), (dialog.undo_button, 2)):
        button.click()
        qtbot.waitUntil(dialog.record_button.isEnabled, timeout=WAIT_MS)
        assert len(load_vocabulary(own_folder() / "my.signs").takes) == takes


def test_the_teaching_dialog_shows_the_hand_and_leaves_the_panel_in_view(open_window, qtbot, data):
    window = open_window(data / "webcam/hand_signs/Num2/p1_1.mp4")
    panel = window.panels["signs"]
    window.show_panel("signs")
    panel.teach_button.click()
    qtbot.waitUntil(lambda: panel.teaching.sees.text() == "Sees a left hand.", timeout=WAIT_MS)
    assert panel.teaching.frameGeometry().right() < panel.mapToGlobal(QPoint(0, 0)).x()
    panel.teaching.close()
    assert "people" not in window.player.models


def test_a_replay_fills_the_panel_from_its_stored_signs(open_window, qtbot, tmp_path):
    record_everything(tmp_path / "session")
    window = open_window(tmp_path / "session")
    panel = window.panels["signs"]
    window.show_panel("signs")
    qtbot.waitUntil(lambda: panel.state.text() == "=1+1", timeout=WAIT_MS)
    assert panel.transcript.toPlainText().split()[1:] == ["=1+1"] and panel.ranks[0][1].value() == 80


def test_a_null_says_why():
    null = partial(SignEvent, frame=0, time=0, start=0, end=0, label=None, confidence=0.31)
    assert outcome(null(reason="no_match", nearest="wave")) == "No match. The nearest is “wave”, at 31%."
    assert outcome(null(reason="too_far")).startswith("Too far")


def test_the_keyframes_keep_clear_of_the_scores_in_a_small_window(open_window, qtbot, tmp_path):
    window = open_window(write_sign(tmp_path / "up.mp4", "up"))
    window.resize(1280, 600)
    window.show_panel("signs")
    panel = window.panels["signs"]
    qtbot.wait(50)
    assert panel.findChild(Picture).geometry().bottom() < panel.ranks[0][1].y()


def test_the_caption_shows_for_a_while(qapp):
    def captioned(time_s):
        event = SignEvent(frame=0, time=0, start=0, end=0, label="wave", confidence=0.9)
        frame, image = Frame(0, time_s), QImage(320, 240, QImage.Format.Format_RGB32)
        image.fill(0)
        blank = image.copy()
        with QPainter(image) as painter:
            canvas = Canvas(painter, QTransform(), QRectF(image.rect()))
            SignsLayer().paint(canvas, frame, Result(frame.position, 0, (event,)))
        return image != blank

    assert captioned(1) and not captioned(4)
