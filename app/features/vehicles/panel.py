"""The vehicles panel: the site's lines and zones, and the study's counts."""

from collections import Counter

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QGridLayout,
    QMenu,
    QProgressBar,
    QPushButton,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from app.features.vehicles import counts as tables
from app.features.vehicles.classes import ClassChoice
from app.features.vehicles.dialogs import ask_names
from app.features.vehicles.layer import paint_shape, paint_totals
from app.features.vehicles.review import Review
from app.features.vehicles.saving import Saving
from app.features.vehicles.study import OpenStudy
from app.features.vehicles.tools import EditTool, LineTool, ZoneTool
from app.overlay.canvas import Canvas
from app.theme import ACCENT
from app.widgets import action, button, label
from app.window.context import FeatureContext
from app.window.panel import ModelPanel
from app.window.view import Tool
from pipeline.analyzers.vehicles.analyzer import RunDetail, VehiclesAnalyzer
from pipeline.analyzers.vehicles.events import VehiclesEvent
from pipeline.analyzers.vehicles.spec import CLASSES
from pipeline.errors import KinesightError
from pipeline.frame import Result
from pipeline.model.spec import ModelSpec
from pipeline.sources.base import SourceInfo
from pipeline.traffic.crossings import DIRECTIONS
from pipeline.traffic.findings import default_classes
from pipeline.traffic.review import follow_renaming
from pipeline.traffic.site import CountLine, Shape, Site
from pipeline.traffic.tables import has_speeds


def _page(*widgets: QWidget) -> QWidget:
    page = QWidget()
    column = QVBoxLayout(page)
    column.setContentsMargins(0, 6, 0, 0)
    for widget in widgets:
        column.addWidget(widget)
    column.addStretch(1)
    return page


