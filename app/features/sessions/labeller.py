"""Marks moments and spans from the keyboard, and shows them on the picture."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QToolBar

from app.features.sessions.painting import paint_labels
from app.overlay.canvas import Canvas
from app.widgets import action, label
from app.window.context import FeatureContext
from pipeline.frame import Frame
from pipeline.sessions.format import SessionError
from pipeline.sessions.held_folder import HeldFolder
from pipeline.sessions.labels import MAX_LABEL_CHARACTERS, Label, LabelBook, labels_at

_KEYS = range(1, 10)


class Labeller(QToolBar):
    """Each digit key holds a name, which is remembered. M and S use the name that is chosen."""

    changed = Signal()
    marked = Signal(object)  # the Label that was just made or closed

    def __init__(self, context: FeatureContext) -> None:
        super().__init__()
        self._context = context
        self.book: LabelBook | None = None
        self._time_of: Callable[[Frame], float] = lambda frame: frame.time_s
        self.key = QComboBox()
        self.key.addItems([str(key) for key in _KEYS])
        self.key.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.key.setToolTip("The keys 1 to 9 choose among nine names")
        self.name = QLineEdit(maxLength=MAX_LABEL_CHARACTERS, placeholderText="Press L to name it")
        self.name.setAccessibleName("Label name")
        self.name.setMaximumWidth(240)
        self.name.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.moment = action(context.window, "Mark a moment", self._mark_moment, "M")
        self.span = action(context.window, "Start or end a span", self._toggle_span, "S")
        self.moment.setIconText("Mark moment (M)")
        self.commands = (
            action(context.window, "Name the label", self._edit_name, "L"),
            self.moment,
            self.span,
        )
        digits = [
            action(context.window, f"Label {key}", partial(self.key.setCurrentIndex, key - 1), str(key))
            for key in _KEYS
        ]
        self._actions = [*self.commands, *digits]
        self.addWidget(label("Label ", "muted"))
        self.addWidget(self.key)
        self.addWidget(self.name)
        self.addActions([self.moment, self.span])
        self.key.currentIndexChanged.connect(self._show_name)
        self.name.editingFinished.connect(self._named)
        self.name.returnPressed.connect(context.view.setFocus)
        self.changed.connect(self._show_span)
        self.changed.connect(context.view.update)
        context.view.decorations.append(self._paint)
        self._show_name()
        self.attach(None, self._time_of)

    @property
    def labels(self) -> list[Label]:
        return self.book.labels if self.book else []

    def attach(self, folder: HeldFolder | None, time_of: Callable[[Frame], float]) -> None:
        """Labels that session from now on. `time_of` says where a frame on show lies in it."""
        self._time_of = time_of
        if self.book is None or folder is None or self.book.folder != folder.path:
            self.book = None
            try:
                self.book = LabelBook(folder) if folder else None
            except SessionError as error:
                self._context.say(
                    "warning", f"{error} Labels cannot be shown or changed until it is repaired."
                )
        for each in self._actions:
            each.setEnabled(self.book is not None)
            each.setAutoRepeat(False)
        self.setVisible(folder is not None)
        self.changed.emit()

    def edit(self, edit: Callable[[LabelBook], object]) -> None:
        if self.book is not None:
            try:
                edit(self.book)
            except SessionError as error:
                self._context.say("error", str(error))
            self.changed.emit()

    def change(self, old: Label | None, new: Label | None) -> None:
        self.edit(lambda book: book.change(old, new))
        if new is not None:
            self.marked.emit(new)

    def close_spans(self, time_s: float) -> None:
        for span in self.labels:
            if span.end is None:
                self.change(span, replace(span, end=max(span.start, round(time_s, 3))))

    def _setting(self) -> str:
        return f"labels/{self.key.currentText()}"

    def _current_name(self) -> str:
        name = str(self._context.settings.value(self._setting(), "")).strip()
        return Label(name or f"label {self.key.currentText()}", 0, 0).label

    def _open_span(self) -> Label | None:
        name = self._current_name()
        return next((span for span in self.labels if span.end is None and span.label == name), None)

    def _now_s(self) -> float | None:
        scene = self._context.view.scene
        return None if scene is None else self._time_of(scene.frame)

    def _mark_moment(self) -> None:
        self._named()
        if (now_s := self._now_s()) is not None:
            self.change(None, Label(self._current_name(), now_s, now_s))

    def _toggle_span(self) -> None:
        self._named()
        if (now_s := self._now_s()) is None:
            return
        if span := self._open_span():
            self.change(span, Label(span.label, min(span.start, now_s), max(span.start, now_s)))
        else:
            self.change(None, Label(self._current_name(), now_s, None))

    def _edit_name(self) -> None:
        self.name.setFocus()
        self.name.selectAll()

    def _named(self) -> None:
        """A span may be started first, and named while it runs."""
        span = self._open_span()
        self._context.settings.setValue(self._setting(), self.name.text().strip())
        if span is not None and span.label != self._current_name():
            self.change(span, replace(span, label=self._current_name()))

    def _show_name(self) -> None:
        self.name.setText(str(self._context.settings.value(self._setting(), "")))
        self._show_span()

    def _show_span(self) -> None:
        self.span.setIconText("End span (S)" if self._open_span() else "Start span (S)")

    def _paint(self, canvas: Canvas) -> None:
        if self.labels and (now_s := self._now_s()) is not None:
            paint_labels(canvas, labels_at(self.labels, now_s))
