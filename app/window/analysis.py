"""Runs the whole of the open file by the offline rules, and keeps its events to be saved."""

import shutil
import tempfile
from pathlib import Path
from typing import IO, TYPE_CHECKING

from PySide6.QtWidgets import QProgressBar, QPushButton, QToolBar

from app.widgets import action, ask_save_path
from calibration.storage import drafted
from pipeline.engine import Engine
from pipeline.events import encode_line
from pipeline.frame import Result

if TYPE_CHECKING:
    from app.window.main import MainWindow


class Analysis(QToolBar):
    """The bar that shows its progress."""

    def __init__(self, main: "MainWindow") -> None:
        super().__init__()
        self._main, self._player = main, main.player
        self._events: IO[bytes] | None = None
        self._name = ""  # of the file that the events are from, which may no longer be open
        self._running: Engine | None = None
        self.start = action(main, "Analyse whole file", self._start, "Ctrl+Shift+A", "analyse")
        self.save = action(main, "Save analysed events…", self._choose_file)
        self.start.setEnabled(False)
        self.save.setEnabled(False)
        self._progress = QProgressBar()
        self._progress.setFormat("Analysing every frame: %p%")
        cancel = QPushButton("Cancel")
        cancel.clicked.connect(lambda: self._player.reopen())
        self.addWidget(self._progress)
        self.addWidget(cancel)
        main.menus["File"].addSeparator()
        main.menus["File"].addActions([self.start, self.save])
        self._player.opened.connect(self._opened)
        main.ticked.connect(self._refresh)
        self.hide()

    def save_to(self, path: Path) -> None:
        """Writes what `kinesight run` would have printed."""
        assert self._events is not None
        self._events.seek(0)
        with drafted(path) as draft, draft.open("wb") as file:
            shutil.copyfileobj(self._events, file)
        self._main.say("info", f"Saved {path}")

    def _start(self) -> None:
        models = {name for name in self._player.models if self._player.refusal(name) is None}
        if models - {"face"} or (models and self._player.options.track):
            self._player.reopen(offline=True)
        else:
            self._main.say("info", "Choose a face or switch a model on first.")

    def _opened(self, engine: Engine) -> None:
        self._running = None if engine.live else engine
        self.start.setEnabled(engine.live and not engine.info.live)
        self.setVisible(not engine.live)
        if engine.live:
            return
        self.save.setEnabled(False)
        self._name = Path(engine.info.name).stem
        self._progress.setRange(0, engine.info.frame_count or 0)
        self._events = tempfile.TemporaryFile()  # noqa: SIM115 - it lasts until the next analysis
        engine.on_result.add(self._keep)

    def _keep(self, _: str, result: Result) -> None:
        assert self._events is not None
        self._events.writelines(map(encode_line, result.events))

    def _refresh(self) -> None:
        if (engine := self._running) is None:
            return
        frames = engine.meters["render"].frames
        self._progress.setValue(frames)
        if engine.ended.is_set():
            self._running = None
            engine.on_result.remove(self._keep)
            engine.go_live()
            self.hide()
            self.start.setEnabled(True)
            self.save.setEnabled(True)
            self._main.say("info", f"Analysed {frames} frames.", ("Save events…", self._choose_file))

    def _choose_file(self) -> None:
        if path := ask_save_path(self._main, "Save events", f"{self._name}.jsonl", "Events"):
            self.save_to(path)
