"""The vehicles panel's table of counts and its plot of the flow."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from app.features.vehicles.layer import CLASS_COLORS
from app.window.plot import styled_plot
from models_onnx.vehicles import LABELS
from pipeline.text import clock
from pipeline.traffic.crossings import DIRECTIONS, Line
from pipeline.traffic.tally import Tally

_BARS = 24
_STEPS = {1: "second", 5: "5 seconds", 15: "15 seconds", 60: "minute", 300: "5 minutes", 3600: "hour"}
_ROW_PX = 22


class CountsTable(QTableWidget):
    """Two rows for each line: in and out."""

    def __init__(self) -> None:
        super().__init__(0, len(LABELS) + 1)
        self.setHorizontalHeaderLabels([*(label.title() for label in LABELS), "All"])
        for column, label in enumerate(LABELS):
            if heading := self.horizontalHeaderItem(column):
                heading.setForeground(CLASS_COLORS[label])
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().setDefaultSectionSize(_ROW_PX)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the keys belong to the player
        self.setShowGrid(False)

    def chosen_line(self) -> int | None:
        rows = self.selectionModel().selectedRows()
        return rows[0].row() // len(DIRECTIONS) if rows else None

    def show_counts(self, tally: Tally, lines: Sequence[Line]) -> None:
        rows = [(number, way) for number in range(len(lines)) for way in DIRECTIONS]
        if len(rows) != self.rowCount():
            self.setRowCount(len(rows))
            self.setVerticalHeaderLabels([f"Line {number} {way}" for number, way in rows])
            shown_px = min(len(rows), 6) * self.verticalHeader().defaultSectionSize()
            self.setFixedHeight(
                self.horizontalHeader().sizeHint().height() + shown_px + 2 * self.frameWidth()
            )
        for row, (number, way) in enumerate(rows):
            counts = [tally.totals(lines[number])[label, way] for label in LABELS]
            for column, count in enumerate([*counts, sum(counts)]):
                if (cell := self.item(row, column)) is None:
                    self.setItem(row, column, cell := QTableWidgetItem())
                    cell.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                cell.setText(str(count))


class FlowPlot:
    """Crossings over time, stacked by class. The bars widen as the run grows long."""

    def __init__(self) -> None:
        self.widget = styled_plot(80)
        self.widget.setXRange(0, _BARS, padding=0.01)
        self._bars = {
            label: pg.BarGraphItem(
                x0=[0], width=0.85, height=[0], brush=CLASS_COLORS[label], pen=pg.mkPen(None)
            )
            for label in LABELS
        }
        for bars in self._bars.values():
            self.widget.addItem(bars)
        self._drawn: object = None

    def draw(self, tally: Tally, lines: Sequence[Line]) -> str:
        """Returns the span of one bar, in words."""
        step_s = next((step for step in _STEPS if tally.time_s < step * _BARS), max(_STEPS))
        flow = tally.flow(lines, step_s, min(_BARS, int(tally.time_s // step_s) + 2))
        flow = [(start_s, counts) for start_s, counts in flow if start_s > -step_s]
        if flow != self._drawn:
            self._drawn, tops = flow, np.zeros(len(flow))
            for label, bars in self._bars.items():
                heights = np.array([counts[label] for _, counts in flow])
                bars.setOpts(x0=np.arange(len(flow)), y0=tops, height=heights)
                tops = tops + heights
            most = max(2, int(tops.max(initial=0)))
            self.widget.setYRange(0, 1.1 * most, padding=0)
            self.widget.getAxis("left").setTicks([[(0, "0"), (most, str(most))]])
            ticks = [(bar, clock(flow[0][0] + bar * step_s)) for bar in range(4, _BARS, 8)]
            self.widget.getAxis("bottom").setTicks([ticks])
        return _STEPS[step_s]
