from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QTransform

from app.features.signs.layer import SignsLayer
from app.overlay.canvas import Canvas
from app.widgets import Picture
from pipeline.analyzers.signs.catalog import own_folder
from pipeline.analyzers.signs.events import SignEvent
from pipeline.analyzers.signs.vocabulary import load_vocabulary
from pipeline.frame import Frame, Result
from tests.signs_media import drawn_frames, write_pictures, write_sign

WAIT_MS = 60_000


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
        qtbot.waitUntil(lambda: message in dialog.message.text(), timeout=WAIT_MS)

    teach("", "name first")
    teach("<b>右</b>", "add another")
    with qtbot.waitSignal(window.player.started, timeout=WAIT_MS):
        window.player.open(str(repeating(tmp_path / "up.mp4", "up")))
    teach("up", "Try it now")
    qtbot.waitUntil(lambda: panel.transcript.toPlainText().endswith("  up"), timeout=WAIT_MS)
    panel.refresh()
    assert panel.knows.text() == "Knows <b>右</b>, up" and panel.ranks[0][0].text() == "up"
    assert panel.choice.currentText() == "my.signs"

    dialog.takes.setCurrentRow(0)
    for button, takes in ((dialog.delete_button, 1), (dialog.undo_button, 2)):
        button.click()
        qtbot.waitUntil(dialog.record_button.isEnabled, timeout=WAIT_MS)
        assert len(load_vocabulary(own_folder() / "my.signs").takes) == takes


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
