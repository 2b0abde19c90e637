"""Teaching in the window: name a sign, perform it after a countdown, and review the takes."""

import math
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QHideEvent, QIcon, QPixmap
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QGridLayout,
    QHBoxLayout,
    QInputDialog,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QSpinBox,
    QVBoxLayout,
)

from app.features.signs.sketches import hands_sketch, take_sketch
from app.overlay.canvas import Canvas
from app.theme import ACCENT, ERROR, WARNING
from app.widgets import button, label, sentence, set_role
from app.window.context import FeatureContext
from pipeline.analyzers.people.events import PeopleEvent
from pipeline.analyzers.people.spec import PEOPLE
from pipeline.analyzers.signs.catalog import SHIPPED, SUFFIX, own_folder
from pipeline.analyzers.signs.clip import Clip, Stream
from pipeline.analyzers.signs.take_recorder import COUNTDOWN_S, TakeRecorder
from pipeline.engine.channel import Consumer
from pipeline.frame import Scene

if TYPE_CHECKING:
    from pipeline.analyzers.signs.lesson import Lesson
    from pipeline.analyzers.signs.vocabulary import Take

_STRIP, _HANDS = QSize(336, 48), QSize(170, 76)
_NEXT_COUNTDOWN_S = 2.0


class TeachingDialog(QDialog):
    """It watches the picture by itself, so it works whether or not the signs model is on.

    It needs the people model, and has that on for as long as it is open.
    """

    def __init__(self, context: FeatureContext, use: Callable[[str], None]) -> None:
        super().__init__(context.window)
        self.setWindowTitle("Teach signs")
        self._context, self._player, self._use = context, context.player, use
        self.lesson: Lesson | None = None
        self.countdown_s = COUNTDOWN_S
        self._busy = False
        self._recorder: TakeRecorder | None = None
        self._scenes: Consumer[Scene] | None = None  # feeds it
        self._sign, self._wanted, self._made = "", 0, 0  # The run of takes that is being recorded.
        self._shown: list[Take] = []
        self._deleted: list[Take] = []
        self._borrowed = False
        self._build()
        context.ticked.connect(self._show_hands)
        context.view.decorations.append(self._paint_prompt)
        context.escaped.connect(self.stop)
        self._player.closing.connect(self.stop)

    def show_for(self, vocabulary: str) -> None:
        """Carries on with that vocabulary if it is the user's own, or else with their usual one."""
        if self.lesson is None or (vocabulary not in SHIPPED and Path(vocabulary) != self.lesson.path):
            self.open_file(own_folder() / f"my{SUFFIX}" if vocabulary in SHIPPED else Path(vocabulary))
        if not self.isVisible():
            self._place()
        self._borrow_people()
        self.show()
        self.name.setFocus()

    def open_file(self, path: Path) -> None:
        """Opens a taught vocabulary, or begins one if the file does not exist."""
        info, device = self._player.info, self._player.options.device
        streams: list[Stream] = ["color" if info is None or info.has_color else "depth"]

        def load() -> "Lesson":
            from pipeline.analyzers.signs.lesson import Lesson

            return Lesson.resume(path, device) if path.exists() else Lesson.begin(path, streams, device)

        def loaded(lesson: "Lesson") -> None:
            self.lesson, self._busy, self._deleted = lesson, False, []
            self._say("Name a sign and press Record. Make it once in each take, or hold a pose.")
            self._show_lesson()

        self._start_work("Loading…")
        self._player.background.run(load, loaded, self._fail)

    def record(self) -> None:
        """Starts a run of takes, or stops the one that is under way."""
        info = self._player.info
        if self._wanted:
            self.stop()
        elif not self.name.text().strip():
            self._say("Type the sign's name first.", "warning")
        elif info is None or info.photos or self._player.analysing or self._player.paused:
            self._say("Open a camera first, or play a video.", "warning")
        else:
            self._sign, self._wanted, self._made = self.name.text(), self.count.value(), 0
            self._next_take(self.countdown_s)

    def stop(self) -> None:
        if self._recorder is not None:
            self._say("Stopped.")
        self._drop_recorder()
        self._wanted = 0
        self._enable()

    def delete_selected(self) -> None:
        if takes := [self._shown[index.row()] for index in self.takes.selectedIndexes()]:
            self._deleted = takes
            self._change(lambda lesson: lesson.delete(takes), "Deleted.")

    def undo_delete(self) -> None:
        takes, self._deleted = self._deleted, []
        self._change(lambda lesson: lesson.restore(takes), "Put back.")

    def hideEvent(self, _: QHideEvent) -> None:
        self.stop()
        if self._borrowed and not self.isVisible():  # It stays visible while the window is minimised.
            self._borrowed = False
            self._player.switch(PEOPLE.name, False)

    def _build(self) -> None:
        self.name = QLineEdit(placeholderText="The sign's name", maxLength=200)
        self.count = QSpinBox(minimum=1, maximum=20, value=5, prefix="Takes: ")
        self.record_button = button("Record", self.record)
        self.record_button.setDefault(True)
        self.message, self.advice = label(wrap=True), label(role="warning", wrap=True)
        self.hands, self.sees = label(), label(role="muted", wrap=True)
        self.hands.setFixedSize(_HANDS)
        self._file = label(role="muted", wrap=True)
        self.signs, self.takes = QListWidget(), QListWidget()
        self.signs.setMaximumHeight(100)
        self.signs.currentRowChanged.connect(self._show_takes)
        self.signs.itemClicked.connect(lambda item: self.name.setText(item.data(Qt.ItemDataRole.UserRole)))
        self.takes.setIconSize(_STRIP)
        self.takes.setSpacing(1)
        self.takes.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.takes.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.takes.itemSelectionChanged.connect(self._enable)
        self.delete_button = button("Delete take", self.delete_selected)
        self.undo_button = button("Undo", self.undo_delete)
        self._rename_button = button("Rename sign…", self._rename)
        self._file_button = button("Other file…", self._choose_file)
        top, seen, bottom, layout = QHBoxLayout(), QHBoxLayout(), QGridLayout(), QVBoxLayout(self)
        for widget in (self.name, self.count, self.record_button):
            top.addWidget(widget)
        seen.addWidget(self.hands)
        seen.addWidget(self.sees, 1)
        actions = self.delete_button, self.undo_button, self._rename_button, self._file_button
        for at, widget in enumerate((*actions, button("Close", self.close))):
            bottom.addWidget(widget, *divmod(at, 3))
        layout.addLayout(top)
        layout.addWidget(self.message)
        layout.addLayout(seen)
        for part in (self.signs, self.takes, self.advice, self._file):
            layout.addWidget(part)
        layout.addLayout(bottom)
        self.resize(_STRIP.width() + 70, 540)

    def _borrow_people(self) -> None:
        if PEOPLE.name not in self._player.models and self._player.refusal(PEOPLE.name) is None:
            self._borrowed = True
            self._player.switch(PEOPLE.name, True)

    def _place(self) -> None:
        """Clear of the panels: beside the picture's left edge, or as far over it as the screen demands."""
        view = self._context.view
        corner = view.mapToGlobal(QPoint(0, 0))
        self.move(max(corner.x() - self.width() - 8, view.screen().availableGeometry().left()), corner.y())

    def _next_take(self, countdown_s: float) -> None:
        info = self._player.info
        assert info is not None  # Its closing stops the run.

        def done(outcome: Clip | str) -> None:
            self._player.background.post(lambda: self._took(recorder, outcome))

        by_hands = self.lesson is not None and "color" in self.lesson.vocabulary.streams and info.has_color
        self._borrow_people()
        recorder = TakeRecorder(done, countdown_s, info.depth_registered, by_hands)
        self._recorder, self._scenes = recorder, self._player.watch_scenes("teaching", recorder.feed)
        self._say(f"Take {self._made + 1} of {self._wanted}: sign after the countdown, or hold the pose.")
        self._enable()

    def _took(self, recorder: TakeRecorder, outcome: Clip | str) -> None:
        if self._recorder is not recorder:
            return
        self._drop_recorder()
        if isinstance(outcome, str):
            self._fail(outcome)
        else:
            self._made += 1
            sign = self._sign
            self._change(lambda lesson: lesson.add([(sign, outcome)]), "Learned.")

    def _drop_recorder(self) -> None:
        if self._scenes is not None:
            self._scenes.close()
        self._recorder = self._scenes = None

    def _change(self, change: "Callable[[Lesson], object]", outcome: str) -> None:
        lesson = self.lesson
        assert lesson is not None

        def changed(_: object) -> None:
            self._busy = False
            ready = len(lesson.vocabulary.labels) > 1
            self._show_lesson()
            if self._made < self._wanted:
                self._next_take(min(self.countdown_s, _NEXT_COUNTDOWN_S))
                return
            self.stop()
            self._say(
                f"{outcome} " + ("Try it now." if ready else "It takes two signs to tell apart: add another.")
            )
            if ready:
                self._use(str(lesson.path))
            self.name.selectAll()
            self.name.setFocus()

        self._start_work("Learning…")
        self._player.background.run(lambda: change(lesson), changed, self._fail)

    def _start_work(self, text: str) -> None:
        self._busy = True
        self._say(text)
        self._enable()

    def _fail(self, message: str) -> None:
        self._busy = False
        self.stop()
        self._say(sentence(message), "warning")

    def _say(self, text: str, role: str = "") -> None:
        self.message.setText(text)
        set_role(self.message, role)

    def _enable(self) -> None:
        free = not self._busy and not self._wanted
        self.record_button.setText("Stop" if self._wanted else "Record")
        self.record_button.setEnabled(bool(self._wanted) or (free and self.lesson is not None))
        self.delete_button.setEnabled(free and bool(self.takes.selectedIndexes()))
        self.undo_button.setEnabled(free and bool(self._deleted))
        self._rename_button.setEnabled(free and bool(self._shown))
        self._file_button.setEnabled(free)

    def _show_lesson(self) -> None:
        assert self.lesson is not None
        vocabulary = self.lesson.vocabulary
        sizes = Counter(take.label for take in vocabulary.takes)
        current = vocabulary.takes[-1].label if vocabulary.takes else None
        if not self._wanted and self._shown and self._shown[0].label in sizes:
            current = self._shown[0].label
        self.signs.clear()
        for sign in vocabulary.labels:
            item = QListWidgetItem(f"{sign}  ({sizes[sign]})", self.signs)
            item.setData(Qt.ItemDataRole.UserRole, sign)
            if sign == current:
                self.signs.setCurrentItem(item)
        self.advice.setText("\n".join(map(str, vocabulary.confusions[:3])))
        old = any(take.keyframes_jpeg for take in vocabulary.takes)
        pictures = "Its older takes hold small pictures." if old else "It holds no pictures."
        self._file.setText(f"Kept in {self.lesson.path}. {pictures}")
        self._show_takes()

    def _show_takes(self) -> None:
        item = self.signs.currentItem()
        sign = item.data(Qt.ItemDataRole.UserRole) if item else None
        self.takes.clear()
        self._shown = (
            [take for take in self.lesson.vocabulary.takes if take.label == sign] if self.lesson else []
        )
        for number, take in enumerate(self._shown, 1):
            strip = QPixmap() if take.track is None else take_sketch(take.track, _STRIP)
            if take.keyframes_jpeg is not None:
                strip.loadFromData(take.keyframes_jpeg)
            self.takes.addItem(
                QListWidgetItem(QIcon(strip), f"{number}  (no hands)" if strip.isNull() else str(number))
            )
        self.takes.scrollToBottom()
        self._enable()

    def _show_hands(self) -> None:
        scene = self._context.view.scene
        if not self.isVisible() or scene is None:
            return
        result = scene.results.get(PEOPLE.name)
        event = result.event(PeopleEvent) if result else None
        hands = next((person.hands for person in event.people if person.hands), ()) if event else ()
        self.hands.setPixmap(hands_sketch(hands, _HANDS, self._context.view.to_view(0).m11() < 0))
        seen = "Sees both hands." if len(hands) > 1 else f"Sees a {hands[0].side} hand." if hands else ""
        self.sees.setText(seen or ("Sees no hand." if event else "Not looking for hands."))

    def _rename(self) -> None:
        old = self._shown[0].label
        new, agreed = QInputDialog.getText(self, "Rename sign", "New name:", text=old)
        if agreed:
            self._change(lambda lesson: lesson.rename(old, new), "Renamed.")

    def _choose_file(self) -> None:
        own_folder().mkdir(parents=True, exist_ok=True)
        title, kinds = "Open a vocabulary, or name a new one", f"Vocabularies (*{SUFFIX})"
        keep = QFileDialog.Option.DontConfirmOverwrite  # A file that exists is added to.
        name, _ = QFileDialog.getSaveFileName(self, title, str(own_folder()), kinds, options=keep)
        if name:
            self.open_file(
                Path(name if Path(name).exists() or name.lower().endswith(SUFFIX) else name + SUFFIX)
            )

    def _paint_prompt(self, canvas: Canvas) -> None:
        if self._recorder is None:
            return
        recorder = self._recorder
        prompts = {"countdown": (str(math.ceil(recorder.left_s)), WARNING), "waiting": ("Sign now", ACCENT)}
        # Twice the size, to be read from across the room, and at the top, clear of a sign's caption.
        top = QRectF(canvas.visible.topLeft(), QSizeF(canvas.visible.width(), 140 * canvas.unit))
        large = Canvas(canvas.painter, canvas.to_view, top, 2 * canvas.unit)
        large.caption(*prompts.get(recorder.phase, ("Recording", ERROR)))
