"""`kinesight run`: the engine without a window."""

import errno
import gc
import os
import signal
import sys
import threading
import time
from dataclasses import replace

from rich.table import Table

from app.console import STOP_SIGNALS, console, progress_bar, say
from app.osc import OscSender
from app.request import Request
from pipeline.analyzers import analyzer_class
from pipeline.engine import Engine
from pipeline.errors import KinesightError, describe
from pipeline.events import encode_line
from pipeline.frame import Result
from pipeline.notice import Notice
from pipeline.sessions.recorder import Recorder
from pipeline.sources import open_source

_POLL_S = 0.1
_PIPE_CLOSED = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)


def run_headless(request: Request, print_events: bool = True) -> int:
    """Runs to the end of the source, or to Ctrl-C. Returns the exit code."""
    osc = OscSender(*request.osc) if request.osc else None
    source = open_source(request.source or "demo", request.options)
    options = replace(request.options, track=request.options.track or source.info.first_face)
    recorder = None
    with Engine(source, options, request.realtime) as engine:
        run = _Run(engine)
        gc.disable()  # loading makes many objects and no garbage
        engine.enable(*map(analyzer_class, _wanted(request, engine)))
        run.await_models()
        gc.freeze()
        gc.enable()
        if print_events:
            engine.on_result.add(run.print_events)
        if osc is not None:
            osc.attach(engine)
        if request.record is not None:
            recorder = Recorder(engine, request.record)
            recorder.start()
        run.play(recorder)
        if not run.pipe_closed:
            run.print_summary()
    if recorder is not None:
        console.print(recorder.summary())
    return int(run.failed)


def _wanted(request: Request, engine: Engine) -> list[str]:
    options, names = engine.options, list(request.models or ())
    duration_s = engine.info.duration_s
    if options.track and duration_s is not None and options.track_at_s >= duration_s:
        raise KinesightError(
            f"--track starts at {options.track_at_s:g} s, and {engine.info.name} lasts {duration_s:.1f} s."
        )
    needs = {"--follow-gesturer": (options.follow_gesturer, "gesturer")}
    needs |= {"--line": (bool(options.lines), "vehicles"), "--signs": (bool(options.signs), "signs")}
    for option, (given, model) in needs.items():
        if given and model not in names:
            say("warning", f"{option} does nothing without --models {model}.")
    return ["face", *names] if options.track or options.follow_gesturer else names


class _Run:
    def __init__(self, engine: Engine) -> None:
        self.failed = False
        self.pipe_closed = False
        self._engine = engine
        self._stop = threading.Event()
        self._reported: set[str] = set()
        self._elapsed_s = 0.0
        self._meters = engine.stage_meters()
        engine.on_notice.add(self._report)

    def await_models(self) -> None:
        """A model that cannot load ends the run before anything is written."""
        workers = self._engine.workers.values()
        with console.status("Loading"):
            while any(worker.loading for worker in workers):
                time.sleep(0.01)
        for worker in workers:
            if worker.failure is not None:
                raise KinesightError(worker.failure)

    def play(self, recorder: Recorder | None) -> None:
        engine = self._engine
        for number in STOP_SIGNALS:
            signal.signal(number, self._interrupt)
        started = time.perf_counter()
        engine.start()
        with progress_bar() as bar:
            task = bar.add_task(engine.info.name, total=engine.info.frame_count)
            while not (engine.ended.wait(_POLL_S) or self._stop.is_set()):
                bar.update(task, completed=engine.meters["render"].frames)
                self._report_failed_models()
                working = any(worker.active for worker in engine.workers.values())
                if self.failed and not (working or (recorder and recorder.recording)):
                    break
        self._report_failed_models()
        self._meters = engine.stage_meters()
        if recorder is not None:
            recorder.stop()
        self._elapsed_s = time.perf_counter() - started

    def print_events(self, _: str, result: Result) -> None:
        if self._stop.is_set():
            return
        lines = b"".join(map(encode_line, result.events))
        try:
            while lines:  # unbuffered, so that a reader who has stopped reading cannot hold up the exit
                lines = lines[os.write(sys.stdout.fileno(), lines) :]
        except OSError as error:
            self.pipe_closed = error.errno in _PIPE_CLOSED
            if not self.pipe_closed:
                self._report(Notice("error", f"the events cannot be written: {describe(error)}"))
            self._stop.set()

    def print_summary(self) -> None:
        engine = self._engine
        frames = engine.meters["render"].frames
        if self.failed and not any(worker.meter.frames for worker in engine.workers.values()):
            return
        rate = frames / max(self._elapsed_s, 1e-3)
        console.print(f"{engine.info.name}: {frames} frames in {self._elapsed_s:.1f} s ({rate:.0f} fps)")
        table = Table("stage", box=None, pad_edge=False)
        for title in ("frames", "skipped", "ms a frame", "latency ms", "99th percentile"):
            table.add_column(title, justify="right")
        for name, meter in self._meters.items():
            figures, worker = meter.figures(), engine.workers.get(name)
            times = (f"{ms:.1f}" for ms in (figures.work_ms, figures.median_ms, figures.p99_ms))
            title = f"{name} ({worker.analyzer.provider})" if worker else name
            table.add_row(title, str(figures.frames), str(figures.skipped), *times)
        console.print(table)
        for worker in engine.workers.values():
            if line := worker.analyzer.summary():
                console.print(line)

    def _interrupt(self, number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second Ctrl-C does not wait
        self._stop.set()

    def _report(self, notice: Notice) -> None:
        self.failed |= notice.level == "error"
        say(notice.level, notice.text)

    def _report_failed_models(self) -> None:
        engine = self._engine
        for name, worker in engine.workers.items():
            if worker.failure is not None and name not in self._reported:
                self._reported.add(name)
                self._report(Notice("error", worker.failure))
