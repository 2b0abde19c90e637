"""Runs slow work off the GUI thread."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from pipeline.errors import describe

T = TypeVar("T")


class Background(QObject):
    """Made on the GUI thread. Its callbacks run there."""

    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def post(self, callback: Callable[[], object]) -> None:
        """Calls back on the GUI thread, from any thread."""
        with suppress(RuntimeError):  # the window has gone
            self._posted.emit(callback)

    def run(self, job: Callable[[], T], done: Callable[[T], object], failed: Callable[[str], object]) -> None:
        """Runs the job on a thread of its own, then `done` with its value or `failed` with a message."""

        def work() -> None:
            try:
                value = job()
            except Exception as error:  # the thread's boundary
                message = describe(error)
                self.post(lambda: failed(message))
            else:
                self.post(lambda: done(value))

        threading.Thread(target=work, name="background", daemon=True).start()

    def _call(self, callback: Callable[[], object]) -> None:
        callback()
