"""The vehicles panel: drawing counting lines, and showing and saving their counts."""

from collections import Counter
from datetime import datetime
from pathlib import Path

import platformdirs
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from app.features.vehicles.classes import ClassChoice
from app.features.vehicles.counts import CountsTable, FlowPlot
from app.features.vehicles.layer import paint_line, paint_totals
from app.overlay.canvas import Canvas
from app.widgets import action, ask_save_path, label
from app.window.context import FeatureContext
from app.window.panel import ModelPanel
from app.window.view import XY, Tool
from models_onnx.vehicles import LABELS
from pipeline.analyzers.vehicles.analyzer import RunDetail, VehiclesAnalyzer, chosen_classes
from pipeline.analyzers.vehicles.events import VehiclesEvent
from pipeline.analyzers.vehicles.spec import CLASSES, LINES, MAX_LINES
from pipeline.errors import KinesightError, describe
from pipeline.frame import Frame, Result
from pipeline.model.spec import ModelSpec
from pipeline.sources.base import SourceInfo
from pipeline.traffic.crossings import DIRECTIONS, Line
from pipeline.traffic.remembered import in_use_note, recall_lines, remember_lines
from pipeline.traffic.tally import Tally

_INTERVALS_S = {"10 seconds": 10, "1 minute": 60, "5 minutes": 300, "15 minutes": 900, "1 hour": 3600}


class _LineTool(Tool):
    hint = "Drag a line across the road. Its arrow points the way that counts as in."

    def __init__(self, panel: "VehiclesPanel") -> None:
        self._panel = panel

    def drag(self, frame: Frame, start: XY, end: XY) -> None:
        x1, y1, x2, y2 = map(round, (*start, *end))
        if (x1, y1) != (x2, y2):
            self._panel.context.view.borrow(None)
            self._panel.add_line((x1, y1, x2, y2))

    def paint_drag(self, canvas: Canvas, start: XY, end: XY) -> None:
        paint_line(canvas, (*start, *end), self._panel.color)


