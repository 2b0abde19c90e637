"""Starts the window, or says why this machine cannot show one."""

import ctypes
import gc
import os
import signal
import sys
from importlib.util import find_spec
from pathlib import Path

from app.request import Request
from app.signals import STOP_SIGNALS
from pipeline.errors import KinesightError, describe, log

NO_DISPLAY = "there is no display to open a window on"
_LOADED_MS = 3000


def has_display() -> bool:
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform != "linux" or any(map(os.environ.get, names))


def missing_library() -> str | None:
    """Qt aborts the process when its X11 plugin lacks a library, so the plugin is tried first."""
    package = find_spec("PySide6")
    if sys.platform != "linux" or package is None or package.origin is None:
        return None
    try:
        ctypes.CDLL(str(Path(package.origin).parent / "Qt/plugins/platforms/libqxcb.so"))
    except OSError as error:
        packages = Path(__file__).with_name("debian-packages.txt").read_text(encoding="utf-8").split()
        return (
            f"the window needs the system library {str(error).partition(':')[0]}. On Debian and Ubuntu:\n"
            f"sudo apt install {' '.join(packages)}"
        )
    return None


def open_window(request: Request) -> int:
    """Returns the exit code once the window is closed."""
    if not os.environ.get("WAYLAND_DISPLAY") and (problem := missing_library()):
        raise KinesightError(problem)

    gc.disable()  # loading makes many objects and no garbage, and searching them is a sixth of the start
    from PySide6.QtCore import QTimer, QtMsgType, qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    def on_qt_message(kind: QtMsgType, _: object, text: str) -> None:
        log.debug("Qt: %s", text)
        if kind is QtMsgType.QtFatalMsg:  # Qt would abort next
            cause = text if "platform plugin" not in text else "the display does not answer; check DISPLAY."
            print(f"error: {cause} `kinesight run SOURCE` needs no window.", file=sys.stderr, flush=True)
            os._exit(1)

    qInstallMessageHandler(on_qt_message)
    application = QApplication(["kinesight"])
    application.setApplicationName("Kinesight")

    from app.theme import apply_theme
    from app.window.main import MainWindow

    apply_theme(application)
    window = MainWindow(request)
    sys.excepthook = lambda _, error, __: window.say("error", describe(error))
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: application.exit())
    window.show()
    QTimer.singleShot(_LOADED_MS, gc.enable)
    application.exec()
    window.close()
    return int(window.failed_closing)
