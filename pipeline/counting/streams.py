"""Counts a stream or a camera into a study, for as long as it takes."""

import threading
import time
from collections.abc import Callable

from pipeline.analyzers.vehicles.analyzer import RunDetail
from pipeline.analyzers.vehicles.spec import TRACKS_ONLY, VEHICLES
from pipeline.counting.cameras import Cameras
from pipeline.engine.engine import Engine
from pipeline.engine.start import start_run
from pipeline.errors import describe
from pipeline.frame import Published
from pipeline.notice import Notice
from pipeline.opening import await_source
from pipeline.options import Options
from pipeline.traffic.live import COMMIT_S, LiveLog
from pipeline.traffic.pictures import jpeg
from pipeline.traffic.study import Camera, Study


class StreamCount:
    """It has a thread of its own, which waits for a camera that is down."""

    def __init__(
        self,
        spec: str,
        options: Options,
        study: Study,
        cameras: Cameras,
        notify: Callable[[Notice], object],
    ) -> None:
        self.camera: Camera | None = None  # once it has answered
        self.live = True  # until the source says otherwise
        self._spec, self._options, self._study = spec, options.set(TRACKS_ONLY, True), study
        self._cameras, self._notify = cameras, notify
        self._stopping = threading.Event()
        self.thread = threading.Thread(target=self._run, name="counting", daemon=True)
        self.thread.start()

    def stop(self) -> None:
        self._stopping.set()

    def _run(self) -> None:
        try:
            source = await_source(
                self._spec, self._options, self._notify, lambda s: not self._stopping.wait(s)
            )
            if source is None:
                return
            info, self.live = source.info, source.info.live
            try:
                self._log = LiveLog(
                    self._cameras.of_stream(info), self._study, info.started_at if info.live else None
                )
                self.camera = self._log.camera
                self._cameras.keep(self.camera)
            except BaseException:
                source.close()
                raise
            with start_run(source, self._options, [VEHICLES.name], self._attach) as engine:
                self._watch(engine)
            self._log.commit()
        except Exception as error:  # the thread's boundary: the other cameras go on
            self._notify(Notice("error", describe(error)))

    def _attach(self, engine: Engine) -> None:
        self._notices = engine.notices.mailbox("counting")
        engine.results.subscribe("the study", self._take)

    def _take(self, published: Published) -> None:
        if isinstance(detail := published.result.detail, RunDetail):
            self._log.add(detail.findings)

    def _watch(self, engine: Engine) -> None:
        pictured, due = False, time.monotonic()
        while True:
            due = max(due + COMMIT_S, time.monotonic())
            over = self._stopping.wait(due - time.monotonic()) or engine.ended.is_set() or engine.failure
            self._log.commit()
            if not pictured and (frame := engine.ring.latest) and frame.color_rgb is not None:
                self._cameras.keep(self._log.camera, jpeg(frame.color_rgb))
                pictured = True
            for notice in self._notices.take_all():
                self._notify(notice)
            if over:
                return
