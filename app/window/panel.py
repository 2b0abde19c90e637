"""What every model's panel has: a switch, a shortcut, and a line that says how the model is doing."""

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QVBoxLayout, QWidget

from app.theme import icon
from app.widgets import Switch, action, label, sentence, set_role
from app.window.context import FeatureContext
from pipeline.engine.worker import State
from pipeline.frame import Result
from pipeline.model import registry
from pipeline.model.spec import ModelSpec
from pipeline.sources.base import SourceInfo


class ModelPanel(QWidget):
    """A spec names a subclass, which adds its widgets to `body`. A model with none gets this."""

    def __init__(self, context: FeatureContext, spec: ModelSpec) -> None:
        super().__init__()
        self.context, self.player = context, context.player
        self.spec, self.name, self.color = spec, spec.name, QColor(spec.color)
        number = list(registry.specs()).index(spec.name) + 1
        self.toggle = action(context.window, spec.title, self._switch, f"Ctrl+{number}", checkable=True)
        self.toggle.setIcon(icon("dot", self.color))
        self.status = label(role="muted", wrap=True)
        self.switch = Switch(self.toggle, self.color)
        self.body = QVBoxLayout(self)
        self.body.setContentsMargins(12, 0, 12, 10)
        self.body.addWidget(self.status)
        self.player.opened.connect(self.on_opened)
        self.player.resulted.connect(self._resulted)
        self.player.models_changed.connect(self.show_status)

    def on_opened(self, info: SourceInfo) -> None:
        """A source is open and its models are about to start: their options may still be set."""

    def on_result(self, result: Result) -> None:
        """Each result of this panel's analyzer, also while the panel is hidden. Keep it; draw later."""

    def refresh(self) -> None:
        """Draws what was kept. Called five times a second, while the panel can be seen."""

    def show_status(self) -> None:
        status = self.player.status(self.name)
        self.toggle.setChecked(self.name in self.player.models)
        if status is not None and status.failure is not None:
            text, role = sentence(status.failure), "error"
        elif status is not None and status.state is State.LOADING:
            text, role = "Loading…", "muted"
        elif status is not None:
            text, role = f"Running on {status.provider}", "muted"
        elif refusal := self.player.refusal(self.name):
            text, role = sentence(refusal), "warning"
        else:
            text, role = self.spec.about, "muted"
        self.status.setText(text)
        set_role(self.status, role)

    def _switch(self) -> None:
        on = self.toggle.isChecked()
        self.player.switch(self.name, on)
        if on:
            self.context.show_panel(self.name)

    def _resulted(self, name: str, result: Result) -> None:
        if name == self.name:
            self.on_result(result)
