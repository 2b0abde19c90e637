"""The engine's figures for each stage."""

import time

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QGridLayout, QLabel, QVBoxLayout, QWidget

from app.theme import MUTED, TEXT, model_color
from app.widgets import label
from app.window.player import Player
from app.window.plot import TimePlot

_COLUMNS = {
    "fps": "Frames a second",
    "ms": "The median time from capture to the end of this stage",
    "99%": "The 99th percentile of that time, over the last minute or so",
    "skipped": "Frames that this stage was too slow to take",
}
_PERIOD_S = 0.5


class PerformancePanel(QWidget):
    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self._drawn_at = 0.0
        self._rows: dict[str, list[QLabel]] = {}
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(2)
        self._grid.setColumnStretch(0, 1)
        for column, (title, meaning) in enumerate(_COLUMNS.items(), 1):
            heading = label(title, "muted")
            heading.setToolTip(meaning)
            self._grid.addWidget(heading, 0, column, Qt.AlignmentFlag.AlignRight)
            self._grid.setColumnMinimumWidth(column, 42)
        self._plot = TimePlot(y_range=None, span_s=30, height=70)
        self._plot.widget.setToolTip("Milliseconds from capture to the end of each stage")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 4, 12, 10)
        layout.addLayout(self._grid)
        layout.addWidget(self._plot.widget, 1)

    def refresh(self) -> None:
        now, engine = time.monotonic(), self._player.engine
        if engine is None or now - self._drawn_at < _PERIOD_S:
            return
        self._drawn_at = now
        meters = engine.stage_meters()
        if list(meters) != list(self._rows):
            self._lay_out(list(meters))
        for name, meter in meters.items():
            figures, worker = meter.figures(), engine.workers.get(name)
            title = f"{name} · {worker.status.provider}" if worker else name
            times = (f"{figures.median_ms:.1f}", f"{figures.p99_ms:.1f}")
            texts = (title, f"{figures.rate_hz:.0f}", *times, str(figures.skipped))
            for cell, text in zip(self._rows[name], texts, strict=True):
                cell.setText(text)
            if figures.rate_hz:
                self._plot.add(name, _color(name), now, figures.median_ms)
        self._plot.draw()

    def _lay_out(self, stages: list[str]) -> None:
        for cell in (cell for row in self._rows.values() for cell in row):
            self._grid.removeWidget(cell)
            cell.deleteLater()
        self._rows = {name: [label() for _ in range(len(_COLUMNS) + 1)] for name in stages}
        for row, (name, cells) in enumerate(self._rows.items(), 1):
            cells[0].setStyleSheet(f"color: {_color(name).name()}")
            for column, cell in enumerate(cells):
                cell.setAlignment(Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft)
                self._grid.addWidget(cell, row, column)


def _color(stage: str) -> QColor:
    return model_color(stage, TEXT if stage == "paint" else MUTED)
