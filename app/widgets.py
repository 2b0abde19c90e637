"""Small widgets that panels and dialogs share."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import platformdirs
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QAction, QColor, QImage, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QFileDialog, QLabel, QPushButton, QSizePolicy, QWidget

from app import theme
from app.overlay.canvas import as_image


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """A label that never reads its text as HTML. The roles are muted, heading, warning and error."""
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setWordWrap(wrap)
    made.setProperty("role", role)
    return made


def button(text: str, run: Callable[[], object]) -> QPushButton:
    made = QPushButton(text, autoDefault=False)
    made.clicked.connect(lambda: run())
    return made


def set_role(target: QLabel, role: str) -> None:
    if target.property("role") != role:
        target.setProperty("role", role)
        target.style().polish(target)


def sentence(message: str) -> str:
    """A message that was written to follow "error:", as it stands alone. A file name keeps its case."""
    first = message.partition(" ")[0]
    return message[0].upper() + message[1:] if first.isalpha() else message


def action(
    window: QWidget,
    text: str,
    run: Callable[[], object] | None = None,
    shortcut: str = "",
    icon: str = "",
    checkable: bool = False,
) -> QAction:
    """An action whose shortcut works in the whole window, also in full screen."""
    made = QAction(text, window, checkable=checkable)
    if run is not None:
        made.triggered.connect(lambda: run())
    if icon:
        made.setIcon(theme.icon(icon))
        made.setIconVisibleInMenu(False)
    if shortcut:
        made.setShortcut(QKeySequence(shortcut))
        made.setToolTip(
            f"{made.iconText()} ({made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})"
        )
    window.addAction(made)
    return made


def ask_save_path(parent: QWidget, title: str, name: str, kind: str) -> Path | None:
    """Asks where to save, starting in the documents folder. A name typed without an ending gets `name`'s."""
    suffix = Path(name).suffix
    dialog = QFileDialog(parent, title, str(platformdirs.user_documents_path()), f"{kind} (*{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(name)
    return Path(dialog.selectedFiles()[0]) if dialog.exec() else None


class Switch(QAbstractButton):
    """An on and off switch that mirrors a checkable action."""

    def __init__(self, toggle: QAction, color: QColor) -> None:
        super().__init__()
        self._toggle, self._color = toggle, color
        self.setFixedSize(40, 22)
        self.setToolTip(toggle.toolTip())
        self.setAccessibleName(toggle.text())
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(toggle.trigger)
        toggle.changed.connect(self.update)

    def paintEvent(self, _: QPaintEvent) -> None:
        on = self._toggle.isChecked()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(self._color if on else theme.BORDER)
            painter.drawRoundedRect(self.rect(), 11, 11)
            painter.setBrush(theme.BACKDROP if on else theme.MUTED)
            painter.drawEllipse(QPointF(29 if on else 11, 11), 8, 8)


class Picture(QWidget):
    """Shows a grey or RGB array as large as fits, with sharp pixels unless it is `smooth`."""

    def __init__(self, height: int, smooth: bool = False) -> None:
        super().__init__()
        self._image: QImage | None = None
        self._smooth = smooth
        self.setFixedHeight(height)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(self.height(), self.height())

    def set_pixels(self, pixels: NDArray[np.uint8] | None) -> None:
        if pixels is None or not pixels.size:
            self._image = None
        else:
            layout = QImage.Format.Format_Grayscale8 if pixels.ndim == 2 else QImage.Format.Format_RGB888
            self._image = as_image(pixels, layout)
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.BACKDROP)
            if self._image is not None:
                size = self._image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
                target = QRectF(0, 0, size.width(), size.height())
                target.moveCenter(QRectF(self.rect()).center())
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self._smooth)
                painter.drawImage(target, self._image)
