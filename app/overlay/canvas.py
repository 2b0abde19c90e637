"""What overlay layers draw with. It takes frame pixels, and keeps text and strokes upright and even."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QPen, QPolygonF, QTransform

from app.theme import BACKDROP, TEXT, faded
from pipeline.frame import Frame, Result


def as_image(pixels: NDArray[np.uint8], layout: QImage.Format) -> QImage:
    """An image that borrows the array. PySide keeps the array alive for as long as the image."""
    pixels = np.ascontiguousarray(pixels)
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], layout)


class Canvas:
    def __init__(self, painter: QPainter, to_view: QTransform, visible: QRectF, unit: float = 1.0) -> None:
        self.painter = painter  # in view coordinates
        self.to_view = to_view  # from frame pixels; it may zoom and mirror
        self.visible = visible  # the part of the view that the frame covers
        self.unit = unit  # scales strokes and text
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)

    def point(self, xy: Sequence[float]) -> QPointF:
        return self.to_view.map(QPointF(xy[0], xy[1]))

    def rect(self, xyxy: Sequence[float]) -> QRectF:
        return QRectF(self.point(xyxy[:2]), self.point(xyxy[2:])).normalized()

    def pen(self, color: QColor, width: float = 2.0) -> QPen:
        solid, cap, join = Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin
        return QPen(color, width * self.unit, solid, cap, join)

    def box(self, xyxy: Sequence[float], color: QColor, width: float = 2.0) -> None:
        self.painter.setPen(self.pen(color, width))
        self.painter.setBrush(Qt.BrushStyle.NoBrush)
        self.painter.drawRoundedRect(self.rect(xyxy), 3 * self.unit, 3 * self.unit)

    def polyline(self, points: Iterable[Sequence[float]], color: QColor, width: float = 2.0) -> None:
        self.painter.setPen(self.pen(color, width))
        self.painter.drawPolyline(self._polygon(points))

    def polygon(self, points: Iterable[Sequence[float]], outline: QColor, fill: QColor | None = None) -> None:
        self.painter.setPen(self.pen(outline, 1.5))
        self.painter.setBrush(Qt.BrushStyle.NoBrush if fill is None else fill)
        self.painter.drawPolygon(self._polygon(points))

    def image(self, rgba: NDArray[np.uint8], xyxy: Sequence[float]) -> None:
        """Stretches a translucent picture over a part of the frame."""
        self.painter.save()
        self.painter.setTransform(self.to_view, combine=True)
        target = QRectF(QPointF(xyxy[0], xyxy[1]), QPointF(xyxy[2], xyxy[3]))
        self.painter.drawImage(target, as_image(rgba, QImage.Format.Format_RGBA8888))
        self.painter.restore()

    def tag(self, text: str, xyxy: Sequence[float], color: QColor) -> None:
        """A small label above a box."""
        box, plate = self.rect(xyxy), self.plate(text, 12)
        if box.adjusted(-1, -1, 1, 1).intersects(self.visible):
            plate.moveBottomLeft(box.topLeft() + QPointF(-self.unit, -4 * self.unit))
            plate.moveLeft(max(self.visible.left(), min(plate.left(), self.visible.right() - plate.width())))
            plate.moveTop(max(self.visible.top(), plate.top()))
            self.write(text, plate, color, BACKDROP)

    def status(self, text: str, color: QColor) -> None:
        """A small label at the top of the picture."""
        plate = self.plate(text, 13)
        plate.moveCenter(QPointF(self.visible.center().x(), self.visible.top() + plate.height()))
        self.write(text, plate, faded(BACKDROP, 0.75), color)

    def caption(self, text: str, color: QColor = TEXT) -> None:
        """A large label at the bottom of the picture."""
        plate = self.plate(text, 28)
        plate.moveCenter(QPointF(self.visible.center().x(), self.visible.bottom() - plate.height()))
        self.write(text, plate, faded(BACKDROP, 0.75), color)

    def _polygon(self, points: Iterable[Sequence[float]]) -> QPolygonF:
        return self.to_view.map(QPolygonF([QPointF(xy[0], xy[1]) for xy in points]))

    def plate(self, text: str, size_px: float) -> QRectF:
        """Sets the font, and gives a rectangle that holds the text."""
        font = QFont(self.painter.font())
        font.setPixelSize(max(8, round(size_px * self.unit)))
        font.setWeight(QFont.Weight.DemiBold)
        self.painter.setFont(font)
        metrics = QFontMetricsF(font)
        return QRectF(0, 0, metrics.horizontalAdvance(text) + font.pixelSize(), metrics.height() * 1.25)

    def write(self, text: str, plate: QRectF, ground: QColor, ink: QColor) -> None:
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(ground)
        self.painter.drawRoundedRect(plate, 4 * self.unit, 4 * self.unit)
        self.painter.setPen(ink)
        self.painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)


class Layer(ABC):
    """Draws one analyzer's last result on a frame. It works from the events, since a replay has no detail.

    The result may be older than the frame: the layer moves it on, and stops drawing it when it is stale.
    A new layer is made at each break in time, so it may keep trails and caches.
    """

    @abstractmethod
    def paint(self, canvas: Canvas, frame: Frame, result: Result) -> None: ...
