"""Keeps one camera's counts current on a thread of its own, for the window."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from queue import Empty, SimpleQueue

from msgspec.structs import replace

from pipeline.analyzers.vehicles.spec import VEHICLE_WEIGHTS
from pipeline.counting.pieces import Detector, tasks_left
from pipeline.counting.workers import Workers, cores
from pipeline.errors import describe
from pipeline.notice import Notice
from pipeline.options import Options
from pipeline.traffic.counts import Counts, Query, RoadUser
from pipeline.traffic.findings import Findings
from pipeline.traffic.live import COMMIT_S, LiveLog
from pipeline.traffic.reports import save_report
from pipeline.traffic.review import for_review
from pipeline.traffic.site import Site
from pipeline.traffic.study import Camera, Study
from pipeline.traffic.tables import Format, Report

_POLL_S = 0.1
_COUNTING_SHARE = 0.1  # of the time, at most, for recounts that the user did not ask for
_CLOSE_S = 5.0


@dataclass(frozen=True, slots=True)
class Counted:
    counts: Counts
    review: list[tuple[RoadUser, str]]  # each with why it is doubtful


class Desk:
    """Its methods return at once, and are carried out in order. The callbacks run on its thread."""

    def __init__(
        self,
        study: Study,
        camera: Camera,
        counted: Callable[[Counted], object],
        notify: Callable[[Notice], object],
    ) -> None:
        self.study, self.camera = study, camera
        self.progress: float | None = None  # of the analysis, from 0 to 1, while one is under way
        self._counted, self._notify = counted, notify
        self._query, self._classes = Query(study), tuple[str, ...]()
        self._jobs: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._workers: Workers | None = None
        self._log: LiveLog | None = None
        self._run: object = None
        self._due: float | None = 0.0  # when to count again
        self._rest_s = self._committed_at = 0.0
        self._thread = threading.Thread(target=self._serve, name="study", daemon=True)
        self._thread.start()

    def submit(self, job: Callable[[], object]) -> None:
        """Runs something that may change the counts, and counts again."""

        def run() -> None:
            self._due = 0.0
            job()

        self._jobs.put(run)

    def choose(self, classes: tuple[str, ...]) -> None:
        self.submit(lambda: setattr(self, "_classes", classes))

    def set_site(self, site: Site) -> None:
        self.submit(lambda: self._keep(replace(self.camera, site=site, edited=True)))

    def set_start(self, started_at: datetime | None) -> None:
        self.submit(lambda: self._keep(replace(self.camera, started_at=started_at, edited=True)))

    def analyse(self, source: Path | str, options: Options) -> None:
        """Analyses what the study lacks of the camera's one clip, which `source` opens."""

        def start() -> None:
            self._halt()
            self.progress = 0.0
            detector = Detector.load(options[VEHICLE_WEIGHTS], options.device)
            self._keep(replace(self.camera, labels=detector.labels))
            tasks = tasks_left(self.study, self.camera, detector, source, options.fps)
            self._workers = Workers(self.study, tasks, max(1, cores() // 2), "threads")

        self.progress = 0.0
        self.submit(start)

    def halt(self) -> None:
        """Stops the analysis. The pieces that are done stay."""
        self._jobs.put(self._halt)

    def hear(self, run: object, started_at: datetime, labels: tuple[str, ...], findings: Findings) -> None:
        """Takes what a live camera's frame showed. Another `run` has another tracker."""

        def add() -> None:
            if self._log is None or run is not self._run:
                self._commit()
                self._log, self._run = (
                    LiveLog(replace(self.camera, labels=labels), self.study, started_at),
                    run,
                )
                self._keep(self._log.camera)
            self._log.add(findings)

        self._jobs.put(add)

    def save(self, path: Path, form: Format, done: Callable[[], object] = lambda: None) -> None:
        def write() -> None:
            self._commit()
            counts = self._query.counts(self.camera, self._classes)
            save_report(path, [Report(counts, self.study.picture(self.camera.key))], form)
            done()

        self._jobs.put(write)

    def close(self) -> None:
        """Carries out what was asked before."""
        self._jobs.put(None)
        self._thread.join(_CLOSE_S)

    def _serve(self) -> None:
        job: Callable[[], object] | None = self._tend
        while job is not None:
            self._guarded(job)
            job = self._tend
            with suppress(Empty):
                job = self._jobs.get(timeout=0 if self._due == 0 else _POLL_S)
            if job is not None and time.monotonic() - self._committed_at > COMMIT_S:
                self._guarded(self._tend)
        for job in (self._halt, self._commit, self.study.close):
            self._guarded(job)

    def _guarded(self, job: Callable[[], object]) -> None:
        try:
            job()
        except Exception as error:  # the thread's boundary
            self._notify(Notice("error", describe(error)))
            if self._workers is None:
                self.progress = None

    def _tend(self) -> None:
        began = time.monotonic()
        if began - self._committed_at >= COMMIT_S:
            self._commit()
        if (workers := self._workers) is not None:
            before = workers.left
            for failure in dict.fromkeys(workers.collect(0)):
                self._notify(Notice("error", failure))
            if workers.left < before:
                self._due = began + self._rest_s * bool(workers.left) if self._due is None else self._due
        if self._due is not None and began >= self._due:
            self._due = None
            counts = self._query.counts(self.camera, self._classes)
            self._counted(Counted(counts, for_review(counts)))
            self._rest_s = (time.monotonic() - began) / _COUNTING_SHARE
        if workers is not None and workers.left:
            self.progress = workers.done_s / workers.total_s
        elif workers is not None and self._due is None:
            self._halt()

    def _commit(self) -> None:
        self._committed_at = time.monotonic()
        if self._log is not None and self._log.commit() and self._due is None:
            self._due = self._committed_at + self._rest_s

    def _halt(self) -> None:
        if self._workers is not None:
            self._workers.close()
        self._workers = self.progress = None

    def _keep(self, camera: Camera) -> None:
        self.camera = camera
        self.study.keep_camera(camera)
