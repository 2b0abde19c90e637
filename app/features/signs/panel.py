"""The signs panel: the vocabulary, what was just read, and a transcript."""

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

from app.widgets import Picture, label, set_role
from app.window.context import FeatureContext
from app.window.panel import ModelPanel
from pipeline.analyzers.signs.analyzer import ReadingDetail, SignsDetail
from pipeline.analyzers.signs.catalog import DEFAULT, SHIPPED, SUFFIX, own_folder
from pipeline.analyzers.signs.events import SignEvent
from pipeline.analyzers.signs.spec import VOCABULARY
from pipeline.engine.worker import State
from pipeline.frame import Result
from pipeline.model.spec import ModelSpec
from pipeline.sources.base import SourceInfo
from pipeline.text import clock, typed_path

if TYPE_CHECKING:
    from app.features.signs.teaching import TeachingDialog
    from pipeline.analyzers.signs.recognizer import Reading

_TOP = 3
_LISTED = 30  # signs
_TRANSCRIPT_LINES = 5000
_REMEMBERED = "signs/vocabulary"


class SignsPanel(ModelPanel):
    def __init__(self, context: FeatureContext, spec: ModelSpec) -> None:
        super().__init__(context, spec)
        self.teaching: TeachingDialog | None = None
        self._event: SignEvent | None = None
        self._reading: Reading | None = None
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
        self._keyframes = Picture(100, smooth=True)
        self.ranks = [(label(), QProgressBar()) for _ in range(_TOP)]
        ranking = QGridLayout()
        for at, (name, bar) in enumerate(self.ranks):
            bar.setFixedHeight(16)
            ranking.addWidget(name, at, 0)
            ranking.addWidget(bar, at, 1)
        for text in (self.knows, self.state, *(name for name, _ in self.ranks)):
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
        self._event = self._reading = self._detail = None
        self._list_vocabularies()
        self.player.switch(self.name, True)

    def teach(self) -> None:
        from app.features.signs.teaching import TeachingDialog

        if self.teaching is None:
            self.teaching = TeachingDialog(self.context, self.use)
        self.teaching.show_for(self.vocabulary)

    def on_opened(self, info: SourceInfo) -> None:
        self._event = self._reading = self._detail = None
        self.transcript.clear()

    def on_result(self, result: Result) -> None:
        if isinstance(result.detail, SignsDetail):
            self._detail = result.detail
        for event in result.events:
            if isinstance(event, SignEvent):
                self._event = event
                self._reading = result.detail.reading if isinstance(result.detail, ReadingDetail) else None
                if event.label is not None:
                    self.transcript.appendPlainText(f"{clock(event.start)}  {event.label}")

    def refresh(self) -> None:
        status = self.player.status(self.name)
        detail = self._detail if status is not None and status.state is State.RUNNING else None
        known = detail.labels if detail else ()
        more = f" and {len(known) - _LISTED} more" if len(known) > _LISTED else ""
        self.knows.setText(f"Knows {', '.join(known[:_LISTED])}{more}" if known else "")
        if detail is not None and detail.moving:
            text, role = "Reading…", "heading"
        elif self._event is not None:
            text, role = self._event.label or "No sign that it knows", "heading"
        else:
            text, role = "Make a sign, then hold still." if known else "", "muted"
        self.state.setText(text)
        set_role(self.state, role)
        ranking = self._reading.ranking if self._reading else []
        for at, (name, bar) in enumerate(self.ranks):
            sign, confidence = ranking[at] if at < len(ranking) else ("", 0.0)
            name.setText(sign)
            bar.setValue(round(100 * confidence))
            bar.setTextVisible(bool(sign))
        sheet = None
        if self._reading is not None:
            sheet = np.vstack([np.hstack(list(row)) for row in np.split(self._reading.keyframes_rgb, 2)])
        self._keyframes.set_pixels(sheet)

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


def _entry(vocabulary: str) -> str:
    return vocabulary if vocabulary in SHIPPED else str(typed_path(vocabulary).absolute())
