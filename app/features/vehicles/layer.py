"""Draws vehicles' masks, numbers and trails, and the counting lines."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPolygonF, QTransform

from app.overlay.canvas import Canvas, Layer
from app.theme import BACKDROP, TEXT, faded
from models_onnx.vehicles import decode_mask
from pipeline.analyzers.vehicles.events import Vehicle, VehiclesEvent
from pipeline.analyzers.vehicles.spec import VEHICLES
from pipeline.frame import Frame, Result
from pipeline.traffic.crossings import DIRECTIONS, Line, inward
from pipeline.traffic.events import CrossingEvent
from pipeline.traffic.site import CountLine, Shape

CLASS_COLORS = {
    "car": QColor(VEHICLES.color),
    "bus": QColor("#ffd166"),
    "truck": QColor("#ff85b3"),
    "motorcycle": QColor("#ff9f5a"),
    "bicycle": QColor("#7ee08a"),
    "person": QColor("#c9a7ff"),
}
ZONE_COLOR = QColor("#9ad7ff")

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


def paint_shape(canvas: Canvas, shape: Shape, color: QColor | None = None) -> None:
    if isinstance(shape, CountLine):
        paint_line(canvas, shape.xyxy, color or TEXT)
    else:
        canvas.polygon(shape.xy, color or ZONE_COLOR, faded(ZONE_COLOR, 0.12))


def paint_totals(canvas: Canvas, shape: Shape, totals: Sequence[int] = ()) -> None:
    """Its name and, for a line, its counts in and out."""
    parts = [shape.title]
    if isinstance(shape, CountLine):
        parts += [f"{total} {shape.way(way)}" for way, total in zip(DIRECTIONS, totals, strict=False)]
    color = TEXT if isinstance(shape, CountLine) else ZONE_COLOR
    canvas.tag(" · ".join(parts), (*shape.xy[0], *shape.xy[0]), color)


@dataclass(slots=True)
class _Trail:
    boxes: deque[tuple[float, NDArray[np.float64]]] = field(default_factory=deque)  # each with its time

    def extend(self, time_s: float, xyxy: NDArray[np.float64]) -> None:
        if len(self.boxes) > 1 and self.boxes[-1][0] - self.boxes[-2][0] < _TRAIL_STEP_S:
            self.boxes.pop()
        self.boxes.append((time_s, xyxy))
        while self.boxes[0][0] < time_s - _TRAIL_S:
            self.boxes.popleft()

    def ahead(self, span_s: float) -> NDArray[np.float64]:
        """Where the last box will be, if its edges go on as they have."""
        now_s, now = self.boxes[-1]
        then_s, then = next((b for b in reversed(self.boxes) if now_s - b[0] >= _TRAIL_STEP_S), self.boxes[0])
        return now + (now - then) * span_s / max(now_s - then_s, _TRAIL_STEP_S / 4)


def _middle(xyxy: NDArray[np.float64]) -> QPointF:
    left, top, right, bottom = xyxy.tolist()
    return QPointF(left + right, top + bottom) / 2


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
    number = "" if vehicle.id is None else f"#{vehicle.id}"
    if width_px >= _FULL_TAG_PX:
        return f"{vehicle.label} {number}".strip() + f" · {vehicle.score:.0%}{speed}"
    return f"{number}{speed}" if width_px >= _SHORT_TAG_PX and number else ""


class VehiclesLayer(Layer):
    def __init__(self) -> None:
        self._event: VehiclesEvent | None = None
        self._run: object = None
        self._outlines: list[list[QPolygonF]] = []
        self._trails: dict[int | None, _Trail] = {}
        self._counted_s: dict[int, float] = {}  # when each line last counted

    def paint(self, canvas: Canvas, frame: Frame, result: Result) -> None:
        event = result.event(VehiclesEvent)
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
                paint_totals(canvas, CountLine(line, str(number)), totals)

    def _take(self, event: VehiclesEvent, result: Result) -> None:
        self._event, self._outlines = event, [_outlines(vehicle) for vehicle in event.objects]
        if (run := getattr(result.detail, "run", None)) is not self._run:
            self._run, self._trails = run, {}
        self._trails = {n: t for n, t in self._trails.items() if 0 <= event.time - t.boxes[-1][0] < _TRAIL_S}
        for vehicle in event.objects:
            if vehicle.id is not None:
                self._trails.setdefault(vehicle.id, _Trail()).extend(
                    event.time, np.array(vehicle.xyxy, float)
                )
        self._counted_s |= {e.line: e.time for e in result.events if isinstance(e, CrossingEvent)}

    def _paint_vehicles(self, canvas: Canvas, event: VehiclesEvent, age_s: float) -> None:
        painter, tags = canvas.painter, []
        for vehicle, outlines in zip(event.objects, self._outlines, strict=True):
            color, trail = CLASS_COLORS.get(vehicle.label, TEXT), self._trails.get(vehicle.id)
            seen = np.array(vehicle.xyxy, float)
            xyxy = trail.ahead(age_s) if trail else seen
            scale = (xyxy[2:] - xyxy[:2]) / np.maximum(seen[2:] - seen[:2], 1)
            if scale.min() <= 0:  # it has left the picture
                continue
            moved = QTransform(scale[0], 0, 0, scale[1], *(xyxy[:2] - seen[:2] * scale)) * canvas.to_view
            # Qt draws a pen one pixel wide many times faster than any other.
            if trail:
                painter.setPen(faded(color, 0.8))
                path = QPolygonF([*(_middle(box) for _, box in trail.boxes), _middle(xyxy)])
                painter.drawPolyline(canvas.to_view.map(path))
            painter.setPen(color)
            painter.setBrush(faded(color, 0.35))
            for outline in outlines:
                painter.drawPolygon(moved.map(outline))
            if text := _caption(vehicle, canvas.rect(xyxy.tolist()).width() / canvas.unit):
                tags.append((text, xyxy.tolist(), color))
        for tag in reversed(tags):  # the surest goes on top
            canvas.tag(*tag)
