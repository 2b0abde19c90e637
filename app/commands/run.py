"""`kinesight run`: the engine without a window."""

import gc
import signal
import sys
import time

from app.commands.run_summary import print_summary
from app.console import console, progress_bar, say
from app.request import Request
from app.signals import STOP_SIGNALS
from pipeline.engine.channel import Consumer
from pipeline.engine.engine import Engine
from pipeline.engine.report import Outcome
from pipeline.engine.start import start_run
from pipeline.frame import Published
from pipeline.notice import Notice
from pipeline.opening import await_source, open_source
from pipeline.outputs.json_lines import JsonLines
from pipeline.outputs.osc import OscSender
from pipeline.sessions.recorder import Recorder
from pipeline.sources.base import Source

_POLL_S = 0.1


def run_headless(request: Request, print_events: bool = True) -> int:
    """Runs to the end of the source, or to a signal. Returns the exit code."""
    run = _Run(request, print_events)
    source = run.open()
    if source is None:
        say("info", "Stopped while waiting, so nothing was recorded.")
        return 0
    gc.disable()  # loading makes many objects and no garbage
    with console.status("Loading"):
        engine = start_run(
            source, request.options, request.models or (), run.attach, realtime=request.realtime
        )
    with engine:
        run.watch(engine)
        return run.conclude(engine)


class _Run:
    def __init__(self, request: Request, print_events: bool) -> None:
        self._request, self._print_events = request, print_events
        self._osc = OscSender(*request.osc) if request.osc else None
        self._printer: JsonLines | None = None
        self._stdout: Consumer[Published] | None = None
        self._recorder: Recorder | None = None
        self._signal: signal.Signals | None = None

    def open(self) -> Source | None:
        """A recording may be started before its camera, as after a power cut. None if it is stopped first."""
        spec, options = self._request.source or "demo", self._request.options
        if self._request.record is None:
            return open_source(spec, options)
        return await_source(spec, options, self._say_waiting, self._sleep)

    def attach(self, engine: Engine) -> None:
        gc.freeze()
        gc.enable()
        self._notices = engine.notices.mailbox("stderr")
        for option in engine.options.values:
            if option.needs is not None and option.needs not in engine.workers:
                say("warning", f"{option.flag} does nothing without --models {option.needs}.")
        if self._print_events:
            self._printer = JsonLines(sys.stdout.fileno())
            self._stdout = engine.results.subscribe("stdout", self._printer)
        if self._osc is not None:
            self._osc.attach(engine)
            self._osc.start()
        if self._request.record is not None:
            self._recorder = Recorder(engine, self._request.record)
            self._recorder.start()
        self._catch_signals()
        self._started_at = time.perf_counter()

    def watch(self, engine: Engine) -> None:
        """Shows progress and notices until the run is over."""
        with progress_bar() as bar:
            task = bar.add_task(engine.info.name, total=engine.info.frame_count)
            while not (engine.ended.wait(_POLL_S) or self._is_cut_short(engine)):
                bar.update(task, completed=engine.meters["render"].frames)
                self._say_notices()

    def conclude(self, engine: Engine) -> int:
        """Stops the run, says how it ended, and returns the exit code."""
        meters, elapsed_s = engine.stage_meters(), time.perf_counter() - self._started_at
        if engine.ended.is_set():
            if self._recorder is not None:
                self._recorder.stop()
            # A live run does not wait for a slow reader, so its last events may still be queued.
            while self._signal is None and not engine.results.await_idle(_POLL_S):
                self._say_notices()
        engine.stop()
        if self._osc is not None:
            self._osc.close()
        if self._recorder is not None:
            self._recorder.stop()
        report = engine.report()
        self._say_notices()
        if not self._reader_gone():
            print_summary(engine, meters, elapsed_s)
        if self._recorder is not None:
            console.print(self._recorder.summary())
        # A camera has no end but a signal. A file that is stopped by another program is a job left undone.
        undone = report.outcome is Outcome.STOPPED or bool(self._stdout and self._stdout.lost)
        if report.outcome is Outcome.FAILED:
            return 1
        if undone and not engine.info.live and self._signal not in (None, signal.SIGINT):
            return 128 + (self._signal or 0)
        return 0

    def _is_cut_short(self, engine: Engine) -> bool:
        if self._signal is not None or self._reader_gone() or (self._stdout and self._stdout.failure):
            return True
        recording = self._recorder is not None and self._recorder.recording
        working = recording or any(worker.active for worker in engine.wanted.values())
        return engine.failure is not None and not working

    def _reader_gone(self) -> bool:
        return self._printer is not None and self._printer.reader_gone

    def _say_notices(self) -> None:
        for notice in self._notices.take_all():
            say(notice.level, notice.text)

    def _say_waiting(self, notice: Notice) -> None:
        self._catch_signals()
        say(notice.level, notice.text)

    def _sleep(self, duration_s: float) -> bool:
        until = time.monotonic() + duration_s
        while self._signal is None and time.monotonic() < until:
            time.sleep(_POLL_S)
        return self._signal is None

    def _catch_signals(self) -> None:
        for number in STOP_SIGNALS:
            signal.signal(number, self._interrupt)

    def _interrupt(self, number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second Ctrl-C does not wait
        self._signal = signal.Signals(number)
