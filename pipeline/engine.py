"""The engine: one source, a thread for each analyzer, and a render thread that joins their results."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Generic, ParamSpec, Self

import cv2

from pipeline.analyzers.base import Analyzer
from pipeline.capture import Capture
from pipeline.errors import KinesightError, describe
from pipeline.events.base import ActionEvent
from pipeline.frame import XYXY, Frame, Result, Scene
from pipeline.meter import Meter
from pipeline.notice import Notice
from pipeline.options import Options
from pipeline.ring import Ring, Wake
from pipeline.sources.base import Source
from pipeline.worker import FAST_BACKLOG, OFFLINE_BACKLOG, Command, Worker

P = ParamSpec("P")

_OWN_RESULT_WAIT_S = 0.05  # live, a frame waits this long at most for an analyzer that takes every frame
_WATCH_S = 0.2
_CLOSE_S = 1.2
_MAX_MODEL_THREADS = 4


class Listeners(Generic[P]):
    """Callbacks, called on the engine's threads, one call at a time. They must be quick."""

    def __init__(self) -> None:
        self._callbacks: list[Callable[P, None]] = []
        self._turn = threading.RLock()

    def add(self, callback: Callable[P, None]) -> None:
        self._callbacks = [*self._callbacks, callback]

    def remove(self, callback: Callable[P, None]) -> None:
        self._callbacks = [other for other in self._callbacks if other != callback]

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> None:
        with self._turn:
            for callback in self._callbacks:
                callback(*args, **kwargs)


