"""The capture thread: reads the source, paces files, and brings back a live source that drops."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import replace

from pipeline.engine.meter import Meter
from pipeline.engine.ring import Ring
from pipeline.errors import describe
from pipeline.frame import Frame
from pipeline.notice import Notice
from pipeline.sources.base import Damaged, Disconnected, Source, SourceError, check_size
from pipeline.sources.retry import retries

_STALL_S = 1.5
_JUMP_S = 2.0  # a live frame stamped this far in the future shows that its clock was set
_LATE_S = 0.25  # a file this far behind its clock plays on from where it is, without a rush to catch up


class Capture:
    """Owns an open source. The transport controls may be called from any thread."""

    def __init__(
        self, source: Source, ring: Ring, notify: Callable[[Notice], None], ready: Callable[[], bool]
    ) -> None:
        self.info = source.info
        self.meter = Meter()
        self.loop = False
        self.paused = False
        self.at_end = False
        self.awaits_models = False
        self.thread = threading.Thread(target=self._run, name="capture", daemon=True)
        self._source, self._ring, self._notify, self._ready = source, ring, notify, ready
        self._changed = threading.Condition()
        self._stopping = False
        self._seek_to: float | None = None
        self._steps = 0
        self._epoch = self._source_epoch = 0
        self._last: Frame | None = None
        self._clock: float | None = None  # perf_counter() at the source's time 0
        self._time_shift_s = 0.0  # added to a live source's times, which start anew when it reconnects
        self._live_clock = math.inf  # perf_counter() at time 0, by the live frame that was least delayed
        self._interrupted = False

    @property
    def is_alive(self) -> bool:
        """Whether the source has given a frame, and has neither been lost nor ended since."""
        return self._last is not None and not (self._interrupted or self.at_end)

    def pause(self, paused: bool) -> None:
        with self._changed:
            self.paused = paused and not self.info.live
            if self.at_end and not paused:
                self._seek_to = 0.0
            self._changed.notify()

    def seek(self, time_s: float) -> None:
        with self._changed:
            self._seek_to = max(0.0, time_s)
            self._steps = 1  # show where it landed, also when paused
            self._changed.notify()

    def step(self, forward: bool = True) -> None:
        """Pause, and move by one frame."""
        with self._changed:
            self.paused = True
            if forward:
                self._steps += 1
                self._changed.notify()
            elif self._last is not None:
                self.seek(self._last.time_s - 1 / self.info.fps)

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()

    def check_stall(self) -> None:
        """Called from another thread, since this one may be stuck in a driver."""
        last = self._last
        if self.info.live and last is not None:
            silence_s = time.perf_counter() - last.captured_at
            if silence_s > max(_STALL_S, 2.5 / self.info.fps):
                self._interrupt(f"{self.info.name} has stopped sending frames.")

    def _run(self) -> None:
        try:
            if self._ring.lossless:
                self._await_models()
            while self._await_turn():
                self._next()
        except Exception as error:  # the thread's boundary: report, and let the readers finish
            self._notify(Notice("error", describe(error)))
            self.at_end = True
            self._ring.end()
        finally:
            self._source.close()

    def _await_models(self) -> None:
        while not self._ready() and self._sleep(0.01):
            self.awaits_models = True
        self.awaits_models = False

    def _await_turn(self) -> bool:
        """Waits while paused or at the end, and carries out a seek. False once stopped."""
        with self._changed:
            while not (self._stopping or self._seek_to is not None or self._may_read()):
                self._changed.wait()
                self._clock = None
            seek_to, self._seek_to = self._seek_to, None
            self._steps = max(0, self._steps - 1)
            if seek_to is not None:
                self.at_end = False
        if seek_to is not None and not self._stopping:
            self._source.seek(seek_to)
            self._epoch += 1
            self._clock = None
        return not self._stopping

    def _may_read(self) -> bool:
        return not self.at_end and (self._steps > 0 or not self.paused)

    def _next(self) -> None:
        started_at = time.perf_counter()
        try:
            frame = self._source.read()
        except Damaged as damage:
            self._notify(Notice("warning", str(damage)))
            return
        except Disconnected as cause:
            if not self.info.live:
                raise
            self._interrupt(str(cause))
            self._reconnect()
            return
        if frame is None:
            self._reach_end()
            return
        read_s = time.perf_counter() - started_at
        first = self._last is None
        if self.info.live:
            frame = self._continue_live(frame)
        elif not self._ring.lossless:
            self._pace(frame)
        self._check_size(frame)
        if frame.epoch != self._source_epoch:  # a session replays the breaks that it recorded
            self._source_epoch = frame.epoch
            self._epoch += not first
        self._last = replace(frame, epoch=self._epoch, captured_at=time.perf_counter())
        self._ring.put(self._last)
        began = time.perf_counter() - read_s
        self.meter.count(began, began)
        if first and not self.info.live:  # the first frame is on show while the models load
            self._await_models()
            self._clock = time.perf_counter() - frame.time_s

    def _reach_end(self) -> None:
        if self.loop and not self.paused and self._last is not None and self._last.index > 0:
            self.seek(0.0)
            return
        self.at_end = True
        self._ring.end()

    def _pace(self, frame: Frame) -> None:
        now = time.perf_counter()
        if self._clock is None or self.paused or now - self._clock - frame.time_s > _LATE_S:
            self._clock = now - frame.time_s
        with self._changed:
            self._changed.wait_for(
                lambda: self._stopping or self.paused or self._seek_to is not None,
                self._clock + frame.time_s - now,
            )

    def _continue_live(self, frame: Frame) -> Frame:
        """Numbers and times a live frame so that both go on evenly across reconnections and jumps."""
        if self._interrupted:
            self._interrupted = False
            self._notify(Notice("info", f"{self.info.name} is back."))
        last, now = self._last, time.perf_counter()
        latest_s = now - self._live_clock + _JUMP_S + 1 / self.info.fps
        if last is None:
            self._time_shift_s = -frame.time_s
        elif last.epoch != self._epoch or not last.time_s <= frame.time_s + self._time_shift_s <= latest_s:
            self._epoch = last.epoch + 1
            self._time_shift_s = last.time_s + now - last.captured_at - frame.time_s
        time_s = frame.time_s + self._time_shift_s
        self._live_clock = min(self._live_clock, now - time_s)
        return replace(frame, index=self.meter.frames, time_s=time_s)

    def _check_size(self, frame: Frame) -> None:
        if self._last is None or frame.size_wh == self._last.size_wh:
            return
        width, height = frame.size_wh
        check_size(self.info.name, width, height)
        self._epoch += 1
        if frame.file is None:  # an image folder may mix sizes
            self._notify(Notice("warning", f"{self.info.name} changed size to {width}×{height}."))

    def _interrupt(self, cause: str) -> None:
        if not self._interrupted:
            self._interrupted = True
            self._notify(Notice("warning", f"{cause} Waiting for it to come back."))

    def _reconnect(self) -> None:
        self._epoch += 1
        self._source.close()
        told: set[str] = set()
        for _ in retries(self._sleep):
            try:
                return self._source.open()
            except SourceError as cause:
                self._source.close()
                if not isinstance(cause, Disconnected) and str(cause) not in told:
                    told.add(str(cause))
                    self._notify(Notice("warning", f"{cause}\nStill trying to connect."))

    def _sleep(self, duration_s: float) -> bool:
        """False if it was stopped meanwhile."""
        with self._changed:
            return not self._changed.wait_for(lambda: self._stopping, duration_s)
