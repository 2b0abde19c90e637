"""What happened when in a session, a lane for each kind of thing. A click seeks."""

import html
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QWidget

from app.features.sessions.painting import LABEL_COLOR
from app.theme import BACKDROP, ERROR, MUTED, RAISED, SURFACE, TEXT
from pipeline.model import registry
from pipeline.sessions.event_log import Series
from pipeline.sessions.labels import Label
from pipeline.sessions.session import Session
from pipeline.text import clock

_LANE_PX, _TITLE_PX, _MARGIN_PX = 18, 84, 8
_MIN_MARK_PX = 2
_REACH_PX = 3  # the cursor is on a mark this far from it
_HOLD_S = 0.5  # a result stands until the next one, and this long at most


@dataclass(frozen=True, slots=True)
class Lane:
    title: str
    color: QColor
    spans_s: NDArray[np.float64]  # start and end, a row each
    texts: Sequence[str] = ()


def _lane(title: str, color: QColor, spans_s: ArrayLike, texts: Sequence[str] = ()) -> Lane:
    return Lane(title, color, np.asarray(spans_s, float).reshape(-1, 2), texts)


def _presence(series: Series, frame_s: float) -> NDArray[np.float64]:
    starts_s = series.times_ms / 1000
    ends_s = np.minimum(np.append(starts_s[1:], starts_s[-1] + frame_s), starts_s + max(_HOLD_S, frame_s))
    starts_s, ends_s = starts_s[series.present], ends_s[series.present]
    apart = starts_s[1:] > ends_s[:-1]
    return np.column_stack(
        [np.append(starts_s[:1], starts_s[1:][apart]), np.append(ends_s[:-1][apart], ends_s[-1:])]
    )


def lanes_of(session: Session) -> list[Lane]:
    """A lane for each kind of stored result, and one for frames that the recording dropped."""
    log, table, lanes = session.log, session.frames, []
    for name, spec in registry.event_models().items():
        series, color = log.series.get(name), QColor(spec.color)
        if series is None or (title := series.kind.lane) is None:
            continue
        if series.kind.occurrence:
            marks = [event.mark() for event in log.events(name)]
            lanes.append(_lane(title, color, [mark[:2] for mark in marks], [mark.text for mark in marks]))
        else:
            lanes.append(_lane(title, color, _presence(series, 1 / session.fps)))
    if len(after := np.flatnonzero(table.dropped)):
        gaps_s = table.times_ms[np.column_stack([np.maximum(0, after - 1), after])] / 1000
        lanes.append(_lane("Dropped", ERROR, gaps_s, [f"{count} frames" for count in table.dropped[after]]))
    return lanes


class Timeline(QWidget):
    sought = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self._stored: list[Lane] = []
        self._labels: Sequence[Label] = ()
        self.lanes: list[Lane] = []
        self._duration_s = 1.0
        self._position_s = 0.0
        self._picture: QPixmap | None = None  # all but the playhead
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Timeline")

    def set_lanes(self, lanes: list[Lane], duration_s: float) -> None:
        self._stored, self._duration_s = lanes, duration_s
        self.set_labels(self._labels)

    def set_labels(self, labels: Sequence[Label]) -> None:
        self._labels = labels
        spans_s = [(label.start, label.end_or(self._duration_s)) for label in labels]
        self.lanes = [*self._stored, _lane("Labels", LABEL_COLOR, spans_s, [label.label for label in labels])]
        self.setFixedHeight(len(self.lanes) * _LANE_PX + 4)
        self._picture = None
        self.update()

    def set_position(self, time_s: float) -> None:
        if round(self.x_of(time_s)) != round(self.x_of(self._position_s)):
            self._position_s = time_s
            self.update()

    def x_of(self, time_s: float) -> float:
        return _TITLE_PX + time_s * self._scale()

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._picture = None

    def paintEvent(self, _: QPaintEvent) -> None:
        if self._picture is None:
            self._picture = self._draw()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            painter.fillRect(round(self.x_of(self._position_s)) - 1, 0, 2, self.height(), TEXT)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        time_s = min(max(0.0, (event.position().x() - _TITLE_PX) / self._scale()), self._duration_s)
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.sought.emit(time_s)
        lines = [clock(time_s), *self._texts_at(event.position(), time_s)]
        self.setToolTip(f"<nobr>{'<br>'.join(map(html.escape, lines))}</nobr>")

    def _scale(self) -> float:
        return max(1, self.width() - _TITLE_PX - _MARGIN_PX) / self._duration_s

    def _texts_at(self, point: QPointF, time_s: float) -> list[str]:
        if not self.lanes:
            return []
        lane = self.lanes[min(max(0, int(point.y()) // _LANE_PX), len(self.lanes) - 1)]
        starts_s, ends_s = lane.spans_s.T
        reach_s = _REACH_PX / self._scale()
        near = np.flatnonzero((starts_s - reach_s <= time_s) & (time_s <= ends_s + reach_s))
        return [lane.texts[index] for index in near[:8]] if lane.texts else []

    def _draw(self) -> QPixmap:
        picture = QPixmap(self.size() * self.devicePixelRatioF())
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        picture.fill(SURFACE)
        with QPainter(picture) as painter:
            font = self.font()
            font.setPixelSize(11)
            painter.setFont(font)
            for row, lane in enumerate(self.lanes):
                track = QRectF(_TITLE_PX, row * _LANE_PX + 3, self._duration_s * self._scale(), _LANE_PX - 3)
                painter.setPen(MUTED)
                painter.drawText(
                    track.translated(14 - _TITLE_PX, 0), Qt.AlignmentFlag.AlignVCenter, lane.title
                )
                painter.fillRect(track, RAISED)
                self._draw_marks(painter, lane, track)
        return picture

    def _draw_marks(self, painter: QPainter, lane: Lane, track: QRectF) -> None:
        pixels = np.clip(lane.spans_s * self._scale(), 0, track.width()).round()
        painter.setPen(BACKDROP)
        # In a long session many marks fall on the same pixels, and are drawn once.
        for index in np.unique(pixels, axis=0, return_index=True)[1]:
            left, right = pixels[index]
            mark = QRectF(track.left() + left, track.top(), max(_MIN_MARK_PX, right - left), track.height())
            painter.fillRect(mark, lane.color)
            if lane.texts and mark.width() > 3 * _MARGIN_PX:
                painter.fillRect(QRectF(mark.left() - 1, mark.top(), 1, mark.height()), BACKDROP)
                room = mark.adjusted(3, 0, -2, 0)
                text = painter.fontMetrics().elidedText(
                    lane.texts[index], Qt.TextElideMode.ElideRight, int(room.width())
                )
                painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, text)
