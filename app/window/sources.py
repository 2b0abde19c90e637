"""The ways to choose a source: cameras by name, files, folders, streams, and the recent list."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMenu, QToolButton

from app.theme import icon
from app.widgets import action
from app.window.context import FeatureContext
from app.window.player import Player
from pipeline.opening import find_devices
from pipeline.options import Options
from pipeline.sources.base import Device, SourceInfo
from pipeline.text import typed_path

_RECENT = 8
_SIZES = {"Camera's own size": None} | {
    f"{w}×{h}": (w, h) for w, h in ((320, 240), (640, 480), (1280, 720), (1920, 1080), (3840, 2160))
}
_RATES = {"30 fps": None} | {f"{rate} fps": float(rate) for rate in (15, 25, 60)}


def _menu_text(text: str) -> str:
    return text.replace("&", "&&").replace("\t", " ")


def _is_webcam(spec: str) -> bool:
    return spec.partition(":")[0] == "webcam"


class SourcePicker(QObject):
    def __init__(self, context: FeatureContext, player: Player) -> None:
        super().__init__(context.window)
        self._context, self._player, self._settings = context, player, context.settings
        self.button = QToolButton()
        self.button.setIcon(icon("open"))
        self.button.setText("Source")
        self.button.setToolTip("Choose a camera, a file or a stream")
        self.button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.menu = QMenu(self.button)
        self.button.setMenu(self.menu)
        self.recent = QMenu("Open recent", context.window)
        self.recent.aboutToShow.connect(self._list_recent)
        openers = [
            action(context.window, "Open file…", self._choose_file, "Ctrl+O"),
            action(context.window, "Open folder or session…", self._choose_folder, "Ctrl+Shift+O"),
            action(context.window, "Open stream…", self._choose_stream, "Ctrl+U"),
            self.recent.menuAction(),
        ]
        self._devices = QObject(self)  # owns the cameras' actions
        self._demo = self.menu.addAction("Demo (synthetic)", lambda: self._player.open("demo"))
        self._camera_mode = self.menu.addMenu("Webcam size and rate")
        self._camera_mode.aboutToShow.connect(self._list_camera_modes)
        self.menu.addSeparator()
        self.menu.addActions(openers)
        self.menu.aboutToShow.connect(self._look_for_devices)
        context.menus["File"].addActions(openers)
        self._player.opened.connect(self._opened)

    def open_default(self) -> None:
        """A camera if there is one, the last one used first; else the demo."""
        last = self._settings.value("camera")

        def choose(devices: list[Device]) -> None:
            specs = [device.spec for device in devices] or ["demo"]
            self.open_device(str(last) if last in specs else specs[0], self._player.options)

        self._player.background.run(find_devices, choose, lambda _: choose([]))

    def open_device(self, spec: str, options: Options | None = None) -> None:
        options = options or self._player.options.for_another_source()
        if _is_webcam(spec):
            size_wh = options.size_wh or _SIZES.get(str(self._settings.value("webcam/size")))
            fps = options.fps or _RATES.get(str(self._settings.value("webcam/rate")))
            options = replace(options, size_wh=size_wh, fps=fps)
        self._player.open(spec, options)

    def _look_for_devices(self) -> None:
        self._player.background.run(
            find_devices, self._list_devices, lambda why: self._context.say("warning", why)
        )

    def _list_devices(self, devices: list[Device]) -> None:
        self._devices.deleteLater()
        self._devices = QObject(self)
        for device in devices or [Device("", "No camera is plugged in")]:
            entry = QAction(_menu_text(device.name), self._devices, enabled=bool(device.spec))
            entry.triggered.connect(lambda _=False, spec=device.spec: self.open_device(spec))
            self.menu.insertAction(self._demo, entry)

    def _list_camera_modes(self) -> None:
        self._camera_mode.clear()
        for key, choices in (("webcam/size", _SIZES), ("webcam/rate", _RATES)):
            stored = str(self._settings.value(key))
            for text in choices:
                entry = self._camera_mode.addAction(text, partial(self._set_camera_mode, key, text))
                entry.setCheckable(True)
                entry.setChecked(text == (stored if stored in choices else next(iter(choices))))
            self._camera_mode.addSeparator()

    def _set_camera_mode(self, key: str, text: str) -> None:
        self._settings.setValue(key, text)
        if self._player.spec is not None and _is_webcam(self._player.spec):
            self.open_device(self._player.spec)

    def _recent_paths(self) -> list[str]:
        paths = self._settings.value("recent", [], list)
        return [str(path) for path in paths] if isinstance(paths, list) else []

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in self._recent_paths():
            text = _menu_text(str(Path(*Path(path).parts[-2:])))
            self.recent.addAction(text, partial(self._player.open, path))
        if self.recent.isEmpty():
            self.recent.addAction("Nothing yet").setEnabled(False)

    def _last_folder(self) -> str:
        return next((str(Path(path).parent) for path in self._recent_paths()), "")

    def _choose_file(self) -> None:
        path, _ = QFileDialog.getOpenFileName(
            self._context.window, "Open a video or an image", self._last_folder()
        )
        if path:
            self._player.open(path)

    def _choose_folder(self) -> None:
        title = "Open a folder of images, or a session"
        if path := QFileDialog.getExistingDirectory(self._context.window, title, self._last_folder()):
            self._player.open(path)

    def _choose_stream(self) -> None:
        prompt = "Address, such as rtsp://user:password@camera/stream or https://…/video.mp4"
        url, accepted = QInputDialog.getText(self._context.window, "Open a stream", prompt)
        if accepted and url.strip():
            self._player.open(url.strip())

    def _opened(self, info: SourceInfo) -> None:
        spec = self._player.spec or ""
        name = self.button.fontMetrics().elidedText(info.name, Qt.TextElideMode.ElideMiddle, 220)
        self.button.setText(f"{_menu_text(name)}  ▾")
        if "://" in spec:
            return  # it may hold a password, so it is never stored
        if info.live:
            self._settings.setValue("camera", spec)
        elif spec != "demo":
            path = str(typed_path(spec).resolve())
            self._settings.setValue("recent", list(dict.fromkeys([path, *self._recent_paths()]))[:_RECENT])
