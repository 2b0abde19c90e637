"""What the guided dialogs share. They stand beside the picture, which plays on and takes their clicks."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QHBoxLayout, QMessageBox, QVBoxLayout

from app.overlay.canvas import Canvas
from app.widgets import button, label, sentence, set_role
from app.window.context import FeatureContext
from app.window.view import XY, Tool
from calibration.errors import CalibrationError
from calibration.model import Calibration
from pipeline import calibration_files as files
from pipeline.calibrating import jobs
from pipeline.calibrating.report import Outcome
from pipeline.frame import Frame, Scene
from pipeline.sources.base import Source
from pipeline.text import typed_path

T = TypeVar("T")

_WIDTH = 330  # a panel's, so that the dialog covers the panels and not the picture


def adopt(context: FeatureContext, calibration: Calibration) -> None:
    """Remembers a calibration for the open source, and opens that again with it."""
    player = context.player
    assert player.info is not None
    info, given = player.info, player.options.calibration
    # A file from the command line would outrank the new parts, so its own are remembered with them.
    jobs.remember(files.load(typed_path(given)).updated(calibration) if given else calibration, info)
    player.options = replace(player.options, calibration=None)
    player.reopen()


def save_as(context: FeatureContext, calibration: Calibration) -> Path | None:
    """Asks for a file, and adds the calibration to it."""
    name, _ = QFileDialog.getSaveFileName(
        context.window,
        "Save the calibration, or add it to a file",
        "calibration.json",
        "Calibrations (*.json)",
        options=QFileDialog.Option.DontConfirmOverwrite,
    )
    if not name:
        return None
    path = Path(name if Path(name).suffix else f"{name}.json")
    held = files.check_writable(path, ())
    if taken := [part for part in calibration.parts if part in held.parts]:
        question = f"That file already has {' and '.join(taken)}. Replace this?"
        if QMessageBox.question(context.window, "Replace?", question) != QMessageBox.StandardButton.Yes:
            return None
    files.save(calibration, path, overwrite=True)
    return path


class ClickTool(Tool):
    def __init__(self, hint: str, clicked: Callable[[XY], object]) -> None:
        self.hint, self._clicked = hint, clicked

    def click(self, frame: Frame, xy: XY) -> None:
        # The view counts from a pixel's corner, and calibration from its centre.
        self._clicked((xy[0] - 0.5, xy[1] - 0.5))


class GuidedDialog(QDialog):
    """Subclasses fill `body`, watch `see` and `paint`, and end with `present` or `complain`."""

    def __init__(
        self, context: FeatureContext, source: Source, title: str, steps: str, tall: bool = True
    ) -> None:
        super().__init__(context.window)
        self.context, self.source, self.info = context, source, source.info
        self.outcome: Outcome | None = None
        self._ticket = 0
        self._tool: Tool | None = None
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.status = label(wrap=True)
        self.status.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.status.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.use = button("Use it", self._use)
        self.use.setToolTip("Remember it for this source, which starts again")
        self.save = button("Save as…", self._save)
        self.body, buttons = QVBoxLayout(), QHBoxLayout()
        for each in (self.use, self.save, button("Close", self.reject)):
            buttons.addWidget(each)
        self._column = layout = QVBoxLayout(self)
        layout.addWidget(label(title, "heading"))
        layout.addWidget(label(steps, "muted", wrap=True))
        layout.addLayout(self.body, 1)
        layout.addWidget(self.status)
        layout.addLayout(buttons)
        self.tell("")
        self.setMinimumWidth(_WIDTH)
        self.resize(_WIDTH, 600 if tall else 300)
        self.move(
            context.window.mapToGlobal(
                QPoint(context.window.width() - _WIDTH, context.view.mapTo(context.window, QPoint()).y())
            )
        )
        context.view.decorations.append(self.paint)
        context.view.shown.connect(self.see)
        context.player.closing.connect(self.reject)

    def see(self, scene: Scene) -> None:
        """Called with each scene that the window shows."""

    def paint(self, canvas: Canvas) -> None:
        """Draws over the window's picture."""

    def take_clicks(self, hint: str, clicked: Callable[[XY], object]) -> None:
        self._tool = ClickTool(hint, clicked)
        self.context.view.borrow(self._tool)
        self.context.view.tool_returned.connect(self.reject)  # Esc on the picture

    def work(self, job: Callable[[], T], done: Callable[[T], object]) -> None:
        """Runs a job off the GUI thread. A later job, or closing, makes its result void."""
        self._ticket = ticket = self._ticket + 1
        self.context.player.background.run(
            job,
            lambda value: done(value) if ticket == self._ticket else None,
            lambda message: self.complain(message) if ticket == self._ticket else None,
        )

    def cancel_work(self) -> None:
        self._ticket += 1

    def tell(self, text: str, role: str = "", outcome: Outcome | None = None) -> None:
        self.outcome = outcome
        self.status.setText(text)
        set_role(self.status, role)
        self.use.setEnabled(outcome is not None)
        self.save.setEnabled(outcome is not None)
        if self.isVisible():
            self.resize(
                self.width(), max(self.height(), self._column.totalMinimumHeightForWidth(self.width()))
            )
        self.context.view.update()

    def present(self, outcome: Outcome) -> None:
        self.tell(outcome.summary, outcome=outcome)

    def complain(self, message: str) -> None:
        self.tell(sentence(message), "error")

    def done(self, result: int) -> None:
        view = self.context.view
        if self.paint in view.decorations:
            self.cancel_work()
            view.decorations.remove(self.paint)
            view.shown.disconnect(self.see)
            self.context.player.closing.disconnect(self.reject)
            if self._tool is not None:
                view.tool_returned.disconnect(self.reject)
                view.borrow(None)
            view.update()
        super().done(result)

    def _use(self) -> None:
        assert self.outcome is not None
        try:
            adopt(self.context, self.outcome.calibration)
        except CalibrationError as error:
            self.tell(sentence(str(error)), "error", self.outcome)
        else:
            self.accept()

    def _save(self) -> None:
        outcome = self.outcome
        assert outcome is not None
        try:
            if path := save_as(self.context, outcome.calibration):
                self.tell(f"{outcome.summary}\nSaved in {path.name}", outcome=outcome)
        except CalibrationError as error:
            self.tell(sentence(str(error)), "error", outcome)
