from dataclasses import replace

import pytest

from app.window import player
from pipeline.analyzers.face.spec import AUTO, TRACK, Target
from tests.app.window.test_window import PATIENCE_MS, drag, face


@pytest.fixture
def as_webcam(monkeypatch):
    """Files open as a webcam would."""
    real = player.await_source

    def opened(*arguments):
        source = real(*arguments)
        source.info = replace(source.info, live=True, faces_user=True)
        return source

    monkeypatch.setattr(player, "await_source", opened)


def test_a_webcam_starts_hands_free_until_it_is_switched_off(open_window, qtbot, data, as_webcam):
    video = data / "faces/faceocc2/video.mp4"
    window = open_window(video)
    switch = window.panels["face"].hands_free
    qtbot.waitUntil(lambda: bool(face(window)) and switch.isChecked(), timeout=PATIENCE_MS)
    drag(qtbot, window, (20, 20, 80, 80))
    qtbot.waitUntil(lambda: not switch.isChecked(), timeout=PATIENCE_MS)
    assert isinstance(window.player.options[TRACK], Target)
    switch.click()
    assert window.player.options[TRACK] == AUTO
    switch.click()
    window.close()
    assert open_window(video).player.options[TRACK] is None


def test_the_switch_starts_it_in_a_file_and_letting_go_ends_it(open_window, qtbot, data):
    window = open_window(data / "faces/faceocc2/video.mp4")
    panel = window.panels["face"]
    assert window.player.options[TRACK] is None
    panel.hands_free.click()
    qtbot.waitUntil(lambda: panel.state.text().startswith("Tracked"), timeout=PATIENCE_MS)
    panel.release()
    qtbot.waitUntil(lambda: face(window) is None and not panel.hands_free.isChecked(), timeout=PATIENCE_MS)
