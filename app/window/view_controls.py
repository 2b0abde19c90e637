"""The controls of the video view: look, mirror, zoom, snapshot, and the reading under the cursor."""

from datetime import datetime

import platformdirs
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QComboBox

from app.pictures import Look
from app.widgets import action, label
from app.window.context import FeatureContext
from pipeline.sources.base import SourceInfo

_ZOOM_STEP = 1.4


class ViewControls(QObject):
    def __init__(self, context: FeatureContext) -> None:
        super().__init__(context.window)
        self._context, self._view, self._settings = context, context.view, context.settings
        self.look = QComboBox()
        self.look.addItems([look.value for look in Look])
        self.look.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.look.setToolTip("What to show of a source with depth (D)")
        self.look.setCurrentText(str(self._settings.value("look", Look.COLOR.value)))
        self.look.currentTextChanged.connect(self._set_look)
        self._view.set_look(Look(self.look.currentText()))
        self.mirror = action(context.window, "Mirror", self._set_mirror, "Ctrl+M", "mirror", checkable=True)
        self.snapshot = action(context.window, "Save snapshot", self._save_snapshot, "F12", "snapshot")
        zoom_in = action(context.window, "Zoom in", lambda: self._view.zoom_by(_ZOOM_STEP))
        zoom_in.setShortcuts([QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")])
        context.menus["View"].addActions(
            [
                zoom_in,
                action(context.window, "Zoom out", lambda: self._view.zoom_by(1 / _ZOOM_STEP), "Ctrl+-"),
                action(context.window, "Zoom to fit", self._view.zoom_to_fit, "Ctrl+0"),
                self.mirror,
                action(context.window, "Next of colour, depth, both and blend", self._next_look, "D"),
                self.snapshot,
            ]
        )
        self.reading, self._source = label(role="muted"), label(role="muted")
        context.window.statusBar().addWidget(self._source)
        context.window.statusBar().addPermanentWidget(self.reading)
        context.player.opened.connect(self._opened)
        context.ticked.connect(self._show_reading)
        self._view.hovered.connect(self._show_reading)

    def _mirror_key(self) -> str:
        info = self._context.player.info
        return "mirror/webcam" if info is not None and info.faces_user else "mirror/other"

    def _opened(self, info: SourceInfo) -> None:
        self.look.setEnabled(info.has_color and info.has_depth)
        self.mirror.setChecked(bool(self._settings.value(self._mirror_key(), info.faces_user, bool)))
        self._view.set_mirrored(self.mirror.isChecked())
        streams = " and ".join(["colour"] * info.has_color + ["depth"] * info.has_depth)
        self._source.setText(f"  {info.size_wh[0]}×{info.size_wh[1]} · {info.fps:.4g} fps · {streams}")

    def _set_mirror(self) -> None:
        self._settings.setValue(self._mirror_key(), self.mirror.isChecked())
        self._view.set_mirrored(self.mirror.isChecked())

    def _set_look(self, text: str) -> None:
        self._settings.setValue("look", text)
        self._view.set_look(Look(text))

    def _next_look(self) -> None:
        if self.look.isEnabled():
            self.look.setCurrentIndex((self.look.currentIndex() + 1) % self.look.count())

    def _show_reading(self) -> None:
        scene, xy = self._view.scene, self._view.hover_xy
        if scene is None or xy is None:
            self.reading.clear()
            return
        text = f"x {int(xy[0])}  y {int(xy[1])}"
        if (depth_mm := scene.frame.depth_mm) is not None:
            (width, height), (rows, columns) = scene.frame.size_wh, depth_mm.shape
            row, column = int(xy[1] * rows / height), int(xy[0] * columns / width)
            millimetres = depth_mm[min(row, rows - 1), min(column, columns - 1)]
            text += f"  ·  {millimetres / 1000:.2f} m" if millimetres else "  ·  no depth here"
        self.reading.setText(text)

    def _save_snapshot(self) -> None:
        if (image := self._view.snapshot()) is None:
            return
        folder = platformdirs.user_pictures_path() / "Kinesight"
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{datetime.now().strftime('%Y-%m-%d %H.%M.%S.%f')[:-3]}.png"
        if image.save(str(path)):
            self._context.say("info", f"Saved {path}")
        else:
            self._context.say("error", f"{path} cannot be written. Is the disk full?")
