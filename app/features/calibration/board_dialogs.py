"""The dialogs that calibrate with a chessboard: the camera, and depth to colour."""

from pathlib import Path
from typing import ClassVar

import numpy as np
from PySide6.QtWidgets import (
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QProgressBar,
    QSpinBox,
    QTreeWidget,
    QTreeWidgetItem,
)

from app import theme
from app.features.calibration.dialog import GuidedDialog
from app.features.calibration.printing import write_board
from app.overlay.canvas import Canvas
from app.widgets import ask_save_path, button, label
from app.window.context import FeatureContext
from calibration.board import MAX_CORNERS_A_SIDE, Board
from calibration.collector import EDGES
from calibration.errors import CalibrationError
from pipeline.calibrating import jobs
from pipeline.calibrating.board_files import camera_pictures
from pipeline.calibrating.live import LiveBoards, raw_kinect
from pipeline.calibrating.report import Outcome
from pipeline.errors import describe
from pipeline.frame import Scene
from pipeline.sources.base import Source


class CameraDialog(GuidedDialog):
    title = "Calibrate the camera"
    steps = (
        "1. Print the board, and mount it on something flat.\n"
        "2. Press Start, and hold the board still in each shaded part of the picture, tilted a new way each "
        "time. Views are taken by themselves."
    )
    for_depth: ClassVar[bool] = False

    def __init__(self, context: FeatureContext, source: Source) -> None:
        super().__init__(context, source, self.title, self.steps)
        self.live: LiveBoards | None = None
        self._busy = False
        self.columns, self.rows = (QSpinBox(minimum=3, maximum=MAX_CORNERS_A_SIDE, value=n) for n in (9, 6))
        self.square = QDoubleSpinBox(minimum=1, maximum=1000, value=25, suffix=" mm", decimals=1)
        corners, square, buttons, form = QHBoxLayout(), QHBoxLayout(), QHBoxLayout(), QFormLayout()
        corners.addWidget(self.columns, 1)
        corners.addWidget(label("×"))
        corners.addWidget(self.rows, 1)
        square.addWidget(self.square, 1)
        square.addWidget(button("Get a board…", self._print))
        form.addRow("Inner corners", corners)
        form.addRow("Square", square)
        self.start = button("Start", self._start)
        self.finish = button("Finish now", self._finish)
        self.finish.setEnabled(False)
        for each in (self.start, self.finish, button("Folder…", self._choose_folder)):
            buttons.addWidget(each)
        self.progress = QProgressBar(textVisible=False, value=0)
        self.progress.setFixedHeight(8)
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setMinimumHeight(130)
        self.table.setHeaderLabels(["View", "Error"])
        self.body.addLayout(form)
        self.body.addLayout(buttons)
        self.body.addWidget(self.progress)
        self.body.addWidget(self.table, 1)

    @property
    def board(self) -> Board:
        return Board(self.columns.value(), self.rows.value(), self.square.value())

    def see(self, scene: Scene) -> None:
        if (live := self.live) is not None and not self._busy:
            self._busy = True
            self.work(lambda: live.offer(scene.frame), lambda _: self._looked(live))

    def paint(self, canvas: Canvas) -> None:
        if self.live is None:
            return
        collector = self.live.collector
        for row, column in np.argwhere(~collector.covered):
            square = EDGES[np.add([(0, 0), (1, 0), (1, 1), (0, 1)], (column, row))] * collector.size_wh
            canvas.polygon(square.tolist(), theme.faded(theme.WARNING, 0.7), theme.faded(theme.WARNING, 0.22))
        for view in collector.views:
            canvas.polygon(collector.board.outline(view).tolist(), theme.faded(theme.ACCENT, 0.45))
        if (seen := collector.seen) is not None:
            grid = collector.board.grid(seen) + 0.5
            for line in (*grid, *grid.swapaxes(0, 1)):
                canvas.polyline(line.tolist(), theme.ACCENT, 1.5)

    def present(self, outcome: Outcome) -> None:
        super().present(outcome)
        self.table.clear()
        self.table.addTopLevelItems([QTreeWidgetItem(list(row)) for row in outcome.views])
        self.table.resizeColumnToContents(0)

    def calibrate_folder(self, folder: Path) -> None:
        self._set_live(None)
        self.tell("Looking for the board…")
        board = self.board

        def progress(done: int, total: int) -> None:
            self.context.player.background.post(lambda: self._show_progress(done, total))

        if self.for_depth:
            self.work(lambda: jobs.depth_from_folder(folder, board, progress), self.present)
        else:
            self.work(
                lambda: jobs.camera_from_files(camera_pictures([folder]), board, progress), self.present
            )

    def _show_progress(self, done: int, total: int) -> None:
        if self.paint in self.context.view.decorations:  # still open
            self.progress.setRange(0, total)
            self.progress.setValue(min(done, total))

    def _set_live(self, live: LiveBoards | None) -> None:
        self.live, self._busy = live, False
        self.start.setText("Start" if live is None else "Start again")
        self.finish.setEnabled(live is not None)
        self.table.clear()

    def _start(self) -> None:
        try:
            self._set_live(LiveBoards(self.source, self.board, depth=self.for_depth))
        except CalibrationError as error:
            self.complain(str(error))
        else:
            self.tell("Hold the board up to the camera.")

    def _looked(self, live: LiveBoards) -> None:
        if live is not self.live:
            return
        self._busy = False
        self._show_progress(len(live.collector.views), live.collector.wanted)
        if self.status.text() != live.status:
            self.tell(live.status)
        if live.collector.done:
            self._finish()

    def _finish(self) -> None:
        live = self.live
        assert live is not None
        self._set_live(None)
        self.tell("Calibrating…")
        self.work(live.finish, self.present)

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "A folder of board pictures"):
            self.calibrate_folder(Path(folder))

    def _print(self) -> None:
        if path := ask_save_path(self, "Save the board", "board.pdf", "PDF"):
            try:
                paper = write_board(self.board, path)
            except OSError as error:
                self.tell(describe(error), "error", self.outcome)
            else:
                self.tell(f"Print {path.name} on {paper} at 100%, and measure a square.", "", self.outcome)


class DepthDialog(CameraDialog):
    title = "Calibrate depth"
    steps = (
        "Kinect v1: press Start, and hold the board still in each shaded part of the picture, from 0.6 m "
        "out to 2 m, tilted a new way each time.\n"
        "Any sensor: choose a folder of board pictures named like 01_color.jpg and 01_ir.png."
    )
    for_depth = True

    def __init__(self, context: FeatureContext, source: Source) -> None:
        super().__init__(context, source)
        if raw_kinect(source) is None:
            self.start.setEnabled(False)
            self.start.setToolTip("Live views need a Kinect v1 on libfreenect")
