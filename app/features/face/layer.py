"""Draws the tracked face."""

from PySide6.QtGui import QColor

from app.overlay.canvas import Canvas, Layer
from app.theme import WARNING, faded
from pipeline.analyzers.face.events import FaceEvent
from pipeline.analyzers.face.spec import FACE
from pipeline.frame import Frame, Result

_STALE_S = 0.5
_CORNER = 0.22  # of a side


class FaceLayer(Layer):
    def paint(self, canvas: Canvas, frame: Frame, result: Result) -> None:
        event = result.event(FaceEvent)
        if event is None or frame.time_s - result.time_s > _STALE_S:
            return
        if event.xyxy is None:
            canvas.status("Face lost: searching", WARNING)
            return
        color = QColor(FACE.color)
        x1, y1, x2, y2 = event.xyxy
        canvas.box(event.xyxy, faded(color, 0.45), 1)
        for x, dx in ((x1, _CORNER * (x2 - x1)), (x2, _CORNER * (x1 - x2))):
            for y, dy in ((y1, _CORNER * (y2 - y1)), (y2, _CORNER * (y1 - y2))):
                canvas.polyline([(x + dx, y), (x, y), (x, y + dy)], color, 3)
        distance = "" if event.distance_m is None else f" · {event.distance_m:.1f} m"
        canvas.tag(f"Face {event.confidence or 0:.0%}{distance}", event.xyxy, color)
