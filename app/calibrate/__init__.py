"""Calibration as people do it: the jobs that the commands and the guided dialogs share, and the dialogs."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from app.window.main import MainWindow


def install(window: "MainWindow") -> None:
    """Adds the Calibrate menu."""
    from app.calibrate.menu import CalibrateMenu  # the commands import this package, and need no Qt

    CalibrateMenu(window)
