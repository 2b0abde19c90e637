"""Draws bodies and hands as skeletons."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from PySide6.QtCore import QLineF
from PySide6.QtGui import QColor, QPolygonF

from app.overlay.canvas import Canvas
from app.theme import BACKDROP, TEXT, faded
from pipeline.analyzers.people.events import Triple

_FINGERS = ((0, 1, 2, 3, 4), (0, 5, 6, 7, 8), (9, 10, 11, 12), (13, 14, 15, 16), (0, 17, 18, 19, 20))
_HAND_BONES = [bone for chain in (*_FINGERS, (5, 9, 13, 17)) for bone in pairwise(chain)]
_LIMBS = ((15, 13, 11, 12, 14, 16), (11, 23, 25, 27, 31), (12, 24, 26, 28, 32), (23, 24))
_BODY_BONES = [bone for chain in _LIMBS for bone in pairwise(chain)]
_VISIBLE = 0.5
_JOINTS_FROM_PX = 40  # of a palm on the screen; on a smaller hand, dots would hide the fingers


def draw_body(canvas: Canvas, body: Sequence[Triple], color: QColor) -> None:
    bones = [(a, b) for a, b in _BODY_BONES if min(body[a][2], body[b][2]) > _VISIBLE]
    _draw_bones(canvas, body, bones, color, 2.5)
    _draw_joints(canvas, (body[i] for i in {end for bone in bones for end in bone}), color, 6)


def draw_hand(canvas: Canvas, points: Sequence[Triple], color: QColor) -> None:
    is_large = (
        QLineF(canvas.point(points[0]), canvas.point(points[9])).length() > _JOINTS_FROM_PX * canvas.unit
    )
    _draw_bones(canvas, points, _HAND_BONES, color, 2.5 if is_large else 1.2)
    if is_large:
        _draw_joints(canvas, points, TEXT, 5)


def _draw_bones(
    canvas: Canvas, points: Sequence[Triple], bones: Iterable[tuple[int, int]], color: QColor, width: float
) -> None:
    lines = [QLineF(canvas.point(points[a]), canvas.point(points[b])) for a, b in bones]
    for pen in (canvas.pen(faded(BACKDROP, 0.45), width + 2), canvas.pen(color, width)) if lines else ():
        canvas.painter.setPen(pen)
        canvas.painter.drawLines(lines)


def _draw_joints(canvas: Canvas, points: Iterable[Triple], color: QColor, size: float) -> None:
    canvas.painter.setPen(canvas.pen(color, size))
    canvas.painter.drawPoints(QPolygonF([canvas.point(point) for point in points]))
