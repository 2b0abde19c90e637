"""The main window: puts the view, the bars and the panels together, and remembers their layout."""

from pkgutil import resolve_name

import platformdirs
from PySide6.QtCore import QByteArray, QSettings, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QDockWidget,
    QMainWindow,
    QSizePolicy,
    QTabWidget,
    QToolBar,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from app.overlay.canvas import Canvas
from app.request import Request
from app.theme import TEXT
from app.widgets import action
from app.window.analysis import Analysis
from app.window.banner import Banner
from app.window.context import FeatureContext, Offer
from app.window.dock import Dock
from app.window.osc import OscControl
from app.window.panel import ModelPanel
from app.window.performance import PerformancePanel
from app.window.player import Player
from app.window.sources import SourcePicker
from app.window.transport import Transport
from app.window.view import VideoView
from app.window.view_controls import ViewControls
from pipeline.engine.engine import Engine
from pipeline.engine.start import with_triggered
from pipeline.model import registry
from pipeline.notice import Notice

_TICK_MS = 200
# What the window has besides models. Each is a class that takes a FeatureContext.
_FEATURES = ("app.features.sessions.feature:Sessions", "app.features.calibration.menu:CalibrateMenu")


class MainWindow(QMainWindow):
    """It knows no model by name, and its parts know it only as a `FeatureContext`."""

    ticked = Signal()
    escaped = Signal()

    def __init__(self, request: Request) -> None:
        super().__init__()
        self.request = request
        self.failed_closing = False
        self._closing = False
        self._last_words: set[str] = set()  # said while closing
        folder = platformdirs.user_config_path("kinesight", appauthor=False)
        self.settings = QSettings(str(folder / "window.ini"), QSettings.Format.IniFormat)
        self.player = Player(self, request.options, self._first_models())
        self.view = VideoView()
        self.banner = Banner(self.view)
        self.menus = {
            title: self.menuBar().addMenu(f"&{title}") for title in ("File", "Play", "Models", "View")
        }
        self.toolbar = self.addToolBar("Toolbar")
        self.panels: dict[str, ModelPanel] = {}
        self._docks: dict[str, QDockWidget] = {}
        self._hidden: list[QWidget] = []  # by full screen
        self._awaits_models = False
        self.view.decorations.append(self._paint_loading)
        self._connect_player()
        self._below = QWidget()
        self.below_view = QVBoxLayout(self._below)
        self.context = self._make_context()
        self.sources = SourcePicker(self.context, self.player)
        self._build_centre()
        self._build_panels()
        self._build_toolbar()
        self.features = [resolve_name(name)(self.context) for name in _FEATURES]
        self.osc = OscControl(self.context, self.player)
        self._finish_menus()
        self._restore_layout()
        self.setWindowTitle("Kinesight")
        self.setAcceptDrops(True)
        self._timer = QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self._tick)
        self._timer.start()
        for name in request.models or ():
            self.show_panel(name)
        if request.full_screen:
            self.full_screen.trigger()
        # Last, since the panels put remembered choices into the options.
        if request.source is None:
            self.sources.open_default()
        else:
            self.sources.open_device(request.source, self.player.options)

    def say(self, level: str, text: str, offer: Offer | None = None) -> None:
        """Shows a message. Once the window is closing nobody would see it, so bad news goes to stderr."""
        if not self._closing:
            self.banner.say(level, text, offer)
        elif level != "info" and text not in self._last_words:
            from app.console import say

            say(level, text)
            self._last_words.add(text)
            self.failed_closing |= level == "error"

    def add_dock(self, name: str, title: str, content: QWidget, switch: QWidget | None = None) -> QDockWidget:
        """A panel at the right. Closing it only hides it."""
        self._docks[name] = dock = Dock(name, title, content, switch)
        self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, dock)
        return dock

    def show_panel(self, name: str) -> None:
        if not self.isFullScreen():
            self._docks[name].show()
            self._docks[name].raise_()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        url = event.mimeData().urls()[0]
        self.player.open(url.toLocalFile() or url.toString())

    def closeEvent(self, _: QCloseEvent) -> None:
        if self._closing:
            return
        self._closing = True
        self._timer.stop()
        if self.isFullScreen():
            self.full_screen.trigger()
        self.settings.setValue("geometry", self.saveGeometry())
        self.settings.setValue("layout", self.saveState())
        self.settings.setValue("models", ",".join(sorted(self.player.models)))
        self.settings.sync()
        self.player.close()
        self.osc.close()

    def _first_models(self) -> set[str]:
        """A model that idles until it has a target costs nothing, so it is on unless it was switched off."""
        request, specs = self.request, registry.specs()
        idlers = [name for name, spec in specs.items() if spec.started_by]
        remembered = set(str(self.settings.value("models", ",".join(idlers))).split(",")) & set(specs)
        models = remembered if request.models is None else {*idlers, *request.models}
        return with_triggered(models, request.options)

    def _make_context(self) -> FeatureContext:
        return FeatureContext(
            request=self.request,
            player=self.player,
            view=self.view,
            settings=self.settings,
            window=self,
            menus=self.menus,
            toolbar=self.toolbar,
            below_view=self.below_view,
            add_dock=self.add_dock,
            show_panel=self.show_panel,
            say=self.say,
            hide_message=self.banner.hide,
            ticked=self.ticked,
            escaped=self.escaped,
        )

    def _connect_player(self) -> None:
        self.player.opening.connect(self._opening)
        self.player.attaching.connect(self._attach)
        self.player.failed.connect(self._failed)
        self.player.noticed.connect(self._noticed)

    def _build_centre(self) -> None:
        self.transport, self.analysis = (
            Transport(self.context, self.player),
            Analysis(self.context, self.player),
        )
        column = QVBoxLayout(centre := QWidget())
        self.setCentralWidget(centre)
        for layout in (column, self.below_view):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(0)
        column.addWidget(self.view, 1)
        column.addWidget(self._below)
        self.below_view.addWidget(self.analysis)
        self.below_view.addWidget(self.transport)
        self.view.setFocus()

    def _build_panels(self) -> None:
        self.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        below_toggles = self.menus["Models"].addSeparator()
        for name, spec in registry.specs().items():
            panel = (resolve_name(spec.panel) if spec.panel else ModelPanel)(self.context, spec)
            self.panels[name] = panel
            self.add_dock(name, spec.title, panel, panel.switch)
            self.menus["Models"].insertAction(below_toggles, panel.toggle)
        first, *others = self._docks.values()
        for dock in others:
            self.tabifyDockWidget(first, dock)
        first.raise_()
        self.performance = PerformancePanel(self.player)
        below = self.add_dock("performance", "Performance", self.performance)
        self.resizeDocks([first, below], [500, 230], Qt.Orientation.Vertical)
        self.resizeDocks([first], [350], Qt.Orientation.Horizontal)

    def _build_toolbar(self) -> None:
        bar = self.toolbar
        bar.setObjectName("toolbar")
        bar.setMovable(False)
        bar.setIconSize(QSize(20, 20))
        bar.toggleViewAction().setVisible(False)
        bar.addWidget(self.sources.button)
        bar.addSeparator()
        for labelled in (*(panel.toggle for panel in self.panels.values()), self.analysis.start):
            if labelled is self.analysis.start:
                bar.addSeparator()
            bar.addAction(labelled)
            button = bar.widgetForAction(labelled)
            assert isinstance(button, QToolButton)
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.controls = ViewControls(self.context)
        self.full_screen = action(self, "Full screen", self._set_full_screen, "F11", "full", checkable=True)
        action(self, "Let go", self._escape, "Esc")

    def _finish_menus(self) -> None:
        """What comes after the features' own entries."""
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.toolbar.addWidget(gap)
        self.toolbar.addWidget(self.controls.look)
        self.toolbar.addActions([self.controls.mirror, self.controls.snapshot, self.full_screen])
        self.menus["File"].addSeparator()
        self.menus["File"].addAction(self.osc.ask)
        self.menus["File"].addAction(action(self, "Quit", self.close, "Ctrl+Q"))
        view = self.menus["View"]
        view.addAction(self.full_screen)
        view.addSeparator()
        view.addActions([dock.toggleViewAction() for dock in self._docks.values()])
        first_layout = self.saveState()
        view.addAction("Reset the layout", lambda: self.restoreState(first_layout))

    def _restore_layout(self) -> None:
        self.resize(QSize(1320, 860).boundedTo(self.screen().availableSize()))
        for key, restore in (("geometry", self.restoreGeometry), ("layout", self.restoreState)):
            if isinstance(saved := self.settings.value(key), QByteArray):
                restore(saved)

    def _set_full_screen(self) -> None:
        """Full screen is the picture alone."""
        if self.full_screen.isChecked():
            bars = [self.menuBar(), self.statusBar(), *self.findChildren(QToolBar), *self._docks.values()]
            self._windowed_layout = self.saveState()
            self._hidden = [bar for bar in (*bars, self._below) if not bar.isHidden()]
        for bar in self._hidden:
            bar.setVisible(not self.full_screen.isChecked())
        if not self.full_screen.isChecked():
            self.restoreState(self._windowed_layout)
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def _escape(self) -> None:
        if self.view.cancel():
            return
        if self.isFullScreen():
            self.full_screen.trigger()
        else:
            self.escaped.emit()

    def _opening(self) -> None:
        self.view.placeholder = "Opening…"
        self.banner.hide()
        self.view.update()

    def _attach(self, engine: Engine) -> None:
        # Qt reads "[*]" in a title as a placeholder, unless it is doubled.
        self.setWindowTitle(f"{engine.info.name.replace('[*]', '[*][*]')} – Kinesight")
        self.view.attach(engine)

    def _paint_loading(self, canvas: Canvas) -> None:
        """Says why a file stands still at its first frame."""
        if self._awaits_models:
            canvas.status("Getting ready. The very first start takes longer.", TEXT)

    def _failed(self, message: str) -> None:
        self.view.placeholder = "Choose a source in the toolbar, or drop a video here."
        self.view.update()
        demo = ("Play the demo", lambda: self.player.open("demo")) if self.player.engine is None else None
        self.say("error", message, demo)

    def _noticed(self, notice: Notice) -> None:
        self.say(notice.level, notice.text)

    def _tick(self) -> None:
        self.player.deliver_results()
        self.player.deliver_notices()
        engine = self.player.engine
        awaits_models = engine is not None and engine.capture.awaits_models
        if awaits_models != self._awaits_models:
            self._awaits_models = awaits_models
            self.view.update()
        for panel in self.panels.values():
            panel.show_status()
            if not panel.visibleRegion().isEmpty():
                panel.refresh()
        if self.performance.isVisible():
            self.performance.refresh()
        self.ticked.emit()
