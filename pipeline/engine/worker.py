"""The thread that one analyzer runs on."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from enum import Enum
from typing import Any

from pipeline.engine.meter import Meter
from pipeline.engine.ring import Reader, Ring, Wake
from pipeline.errors import KinesightError, describe
from pipeline.frame import Frame, Position, Result
from pipeline.model.analyzer import Analyzer
from pipeline.model.spec import ModelSpec
from pipeline.notice import Notice
from pipeline.options import Options

Command = Callable[[Any], Result | None]  # takes the analyzer

OFFLINE_BACKLOG = 4  # frames that an offline reader may trail the capture by
FAST_BACKLOG = 4  # frames that a live reader of every frame may trail by, to ride out a hiccup
_HISTORY = 2 * OFFLINE_BACKLOG
_MODEL_NICENESS = 5


class State(Enum):
    LOADING = "loading"
    RUNNING = "running"
    FAILED = "failed"
    STOPPED = "stopped"


@dataclass(frozen=True, slots=True)
class Status:
    """How a model is doing, for those who may not touch its analyzer."""

    state: State
    provider: str
    version: str
    failure: str | None


class Worker:
    """With a `lead`, it reads the frames that the lead has finished, so it has that result for each."""

    def __init__(
        self,
        spec: ModelSpec,
        analyzer: Analyzer,
        ring: Ring,
        lead: "Worker | None",
        upstream: Callable[["Worker", Frame], Mapping[str, Result]],
        publish: Callable[[str, Result], None],
        notify: Callable[[Notice], None],
    ) -> None:
        self.spec, self.analyzer, self.lead = spec, analyzer, lead
        self.inputs: tuple[str, ...] = ()  # the models whose results it gets
        self.finished_frames = Ring(ring.lossless)
        self.state = State.LOADING
        self.failure: str | None = None
        self.meter = Meter()
        self.closing_result: Result | None = None  # what `Analyzer.finish` gave
        self.thread = threading.Thread(target=self._run, name=spec.name, daemon=True)
        self._ring, self._upstream, self._publish, self._notify = ring, upstream, publish, notify
        self._reader: Reader | None = None
        self._commands: deque[Command] = deque()
        self._progress = threading.Condition()
        self._results: deque[Result] = deque(maxlen=_HISTORY)
        self._reached: Position | None = None
        self._finished = False
        self._options = analyzer.options

    @property
    def active(self) -> bool:
        return self.state in (State.LOADING, State.RUNNING)

    @property
    def loading(self) -> bool:
        return self.state is State.LOADING

    @property
    def status(self) -> Status:
        return Status(self.state, self.analyzer.provider, self.analyzer.version, self.failure)

    def reconfigure(self, options: Options) -> None:
        """Hands the analyzer these options between two frames. Of several in a row it gets the last."""
        self._options = options
        if self._reader is not None:
            self._reader.poke()

    def call(self, command: Command) -> None:
        """Runs the command on this thread, between two frames."""
        self._commands.append(command)
        if self._reader is not None:
            self._reader.poke()

    def go_live(self) -> None:
        self.finished_frames.lossless = False
        if self._reader is not None and not self.spec.every_frame:
            self._reader.backlog = 1
            self.call(lambda _: _give_way())

    def stop(self) -> None:
        self._leave(State.STOPPED)

    def await_frame(self, position: Position, timeout_s: float | None) -> None:
        """Waits until the analyzer has taken or skipped that frame."""
        with self._progress:
            self._progress.wait_for(
                lambda: (
                    self.state is not State.RUNNING
                    or (self._reached is not None and self._reached >= position)
                ),
                timeout_s,
            )

    def await_finish(self, timeout_s: float) -> bool:
        """Whether the analyzer has seen the end of the source within that time."""
        with self._progress:
            return self._progress.wait_for(lambda: self._finished or not self.active, timeout_s)

    def result_at(self, position: Position) -> Result | None:
        """The last result up to that frame, since the last break in time."""
        with self._progress:
            for result in reversed(self._results):
                if result.position <= position:
                    return result if result.position.epoch == position.epoch else None
        return None

    def _run(self) -> None:
        try:
            with closing(self.analyzer):
                if not self.spec.every_frame and not self._ring.lossless:
                    _give_way()
                self.analyzer.load()
                reader = self._attach()
                if reader is not None:
                    self._serve(reader)
        except Exception as error:  # the thread's boundary: one model's failure leaves the rest running
            failure = describe(error)
            if self.active:
                # The notice comes first, so that the run cannot be seen to end without it.
                self.failure = failure
                self._notify(Notice("error", failure))
            self._leave(State.FAILED)

    def _attach(self) -> Reader | None:
        live_backlog = FAST_BACKLOG if self.spec.every_frame else 1
        with self._progress:
            if self.state is State.LOADING:
                backlog = OFFLINE_BACKLOG if self._ring.lossless else live_backlog
                frames = self._ring if self.lead is None else self.lead.finished_frames
                self._reader = frames.reader(backlog, from_latest=True)
                self.state = State.RUNNING
            return self._reader

    def _serve(self, reader: Reader) -> None:
        last: Frame | None = None
        self._obey()
        while (item := reader.get()) is not Wake.CLOSED:
            if isinstance(item, Frame):
                if last is None:  # no sooner, since consumers attach once the models have loaded
                    for note in self.analyzer.notes:
                        self._notify(Notice("info", note))
                elif item.epoch != last.epoch:
                    self.analyzer.reset()
                last = item
                if self._ring.lossless:
                    self.analyzer.prefetch([item, *reader.peek()])
                self._take(item)
                self.meter.skipped = reader.skipped
            elif item is Wake.END:
                self.closing_result = self.analyzer.finish(last) if last is not None else None
                self._keep(self.closing_result)
                with self._progress:
                    self._finished = True
                    self._progress.notify_all()
                self.finished_frames.end()
            self._obey()
        if self.lead is not None and self.lead.failure is not None:
            raise KinesightError(
                f"the {self.spec.name} model has stopped, since it needs {self.lead.spec.name}."
            )

    def _take(self, frame: Frame) -> None:
        upstream = self._upstream(self, frame)
        started_at = time.perf_counter()
        result = self.analyzer.process(frame, upstream)
        self.meter.count(frame.captured_at, started_at)
        self._keep(result)
        with self._progress:
            self._reached, self._finished = frame.position, False
            self._progress.notify_all()
        self.finished_frames.put(frame)

    def _obey(self) -> None:
        if (options := self._options) is not self.analyzer.options:
            self.analyzer.reconfigure(options)
        while self._commands:
            try:
                self._keep(self._commands.popleft()(self.analyzer))
            except Exception as error:  # a refused command leaves the model running
                self._notify(Notice("warning", describe(error)))

    def _keep(self, result: Result | None) -> None:
        if result is None or self.state is not State.RUNNING:
            return
        if result.warning is not None:
            self._notify(Notice("warning", result.warning))
        # Offline, the render thread publishes results in order, and takes the closing one by itself.
        if not (self._ring.lossless and result is self.closing_result):
            with self._progress:
                self._results.append(result)
        if not self._ring.lossless:
            self._publish(self.spec.name, result)

    def _leave(self, state: State) -> None:
        with self._progress:
            if self.active:
                self.state = state
            if self._reader is not None:
                self._reader.close()
            self._progress.notify_all()
        self.finished_frames.close()


def _give_way() -> None:
    """Lets capture, recording, quick models and the window go first. Only Linux has a niceness per thread."""
    if sys.platform == "linux":
        thread = threading.get_native_id()
        os.setpriority(os.PRIO_PROCESS, thread, os.getpriority(os.PRIO_PROCESS, thread) + _MODEL_NICENESS)
