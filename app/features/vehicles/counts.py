"""The vehicles panel's tables, and its plot of the flow."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from app.features.vehicles.layer import CLASS_COLORS
from app.theme import MUTED, TEXT
from app.window.plot import styled_plot
from pipeline.text import clock
from pipeline.traffic.counts import Counts
from pipeline.traffic.crossings import DIRECTIONS
from pipeline.traffic.tables import ALL_TIME, Cell, Format, movement_matrix, occupancies

Content = tuple[
    list[str], list[tuple[str, list[Cell]]]
]  # the columns' titles, and each row's title and cells

_BARS = 24
_STEPS = {
    1: "second",
    5: "5 seconds",
    15: "15 seconds",
    60: "minute",
    300: "5 minutes",
    3600: "hour",
    86400: "day",
}
_ROW_PX, _SHOWN_ROWS, _TITLE_PX = 22, 8, 130


def totals(counts: Counts) -> Content:
    """Classes that nothing has are left out, for want of room."""
    met = {label for _, _, label in counts.totals}
    classes = [label for label in counts.classes if label in met] or counts.classes[:1]
    return [*(label.capitalize() for label in classes), "All"], [
        (
            f"{line.title} {line.way(way)}",
            [*(counts.totals[line.name, way, c] for c in classes), counts.total(line, way)],
        )
        for line in counts.camera.site.lines
        for way in DIRECTIONS
    ]


def turns(counts: Counts) -> Content:
    titles = [line.title for line in counts.camera.site.lines]
    rows = zip(titles, movement_matrix(counts), strict=True)
    return [f"To {title}" for title in titles], [(f"From {title}", [*row]) for title, row in rows]


def stays(counts: Counts) -> Content:
    return ["Entries", "Mean s", "Longest", "Most in"], [
        (zone.title, [whole.entries, whole.mean_stay_s, whole.longest_stay_s, whole.most_inside])
        for zone in counts.camera.site.zones
        for whole in occupancies(counts, zone, [ALL_TIME])
    ]


def speeds(counts: Counts, form: Format) -> Content:
    return ["Timed", f"Mean {form.unit}", "85th"], [
        (
            f"{line.title} {line.way(way)}",
            [*form.speeds(c for c in counts.crossings if c.line is line and c.direction == way)],
        )
        for line in counts.camera.site.lines
        for way in DIRECTIONS
    ]


class Table(QTableWidget):
    def __init__(self) -> None:
        super().__init__()
        self.verticalHeader().setDefaultSectionSize(_ROW_PX)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setMaximumWidth(_TITLE_PX)
        self.verticalHeader().setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.horizontalHeader().setMinimumSectionSize(28)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the keys belong to the player
        self.setShowGrid(False)

    def fill(self, content: Content) -> None:
        columns, rows = content
        self.setColumnCount(len(columns))
        self.setRowCount(len(rows))
        self.setHorizontalHeaderLabels(columns)
        self.setVerticalHeaderLabels([title for title, _ in rows])
        for column, title in enumerate(columns):
            if heading := self.horizontalHeaderItem(column):
                heading.setForeground(CLASS_COLORS.get(title.lower(), MUTED))
        for row, (_, cells) in enumerate(rows):
            for column, cell in enumerate(cells):
                self.setItem(row, column, item := QTableWidgetItem("–" if cell is None else str(cell)))
                item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
        shown_px = min(len(rows), _SHOWN_ROWS) * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + shown_px + 2 * self.frameWidth())


class FlowPlot:
    """Crossings over time, stacked by class. The bars widen as the footage grows long."""

    def __init__(self) -> None:
        self.widget = styled_plot(80)
        self.widget.setXRange(0, _BARS, padding=0.01)
        self._bars: dict[str, pg.BarGraphItem] = {}

    def draw(self, counts: Counts, lines: Sequence[str]) -> str:
        """Of the lines with those names. Returns the span of one bar, in words."""
        end_s = counts.seen[-1][1] if counts.seen else 0.0
        step_s = next((step for step in _STEPS if end_s < step * _BARS), max(_STEPS))
        first = max(0, int(end_s // step_s) + 1 - _BARS)
        flow = Counter(
            (c.user.label, int(c.time_s // step_s)) for c in counts.crossings if c.line.name in lines
        )
        tops = np.zeros(_BARS)
        for label in dict.fromkeys((*counts.classes, *self._bars)):
            if label not in self._bars:
                brush, pen = CLASS_COLORS.get(label, TEXT), pg.mkPen(None)
                self._bars[label] = pg.BarGraphItem(x0=[0], width=0.85, height=[0], brush=brush, pen=pen)
                self.widget.addItem(self._bars[label])
            heights = np.array([flow[label, first + bar] for bar in range(_BARS)])
            self._bars[label].setOpts(x0=np.arange(_BARS), y0=tops, height=heights)
            tops = tops + heights
        most = max(2, int(tops.max()))
        self.widget.setYRange(0, 1.1 * most, padding=0)
        self.widget.getAxis("left").setTicks([[(0, "0"), (most, str(most))]])
        self.widget.getAxis("bottom").setTicks(
            [[(bar, clock((first + bar) * step_s)) for bar in range(4, _BARS, 8)]]
        )
        return _STEPS[step_s]
