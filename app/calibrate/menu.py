"""The window's Calibrate menu. The dialogs are imported when they are first opened."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QDialog, QFileDialog

from app.calibrate.report import describe_parts
from app.widgets import sentence
from calibration import files
from calibration.errors import CalibrationError
from pipeline.sources.base import SourceInfo

if TYPE_CHECKING:
    from app.window.main import MainWindow

_DIALOGS = {
    "Camera…": "board_dialogs:CameraDialog",
    "Depth…": "board_dialogs:DepthDialog",
    "Floor…": "floor_dialog:FloorDialog",
    "Road…": "road_dialog:RoadDialog",
}


class CalibrateMenu(QObject):
    def __init__(self, main: "MainWindow") -> None:
        super().__init__(main)
        self._main, self._player = main, main.player
        self._dialog: QDialog | None = None
        main.menus["Calibrate"] = menu = main.menuBar().addMenu("&Calibrate")
        self._actions = {text: menu.addAction(text, partial(self._open, text)) for text in _DIALOGS}
        menu.addSeparator()
        for text, run in (
            ("Show the calibration", self._show),
            ("Load from a file…", self._load),
            ("Save to a file…", self._save),
            ("Forget it", self._forget),
        ):
            self._actions[text] = menu.addAction(text, partial(self._guarded, run))
        menu.aboutToShow.connect(self._refresh)
        self._player.opened.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        info = self._player.engine.info if self._player.engine else None
        for entry in self._actions.values():
            entry.setEnabled(info is not None)
        if info is not None:
            self._actions["Floor…"].setEnabled(info.has_depth)
            self._actions["Road…"].setEnabled(info.has_color)
            self._actions["Save to a file…"].setEnabled(info.calibration is not None)
            self._actions["Forget it"].setEnabled(files.remembered_path(info.key).exists())

    def _open(self, text: str) -> None:
        if self._dialog is not None:
            self._dialog.reject()
        if self._player.engine is not None:
            self._dialog = dialog = resolve_name(f"app.calibrate.{_DIALOGS[text]}")(
                self._main, self._player.engine
            )
            dialog.finished.connect(self._closed)
            dialog.show()

    def _closed(self) -> None:
        self._dialog = None

    def _guarded(self, run: Callable[[SourceInfo], None]) -> None:
        try:
            if self._player.engine is not None:
                run(self._player.engine.info)
        except CalibrationError as error:
            self._main.say("error", sentence(str(error)))

    def _show(self, info: SourceInfo) -> None:
        lines = describe_parts(info.calibration) if info.calibration else [f"{info.name} is not calibrated."]
        self._main.say("info", "\n".join(lines))

    def _load(self, _info: SourceInfo) -> None:
        from app.calibrate.dialog import adopt

        kinds = "Calibrations (*.json *.yml *.yaml)"
        name, _ = QFileDialog.getOpenFileName(self._main, "Load a calibration for this camera", "", kinds)
        if name:
            adopt(self._main, files.load(Path(name)))

    def _save(self, info: SourceInfo) -> None:
        from app.calibrate.dialog import save_as

        if info.calibration and (path := save_as(self._main, info.calibration)):
            self._main.say("info", f"The calibration is saved in {path.name}.")

    def _forget(self, info: SourceInfo) -> None:
        files.forget(info.key)
        self._player.reopen()
