"""Draws labels on the picture, and paints the frames of a video export."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QTransform

from app.overlay import Overlay, need_fonts
from app.overlay.canvas import Canvas, as_image
from app.pictures import frame_rgb
from app.theme import BACKDROP, faded
from pipeline.frame import Scene
from pipeline.sessions.labels import Label

LABEL_COLOR = QColor("#ffe27a")
_TEXT_PX = 17
_UNIT_HEIGHT = 600  # strokes and text have their nominal size on a picture this high


def paint_labels(canvas: Canvas, labels: Sequence[Label]) -> None:
    """Lists them down the left edge."""
    margin = 8 * canvas.unit
    corner = canvas.visible.topLeft() + QPointF(margin, 5 * margin)
    for label in labels:
        canvas.plate(label.label, _TEXT_PX)  # sets the font
        room = int(canvas.visible.width() - 5 * margin)
        text = canvas.painter.fontMetrics().elidedText(label.label, Qt.TextElideMode.ElideRight, room)
        plate = canvas.plate(text, _TEXT_PX).translated(corner)
        canvas.write(text, plate, faded(BACKDROP, 0.75), LABEL_COLOR)
        corner += QPointF(0, plate.height() + margin / 2)


class ExportPainter:
    """Made on the main thread, with or without a display. It then paints on any one thread."""

    def __init__(self) -> None:
        need_fonts()
        self._overlay = Overlay()

    def __call__(self, scene: Scene, labels: Sequence[Label], size_wh: tuple[int, int]) -> NDArray[np.uint8]:
        frame = scene.frame
        bgra, area = _fitted(cv2.cvtColor(frame_rgb(frame), cv2.COLOR_RGB2BGRA), frame.shown_wh, size_wh)
        scale_x, scale_y = area.width() / frame.size_wh[0], area.height() / frame.size_wh[1]
        image = as_image(bgra, QImage.Format.Format_RGB32)
        with QPainter(image) as painter:
            to_view = QTransform(scale_x, 0, 0, scale_y, area.left(), area.top())
            canvas = Canvas(painter, to_view, area, max(0.75, min(size_wh) / _UNIT_HEIGHT))
            self._overlay.paint(canvas, scene)
            paint_labels(canvas, labels)
        return np.asarray(cv2.cvtColor(bgra, cv2.COLOR_BGRA2RGB))


def _fitted(
    bgra: NDArray[np.uint8], shown_wh: tuple[int, int], size_wh: tuple[int, int]
) -> tuple[NDArray[np.uint8], QRectF]:
    """The picture as large as fits that size, with its edge to fill an odd pixel or else black bars."""
    width, height = shown_wh
    odd = 0 <= size_wh[0] - width <= 1 and 0 <= size_wh[1] - height <= 1
    if not odd:
        scale = min(size_wh[0] / width, size_wh[1] / height)
        width, height = max(1, round(width * scale)), max(1, round(height * scale))
    if (height, width) != bgra.shape[:2]:
        shrinks = width < bgra.shape[1]
        bgra = cv2.resize(bgra, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)
    spare_x, spare_y = size_wh[0] - width, size_wh[1] - height
    left, top = spare_x // 2, spare_y // 2
    if spare_x or spare_y:
        border = cv2.BORDER_REPLICATE if odd else cv2.BORDER_CONSTANT
        bgra = cv2.copyMakeBorder(
            bgra, top, spare_y - top, left, spare_x - left, border, value=(0, 0, 0, 255)
        )
    return bgra, QRectF(left, top, width, height)
