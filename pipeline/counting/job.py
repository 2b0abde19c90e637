"""A whole `kinesight count`: from sources, through a study, to an output that is kept current."""

import hashlib
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from pipeline.analyzers.vehicles.analyzer import chosen_classes
from pipeline.analyzers.vehicles.spec import VEHICLE_WEIGHTS
from pipeline.counting.cameras import Cameras, Wishes, site_for, sort_sources
from pipeline.counting.pieces import Detector, tasks_left
from pipeline.counting.streams import StreamCount
from pipeline.counting.workers import Workers, cores
from pipeline.errors import KinesightError, describe
from pipeline.notice import Notice
from pipeline.options import Options
from pipeline.storage import try_writing
from pipeline.traffic.counts import Counts, Query
from pipeline.traffic.reports import save_report
from pipeline.traffic.study import SUFFIX, Camera, Study, is_study
from pipeline.traffic.tables import Format, Report
from pipeline.urls import is_url, url_key

_POLL_S = 0.1
_SAVE_S = 5.0  # at least, between two savings of an output that is still growing
_SAVING_SHARE = 0.1  # of the time, at most
_JOIN_S = 3.0


@dataclass(frozen=True, slots=True)
class Order:
    sources: Sequence[str]
    output: Path
    wishes: Wishes = field(default_factory=Wishes)
    form: Format = field(default_factory=Format)
    options: Options = field(default_factory=Options)
    study: Path | None = None
    scheduler: str | None = None
    jobs: int | None = None
    force: bool = False
    identity: str = ""  # the same for the same command


@dataclass(slots=True)
class _Counted:
    study: Study
    query: Query
    camera: Camera


