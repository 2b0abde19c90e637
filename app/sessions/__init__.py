"""The window's part of sessions: the record button, labels, the timeline and the export dialog."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from app.window.main import MainWindow


def install(window: "MainWindow") -> None:
    from app.sessions.feature import Sessions

    Sessions(window)
