"""The signs panel: the vocabulary, what was just read, and a transcript."""

from bisect import bisect_right
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QGridLayout,
    QHBoxLayout,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
)

from app.widgets import Picture, label
from app.window.context import FeatureContext
from app.window.panel import ModelPanel
from pipeline.analyzers.signs.analyzer import SignsDetail
from pipeline.analyzers.signs.catalog import DEFAULT, SHIPPED, SUFFIX, own_folder
from pipeline.analyzers.signs.events import REMEDIES, SignEvent
from pipeline.analyzers.signs.spec import VOCABULARY
from pipeline.engine.worker import State
from pipeline.frame import Result
from pipeline.model.spec import ModelSpec
from pipeline.sessions.format import is_session
from pipeline.sessions.session import open_session
from pipeline.sources.base import SourceInfo
from pipeline.text import clock, typed_path

if TYPE_CHECKING:
    from app.features.signs.teaching import TeachingDialog

_TOP = 3
_LISTED = 30  # signs
_TRANSCRIPT_LINES = 5000
_REMEMBERED = "signs/vocabulary"


class SignsPanel(ModelPanel):
    def __init__(self, context: FeatureContext, spec: ModelSpec) -> None:
        super().__init__(context, spec)
        self.teaching: TeachingDialog | None = None
        self._stored: list[SignEvent] = []  # of a replayed session
        self._replayed = 0  # how many of them the transcript has
        self._detail: SignsDetail | None = None
        self.choice = QComboBox()
        self.choice.setAccessibleName("Vocabulary")
        self.choice.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.choice.activated.connect(self._chosen)
        self.teach_button = QPushButton("Teach…")
        self.teach_button.clicked.connect(self.teach)
        row = QHBoxLayout()
        row.addWidget(self.choice, 1)
        row.addWidget(self.teach_button)
        self.knows, self.state = label(role="muted", wrap=True), label(role="heading", wrap=True)
        self.hint = label(role="muted", wrap=True)
        self._keyframes = Picture(100, smooth=True)
        self.ranks = [(label(), QProgressBar()) for _ in range(_TOP)]
        ranking = QGridLayout()
        for at, (name, bar) in enumerate(self.ranks):
            bar.setFixedHeight(16)
            ranking.addWidget(name, at, 0)
            ranking.addWidget(bar, at, 1)
        for text in (self.knows, self.state, self.hint, *(name for name, _ in self.ranks)):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        ranking.setColumnStretch(0, 2)
        ranking.setColumnStretch(1, 3)
        self.transcript = QPlainTextEdit(readOnly=True, maximumBlockCount=_TRANSCRIPT_LINES)
        self.transcript.setPlaceholderText("Transcript")
        self.transcript.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.transcript.setMinimumHeight(44)
        # The scroll area counts an Ignored height as none, but it does count a layout's minimum.
        below = QVBoxLayout()
        below.addWidget(self.transcript)
        self.body.addLayout(row)
        self.body.addWidget(self.knows)
        self.body.addWidget(self.state)
        self.body.addWidget(self.hint)
        self.body.addWidget(self._keyframes)
        self.body.addLayout(ranking)
        self.body.addLayout(below, 1)
        remembered = str(context.settings.value(_REMEMBERED, ""))
        if self.player.options[VOCABULARY] is None and (remembered in SHIPPED or Path(remembered).is_file()):
            self.player.set_option(VOCABULARY, remembered)
        self._list_vocabularies()

    @property
    def vocabulary(self) -> str:
        return self.player.options[VOCABULARY] or DEFAULT

    def use(self, vocabulary: str) -> None:
        """Reads with this vocabulary from now on, switching the model on if need be."""
        vocabulary = _entry(vocabulary)
        self.player.set_option(VOCABULARY, vocabulary)
        self.context.settings.setValue(_REMEMBERED, vocabulary)
        self._detail = None
        self._list_vocabularies()
        self.player.switch(self.name, True)

    def teach(self) -> None:
        from app.features.signs.teaching import TeachingDialog

        if self.teaching is None:
            self.teaching = TeachingDialog(self.context, self.use)
        self.teaching.show_for(self.vocabulary)

    def on_opened(self, info: SourceInfo) -> None:
        self._detail, self._replayed = None, 0
        self.transcript.clear()
        stored = open_session(info.path).log.events("sign") if info.path and is_session(info.path) else ()
        self._stored = [event for event in stored if isinstance(event, SignEvent)]

    def on_result(self, result: Result) -> None:
        if isinstance(result.detail, SignsDetail):
            self._detail = result.detail
        self._transcribe([event for event in result.events if isinstance(event, SignEvent)])

    def refresh(self) -> None:
        status = self.player.status(self.name)
        detail = self._detail
        running = detail if status is not None and status.state is State.RUNNING else None
        known = running.labels if running else ()
        more = f" and {len(known) - _LISTED} more" if len(known) > _LISTED else ""
        self.knows.setText(f"Knows {', '.join(known[:_LISTED])}{more}" if known else "")
        event, reading = (detail.last, detail.reading) if detail else (None, None)
        if status is None and self._stored:
            event, reading = self._replay(), None
        self.state.setText(outcome(event) if event else "")
        self.hint.setText(_hint(running) if running else "")
        ranking = reading.ranking if reading else []
        if reading is None and event is not None and (sign := event.label or event.nearest):
            ranking = [(sign, event.confidence)]
        for at, (name, bar) in enumerate(self.ranks):
            sign, confidence = ranking[at] if at < len(ranking) else ("", 0.0)
            name.setText(sign)
            bar.setValue(round(100 * confidence))
            bar.setTextVisible(bool(sign))
        sheet = None
        if reading is not None and reading.keyframes_rgb is not None:
            sheet = np.vstack([np.hstack(list(row)) for row in np.split(reading.keyframes_rgb, 2)])
        self._keyframes.set_pixels(sheet)

    def _replay(self) -> SignEvent | None:
        """Brings the transcript to the frame on show, and gives the last stored sign before it."""
        scene = self.context.view.scene
        count = bisect_right(self._stored, scene.frame.time_s, key=lambda event: event.time) if scene else 0
        if count < self._replayed or self._detail is not None:
            self._detail, self._replayed = None, 0
            self.transcript.clear()
        self._transcribe(self._stored[self._replayed : count])
        self._replayed = count
        return self._stored[count - 1] if count else None

    def _transcribe(self, events: list[SignEvent]) -> None:
        for event in events:
            if event.label is not None:
                self.transcript.appendPlainText(f"{clock(event.start)}  {event.label}")

    def _list_vocabularies(self) -> None:
        present = _entry(self.vocabulary)
        own = sorted(str(path) for path in own_folder().glob("[!.]*") if path.suffix.lower() == SUFFIX)
        self.choice.clear()
        for entry in dict.fromkeys([*SHIPPED, *own, present]):
            self.choice.addItem(entry if entry in SHIPPED else Path(entry).name, entry)
        self.choice.addItem("Open a file…")
        self.choice.setCurrentIndex(self.choice.findData(present))

    def _chosen(self) -> None:
        entry = self.choice.currentData()
        if entry is None:
            kinds = f"Vocabularies (*{SUFFIX});;All files (*)"
            entry, _ = QFileDialog.getOpenFileName(self, "Open a vocabulary", "", kinds)
        if entry:
            self.use(entry)
        else:
            self._list_vocabularies()


def outcome(event: SignEvent) -> str:
    if event.label is not None:
        return event.label
    if event.nearest is not None:
        return f"No match. The nearest is “{event.nearest}”, at {event.confidence:.0%}."
    return REMEDIES[event.reason or "no_match"]


def _hint(detail: SignsDetail) -> str:
    if detail.moving:
        return "Reading…"
    return REMEDIES[detail.blind] if detail.blind else "Make a sign."


def _entry(vocabulary: str) -> str:
    return vocabulary if vocabulary in SHIPPED else str(typed_path(vocabulary).absolute())
