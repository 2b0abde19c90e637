"""Draws the gesturer's heat map, outline and distance."""

import cv2
import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor

from app.overlay.canvas import Canvas, Layer
from app.theme import BACKDROP, WARNING, faded
from pipeline.analyzers.gesturer.detail import GesturerDetail
from pipeline.analyzers.gesturer.events import GesturerEvent
from pipeline.analyzers.gesturer.spec import GESTURER
from pipeline.frame import Frame, Result

_STALE_S = 0.5
_FAINTEST = 0.1
_OPACITY = 0.33


def heat_rgba(heat: NDArray[np.float32]) -> NDArray[np.uint8]:
    """A smooth picture of the map, from clear through red to yellow."""
    smooth = cv2.resize(heat, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC).clip(0, 1)
    colors = cv2.applyColorMap(cv2.convertScaleAbs(smooth, alpha=110, beta=105), cv2.COLORMAP_INFERNO)
    return np.dstack([colors[..., ::-1], cv2.convertScaleAbs(smooth, alpha=255 * _OPACITY)])


class GesturerLayer(Layer):
    def paint(self, canvas: Canvas, frame: Frame, result: Result) -> None:
        event = result.event(GesturerEvent)
        if event is None or frame.time_s - result.time_s > _STALE_S:
            return
        detail = result.detail if isinstance(result.detail, GesturerDetail) else None
        if detail and detail.trouble:
            canvas.status("No usable depth", WARNING)
        elif detail and detail.heat is not None and detail.heat.max() > _FAINTEST:
            # Only the warm part is blended, since stretching a picture over the whole view is slow.
            x, y, width, height = cv2.boundingRect(cv2.dilate((detail.heat > _FAINTEST).view(np.uint8), None))
            cell_wh = np.divide(frame.size_wh, detail.heat.shape[::-1])
            corners = np.array([[x, y], [x + width, y + height]]) * cell_wh
            canvas.image(heat_rgba(detail.heat[y : y + height, x : x + width]), corners.ravel().tolist())
        if event.xyxy is None:
            return
        color = QColor(GESTURER.color)
        if detail and detail.outline is not None:
            points = cv2.approxPolyDP(detail.outline, frame.size_wh[0] / 1000, True)[:, 0].tolist()
            canvas.polyline([*points, points[0]], faded(BACKDROP, 0.55), 4.5)
            canvas.polyline([*points, points[0]], color, 2)
        else:
            canvas.box(event.xyxy, faded(color, 0.9))
        distance = "" if event.distance_m is None else f" · {event.distance_m:.1f} m"
        canvas.tag(f"Gesturing{distance}", event.xyxy, color)
