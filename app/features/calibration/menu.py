"""The window's Calibrate menu. The dialogs are imported when they are first opened."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QDialog, QFileDialog

from app.widgets import sentence
from app.window.context import FeatureContext
from calibration.errors import CalibrationError
from pipeline import calibration_files as files
from pipeline.calibrating.report import describe_parts
from pipeline.sources.base import SourceInfo

_DIALOGS = {
    "Camera…": "board_dialogs:CameraDialog",
    "Depth…": "board_dialogs:DepthDialog",
    "Floor…": "floor_dialog:FloorDialog",
    "Road…": "road_dialog:RoadDialog",
}


class CalibrateMenu(QObject):
    def __init__(self, context: FeatureContext) -> None:
        super().__init__(context.window)
        self._context, self._player = context, context.player
        self._dialog: QDialog | None = None
        self.menu = menu = context.window.menuBar().addMenu("&Calibrate")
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
        info = self._player.info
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
        if self._player.source is not None:
            self._dialog = dialog = resolve_name(f"{__package__}.{_DIALOGS[text]}")(
                self._context, self._player.source
            )
            dialog.finished.connect(self._closed)
            dialog.show()

    def _closed(self) -> None:
        self._dialog = None

    def _guarded(self, run: Callable[[SourceInfo], None]) -> None:
        try:
            if self._player.info is not None:
                run(self._player.info)
        except CalibrationError as error:
            self._context.say("error", sentence(str(error)))

    def _show(self, info: SourceInfo) -> None:
        lines = describe_parts(info.calibration) if info.calibration else [f"{info.name} is not calibrated."]
        self._context.say("info", "\n".join(lines))

    def _load(self, _info: SourceInfo) -> None:
        from app.features.calibration.dialog import adopt

        kinds = "Calibrations (*.json *.yml *.yaml)"
        name, _ = QFileDialog.getOpenFileName(
            self._context.window, "Load a calibration for this camera", "", kinds
        )
        if name:
            adopt(self._context, files.load(Path(name)))

    def _save(self, info: SourceInfo) -> None:
        from app.features.calibration.dialog import save_as

        if info.calibration and (path := save_as(self._context, info.calibration)):
            self._context.say("info", f"The calibration is saved in {path.name}.")

    def _forget(self, info: SourceInfo) -> None:
        files.forget(info.key)
        self._player.reopen()