class VehiclesPanel(ModelPanel):
    def __init__(self, context: FeatureContext, spec: ModelSpec) -> None:
        super().__init__(context, spec)
        self.tally = Tally()
        self._event: VehiclesEvent | None = None
        self._saved_crossings = 0
        self._labels: tuple[str, ...] = ()
        self.in_view, self.classes = label(wrap=True), ClassChoice()
        self.classes.chosen.connect(self._set_classes)
        self._draw, self._remove, self._save = map(QPushButton, ("Draw line", "Remove line", "Save CSV…"))
        self._draw.setCheckable(True)
        self._draw.clicked.connect(self._start_drawing)
        self._remove.setToolTip("Remove the line that is chosen in the table, or else the last")
        self._remove.clicked.connect(self._remove_line)
        self._save.clicked.connect(self._choose_file)
        self.table, self._plot, self._plot_title = CountsTable(), FlowPlot(), label(role="muted")
        self.interval = QComboBox()
        self.interval.addItems(list(_INTERVALS_S))
        self.interval.setCurrentText(str(context.settings.value("vehicles/interval", "1 minute")))
        self.interval.currentTextChanged.connect(
            lambda text: context.settings.setValue("vehicles/interval", text)
        )
        self._lay_out()
        draw = action(context.window, "Draw counting line", self._draw.click, "Ctrl+K")
        self._draw.setToolTip(draw.toolTip())
        context.menus["Models"].addAction(draw)
        context.view.decorations.append(self._paint_counts)
        context.view.tool_returned.connect(lambda: self._draw.setChecked(False))
        self.player.closing.connect(self._keep_unsaved_counts)

    @property
    def lines(self) -> tuple[Line, ...]:
        return self.player.options[LINES]

    def add_line(self, line: Line) -> None:
        self._set_lines((*self.lines, line))
        if self.player.status(self.name) is None:
            self.player.switch(self.name, True)
        self.context.show_panel(self.name)

    def save_to(self, path: Path) -> None:
        try:
            self.tally.save_csv(path, self.lines, _INTERVALS_S[self.interval.currentText()])
        except OSError as error:
            self.context.say("error", f"the counts were not saved. {describe(error)}")
        else:
            self._saved_crossings = self._crossings()
            self.context.say("info", f"Saved the counts as {path}")

    def on_opened(self, info: SourceInfo) -> None:
        self.tally, self._event, self._saved_crossings = Tally(info.started_at), None, 0
        if self._draw.isChecked():
            self.context.view.borrow(None)
        if self.lines and self.player.refusal(self.name) is None:
            self._remember()
        elif not self.lines and not info.photos:
            try:
                self.player.set_option(LINES, recall_lines(info))
                if self.lines:
                    self.context.say("info", in_use_note(info))
            except (KinesightError, OSError) as error:
                self.context.say("warning", describe(error))

    def on_result(self, result: Result) -> None:
        self._event = result.event(VehiclesEvent)
        self.tally.add(result)
        if isinstance(result.detail, RunDetail):
            self._labels = result.detail.labels

    def refresh(self) -> None:
        running = self.player.status(self.name) is not None and self._event is not None
        seen = Counter(vehicle.label for vehicle in self._event.objects) if self._event else Counter()
        parts = [f"{name} {number}" for name, number in sorted(seen.items())]
        self.in_view.setText(f"In view: {', '.join(parts) or 'none'}")
        self.in_view.setVisible(running)
        if self._labels:
            self.classes.show_classes(self._labels, chosen_classes(self._labels, self.player.options))
        self._remove.setEnabled(bool(self.lines))
        self._counts.setVisible(bool(self.lines))
        if self.lines:
            self.table.show_counts(self.tally, self.lines)
            chosen = self.table.chosen_line()
            step = self._plot.draw(self.tally, self.lines if chosen is None else [self.lines[chosen]])
            self._plot_title.setText(f"Crossings{'' if chosen is None else f' of line {chosen}'} each {step}")

    def _lay_out(self) -> None:
        editing, saving = QHBoxLayout(), QHBoxLayout()
        editing.addWidget(self._draw)
        editing.addWidget(self._remove)
        saving.addWidget(label("A row for each", "muted"))
        saving.addWidget(self.interval, 1)
        saving.addWidget(self._save)
        self._counts = QWidget()
        counts = QVBoxLayout(self._counts)
        counts.setContentsMargins(0, 0, 0, 0)
        for widget in (self.table, self._plot_title, self._plot.widget):
            counts.addWidget(widget)
        counts.addLayout(saving)
        self.body.addWidget(self.classes)
        self.body.addWidget(self.in_view)
        self.body.addLayout(editing)
        self.body.addWidget(self._counts)
        self.body.addStretch(1)

    def _start_drawing(self, wanted: bool) -> None:
        info, obstacle = self.player.info, self.player.refusal(self.name)
        if info is None or info.photos:
            obstacle = "Lines count moving vehicles. Open a video or a camera first."
        elif self.player.analysing:
            obstacle = "Wait for the analysis, or cancel it, to draw a line."
        elif len(self.lines) >= MAX_LINES:
            obstacle = f"A source can have {MAX_LINES} lines. Remove one first."
        if obstacle:
            self.context.say("info", obstacle)
        self.context.view.borrow(_LineTool(self) if wanted and not obstacle else None)
        self._draw.setChecked(wanted and not obstacle)

    def _remove_line(self) -> None:
        before, chosen, run_number = self.lines, self.table.chosen_line(), self.player.run_number
        number = len(before) - 1 if chosen is None else chosen

        def undo() -> None:
            if self.player.run_number == run_number:
                self._set_lines(tuple(dict.fromkeys((*before, *self.lines))))

        self.table.clearSelection()
        self._set_lines(before[:number] + before[number + 1 :])
        self.context.say("info", f"Removed line {number} and its counts.", ("Undo", undo))

    def _set_lines(self, lines: tuple[Line, ...]) -> None:
        def hand_over(analyzer: VehiclesAnalyzer) -> Result | None:
            return analyzer.set_lines(lines)

        self.player.set_option(LINES, lines)
        self._remember()
        if not self.player.analysing:
            self.player.call(self.name, hand_over)
        else:
            self.context.say(
                "info", "The lines have changed.", ("Analyse again", lambda: self.player.reopen(True))
            )
        self.refresh()
        self.context.view.update()

    def _set_classes(self, classes: tuple[str, ...]) -> None:
        def hand_over(analyzer: VehiclesAnalyzer) -> None:
            analyzer.set_classes(classes)

        self.player.set_option(CLASSES, classes)
        self.player.call(self.name, hand_over)
        self.refresh()

    def _remember(self) -> None:
        try:
            if self.player.info is not None:
                remember_lines(self.player.info, self.lines)
        except OSError as error:
            self.context.say("warning", f"the lines cannot be remembered. {describe(error)}")

    def _paint_counts(self, canvas: Canvas) -> None:
        scene = self.context.view.scene
        if self.player.status(self.name) is None or scene is None:
            return
        result = scene.results.get(self.name)
        drawn = result.events[0].lines if result and isinstance(result.events[0], VehiclesEvent) else ()
        for number, line in enumerate(self.lines):
            if line not in drawn:  # the model has yet to give a result with it
                paint_line(canvas, line)
            totals = self.tally.totals(line)
            ways = (sum(totals[name, way] for name in LABELS) for way in DIRECTIONS)
            paint_totals(canvas, number, line, *ways)

    def _crossings(self) -> int:
        return sum(self.tally.totals(line).total() for line in self.lines)

    def _choose_file(self) -> None:
        name = Path(self.player.info.name).stem if self.player.info else "vehicles"
        if path := ask_save_path(self.context.window, "Save counts", f"{name}-counts.csv", "CSV"):
            self.save_to(path)

    def _keep_unsaved_counts(self) -> None:
        """A file can be counted again; what passed a camera cannot."""
        self.player.deliver_results()
        if (
            self.player.info is not None
            and self.player.info.live
            and self._crossings() > self._saved_crossings
        ):
            folder = platformdirs.user_documents_path() / "Kinesight"
            self.save_to(folder / f"counts-{datetime.now():%Y-%m-%d-%H%M%S-%f}.csv")
