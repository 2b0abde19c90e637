"""The window's hold on the engine: opens sources, switches models, and brings results to the GUI thread."""

import gc
from collections import deque
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from app.window.background import Background
from pipeline.analyzers import ANALYZERS, analyzer_class
from pipeline.engine import Engine
from pipeline.frame import Result
from pipeline.notice import Notice
from pipeline.options import Options
from pipeline.sources import open_source
from pipeline.sources.base import Source
from pipeline.worker import Command, Worker


class Player(QObject):
    """Every signal is emitted on the GUI thread."""

    opening = Signal()
    opened = Signal(object)  # the new Engine, before its models are enabled and before it starts
    started = Signal(object)  # the same Engine, with its models loading, just before its first frame
    closing = Signal(object)  # the Engine that is about to be closed
    failed = Signal(str)  # a source did not open; the one before it, if any, plays on
    noticed = Signal(object)  # a Notice
    resulted = Signal(str, object)  # an analyzer's name and its Result; none is left out
    models_changed = Signal()

    def __init__(self, parent: QObject, options: Options, models: set[str]) -> None:
        super().__init__(parent)
        self.options = options  # what the next analyzer is started with
        self.models = models  # those switched on, whether or not this source can feed them
        self.engine: Engine | None = None
        self.spec: str | None = None  # what was opened; a URL here may hold a password
        self.background = Background(self)
        self._results: deque[tuple[str, Result]] = deque()
        self._ticket = 0

    def fresh_options(self) -> Options:
        """The present options, less those that belong to the present source."""
        return replace(
            self.options,
            depth=None,
            calibration=None,
            fps=None,
            size_wh=None,
            track=None,
            track_at_s=0,
            lines=(),
        )

    def open(self, spec: str, options: Options | None = None, offline: bool = False) -> None:
        """Opens a source in the background. The present one plays on until the new one is ready."""
        options = options or self.fresh_options()
        self._ticket += 1
        ticket = self._ticket
        if self.engine is not None and self.engine.info.live and spec == self.spec:
            self._close_engine()  # a camera cannot be opened twice

        def adopt(source: Source) -> None:
            if ticket == self._ticket:
                self._start(spec, source, options, offline)
            else:
                source.close()

        def report(message: str) -> None:
            if ticket == self._ticket:
                self.failed.emit(message)

        self.opening.emit()
        self.background.run(lambda: open_source(spec, options), adopt, report)

    def reopen(self, offline: bool = False) -> None:
        """Opens the same source from its start, with the present options."""
        if self.spec is not None:
            live = self.engine is not None and self.engine.info.live
            self.open(self.spec, replace(self.options, track=None) if live else self.options, offline)

    def close(self) -> None:
        self._ticket += 1
        self._close_engine()

    def switch(self, name: str, on: bool) -> None:
        """Starts or stops a model. Starting one that is on starts it anew, with the present options."""
        self.models = self.models | {name} if on else self.models - {name}
        if self.engine is not None and self.engine.live:
            if on and self.refusal(name) is None:
                # A box belongs to the frame that it was drawn on, which has passed.
                self.engine.enable(analyzer_class(name), options=replace(self.options, track=None))
                self.engine.announce("start_model", name)
            elif name in self.engine.workers:
                self.engine.disable(name)
                self.engine.announce("stop_model", name)
        self.models_changed.emit()

    def refusal(self, name: str) -> str | None:
        """Why the open source cannot feed that model."""
        return None if self.engine is None else analyzer_class(name).refusal(self.engine.info, self.options)

    def worker(self, name: str) -> Worker | None:
        return None if self.engine is None else self.engine.workers.get(name)

    def call(self, name: str, command: Command) -> None:
        """Runs `command(analyzer)` on that analyzer's thread, if it is on."""
        if self.engine is not None:
            self.engine.call(name, command)

    def deliver_results(self) -> None:
        """Emits the results that have come since the last call."""
        for _ in range(len(self._results)):
            self.resulted.emit(*self._results.popleft())

    def _start(self, spec: str, source: Source, options: Options, offline: bool) -> None:
        self._close_engine()
        if self.spec is not None:
            gc.collect()  # a closed engine and its listeners hold one another, and so frames and codecs
        self.spec = spec
        self.options = replace(options, track=options.track or source.info.first_face)
        self.engine = engine = Engine(source, self.options, realtime=not offline)
        self._results = deque()
        results = self._results
        engine.on_result.add(lambda name, result: results.append((name, result)))
        engine.on_notice.add(lambda notice: self.background.post(lambda: self._notice(engine, notice)))
        self.opened.emit(engine)  # panels may change the options here
        wanted = [name for name in ANALYZERS if name in self.models and self.refusal(name) is None]
        engine.enable(*map(analyzer_class, wanted), options=self.options)
        self.started.emit(engine)
        engine.start()
        self.models_changed.emit()

    def _notice(self, engine: Engine, notice: Notice) -> None:
        if engine is self.engine or notice.level == "error":
            self.noticed.emit(notice)

    def _close_engine(self) -> None:
        if self.engine is not None:
            self.closing.emit(self.engine)
            engine, self.engine = self.engine, None
            engine.close()
