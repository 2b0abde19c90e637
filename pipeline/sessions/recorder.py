"""The recorder's thread: takes frames and results from a running engine, and has them written."""

import errno
import shutil
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pipeline.engine.engine import Engine
from pipeline.engine.meter import Meter
from pipeline.engine.ring import Wake
from pipeline.engine.worker import OFFLINE_BACKLOG
from pipeline.errors import describe
from pipeline.frame import Frame, Result
from pipeline.notice import Notice
from pipeline.sessions.folders import check_new_folder, nearest_existing
from pipeline.sessions.format import ModelFacts
from pipeline.sessions.writer import SessionWriter
from pipeline.text import clock, typed_path

_BACKLOG_S = 0.75  # frames that still wait are lost in a crash, which may cost one second at most
_BACKLOG_PIXELS = 50_000_000
_IDLE_S = 0.1  # results wait this long at most when no frame comes
_DRAIN_S = 0.6  # live, the frames that are not written this long after `stop` count as dropped
_STOP_S = 10.0  # for a disk that has stopped answering
_SYNC_S = 1.0
_WARN_EVERY_S = 10.0


@dataclass(frozen=True, slots=True)
class Usage:
    size_bytes: int
    free_bytes: int


class Recorder:
    """Records one session. A failure ends the recording with a notice, and leaves the engine running."""

    def __init__(self, engine: Engine, folder: Path | str) -> None:
        folder = typed_path(folder).absolute()
        check_new_folder(folder)
        self.meter = Meter()
        self.failure: str | None = None
        self._engine = engine
        self._writer = SessionWriter(folder, engine.info)
        self.held_folder = self._writer.folder
        self._early: list[Result] = []  # of frames that are not written yet
        self._models: dict[str, ModelFacts] = {}
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._syncer = threading.Thread(target=self._sync, name="recorder-sync", daemon=True)
        self._done = threading.Event()
        self._stopped_at: float | None = None
        self._last_wanted: Frame | None = None
        self._taken: Frame | None = None
        self._warned_at = -_WARN_EVERY_S

    @property
    def folder(self) -> Path:
        return self.held_folder.path

    @property
    def recording(self) -> bool:
        return self._thread.is_alive()

    @property
    def on_disk(self) -> bool:
        """Whether there is a session to open."""
        return self._writer.on_disk

    @property
    def frames(self) -> int:
        return self._writer.frames

    @property
    def dropped(self) -> int:
        return self.meter.skipped

    @property
    def elapsed_s(self) -> float:
        return self._writer.duration_s

    def time_of(self, frame: Frame) -> float:
        """Where a frame of the engine's lies in the session, for a label."""
        return self._writer.clock.time_of(frame)

    def usage(self) -> Usage:
        size = free = 0
        with suppress(OSError):  # the disk may have been pulled out
            free = shutil.disk_usage(nearest_existing(self.folder)).free
            size = sum(path.stat().st_size for path in self.folder.glob("[!.]*"))
        return Usage(size, free)

    def summary(self) -> str:
        if not self.on_disk:
            return "Nothing was recorded."
        dropped = f", {self.dropped} dropped" if self.dropped else ""
        dropped += f", {self._results.lost} results lost" if self._results.lost else ""
        return f"Recorded {clock(self.elapsed_s)} ({self.frames} frames{dropped}) to {self.folder}"

    def start(self) -> None:
        """Records from the frame on show, or from the first if the engine has not started."""
        engine = self._engine
        width, height = engine.info.size_wh
        backlog = max(2, min(int(_BACKLOG_S * engine.info.fps), _BACKLOG_PIXELS // (width * height)))
        self._results = engine.results.mailbox("the recording")
        self._reader = engine.ring.reader(
            backlog if engine.live else OFFLINE_BACKLOG, from_latest=True, urgent=True
        )
        engine.meters["recorder"] = self.meter
        self._thread.start()
        self._syncer.start()

    def stop(self) -> None:
        """Writes the frames captured until now, and closes the session. Harmless a second time."""
        if self.recording:
            if self._stopped_at is None:
                self._last_wanted, self._stopped_at = self._engine.ring.latest, time.monotonic()
            self._reader.poke()
            self._thread.join(_STOP_S)
        if self._engine.meters.get("recorder") is self.meter:
            del self._engine.meters["recorder"]

    def _run(self) -> None:
        try:
            self._record()
        except Exception as error:  # the thread's boundary: the live view goes on
            self._fail(error)
        self._reader.close()
        self._results.close()
        try:
            self._writer.close(self.dropped, self.failure)
        except Exception as error:  # as above; a disk that is full fails here a second time
            self._fail(error)
        self._done.set()
        self._syncer.join()

    def _record(self) -> None:
        while not self._finished() and (item := self._reader.get(_IDLE_S)) is not Wake.CLOSED:
            if isinstance(item, Frame):
                self._taken, started_at = item, time.perf_counter()
                self._writer.write_frame(item, self._count_drops())
                self.meter.count(item.captured_at, started_at)
            self._write_results()
            self._writer.check_folder()
        self._write_results()

    def _finished(self) -> bool:
        """Whether `stop` was called, and the frames that came before it are taken or out of time."""
        if self._stopped_at is None:
            return False
        wanted, taken = self._last_wanted, self._taken
        if wanted is None or (taken is not None and taken.position >= wanted.position):
            return True
        if self._engine.live and time.monotonic() - self._stopped_at > _DRAIN_S:
            same_shot = taken is not None and taken.epoch == wanted.epoch
            self.meter.skipped += wanted.index - taken.index if taken and same_shot else self._reader.waiting
            return True
        return False

    def _count_drops(self) -> int:
        dropped = self._reader.skipped - self.meter.skipped
        self.meter.skipped += dropped
        if dropped and time.monotonic() - self._warned_at > _WARN_EVERY_S:
            self._warned_at = time.monotonic()
            text = "The recording is dropping frames: the processor or the disk cannot keep up."
            self._engine.notify(Notice("warning", text))
        return dropped

    def _write_results(self) -> None:
        reached = self._writer.clock.reached
        results, self._early = self._early, []
        for name, result in self._results.take_all():
            results.append(result)
            if worker := self._engine.workers.get(name):
                self._models = {
                    **self._models,
                    name: ModelFacts(worker.status.version, worker.status.provider),
                }
        for result in filter(lambda result: result.events, results):
            if reached is not None and result.position <= reached:
                self._writer.write_result(result)
            else:
                self._early.append(result)
        self._writer.note_models(self._models)

    def _sync(self) -> None:
        while not self._done.wait(_SYNC_S):
            self._writer.sync()

    def _fail(self, error: Exception) -> None:
        if self.failure is None:
            full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
            cause = "the disk is full." if full else describe(error)
            kept = f" The first {self.elapsed_s:.1f} s are kept in {self.folder}." if self.on_disk else ""
            self.failure = f"The recording has stopped: {cause}{kept}"
            self._engine.notify(Notice("error", self.failure))