class Job:
    """Making one checks the order and reads the sources' headers. `run` does the rest."""

    def __init__(self, order: Order, notify: Callable[[Notice], object]) -> None:
        self.failed = self.unfinished = False
        self.study_path: Path | None = None  # where new tracks go
        self._order, self._tell, self._told = order, notify, set[str]()
        self._stack, self._counted = ExitStack(), dict[object, _Counted]()
        self._streams: list[StreamCount] = []
        self._workers: Workers | None = None
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stack.close()

    def run(self, stopped: Callable[[], bool], progress: Callable[[float, float], object]) -> list[Counts]:
        """Runs to the end of the files, or until it is stopped. Gives the counts that it saved."""
        due = time.monotonic() + _SAVE_S
        while not stopped() and (self._busy() or any(stream.thread.is_alive() for stream in self._streams)):
            if self._workers is not None and self._busy():
                for failure in self._workers.collect(_POLL_S):
                    self._notify(Notice("error", failure), once=True)
                progress(self._workers.done_s, self._workers.total_s)
            else:
                time.sleep(_POLL_S)
            if (began := time.monotonic()) >= due:
                try:
                    self._save()
                except (OSError, KinesightError) as error:  # as when a spreadsheet program has it open
                    text = f"{self._order.output} is not kept current for now: {describe(error)}"
                    self._notify(Notice("warning", text), once=True)
                due = time.monotonic() + max(_SAVE_S, (time.monotonic() - began) / _SAVING_SHARE)
        self.unfinished = self._busy() or any(s.thread.is_alive() and not s.live for s in self._streams)
        self._stop()
        return self._save()

    def _prepare(self) -> None:
        order, sources = self._order, sort_sources(self._order.sources)
        if order.output.is_dir():
            raise KinesightError(f"{order.output} is a folder. Give --output a file name.")
        if order.wishes.start and sources.streams:
            raise KinesightError("--start is for files. A stream has the time of this computer's clock.")
        given = [self._stack.enter_context(Study(path)) for path in sources.studies]
        if len(given) < len(set(order.sources)):
            self.study_path = order.study or order.output.with_suffix(SUFFIX)
            if not is_study(self.study_path):
                raise KinesightError(f"a study is a file whose name ends in {SUFFIX}, not {self.study_path}.")
        elif order.study is not None:
            raise KinesightError("--study is where new tracks go, and there is no footage to find any in.")
        order.output.parent.mkdir(parents=True, exist_ok=True)
        try_writing(order.output.parent)
        self._study = self._open_study(self.study_path) if self.study_path else given[0]
        self._may_replace = self._digest() if order.force else None
        self._check_output()
        for study in given:
            for camera in study.cameras():
                chosen_classes(camera.labels, order.options)
                site, started_at = site_for(camera, order.wishes), order.wishes.start or camera.started_at
                self._count(study, replace(camera, site=site, started_at=started_at))
        if self.study_path is None:
            return

        detector = Detector.load(order.options[VEHICLE_WEIGHTS], order.options.device)
        chosen_classes(detector.labels, order.options)
        cameras = Cameras(self._study, order.wishes, detector.labels, self._notify)
        found = [cameras.of_folder(folder) for folder in sources.folders]
        found += [
            cameras.of_files(paths) for paths in (sources.files, *([s] for s in sources.sessions)) if paths
        ]
        filmed = {camera.key: camera for camera in found if camera is not None}.values()
        tasks = [
            task
            for camera in filmed
            for task in tasks_left(self._study, camera, detector, fps=order.wishes.fps)
        ]
        for camera in filmed:
            self._count(self._study, camera)
        self._workers = Workers(self._study, tasks, order.jobs or cores(), scheduler=order.scheduler)
        self._stack.callback(self._stop)

        for spec in sources.streams:
            # What it counted before stays in the output while it is down.
            if is_url(spec) and (known := self._study.camera(url_key(spec))):
                self._count(self._study, replace(known, site=site_for(known, order.wishes)))
            self._streams.append(StreamCount(spec, order.options, self._study, cameras, self._notify))

    def _open_study(self, path: Path) -> Study:
        def close() -> None:
            unused = not existed and not study.cameras()
            study.close()
            if unused:
                path.unlink()

        existed, study = path.exists(), Study(path, create=True)
        self._stack.callback(close)
        return study

    def _count(self, study: Study, camera: Camera) -> None:
        key = study.path.resolve(), camera.key
        self._counted.setdefault(key, _Counted(study, Query(study), camera)).camera = camera

    def _busy(self) -> bool:
        return self._workers is not None and self._workers.left > 0

    def _stop(self) -> None:
        for stream in self._streams:
            stream.stop()
        if self._workers is not None:
            self._workers.close()
        deadline = time.monotonic() + _JOIN_S
        for stream in self._streams:
            stream.thread.join(max(0.0, deadline - time.monotonic()))

    def _notify(self, notice: Notice, once: bool = False) -> None:
        self.failed |= notice.level == "error"
        if not (once and notice.text in self._told):
            self._tell(notice)
        if once:
            self._told.add(notice.text)

    def _digest(self, path: Path | None = None) -> str | None:
        path = path or self._order.output
        return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else None

    def _check_output(self) -> None:
        digest, order = self._digest(), self._order
        if digest not in (None, self._may_replace) and not self._study.wrote(order.identity, digest or ""):
            raise KinesightError(f"{order.output} exists. Choose another name, or replace it with --force.")

    def _save(self) -> list[Counts]:
        for stream in self._streams:
            if stream.camera is not None:
                self._count(self._study, stream.camera)
        reports, names = [], list[str]()
        for counted in self._counted.values():
            camera = counted.camera
            names.append(camera.name)
            if (namesakes := names.count(camera.name)) > 1:
                camera = replace(camera, name=f"{camera.name} ({namesakes})")
            counts = counted.query.counts(camera, chosen_classes(camera.labels, self._order.options))
            reports.append(Report(counts, counted.study.picture(camera.key)))

        def note(draft: Path) -> None:
            self._check_output()
            self._study.note_output(self._order.identity, self._digest(draft) or "")

        if reports:
            save_report(self._order.output, reports, self._order.form, note)
        return [report.counts for report in reports]
