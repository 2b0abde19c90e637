"""Draws labels on the picture, and paints the frames of a video export."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QTransform

from app.overlay import Overlay, need_fonts
from app.overlay.canvas import Canvas, as_image
from app.pictures import frame_rgb
from app.theme import BACKDROP, faded
from pipeline.frame import Scene
from pipeline.sessions.labels import Label

LABEL_COLOR = QColor("#ffe27a")
_UNIT_HEIGHT = 600  # strokes and text have their nominal size on a picture this high


def paint_labels(canvas: Canvas, labels: Sequence[Label]) -> None:
    """Lists them down the left edge."""
    if not labels:
        return
    painter, margin = canvas.painter, 8 * canvas.unit
    font = QFont(painter.font())
    font.setPixelSize(round(17 * canvas.unit))
    font.setWeight(QFont.Weight.DemiBold)
    painter.setFont(font)
    metrics, corner = painter.fontMetrics(), canvas.visible.topLeft() + QPointF(margin, 5 * margin)
    for label in labels:
        room = int(canvas.visible.width() - 4 * margin)
        text = metrics.elidedText(" ".join(label.label.split()), Qt.TextElideMode.ElideRight, room)
        plate = QRectF(corner.x(), corner.y(), metrics.horizontalAdvance(text) + 2 * margin, 3.6 * margin)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(BACKDROP, 0.75))
        painter.drawRoundedRect(plate, margin / 2, margin / 2)
        painter.setPen(LABEL_COLOR)
        painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)
        corner += QPointF(0, plate.height() + margin / 2)


class ExportPainter:
    """Made on the main thread, with or without a display. It then paints on any one thread."""

    def __init__(self) -> None:
        need_fonts()
        self._overlay = Overlay()

    def __call__(self, scene: Scene, labels: Sequence[Label], size_wh: tuple[int, int]) -> NDArray[np.uint8]:
        bgra, area = _fitted(cv2.cvtColor(frame_rgb(scene.frame), cv2.COLOR_RGB2BGRA), size_wh)
        scale = area.width() / scene.frame.size_wh[0]
        image = as_image(bgra, QImage.Format.Format_RGB32)
        with QPainter(image) as painter:
            to_view = QTransform(scale, 0, 0, scale, area.left(), area.top())
            canvas = Canvas(painter, to_view, area, max(0.75, min(size_wh) / _UNIT_HEIGHT))
            self._overlay.paint(canvas, scene)
            paint_labels(canvas, labels)
        return np.asarray(cv2.cvtColor(bgra, cv2.COLOR_BGRA2RGB))


def _fitted(bgra: NDArray[np.uint8], size_wh: tuple[int, int]) -> tuple[NDArray[np.uint8], QRectF]:
    """The picture as large as fits that size, with its edge to fill an odd pixel or else black bars."""
    height, width = bgra.shape[:2]
    odd = 0 <= size_wh[0] - width <= 1 and 0 <= size_wh[1] - height <= 1
    if not odd:
        scale = min(size_wh[0] / width, size_wh[1] / height)
        width, height = max(1, round(width * scale)), max(1, round(height * scale))
        bgra = cv2.resize(
            bgra, (width, height), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        )
    spare_x, spare_y = size_wh[0] - width, size_wh[1] - height
    left, top = spare_x // 2, spare_y // 2
    if spare_x or spare_y:
        border = cv2.BORDER_REPLICATE if odd else cv2.BORDER_CONSTANT
        bgra = cv2.copyMakeBorder(
            bgra, top, spare_y - top, left, spare_x - left, border, value=(0, 0, 0, 255)
        )
    return bgra, QRectF(left, top, width, height)