class VehiclesPanel(ModelPanel):
    def __init__(self, context: FeatureContext, spec: ModelSpec) -> None:
        super().__init__(context, spec)
        self.study = OpenStudy(context)
        self._event: VehiclesEvent | None = None
        self._labels: tuple[str, ...] = ()
        self._chosen: tuple[type, str] | None = None  # the kind and the name of a shape
        self._tool: Tool | None = None
        self._stale = True
        self.in_view, self.classes, self.camera = label(wrap=True), ClassChoice(), QComboBox()
        self.table, self.turns, self.zones, self.speeds = (tables.Table() for _ in range(4))
        self.review, self.saving = Review(context, self.study), Saving(context, self.study)
        self._plot, self._plot_title = tables.FlowPlot(), label(role="muted")
        self._draw_line, self._draw_zone = QPushButton("Draw line"), QPushButton("Draw zone")
        self._name, self._remove = button("Name…", self._rename), button("Remove", self._remove_chosen)
        self._progress = QProgressBar(format="Analysing the whole file: %p%")
        self._lay_out()

        self._draw_line.clicked.connect(lambda: self._start_drawing(self._draw_line, LineTool(self.add)))
        self._draw_zone.clicked.connect(
            lambda: self._start_drawing(self._draw_zone, ZoneTool(context.view, self.add))
        )
        draw = action(context.window, "Draw counting line", self._draw_line.click, "Ctrl+K")
        self._draw_line.setToolTip(draw.toolTip())
        context.menus["Models"].addAction(draw)
        self.classes.chosen.connect(self._set_classes)
        self.camera.activated.connect(lambda index: self.study.choose_camera(self.study.cameras[index].key))
        self.table.cellClicked.connect(lambda row: self._choose_at(self.study.site.lines, row // 2))
        self.zones.cellClicked.connect(lambda row: self._choose_at(self.study.site.zones, row))
        self.saving.format_changed.connect(self._changed)
        self.study.changed.connect(self._changed)
        context.view.tool = EditTool(context.view, self.study, self._choose)
        context.view.decorations.append(self._paint_site)
        context.view.tool_returned.connect(self._stop_drawing)
        self.player.closing.connect(self._leave_camera)

    @property
    def chosen(self) -> Shape | None:
        return next(
            (shape for shape in self.study.site.shapes if (type(shape), shape.name) == self._chosen), None
        )

    def add(self, shape: Shape, size_wh: tuple[int, int]) -> None:
        """Adds a line or a zone that is in the pixels of a frame of that size."""
        self.context.view.borrow(None)
        site = self.study.site
        (placed,) = Site(size_wh=size_wh).having([shape]).rescaled(site.size_wh).shapes
        if self._edit([*site.shapes, shape.at(placed.xy)]):
            self._choose(next(s for s in self.study.site.shapes if s not in site.shapes))
            self.study.switch_on()

    def on_opened(self, info: SourceInfo) -> None:
        self._event = self._chosen = None
        if self._tool is not None:
            self.context.view.borrow(None)
        self.study.open(info)
        self._changed()

    def on_result(self, result: Result) -> None:
        self._event = result.event(VehiclesEvent)
        self.study.hear(result)
        if isinstance(result.detail, RunDetail):
            self._labels = result.detail.labels

    def refresh(self) -> None:
        study, counted = self.study, self.study.counted
        seen = Counter(vehicle.label for vehicle in self._event.objects) if self._event else Counter()
        self.in_view.setText(
            f"In view: {', '.join(f'{name} {n}' for name, n in sorted(seen.items())) or 'none'}"
        )
        running = self.player.status(self.name) is not None and self._event is not None
        self.in_view.setVisible(running and not study.site.shapes)
        if labels := counted.counts.camera.labels if counted else self._labels:
            self.classes.show_classes(labels, self.player.options[CLASSES] or default_classes(labels))
        progress = study.desk and study.desk.progress
        self._progress.setVisible(progress is not None)
        self._progress.setValue(int(100 * (progress or 0)))
        if self._stale:
            self._stale = False
            self._show_counts()

    def _show_counts(self) -> None:
        study, site, chosen = self.study, self.study.site, self.chosen
        for each in (self._name, self._remove):
            each.setEnabled(bool(site.shapes))
        self.camera.setVisible(len(study.cameras) > 1)
        if study.cameras and study.desk:
            self.camera.clear()
            self.camera.addItems([camera.name for camera in study.cameras])
            self.camera.setCurrentIndex([camera.key for camera in study.cameras].index(study.desk.camera.key))
        self.tabs.setVisible(bool(site.shapes and study.counted))
        if study.counted is None:
            return
        counts = study.counted.counts
        shown = site.lines, site.lines[1:], site.zones, site.lines and has_speeds(counts)
        for index, visible in enumerate(shown):
            self.tabs.setTabVisible(index, bool(visible))
        self.table.fill(tables.totals(counts))
        self.turns.fill(tables.turns(counts))
        self.zones.fill(tables.stays(counts))
        self.speeds.fill(tables.speeds(counts, self.saving.form))
        lines = [chosen] if isinstance(chosen, CountLine) else site.lines
        step = self._plot.draw(counts, [line.name for line in lines])
        self._plot_title.setText(f"Crossings{f' of {lines[0].title}' if len(lines) == 1 else ''} each {step}")
        self.saving.show_start()

    def _lay_out(self) -> None:
        files = QPushButton("Site and study")
        files.setMenu(QMenu(files))
        self.saving.fill_menu(files.menu())
        editing = QGridLayout()
        for column, each in enumerate((self._draw_line, self._draw_zone)):
            each.setCheckable(True)
            editing.addWidget(each, 0, 2 * column, 1, 2)
        for column, each in enumerate((self._name, self._remove)):
            each.setToolTip("The line or zone that you clicked, or else the last")
            editing.addWidget(each, 1, column)
        editing.addWidget(files, 1, 2, 1, 2)
        self.tabs = QTabWidget(documentMode=True, usesScrollButtons=False)
        self.tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the keys belong to the player
        self.tabs.tabBar().setDrawBase(False)
        self.tabs.setStyleSheet("QTabBar::tab { padding: 6px 5px; }")
        self.tabs.addTab(_page(self.table, self._plot_title, self._plot.widget), "Counts")
        for title, table in (("Turns", self.turns), ("Zones", self.zones), ("Speeds", self.speeds)):
            self.tabs.addTab(_page(table), title)
        self.tabs.addTab(self.review, "Review")
        self.tabs.addTab(_page(self.saving), "Save")
        for widget in (self.camera, self.classes, self.in_view):
            self.body.addWidget(widget)
        self.body.addLayout(editing)
        self.body.addWidget(self._progress)
        self.body.addWidget(self.tabs, 100)
        self.body.addStretch(1)

    def _changed(self) -> None:
        self._stale = True
        self.review.refill()  # at once, since its rows ask the study for their pictures
        self.context.view.update()

    def _choose(self, shape: Shape) -> None:
        self._chosen = type(shape), shape.name
        self._changed()

    def _choose_at(self, shapes: tuple[Shape, ...], index: int) -> None:
        if index < len(shapes):
            self._choose(shapes[index])

    def _edit(self, shapes: list[Shape]) -> bool:
        try:
            self.study.set_site(self.study.site.having(shapes))
        except KinesightError as error:
            self.context.say("warning", str(error))
            return False
        return True

    def _start_drawing(self, pressed: QPushButton, tool: Tool) -> None:
        info, wanted, obstacle = self.player.info, pressed.isChecked(), self.player.refusal(self.name)
        if info is None or info.photos:
            obstacle = "Lines and zones count moving vehicles. Open a video or a camera first."
        self.context.view.borrow(None)
        if obstacle:
            self.context.say("info", obstacle)
        elif wanted:
            self._tool = tool
            self.context.view.borrow(tool)
        pressed.setChecked(self._tool is tool)

    def _stop_drawing(self) -> None:
        self._tool = None
        for each in (self._draw_line, self._draw_zone):
            each.setChecked(False)

    def _rename(self) -> None:
        shapes, desk = self.study.site.shapes, self.study.desk
        old = self.chosen or shapes[-1]
        new = ask_names(self, old)
        if new and self._edit([new if shape is old else shape for shape in shapes]):
            self._choose(new)
            if desk is not None and isinstance(old, CountLine):
                desk.submit(lambda: follow_renaming(desk.study, desk.camera, old.name, new.name))

    def _remove_chosen(self) -> None:
        before = self.study.site
        gone = self.chosen or before.shapes[-1]
        self._edit([shape for shape in before.shapes if shape is not gone])
        self.context.say("info", f"Removed {gone.title}.", ("Undo", self.study.restorer(before)))

    def _set_classes(self, classes: tuple[str, ...]) -> None:
        def hand_over(analyzer: VehiclesAnalyzer) -> None:
            analyzer.set_classes(classes)

        self.player.set_option(CLASSES, classes)
        self.player.call(self.name, hand_over)
        if self.study.desk is not None:
            self.study.desk.choose(classes)
        self.refresh()

    def _paint_site(self, canvas: Canvas) -> None:
        if isinstance(self._tool, ZoneTool):
            self._tool.paint(canvas)
        scene, counted = self.context.view.scene, self.study.counted
        if scene is None or not self.study.is_shown:
            return
        result = scene.results.get(self.name)
        drawn = result.events[0].lines if result and isinstance(result.events[0], VehiclesEvent) else ()
        for shape in self.study.site.rescaled(scene.frame.size_wh).shapes:
            if (type(shape), shape.name) == self._chosen:
                paint_shape(canvas, shape, ACCENT)
            elif not (isinstance(shape, CountLine) and shape.xyxy in drawn):  # else the layer has drawn it
                paint_shape(canvas, shape)
            if isinstance(shape, CountLine) and counted and counted.counts.seen:
                paint_totals(canvas, shape, [counted.counts.total(shape, way) for way in DIRECTIONS])
            else:
                paint_totals(canvas, shape)

    def _leave_camera(self) -> None:
        """A file can be counted again; what passed a camera cannot."""
        self.player.deliver_results()
        if self.player.info is not None and self.player.info.live:
            self.study.close(self.saving.form)
            self._changed()
