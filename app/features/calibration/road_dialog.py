"""The dialog that maps a road from clicked points and typed distances."""

import math
from itertools import combinations

import numpy as np
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QHeaderView, QTableWidget, QTableWidgetItem

from app import theme
from app.features.calibration.dialog import GuidedDialog
from app.overlay.canvas import Canvas
from app.widgets import button
from app.window.context import FeatureContext
from calibration.errors import CalibrationError
from calibration.geometry import Floats
from calibration.model import Calibration, Point, Road
from calibration.road import RoadPlane, rectangle, road_from_distances, road_from_positions
from pipeline.calibrating.report import Outcome
from pipeline.sources.base import Source

_STEPS = (
    "1. Click four or more points on the road's surface, far apart and on both sides: the ends of lane "
    "markings are good. Scroll to zoom.\n"
    "2. Type what you know of them, in metres.\n"
    "3. Check that the grid lies flat on the road."
)
RECTANGLE, POSITIONS, DISTANCES = (
    "Four points round a rectangle",
    "Each point's position",
    "Distances between points",
)
_MAX_POINTS = 12
_GRID_LINES = 14


class RoadDialog(GuidedDialog):
    def __init__(self, context: FeatureContext, source: Source) -> None:
        super().__init__(context, source, "Map the road", _STEPS)
        self.points: list[Point] = []
        self._typed: dict[tuple[str, str, int], str] = {}  # by mode, row title and column
        self._grid: list[Floats] = []
        self._lens = self.info.calibration.color if self.info.calibration else None
        self.mode = QComboBox()
        self.mode.addItems([RECTANGLE, POSITIONS, DISTANCES])
        self.mode.currentTextChanged.connect(self._fill_table)
        self.table = QTableWidget()
        self.table.setMinimumHeight(180)
        self.table.setEditTriggers(QTableWidget.EditTrigger.AllEditTriggers)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.itemChanged.connect(self._edited)
        buttons = QHBoxLayout()
        buttons.addWidget(button("Undo the last point", lambda: self._set_points(self.points[:-1])))
        buttons.addWidget(button("Clear", lambda: self._set_points([])))
        self.body.addWidget(self.mode)
        self.body.addWidget(self.table, 1)
        self.body.addLayout(buttons)
        self.take_clicks("Click points on the road", self._add_point)
        if self.info.calibration and (road := self.info.calibration.road):
            self._show_existing(road)
        self._fill_table()

    def paint(self, canvas: Canvas) -> None:
        for line in self._grid if self.outcome else ():
            canvas.polyline(line.tolist(), theme.faded(theme.ACCENT, 0.6), 1.0)
        spots = [(x + 0.5, y + 0.5) for x, y in self.points]
        if self.mode.currentText() == RECTANGLE:
            canvas.polyline(spots + spots[:1] * (len(spots) == 4), theme.WARNING, 1.5)
        for number, spot in enumerate(spots, start=1):
            canvas.painter.setPen(canvas.pen(theme.WARNING, 8))
            canvas.painter.drawPoint(canvas.point(spot))
            canvas.tag(str(number), (*spot, *spot), theme.WARNING)

    def _show_existing(self, road: Road) -> None:
        self.points = list(road.image_xy)
        for number, place in enumerate(road.ground_m, start=1):
            for column, metres in enumerate(place):
                self._typed[POSITIONS, f"Point {number}", column] = f"{metres:z.3f}".rstrip("0").rstrip(".")
        self.mode.setCurrentText(POSITIONS)

    def _add_point(self, xy: Point) -> None:
        if len(self.points) == 4 and self.mode.currentText() == RECTANGLE:
            self.mode.setCurrentText(POSITIONS)
        if len(self.points) < _MAX_POINTS:
            self._set_points([*self.points, xy])

    def _set_points(self, points: list[Point]) -> None:
        self.points = points
        self._fill_table()

    def _pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.points)), 2))

    def _layout(self) -> tuple[list[str], list[str]]:
        """The table's row and column titles."""
        mode = self.mode.currentText()
        if mode == POSITIONS:
            return [f"Point {i + 1}" for i in range(len(self.points))], ["Across (m)", "Along (m)"]
        pairs = [(0, 1), (1, 2)] if mode == RECTANGLE else self._pairs()
        return [f"{a + 1} to {b + 1}" for a, b in pairs], ["Metres"]

    def _fill_table(self) -> None:
        rows, columns = self._layout()
        self.table.blockSignals(True)
        self.table.clear()
        self.table.setRowCount(len(rows))
        self.table.setColumnCount(len(columns))
        self.table.setVerticalHeaderLabels(rows)
        self.table.setHorizontalHeaderLabels(columns)
        for row, title in enumerate(rows):
            for column in range(len(columns)):
                text = self._typed.get((self.mode.currentText(), title, column), "")
                self.table.setItem(row, column, QTableWidgetItem(text))
        self.table.blockSignals(False)
        self._fit()

    def _edited(self, item: QTableWidgetItem) -> None:
        self._typed[self.mode.currentText(), self._layout()[0][item.row()], item.column()] = item.text()
        self._fit()

    def _numbers(self) -> Floats:
        """The table, with NaN for empty cells."""
        rows, columns = self._layout()
        numbers = np.full((len(rows), len(columns)), np.nan)
        for row, column in np.ndindex(numbers.shape):
            text = self._typed.get((self.mode.currentText(), rows[row], column), "").strip()
            try:
                numbers[row, column] = float(text.removesuffix("m").replace(",", ".")) if text else np.nan
            except ValueError:
                raise CalibrationError(f"{rows[row]}: {text!r} is not a number of metres.") from None
        return numbers

    def _fit(self) -> None:
        self.cancel_work()
        mode, points, size_wh = self.mode.currentText(), self.points, self.info.size_wh
        try:
            numbers = self._numbers()
        except CalibrationError as error:
            return self.complain(str(error))
        known = np.isfinite(numbers)
        if len(points) < 4:
            return self.tell(f"Click point {len(points) + 1} in the picture.")
        if mode == DISTANCES and known.sum() < 5:
            return self.tell("Type five or more of the distances: along the road, across it and diagonal.")
        if mode != DISTANCES and not known.all():
            return self.tell("Fill in the table.")

        def job() -> tuple[Road, list[Floats]]:
            if mode == DISTANCES:
                typed = zip(combinations(range(len(points)), 2), numbers[:, 0].tolist(), strict=True)
                distances = {pair: metres for pair, metres in typed if math.isfinite(metres)}
                road = road_from_distances(points, distances, size_wh, self._lens)
            else:
                ground_m = rectangle(*numbers[:, 0]) if mode == RECTANGLE else numbers.tolist()
                road = road_from_positions(points, ground_m, size_wh, self._lens)
            return road, _grid_lines(road, RoadPlane(road, self._lens))

        self.tell("Fitting…")
        self.work(job, lambda fitted: self._show(*fitted))

    def _show(self, road: Road, grid: list[Floats]) -> None:
        self._grid = grid
        note = f"The grid's squares are {_grid_step_m(road):g} m wide."
        self.present(Outcome(Calibration(road=road), notes=(note,)))


def _grid_step_m(road: Road) -> float:
    least = float(np.ptp(road.ground_m, axis=0).max()) / _GRID_LINES
    decade = 10.0 ** math.floor(math.log10(least))
    return next(step * decade for step in (1, 2, 5, 10) if step * decade >= least)


def _grid_lines(road: Road, plane: RoadPlane) -> list[Floats]:
    """A square grid over the points, as lines of pixels."""
    step_m, ground_m = _grid_step_m(road), np.array(road.ground_m)
    low, high = np.floor(ground_m.min(axis=0) / step_m + 0.01), np.ceil(ground_m.max(axis=0) / step_m - 0.01)
    nodes = np.stack(np.meshgrid(*map(np.arange, low, high + 1)), axis=-1) * step_m
    pixels = plane.to_pixels(nodes).reshape(nodes.shape) + 0.5
    near = (np.abs(pixels - np.array(road.size_wh) / 2) < road.size_wh).all(axis=-1)
    lines = zip((*pixels, *pixels.swapaxes(0, 1)), (*near, *near.T), strict=True)
    return [line[keep] for line, keep in lines]
