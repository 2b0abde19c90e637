"""Draws hands without their pictures: those that the camera sees now, and those of a take."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QPainter, QPixmap, QTransform

from app.features.people.skeleton import draw_hand
from app.overlay.canvas import Canvas
from app.theme import BACKDROP, faded
from pipeline.analyzers.people.events import Hand
from pipeline.analyzers.signs.spec import SIGNS
from pipeline.analyzers.signs.track import Hands, Track

_COLOR = QColor(SIGNS.color)
_MARGIN = 1.15


def hands_sketch(hands: Sequence[Hand], size: QSize, mirrored: bool) -> QPixmap:
    """Side by side, each as large as fits."""
    sketch, side = _blank(size), size.height()
    with QPainter(sketch) as painter:
        for at, hand in enumerate(sorted(hands, key=lambda hand: hand.xy, reverse=mirrored)):
            cell = QRectF((size.width() - side * len(hands)) / 2 + side * at, 0, side, side)
            draw_hand(_canvas(painter, np.array(hand.points)[:, :2], cell, mirrored), hand.points, _COLOR)
    return sketch


def take_sketch(track: Track, size: QSize) -> QPixmap:
    """A strip of moments, each with the path that the palms have taken so far."""
    hands, sketch, side = Hands.of(track), _blank(size), size.height()
    frames = np.flatnonzero((hands.shaped if hands.shaped.any() else hands.raised).any(axis=1))
    extent = np.concatenate([track["points"][hands.shaped].reshape(-1, 2), track["palms"][hands.raised]])
    picked = np.linspace(0, len(frames) - 1, min(len(frames), size.width() // side)).round().astype(int)
    with QPainter(sketch) as painter:
        for at, frame in enumerate(frames[picked]):
            canvas = _canvas(painter, extent, QRectF(side * at, 0, side, side))
            for hand in (0, 1):
                path = track["palms"][: frame + 1, hand][hands.raised[: frame + 1, hand]]
                canvas.polyline(path.tolist(), faded(_COLOR, 0.4), 1)
                if hands.shaped[frame, hand]:
                    draw_hand(canvas, track["points"][frame, hand].tolist(), _COLOR)
    return sketch


def _blank(size: QSize) -> QPixmap:
    sketch = QPixmap(size)
    sketch.fill(BACKDROP)
    return sketch


def _canvas(painter: QPainter, points: NDArray, cell: QRectF, mirrored: bool = False) -> Canvas:
    """On which these points fill the cell."""
    low, high = points.min(axis=0), points.max(axis=0)
    scale, (x, y) = cell.height() / (_MARGIN * max(float((high - low).max()), 1)), ((low + high) / 2).tolist()
    to_cell = QTransform().translate(cell.center().x(), cell.center().y())
    return Canvas(painter, to_cell.scale(-scale if mirrored else scale, scale).translate(-x, -y), cell)
