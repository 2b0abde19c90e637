"""What every model's panel has: a switch, a shortcut, and a line that says how the model is doing."""

from typing import TYPE_CHECKING, ClassVar
from weakref import WeakSet

from PySide6.QtWidgets import QVBoxLayout, QWidget

from app.theme import ACCENT, MODEL_COLORS, icon
from app.widgets import Switch, action, label, sentence, set_role
from pipeline.engine import Engine
from pipeline.frame import Result
from pipeline.sources.base import SourceInfo
from pipeline.worker import Worker

if TYPE_CHECKING:
    from app.window.main import MainWindow


class ModelPanel(QWidget):
    """Analyzer `name` has `NamePanel` in `app.panels.name`. It adds its widgets to `body`."""

    name: ClassVar[str]
    title: ClassVar[str]  # one word, for its tab and its button
    about: ClassVar[str]  # one sentence, shown while it is off

    def __init__(self, main: "MainWindow") -> None:
        super().__init__()
        self.main, self.player = main, main.player
        self.color = MODEL_COLORS.get(self.name, ACCENT)
        self.toggle = action(main, self.title, self._switch, f"Ctrl+{len(main.panels) + 1}", checkable=True)
        self.toggle.setIcon(icon("dot", self.color))
        self.status = label(role="muted", wrap=True)
        self._reported: WeakSet[Worker] = WeakSet()
        self.switch = Switch(self.toggle, self.color)
        self.body = QVBoxLayout(self)
        self.body.setContentsMargins(12, 0, 12, 10)
        self.body.addWidget(self.status)
        self.player.opened.connect(self._opened)
        self.player.resulted.connect(self._resulted)
        self.player.models_changed.connect(self.show_status)

    def on_opened(self, info: SourceInfo) -> None:
        """A source is open and its models are about to start: `player.options` may still be replaced."""

    def on_result(self, result: Result) -> None:
        """Each result of this panel's analyzer, also while the panel is hidden. Keep it; draw later."""

    def refresh(self) -> None:
        """Draws what was kept. Called five times a second, while the panel can be seen."""

    def show_status(self) -> None:
        on, worker = self.name in self.player.models, self.player.worker(self.name)
        self.toggle.setChecked(on)
        if worker is not None and worker.failure is not None:
            text, role = sentence(worker.failure), "error"
            if worker not in self._reported:
                self._reported.add(worker)
                self.main.say("error", worker.failure)
        elif worker is not None and worker.loading:
            text, role = "Loading…", "muted"
        elif worker is not None:
            text, role = f"Running on {worker.analyzer.provider}", "muted"
        elif refusal := self.player.refusal(self.name):
            text, role = sentence(refusal), "warning"
        else:
            text, role = self.about, "muted"
        self.status.setText(text)
        set_role(self.status, role)

    def _switch(self) -> None:
        on = self.toggle.isChecked()
        self.player.switch(self.name, on)
        if on:
            self.main.show_panel(self.name)

    def _opened(self, engine: Engine) -> None:
        self.on_opened(engine.info)

    def _resulted(self, name: str, result: Result) -> None:
        if name == self.name:
            self.on_result(result)