class Engine:
    """Runs analyzers over an open source, which it closes.

    Live, capture never waits and slow readers skip frames. Offline, nothing is skipped, and results are
    published in order of frame and then of `enable`. Cameras and streams are always live.
    """

    def __init__(self, source: Source, options: Options, realtime: bool = False) -> None:
        cv2.setNumThreads(1)  # the threads of the budget go to the models
        self.info = source.info
        self.options = options
        self.live = realtime or self.info.live
        self.on_result: Listeners[[str, Result]] = Listeners()  # the analyzer's name, or "user"
        self.on_scene: Listeners[[Scene]] = Listeners()
        self.on_notice: Listeners[[Notice]] = Listeners()
        self.ended = threading.Event()  # the source ran out and every result is published
        self.ring = Ring(lossless=not self.live)
        self.capture = Capture(source, self.ring, self.on_notice, self._loaded)
        self.workers: dict[str, Worker] = {}  # replaced, never changed, so that any thread may read it
        self.meters = {"capture": self.capture.meter, "render": Meter()}  # other stages add theirs
        self.source = source
        self._frames = self.ring.reader(FAST_BACKLOG if self.live else OFFLINE_BACKLOG)
        self._render = threading.Thread(target=self._run_render, name="render", daemon=True)

    def enable(self, *kinds: type[Analyzer], options: Options | None = None) -> None:
        """Starts analyzers, or starts them anew. It returns at once; offline, call it before `start`."""
        options = options or self.options
        for kind in kinds:
            if refusal := kind.refusal(self.info, options):
                raise KinesightError(refusal)
        peers = {type(worker.analyzer) for worker in self.workers.values()} | set(kinds)
        options = replace(options, threads=_thread_share(peers, self.live), offline=not self.live)
        for kind in kinds:
            self.disable(kind.name)
            worker = Worker(
                kind(self.info, options), self.ring, self._upstream, self._publish_live, self.on_notice
            )
            self.workers = {**self.workers, kind.name: worker}
            worker.thread.start()

    def disable(self, name: str) -> None:
        if worker := self.workers.get(name):
            self.workers = {other: w for other, w in self.workers.items() if other != name}
            worker.stop()
            self._frames.poke()

    def call(self, name: str, command: Command) -> None:
        """Runs `command(analyzer)` on that analyzer's thread, if it is on, and publishes what it returns."""
        if worker := self.workers.get(name):
            worker.call(command)

    def announce(self, action: str, model: str | None = None, xyxy: XYXY | None = None) -> None:
        """Publishes something that the user did, for the recording."""
        if frame := self.ring.latest:
            event = ActionEvent(**frame.stamp(), action=action, model=model, xyxy=xyxy)
            self.on_result("user", Result.of(frame, event))

    def start(self) -> None:
        for warning in self.info.warnings:
            self.on_notice(Notice("warning", warning))
        self._render.start()
        self.capture.thread.start()

    def go_live(self) -> None:
        """Once an offline run has ended, goes on by the live rules, with all that the analyzers know."""
        self.live, self.ring.lossless = True, False
        for worker in self.workers.values():
            worker.go_live()

    def close(self) -> None:
        """Stops in any state. A thread that is stuck in a driver or a compiler is left to end by itself."""
        deadline = time.monotonic() + _CLOSE_S
        self.capture.stop()
        self.ring.close()
        self._frames.close()
        for worker in self.workers.values():
            worker.stop()
        if self.capture.thread.ident is None:
            self.source.close()
        for thread in (self.capture.thread, self._render):
            if thread.is_alive():
                thread.join(max(0.0, deadline - time.monotonic()))
        self.workers = {}  # frees the models, whoever still holds the engine

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def stage_meters(self) -> dict[str, Meter]:
        """Every stage, in the order that a frame meets them."""
        analyzers = {name: worker.meter for name, worker in self.workers.items()}
        return {"capture": self.capture.meter, **analyzers, **self.meters}

    def _loaded(self) -> bool:
        return not any(worker.loading for worker in self.workers.values())

    def _upstream(self, analyzer: Analyzer, frame: Frame) -> Mapping[str, Result]:
        workers = {name: worker for name, worker in self.workers.items() if name in analyzer.reads}
        if not self.live:
            for worker in workers.values():
                worker.await_frame(frame.position, None)
        return _results_at(frame, workers)

    def _publish_live(self, name: str, result: Result) -> None:
        self.on_result(name, result)
        if self.capture.paused or self.capture.at_end or self.info.photos:
            self._frames.poke()  # no next frame is about to show it

    def _run_render(self) -> None:
        shown: Scene | None = None
        try:
            while (item := self._frames.get(_WATCH_S)) is not Wake.CLOSED:
                if isinstance(item, Frame):
                    self.ended.clear()
                    shown = self._render_frame(item)
                elif item is Wake.END:
                    self._finish()
                else:
                    self.capture.check_stall()
                    if shown is not None and (scene := self._scene(shown.frame)).results != shown.results:
                        self.on_scene(shown := scene)
        except Exception as error:  # the thread's boundary: a listener failed
            self.on_notice(Notice("error", describe(error)))
            self.ended.set()

    def _render_frame(self, frame: Frame) -> Scene:
        for worker in self.workers.values():
            if not self.live:
                worker.await_frame(frame.position, None)
            elif worker.analyzer.every_frame:
                wait_s = frame.captured_at + _OWN_RESULT_WAIT_S - time.perf_counter()
                worker.await_frame(frame.position, wait_s)
        started_at = time.perf_counter()
        if not self.live:
            for name, result in _results_at(frame, self.workers).items():
                if result.position == frame.position:
                    self.on_result(name, result)
        scene = self._scene(frame)
        self.on_scene(scene)
        self.meters["render"].count(frame.captured_at, started_at)
        self.meters["render"].skipped = self._frames.skipped
        return scene

    def _scene(self, frame: Frame) -> Scene:
        return Scene(frame, {**frame.stored, **_results_at(frame, self.workers)})

    def _finish(self) -> None:
        for name, worker in self.workers.items():
            # Live, a seek may come at any moment, and this thread must be free to show it.
            while not worker.await_finish(_WATCH_S):
                if self._frames.waiting:
                    return
            if not self.live and worker.closing_result is not None:
                self.on_result(name, worker.closing_result)
        self.ended.set()


def _results_at(frame: Frame, workers: Mapping[str, Worker]) -> dict[str, Result]:
    found = {name: worker.result_at(frame.position) for name, worker in workers.items()}
    return {name: result for name, result in found.items() if result is not None}


def _thread_share(kinds: Iterable[type[Analyzer]], live: bool) -> int:
    """Threads for each model. Live, one core is kept for capture, recording, the tracker and the window."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    models = sum(not kind.every_frame for kind in kinds)
    return max(1, min(_MAX_MODEL_THREADS, (cores - live) // max(1, models)))
