"""A plot of values over the last seconds, in the window's colours."""

from collections import deque

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QColor

from app.theme import BACKDROP, BORDER, MUTED


def styled_plot(height: int = 90) -> pg.PlotWidget:
    """An empty plot that ignores the mouse."""
    plot = pg.PlotWidget(background=BACKDROP, enableMenu=False)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    plot.setMinimumHeight(height)
    plot.setMaximumHeight(2 * height)
    plot.sizeHint = plot.minimumSize
    plot.getPlotItem().setContentsMargins(2, 8, 10, 2)
    for side in ("left", "bottom"):
        axis = plot.getAxis(side)
        axis.setPen(BORDER)
        axis.setTextPen(MUTED)
        axis.setStyle(maxTickLevel=0)
    return plot


class TimePlot:
    """Add `widget` to a layout, `add` values as they come, and `draw` when the panel refreshes."""

    def __init__(
        self, y_range: tuple[float, float] | None = (0, 1), span_s: float = 10, height: int = 90
    ) -> None:
        self.widget = styled_plot(height)
        self.widget.setXRange(-span_s, 0, padding=0)
        self.widget.getAxis("bottom").setTicks([[(-span_s / 2, f"−{span_s / 2:g} s"), (-span_s / 20, "now")]])
        if y_range is None:
            self.widget.setLimits(yMin=0)
            self.widget.getAxis("left").setTickDensity(0.4)
        else:
            self.widget.setYRange(*y_range, padding=0.12)
            self.widget.getAxis("left").setTicks([[(value, f"{value:g}") for value in y_range]])
        self._span_s = span_s
        self._series: dict[str, tuple[pg.PlotCurveItem, deque[tuple[float, float]]]] = {}
        self._now_s = 0.0
        self._changed = False

    def add(self, name: str, color: QColor, time_s: float, value: float) -> None:
        """A time before the last one is a break in time, which clears the plot."""
        if time_s < self._now_s:
            self.clear()
        if name not in self._series:
            curve = pg.PlotCurveItem(pen=pg.mkPen(color, width=1), antialias=True)
            self.widget.addItem(curve)
            self._series[name] = curve, deque()
        self._series[name][1].append((time_s, value))
        self._now_s, self._changed = time_s, True
        for _, points in self._series.values():
            while points and points[0][0] < time_s - self._span_s:
                points.popleft()

    def clear(self) -> None:
        for _, points in self._series.values():
            points.clear()
        self._now_s, self._changed = 0.0, True

    def draw(self) -> None:
        if self._changed:
            self._changed = False
            for curve, points in self._series.values():
                times, values = np.array(points, float).reshape(-1, 2).T
                curve.setData(times - self._now_s, values)
