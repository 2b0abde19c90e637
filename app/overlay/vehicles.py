"""Draws vehicles' masks, numbers and trails, and the counting lines."""

from collections import deque
from dataclasses import dataclass, field

import cv2
import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPolygonF, QTransform

from app.overlay.canvas import Canvas, Layer
from app.theme import BACKDROP, MODEL_COLORS, TEXT, faded
from models_onnx.vehicles import decode_mask
from pipeline.analyzers.vehicles.crossings import inward
from pipeline.events.vehicles import CrossingEvent, Vehicle, VehiclesEvent
from pipeline.frame import Frame, Result
from pipeline.options import Line

CLASS_COLORS = {"car": MODEL_COLORS["vehicles"], "bus": QColor("#ffd166"), "truck": QColor("#ff85b3")}

_STALE_S = 0.6
_TRAIL_S = 2.0
_TRAIL_STEP_S = 0.1
_FLASH_S = 0.25  # a line lights up when it counts
_SHORT_TAG_PX, _FULL_TAG_PX = 26, 60  # the widths on screen from which a vehicle has its number, and all else


def paint_line(canvas: Canvas, line: Line, color: QColor = TEXT) -> None:
    """A counting line, with an arrow that points the way of "in"."""
    if line[:2] == line[2:]:
        return
    middle, way = (np.array(line[:2]) + line[2:]) / 2, np.array(inward(line))
    way *= 9 * canvas.unit / abs(canvas.to_view.m22())
    tip, side = middle + 2.2 * way, 0.7 * way[::-1] * (1, -1)
    strokes = ([line[:2], line[2:]], [middle, tip], [tip - way + side, tip, tip - way - side])
    for ink, width in ((faded(BACKDROP, 0.55), 4.5), (color, 2.0)):
        for points in strokes:
            canvas.polyline(points, ink, width)


def paint_totals(canvas: Canvas, number: int, line: Line, going_in: int, going_out: int) -> None:
    canvas.tag(f"Line {number} · {going_in} in · {going_out} out", (*line[:2], *line[:2]), TEXT)


@dataclass(slots=True)
class _Trail:
    points: deque[tuple[float, float, float]] = field(default_factory=deque)  # time, x and y
    velocity: tuple[float, float] = (0.0, 0.0)

    def extend(self, time_s: float, x: float, y: float) -> None:
        if len(self.points) > 1 and self.points[-1][0] - self.points[-2][0] < _TRAIL_STEP_S:
            self.points.pop()
        self.points.append((time_s, x, y))
        while self.points[0][0] < time_s - _TRAIL_S:
            self.points.popleft()
        then_s, then_x, then_y = self.points[-min(3, len(self.points))]
        if time_s > then_s:
            self.velocity = (x - then_x) / (time_s - then_s), (y - then_y) / (time_s - then_s)


def _outlines(vehicle: Vehicle) -> list[QPolygonF]:
    pixels, left, top = decode_mask(vehicle.mask.counts, vehicle.mask.size[0])
    if not pixels.size:
        return []
    contours, _ = cv2.findContours(np.ascontiguousarray(pixels), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    slack_px = max(0.8, max(pixels.shape) / 150)
    corners = (cv2.approxPolyDP(c, slack_px, True)[:, 0] + (left + 0.5, top + 0.5) for c in contours)
    return [QPolygonF([QPointF(x, y) for x, y in points.tolist()]) for points in corners]


def _caption(vehicle: Vehicle, width_px: float) -> str:
    speed = "" if vehicle.speed_kmh is None else f" · {vehicle.speed_kmh:.0f} km/h"
    number = "" if vehicle.id is None else f"{vehicle.id} "
    if width_px >= _FULL_TAG_PX:
        return f"{number}{vehicle.label} {vehicle.score:.0%}{speed}"
    return f"{number.strip()}{speed}" if width_px >= _SHORT_TAG_PX and number else ""


class VehiclesLayer(Layer):
    def __init__(self) -> None:
        self._event: VehiclesEvent | None = None
        self._outlines: list[list[QPolygonF]] = []
        self._trails: dict[int | None, _Trail] = {}
        self._counted_s: dict[int, float] = {}  # when each line last counted

    def paint(self, canvas: Canvas, frame: Frame, result: Result) -> None:
        event = next((event for event in result.events if isinstance(event, VehiclesEvent)), None)
        if event is None:
            return
        if event is not self._event:
            self._take(event, result)
        age_s = frame.time_s - result.time_s
        other_photo = event.file != frame.file and not self._trails
        if age_s <= _STALE_S and not other_photo:
            self._paint_vehicles(canvas, event, age_s)
        for number, line in enumerate(event.lines):
            lit = frame.time_s - self._counted_s.get(number, -np.inf) < _FLASH_S
            paint_line(canvas, line, CLASS_COLORS["car"] if lit else TEXT)
        if result.detail is None:  # a replay; live, the panel's counts are shown, which a loop leaves alone
            for number, (line, totals) in enumerate(zip(event.lines, event.totals, strict=False)):
                paint_totals(canvas, number, line, *totals)

    def _take(self, event: VehiclesEvent, result: Result) -> None:
        self._event, self._outlines = event, [_outlines(vehicle) for vehicle in event.objects]
        self._trails = {n: t for n, t in self._trails.items() if 0 <= event.time - t.points[-1][0] < _TRAIL_S}
        for vehicle in event.objects:
            if vehicle.id is not None:
                left, top, right, bottom = vehicle.xyxy
                trail = self._trails.setdefault(vehicle.id, _Trail())
                trail.extend(event.time, (left + right) / 2, (top + bottom) / 2)
        self._counted_s |= {e.line: e.time for e in result.events if isinstance(e, CrossingEvent)}

    def _paint_vehicles(self, canvas: Canvas, event: VehiclesEvent, age_s: float) -> None:
        painter, tags = canvas.painter, []
        for vehicle, outlines in zip(event.objects, self._outlines, strict=True):
            color, trail = CLASS_COLORS.get(vehicle.label, TEXT), self._trails.get(vehicle.id, _Trail())
            dx, dy = (speed * age_s for speed in trail.velocity)
            to_view = QTransform.fromTranslate(dx, dy) * canvas.to_view
            # Qt draws a pen one pixel wide many times faster than any other.
            painter.setPen(faded(color, 0.7))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            path = [QPointF(x, y) for _, x, y in trail.points]
            path += [end + QPointF(dx, dy) for end in path[-1:]]
            painter.drawPolyline(canvas.to_view.map(QPolygonF(path)))
            painter.setPen(color)
            painter.setBrush(faded(color, 0.35))
            for outline in outlines:
                painter.drawPolygon(to_view.map(outline))
            xyxy = np.add(vehicle.xyxy, (dx, dy, dx, dy)).tolist()
            if text := _caption(vehicle, canvas.rect(xyxy).width() / canvas.unit):
                tags.append((text, xyxy, color))
        for tag in reversed(tags):  # the surest goes on top
            canvas.tag(*tag)
