"""The window's hold on the engine: opens sources, switches models, and brings results to the GUI thread."""

import gc
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from app.window.background import Background
from pipeline.engine.channel import Consumer, Mailbox
from pipeline.engine.engine import Engine
from pipeline.engine.start import start_run, with_defaults
from pipeline.engine.worker import Command, Status
from pipeline.events import START_MODEL, STOP_MODEL, XYXY
from pipeline.frame import Published, Result, Scene
from pipeline.model import registry, requirements
from pipeline.notice import Notice
from pipeline.opening import await_source
from pipeline.options import Option, Options
from pipeline.sessions.recorder import Recorder
from pipeline.sources.base import Source, SourceInfo

T = TypeVar("T")


class Player(QObject):
    """Every signal is emitted on the GUI thread. Features see it as a `Playback`, which has no engine."""

    opening = Signal()
    opened = Signal(object)  # the new source's SourceInfo; options and models may still be changed
    attaching = Signal(object)  # its Engine, for the shell to add consumers to
    started = Signal()  # just before its first frame
    closing = Signal()  # the source is about to be closed
    failed = Signal(str)  # a source did not open; the one before it, if any, plays on
    noticed = Signal(object)  # a Notice
    resulted = Signal(str, object)  # a model's name and its Result
    models_changed = Signal()

    def __init__(self, parent: QObject, options: Options, models: set[str]) -> None:
        super().__init__(parent)
        self.options = options  # `set_option` also tells the models that run
        self.models = models  # those switched on, whether or not this source can feed them
        self.info: SourceInfo | None = None
        self.run_number = 0  # rises when a source closes, so that late work can tell that it is void
        self.engine: Engine | None = None
        self.spec: str | None = None  # what was opened; a URL here may hold a password
        self.background = Background(self)
        self._results: Mailbox[Published] | None = None
        self._notices: Mailbox[Notice] | None = None
        self._ticket = 0

    @property
    def source(self) -> Source | None:
        """To ask what kind it is. Only the engine reads from it."""
        return None if self.engine is None else self.engine.source

    @property
    def analysing(self) -> bool:
        """Whether a whole file is being run by the offline rules, which allow no change."""
        return self.engine is not None and not self.engine.live

    @property
    def paused(self) -> bool:
        return self.engine is not None and self.engine.capture.paused

    def open(self, spec: str, options: Options | None = None, offline: bool = False) -> None:
        """Opens a source in the background. The present one plays on until the new one is ready."""
        options = options or self.options.for_another_source()
        self._ticket += 1
        ticket = self._ticket
        if self.info is not None and self.info.live and spec == self.spec:
            self._close_engine()  # a camera cannot be opened twice

        def adopt(source: Source | None) -> None:
            if source is None:
                return
            if ticket == self._ticket:
                self._start(spec, source, options, offline)
            else:
                source.close()

        def report(message: str) -> None:
            if ticket == self._ticket:
                self.failed.emit(message)

        def notify(notice: Notice) -> None:
            self.background.post(lambda: self.noticed.emit(notice) if ticket == self._ticket else None)

        def sleep(duration_s: float) -> bool:
            time.sleep(duration_s)
            return ticket == self._ticket

        self.opening.emit()
        self.background.run(lambda: await_source(spec, options, notify, sleep), adopt, report)

    def reopen(self, offline: bool = False) -> None:
        """Opens the same source from its start, with the present options. `offline` analyses all of it."""
        if self.spec is not None:
            live = self.info is not None and self.info.live
            self.open(self.spec, self.options.later() if live else self.options, offline)

    def close(self) -> None:
        self._ticket += 1
        self._close_engine()

    def pause(self) -> None:
        if self.engine is not None and self.engine.live:
            self.engine.capture.pause(True)

    def seek(self, time_s: float) -> None:
        if self.engine is not None and self.engine.live and not self.engine.info.live:
            self.engine.capture.seek(time_s)

    def set_option(self, option: Option[T], value: T) -> None:
        """Running models get it before their next frame. An analysis keeps the options that it began with."""
        self.options = self.options.set(option, value)
        if self.engine is not None and self.engine.live:
            self.engine.configure(self.options)

    def switch(self, name: str, on: bool) -> None:
        """Starts or stops a model. Starting one that is on starts it anew, with the present options."""
        self.models = self.models | {name} if on else self.models - {name}
        if self.engine is not None and self.engine.live:
            if on and self.refusal(name) is None:
                self.engine.enable(registry.specs()[name])
                self.engine.announce(START_MODEL, name)
            elif name in self.engine.wanted:
                self.engine.disable(name)
                self.engine.announce(STOP_MODEL, name)
        self.models_changed.emit()

    def refusal(self, name: str) -> str | None:
        """Why the open source cannot feed that model."""
        if self.info is None:
            return None
        return requirements.refusal(registry.specs()[name], self.info, self.options.later())

    def status(self, name: str) -> Status | None:
        """None unless the model is switched on and was started."""
        worker = None if self.engine is None else self.engine.wanted.get(name)
        return None if worker is None else worker.status

    def call(self, name: str, command: Command, action: str = "", xyxy: XYXY | None = None) -> None:
        """Runs `command(analyzer)` on that model's thread, if it is on, and then records the action."""
        if (engine := self.engine) is None:
            return

        def run(analyzer: Any) -> Result | None:
            result = command(analyzer)
            if action:
                engine.announce(action, xyxy=xyxy)
            return result

        engine.call(name, run)

    def deliver_results(self) -> None:
        """Emits the results that have come since the last call."""
        for name, result in self._results.take_all() if self._results else ():
            self.resulted.emit(name, result)

    def deliver_notices(self) -> None:
        for notice in self._notices.take_all() if self._notices else ():
            self.noticed.emit(notice)

    def watch_scenes(self, name: str, take: Callable[[Scene], object]) -> Consumer[Scene] | None:
        """Calls `take` with each scene on a thread of its own, until the consumer or the source is closed."""
        return None if self.engine is None else self.engine.scenes.subscribe(name, take)

    def record(self, folder: Path) -> Recorder | None:
        """Starts recording the open source. Raises SessionError if the folder will not do."""
        if self.engine is None:
            return None
        recorder = Recorder(self.engine, folder)
        recorder.start()
        return recorder

    def _start(self, spec: str, source: Source, options: Options, offline: bool) -> None:
        self._close_engine()
        if self.spec is not None:
            gc.collect()  # a closed engine and its consumers hold one another, and so frames and codecs
        self.spec, self.info, self.options = spec, source.info, with_defaults(source.info, options)
        self.opened.emit(source.info)
        start_run(source, self.options, self.models, self._attach, realtime=not offline, interactive=True)
        self.models_changed.emit()

    def _attach(self, engine: Engine) -> None:
        self.engine = engine
        self._results = engine.results.mailbox("the window")
        self._notices = engine.notices.mailbox("the window")
        self.attaching.emit(engine)
        self.started.emit()

    def _close_engine(self) -> None:
        if (engine := self.engine) is None:
            return
        self.closing.emit()
        notices = self._notices
        self.engine = self.info = self._results = self._notices = None
        self.run_number += 1
        engine.close()
        for notice in notices.take_all() if notices else ():
            if notice.level == "error":
                self.noticed.emit(notice)
