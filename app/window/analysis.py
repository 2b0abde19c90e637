"""Runs the whole of the open file by the offline rules, and keeps its events to be saved."""

import shutil
import tempfile
from pathlib import Path
from typing import IO

from PySide6.QtWidgets import QProgressBar, QPushButton, QToolBar

from app.widgets import action, ask_save_path, sentence
from app.window.context import FeatureContext
from app.window.player import Player
from pipeline.engine.engine import Engine
from pipeline.engine.report import Outcome
from pipeline.model import registry
from pipeline.outputs.json_lines import JsonLines
from pipeline.storage import atomic_write


class Analysis(QToolBar):
    """The bar that shows its progress."""

    def __init__(self, context: FeatureContext, player: Player) -> None:
        super().__init__()
        self._context, self._player = context, player
        self._events: IO[bytes] | None = None
        self._name = ""  # of the file that the events are from, which may no longer be open
        self._running: Engine | None = None
        self.start = action(context.window, "Analyse whole file", self._start, "Ctrl+Shift+A", "analyse")
        self.save = action(context.window, "Save analysed events…", self._choose_file)
        self.start.setEnabled(False)
        self.save.setEnabled(False)
        self._progress = QProgressBar()
        self._progress.setFormat("Analysing every frame: %p%")
        cancel = QPushButton("Cancel")
        cancel.clicked.connect(lambda: self._player.reopen())
        self.addWidget(self._progress)
        self.addWidget(cancel)
        context.menus["File"].addSeparator()
        context.menus["File"].addActions([self.start, self.save])
        self._player.attaching.connect(self._attach)
        context.ticked.connect(self._refresh)
        self.hide()

    def save_to(self, path: Path) -> None:
        """Writes what `kinesight run` would have printed."""
        assert self._events is not None
        self._events.seek(0)
        with atomic_write(path) as draft, draft.open("wb") as file:
            shutil.copyfileobj(self._events, file)
        self._context.say("info", f"Saved {path}")

    def _start(self) -> None:
        fed = (registry.specs()[name] for name in self._player.models if self._player.refusal(name) is None)
        if not all(spec.is_idle(self._player.options) for spec in fed):
            self._player.reopen(offline=True)
        else:
            self._context.say("info", "Switch a model on, or choose something to follow, first.")

    def _attach(self, engine: Engine) -> None:
        self._running = None if engine.live else engine
        self.start.setEnabled(engine.live and not engine.info.live)
        self.setVisible(not engine.live)
        if engine.live:
            return
        self.save.setEnabled(False)
        self._name = Path(engine.info.name).stem
        self._progress.setRange(0, engine.info.frame_count or 0)
        self._events = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - it lasts until the next analysis
        self._writer = engine.results.subscribe("keeping the events", JsonLines(self._events.fileno()))

    def _refresh(self) -> None:
        if (engine := self._running) is None:
            return
        report = engine.report()
        self._progress.setValue(report.frames)
        if not engine.ended.is_set():
            return
        self._running = None
        self._writer.close()
        self._player.deliver_notices()  # so that none covers the verdict
        engine.go_live()
        engine.configure(self._player.options)
        self.hide()
        self.start.setEnabled(True)
        if report.outcome is Outcome.FINISHED:
            self.save.setEnabled(True)
            self._context.say(
                "info", f"Analysed {report.frames} frames.", ("Save events…", self._choose_file)
            )
        else:
            text = f"The analysis failed, so its results are incomplete. {sentence(report.cause or '')}"
            self._context.say("error", text, ("Play it again", self._player.reopen))

    def _choose_file(self) -> None:
        if path := ask_save_path(self._context.window, "Save events", f"{self._name}.jsonl", "Events"):
            self.save_to(path)
