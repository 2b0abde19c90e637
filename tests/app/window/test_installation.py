from pipeline.analyzers.face.spec import TRACK, Target
from pipeline.options import Options
from tests.media import write_video


def choose(window, text):
    window.osc.button.click()
    window.osc.dialog.setTextValue(text)
    window.osc.dialog.accept()


def test_osc_is_set_and_stopped_in_the_window_and_never_starts_by_itself(
    open_window, qtbot, osc_inbox, tmp_path
):
    clip = write_video(tmp_path / "clip.mp4")
    window = open_window(clip, options=Options().set(TRACK, Target((40, 30, 120, 90))))
    assert window.osc.button.text() == "OSC off"
    choose(window, "9000:host")
    assert "HOST:PORT" in window.banner.message.text() and window.osc.button.text() == "OSC off"

    choose(window, osc_inbox.address)
    qtbot.waitUntil(lambda: window.osc.button.text() == f"OSC to {osc_inbox.address}")
    window.player.reopen()
    qtbot.waitUntil(lambda: bool(osc_inbox.take()), timeout=120_000)
    assert osc_inbox.take()[0][0] == "/kinesight/face"
    choose(window, "")
    assert osc_inbox.take()[-1][1][0] == 0 and osc_inbox.statuses[-1] == [0, 0]

    window.close()
    later = open_window(clip)
    later.osc.button.click()
    assert (later.osc.button.text(), later.osc.dialog.textValue()) == ("OSC off", osc_inbox.address)
    later.osc.dialog.reject()


def test_full_screen_starts_on_the_picture_alone_and_gives_the_panels_back(open_window, tmp_path):
    window = open_window(write_video(tmp_path / "clip.mp4"), full_screen=True)
    others = [window.toolbar, window.menuBar(), window.statusBar(), window.performance]
    assert window.isFullScreen() and window.view.isVisible()
    assert not any(widget.isVisible() for widget in [*others, window.transport])
    window.full_screen.trigger()
    assert not window.isFullScreen() and all(widget.isVisible() for widget in others)
