"""The engine: one source, a thread for each model, and a render thread that joins their results."""

import threading
import time
from collections.abc import Callable
from typing import Self

import cv2

from pipeline.engine.capture import Capture
from pipeline.engine.channel import Channel
from pipeline.engine.meter import Meter
from pipeline.engine.report import Outcome, Report
from pipeline.engine.ring import Ring, Wake
from pipeline.engine.team import Team, results_at
from pipeline.engine.worker import FAST_BACKLOG, OFFLINE_BACKLOG, Command, Worker
from pipeline.errors import describe
from pipeline.events import XYXY, ActionEvent
from pipeline.frame import Frame, Published, Result, Scene
from pipeline.model.spec import ModelSpec
from pipeline.notice import Notice
from pipeline.options import Options
from pipeline.sources.base import Source

QUEUED_RESULTS = 1000  # for each consumer: ten seconds of three models at 30 fps
_QUEUED_SCENES = 16
_QUEUED_NOTICES = 200

_OWN_RESULT_WAIT_S = 0.05  # live, a frame waits this long at most for an analyzer that takes every frame
_WATCH_S = 0.2
_CLOSE_S = 1.2
_FLUSH_S = 0.4  # for consumers to take their last results


class Engine:
    """Runs models over an open source, which it closes. `start_run` sets one up.

    Live, capture never waits and slow readers skip frames. Offline, nothing is skipped, and results are
    published in order of frame and then of `enable`. Cameras and streams are always live.
    """

    def __init__(self, source: Source, options: Options, realtime: bool = False) -> None:
        cv2.setNumThreads(1)  # the threads of the budget go to the models
        self.source, self.info = source, source.info
        self.options = options
        self.live = realtime or self.info.live
        self.results = Channel[Published](QUEUED_RESULTS, self.notify, not self.live, items="results")
        self.scenes = Channel[Scene](_QUEUED_SCENES, self.notify, not self.live)
        self.notices = Channel[Notice](_QUEUED_NOTICES, self.notify)
        # The picture. It alone is called on the render thread, which saves each frame a hand-over.
        self.display: Callable[[Scene], object] | None = None
        self.ended = threading.Event()  # the source ran out or failed, and every result is published
        self.failure: str | None = None  # the first error of the source, a model or a consumer
        self.ring = Ring(lossless=not self.live)
        self.capture = Capture(source, self.ring, self.notify, self.loaded)
        self.meters = {"capture": self.capture.meter, "render": Meter()}  # other stages add theirs
        self._team = Team(self.info, self.ring, self._publish_live, self.notify)
        self._frames = self.ring.reader(FAST_BACKLOG if self.live else OFFLINE_BACKLOG)
        self._render = threading.Thread(target=self._run_render, name="render", daemon=True)
        self._reached_s = 0.0
        self._display_failed = self._stopped = False

    @property
    def workers(self) -> dict[str, Worker]:
        """The models that run, with those that run only because another requires them."""
        return self._team.workers

    @property
    def wanted(self) -> dict[str, Worker]:
        """The models that were enabled, whose results are published."""
        return self._team.wanted

    def enable(self, *specs: ModelSpec) -> None:
        """Starts models, or starts them anew. It returns at once; offline, call it before `start`."""
        anew = {spec.name: spec for spec in specs}
        wanted = {name: worker.spec for name, worker in self.wanted.items()} | anew
        self._arrange(list(wanted.values()), *anew)

    def disable(self, name: str) -> None:
        """Stops a model. If another requires it, it runs on unpublished."""
        self._arrange([worker.spec for other, worker in self.wanted.items() if other != name])

    def configure(self, options: Options) -> None:
        """Gives running models new options, which may change what they require."""
        self.options = options
        self.enable()

    def call(self, name: str, command: Command) -> None:
        """Runs `command(analyzer)` on that analyzer's thread, if it is on, and publishes what it returns."""
        if worker := self.workers.get(name):
            worker.call(command)

    def announce(self, action: str, model: str | None = None, xyxy: XYXY | None = None) -> None:
        """Publishes something that the user did, for the recording."""
        if frame := self.ring.latest:
            event = ActionEvent(**frame.stamp(), action=action, model=model, xyxy=xyxy)
            self.results.publish(Published("user", Result.of(frame, event)))

    def notify(self, notice: Notice) -> None:
        """Tells the user, from any thread and without waiting. An error makes the run a failed one."""
        if notice.level == "error" and self.failure is None:
            self.failure = notice.text
        self.notices.publish(notice)

    def loaded(self) -> bool:
        return not any(worker.loading for worker in self.workers.values())

    def start(self) -> None:
        for note in self.info.notes:
            self.notify(Notice("info", note))
        for warning in self.info.warnings:
            self.notify(Notice("warning", warning))
        self._render.start()
        self.capture.thread.start()

    def go_live(self) -> None:
        """Once an offline run has ended, goes on by the live rules, with all that the analyzers know."""
        self.live, self.ring.lossless = True, False
        self._stop_waiting()
        for worker in self.workers.values():
            worker.go_live()
        self.enable()

    def report(self) -> Report:
        """How the run ended; while it is under way, how it would if it were stopped now."""
        outcome = Outcome.FINISHED if self.ended.is_set() else Outcome.STOPPED
        frames = self.meters["render"].frames
        return Report(Outcome.FAILED if self.failure else outcome, frames, self._reached_s, self.failure)

    def stop(self) -> None:
        """Stops in any state, and joins its threads. One that is stuck in a driver or a compiler is left."""
        if self._stopped:
            return
        self._stopped, deadline = True, time.monotonic() + _CLOSE_S
        self.capture.stop()
        self._stop_waiting()
        self.ring.close()
        self._frames.close()
        self._team.stop()
        if self.capture.thread.ident is None:
            self.source.close()
        for thread in (self.capture.thread, self._render):
            if thread.is_alive():
                thread.join(max(0.0, deadline - time.monotonic()))
        self._team.join(deadline)
        deadline = time.monotonic() + _FLUSH_S
        for channel in (self.scenes, self.results, self.notices):
            channel.close(deadline)

    def close(self) -> None:
        """Stops, and frees the models, whoever still holds the engine."""
        self.stop()
        self._team.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def stage_meters(self) -> dict[str, Meter]:
        """Every stage, in the order that a frame meets them."""
        analyzers = {name: worker.meter for name, worker in self.workers.items()}
        return {"capture": self.capture.meter, **analyzers, **self.meters}

    def _arrange(self, wanted: list[ModelSpec], *anew: str) -> None:
        under_way = self._render.ident is not None
        self._team.arrange(wanted, self.options.later() if under_way else self.options, anew)
        self._frames.poke()

    def _stop_waiting(self) -> None:
        self.results.stop_waiting()
        self.scenes.stop_waiting()

    def _publish_live(self, name: str, result: Result) -> None:
        self.results.publish(Published(name, result))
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
                        self._show(shown := scene)
        except Exception as error:  # the thread's boundary
            self.notify(Notice("error", describe(error)))
            self.ended.set()

    def _render_frame(self, frame: Frame) -> Scene | None:
        for worker in self.workers.values():
            if not self.live:
                worker.await_frame(frame.position, None)
            elif worker.spec.every_frame:
                wait_s = frame.captured_at + _OWN_RESULT_WAIT_S - time.perf_counter()
                worker.await_frame(frame.position, wait_s)
        if self._stopped:  # some models may not have taken this frame
            return None
        started_at = time.perf_counter()
        if not self.live:
            for name, result in results_at(frame, self.wanted).items():
                if result.position == frame.position:
                    self.results.publish(Published(name, result))
        scene = self._scene(frame)
        self._show(scene)
        self._reached_s = frame.time_s
        self.meters["render"].count(frame.captured_at, started_at)
        self.meters["render"].skipped = self._frames.skipped
        return scene

    def _scene(self, frame: Frame) -> Scene:
        return Scene(frame, {**frame.stored, **results_at(frame, self.wanted)})

    def _show(self, scene: Scene) -> None:
        try:
            if self.display is not None:
                self.display(scene)
        except Exception as error:  # the next frame may be shown all the same
            if not self._display_failed:
                self.notify(Notice("warning", f"a frame cannot be shown: {describe(error)}"))
            self._display_failed = True
        self.scenes.publish(scene)

    def _finish(self) -> None:
        for name, worker in self.workers.items():
            # Live, a seek may come at any moment, and this thread must be free to show it.
            while not worker.await_finish(_WATCH_S):
                if self._frames.waiting:
                    return
            if not self.live and name in self.wanted and worker.closing_result is not None:
                self.results.publish(Published(name, worker.closing_result))
        # A consumer may yet fail on the last results, which belongs in the report.
        while not (self.results.await_idle(_WATCH_S) or self.live or self._stopped):
            pass
        if not self._stopped:
            self.ended.set()
