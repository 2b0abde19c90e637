import json
import subprocess
import sys

import pytest

from app.request import Request

COMMAND = [sys.executable, "-m", "app"]


@pytest.fixture
def kinesight():
    """Runs the real command. The result also has `events`, parsed from stdout where it holds them."""

    def run(*arguments, **settings):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", **settings
        )
        done.events = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def open_window(qtbot, qapp):
    """Opens the real window, and waits for its first frame or its first message."""
    from app.theme import apply_theme
    from app.window.main import MainWindow

    if not qapp.styleSheet():
        apply_theme(qapp)
    windows = []

    def open_one(source, **request):
        window = MainWindow(Request(str(source), **request))
        windows.append(window)
        window.resize(1200, 800)
        window.show()
        window.activateWindow()
        qtbot.waitUntil(lambda: window.view.scene is not None or window.banner.isVisible(), timeout=30_000)
        return window

    yield open_one
    for window in windows:
        window.close()
    _CLOSED.extend(windows)


_CLOSED = []  # deleting a pyqtgraph view can crash, so a window lasts as long as the process, as in real use
