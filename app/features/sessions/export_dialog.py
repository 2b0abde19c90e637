"""The export dialog. The export runs in the background, while the window plays on."""

import math
import threading
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QSignalBlocker, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QProgressBar,
    QPushButton,
)

from app.features.sessions.painting import ExportPainter
from app.widgets import label, sentence
from app.window.context import FeatureContext
from pipeline.errors import KinesightError
from pipeline.sessions.export import SUFFIXES, Format
from pipeline.sessions.export.run import export_session
from pipeline.sessions.format import SessionError
from pipeline.sessions.labels import labelled_spans
from pipeline.sessions.session import open_session
from pipeline.text import clock, typed_path

_FORMATS: dict[Format, str] = {
    "mp4": "MP4 video, with the overlay and labels drawn in",
    "csv": "CSV table of events and labels",
    "mot": "MOT tracks",
    "coco": "COCO data set, with images and masks",
}
_QUIT_WAIT_S = 0.5


class ExportDialog(QDialog):
    def __init__(self, context: FeatureContext, folder: Path) -> None:
        super().__init__(context.window)
        self._context, self._folder = context, folder
        self.busy = False
        self._cancelled, self._idle = threading.Event(), threading.Event()
        self._idle.set()
        self._step = (0, 0)
        self._confirmed: Path | None = None  # the file that the user has agreed to replace
        self.setWindowTitle("Export session")
        self.setMinimumWidth(560)
        self.format = QComboBox()
        self.format.addItems(list(_FORMATS.values()))
        self.part = QComboBox()
        self.part.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._parts_s = [(0.0, math.inf)]
        self.part.addItem("The whole session")
        with suppress(SessionError):  # the export reports it
            for span in labelled_spans(folder):
                self._parts_s.append((span.start, span.end_or(math.inf)))
                self.part.addItem(f"{span.label}, from {clock(span.start)}")
        self.path = QLineEdit(str(folder.with_name(f"{folder.name}-export.mp4")))
        self._browse = QPushButton("Choose…", autoDefault=False)
        self.progress = QProgressBar()
        self.progress.hide()
        self.message = label(role="error", wrap=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.start = buttons.addButton("Export", QDialogButtonBox.ButtonRole.AcceptRole)
        place = QHBoxLayout()
        place.addWidget(self.path, 1)
        place.addWidget(self._browse)
        form = QFormLayout(self)
        form.addRow("Session", label(folder.name))
        form.addRow("Format", self.format)
        form.addRow("Part", self.part)
        form.addRow("Save as", place)
        for widget in (self.progress, self.message, buttons):
            form.addRow(widget)
        self.format.currentIndexChanged.connect(self._follow_format)
        self.path.textChanged.connect(lambda: self._confirm(None))
        self.path.textChanged.connect(self._follow_ending)
        self._browse.clicked.connect(self._choose_path)
        buttons.accepted.connect(self._start)
        buttons.rejected.connect(self.reject)
        self.rejected.connect(self._cancelled.set)
        context.ticked.connect(self._show_progress)
        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self._abandon)

    def _kind(self) -> Format:
        return list(_FORMATS)[self.format.currentIndex()]

    def _follow_format(self) -> None:
        text = self.path.text()
        stem = next(
            (text[: -len(end)] for end in SUFFIXES.values() if end and text.lower().endswith(end)), text
        )
        self.path.setText(stem + SUFFIXES[self._kind()])

    def _follow_ending(self, text: str) -> None:
        for index, kind in enumerate(_FORMATS):
            if SUFFIXES[kind] and text.strip().lower().endswith(SUFFIXES[kind]):
                with QSignalBlocker(self.format):
                    self.format.setCurrentIndex(index)

    def _choose_path(self) -> None:
        chosen, _ = QFileDialog.getSaveFileName(self, "Export as", self.path.text())
        if chosen:
            self.path.setText(chosen)
            self._confirm(Path(chosen) if Path(chosen).is_file() else None)  # that dialog has asked

    def _confirm(self, output: Path | None) -> None:
        self._confirmed = output
        self.start.setText("Export" if output is None else "Replace")
        self.message.clear()

    def _start(self) -> None:
        if not self.path.text().strip():
            self.message.setText("Say where to save it.")
            return
        output, kind = self._folder.parent / typed_path(self.path.text().strip()), self._kind()
        overwrite = output == self._confirmed
        if kind != "coco" and output.is_file() and not overwrite:
            self._confirm(output)
            self.message.setText(f"{output.name} already exists. Replace it, or choose another name.")
            return
        paint, (start_s, end_s) = ExportPainter(), self._parts_s[self.part.currentIndex()]

        def job() -> list[str]:
            try:
                session = open_session(self._folder)
                return export_session(
                    session,
                    output,
                    kind,
                    paint=paint,
                    progress=self._reach,
                    overwrite=overwrite,
                    start_s=start_s,
                    end_s=end_s,
                )
            finally:
                self._idle.set()

        self._idle.clear()
        self._cancelled.clear()
        self._set_busy(True)
        self._context.player.background.run(job, lambda problems: self._done(output, problems), self._failed)

    def _reach(self, done: int, total: int) -> None:
        self._step = done, total
        if self._cancelled.is_set():
            raise KinesightError("The export was cancelled.")

    def _show_progress(self) -> None:
        if self.busy:
            self.progress.setMaximum(self._step[1])
            self.progress.setValue(self._step[0])

    def _set_busy(self, busy: bool) -> None:
        self.busy, self._step = busy, (0, 0)
        self.message.clear()
        self.progress.setVisible(busy)
        for widget in (self.format, self.part, self.path, self._browse, self.start):
            widget.setEnabled(not busy)

    def _done(self, output: Path, problems: list[str]) -> None:
        self._set_busy(False)
        self.accept()
        show = ("Show the folder", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(output.parent)))
        self._context.say(
            "warning" if problems else "info", " ".join([f"Exported {output}.", *problems]), show
        )

    def _failed(self, message: str) -> None:
        self._set_busy(False)
        self.message.setText(sentence(message))

    def _abandon(self) -> None:
        """Gives the export the time to remove what it has begun."""
        self._cancelled.set()
        self._idle.wait(_QUIT_WAIT_S)
