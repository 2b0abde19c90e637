"""Sources whose driver runs in a process of its own."""

import logging
import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from calibration.defaults import KINECT_V1_DISPARITY
from calibration.geometry import disparity_to_mm
from pipeline.errors import log
from pipeline.frame import Frame
from pipeline.sources.base import Damaged, Disconnected, Source, SourceError
from pipeline.sources.depth.messages import Description, Request, Shot

START_TIMEOUT_S = 15.0
_LIVE_TIMEOUT_S = 2.0
_RECORDING_TIMEOUT_S = 10.0
_STOP_TIMEOUT_S = 1.3
_READ_ON_S = 3.0  # a seek this far ahead reads on; any other starts the recording again
_SEEK_MARGIN_S = 0.5
_PIPE_BYTES = 1 << 20  # each read of the pipe waits for the interpreter lock, so the fewer the better


class DriverLost(Exception):
    """The driver's process crashed or went silent."""


class DriverProcess:
    """One run of the driver's process."""

    def __init__(self, request: Request) -> None:
        root = str(Path(__file__).resolve().parents[3])
        path = os.pathsep.join(filter(None, [root, os.environ.get("PYTHONPATH")]))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "pipeline.sources.depth.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if log.isEnabledFor(logging.DEBUG) else subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"},
            pipesize=_PIPE_BYTES,
        )
        assert self._process.stdin and self._process.stdout
        self._stdin, self._live = self._process.stdin, not request.recording
        self._answers: deque[Any] = deque()
        self._changed = threading.Condition()
        self._stopping = False
        with suppress(OSError):
            pickle.dump(request, self._stdin)
            self._stdin.flush()
        threading.Thread(target=self._drain, args=(self._process.stdout,), name="depth", daemon=True).start()

    def answer(self, timeout_s: float) -> Any:
        """The next answer. Raises the driver's own errors."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._answers, timeout_s):
                raise DriverLost
            if isinstance(self._answers[0], Exception):
                raise self._answers[0]
            self._changed.notify_all()
            return self._answers.popleft()

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
        with suppress(OSError):
            self._stdin.close()
        try:
            self._process.wait(_STOP_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(0.3)

    def _drain(self, pipe: IO[bytes]) -> None:
        with pipe, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._put(pickle.load(pipe))
        self._put(DriverLost())

    def _put(self, answer: object) -> None:
        """A recording waits for its reader. A live sensor's newer shot replaces one that is still waiting."""
        with self._changed:
            if not self._live:
                self._changed.wait_for(lambda: self._stopping or len(self._answers) < 2)
            elif self._answers and isinstance(answer, Shot) and isinstance(self._answers[-1], Shot):
                self._answers.pop()
            if not self._stopping:
                self._answers.append(answer)
                self._changed.notify_all()


class DriverSource(Source):
    """A depth sensor or an OpenNI2 recording."""

    def __init__(self, request: Request, name: str) -> None:
        self._request, self._name = request, name
        self._process: DriverProcess | None = None
        self.disparity = KINECT_V1_DISPARITY  # for a driver that gives raw values
        self.gives_raw_disparity = False
        self._ahead: list[Shot] = []
        self._index, self._start_s = -1, 0.0  # of a live sensor
        self.last_shot: Shot | None = None  # as the driver gave it, for calibration

    def open(self) -> None:
        description = self._start(self._request)
        self.gives_raw_disparity = description.raw_disparity
        started_at = datetime.now().astimezone() if description.info.live else None
        self.info = replace(description.info, started_at=started_at)

    def read(self) -> Frame | None:
        shot = self._ahead.pop(0) if self._ahead else self._next_shot()
        if shot is None:
            return None
        self.last_shot, depth = shot, shot.depth
        if depth is not None and self.gives_raw_disparity:
            depth = disparity_to_mm(depth, self.disparity)
        if not self.info.live:
            return Frame(shot.index, shot.time_s, shot.color, depth)
        self._index += 1
        self._start_s = self._start_s if self._index else shot.time_s
        return Frame(self._index, shot.time_s - self._start_s, shot.color, depth)

    def seek(self, time_s: float) -> None:
        if self.info.live:
            return super().seek(time_s)
        time_s = min(time_s, self.info.duration_s or time_s)
        last = self.last_shot
        if self._process is None or last is None or not 0 < time_s - last.time_s < _READ_ON_S:
            self._start(replace(self._request, start_s=time_s - _SEEK_MARGIN_S))
            last = None
        # The shots on both sides of the time are read, and the nearer one comes next.
        around = [shot for shot in (last, *self._ahead) if shot]
        self._ahead = []
        with suppress(Damaged):
            while (not around or around[-1].time_s < time_s) and (shot := self._next_shot()):
                around = [*around[-1:], shot]
        nearest = min(range(len(around)), key=lambda i: abs(around[i].time_s - time_s), default=0)
        self._ahead, self.last_shot = around[nearest:], None

    def close(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.stop()

    def _start(self, request: Request) -> Description:
        self.close()
        self._index, self._start_s, self._ahead, self.last_shot = -1, 0.0, [], None
        self._process = DriverProcess(request)
        try:
            description: Description = self._process.answer(START_TIMEOUT_S + max(0.0, request.start_s))
        except DriverLost:
            self.close()
            if request.recording:
                raise SourceError(f"{self._name} is not an OpenNI recording, or it is damaged.") from None
            raise SourceError(
                f"The driver of {self._name} crashed or hung. Unplug the sensor and plug it in again."
            ) from None
        except BaseException:
            self.close()
            raise
        return description

    def _next_shot(self) -> Shot | None:
        if self._process is None:
            return None
        live = self.info.live
        timeout_s = _RECORDING_TIMEOUT_S if not live or self._index < 0 else _LIVE_TIMEOUT_S
        try:
            shot: Shot | None = self._process.answer(timeout_s)
        except (DriverLost, SourceError):
            if live:
                raise Disconnected(
                    f"{self.info.name} stopped sending pictures. Check its USB cable and its power supply."
                ) from None
            self.close()
            raise Damaged(f"{self._name} is damaged or cut short: its last frames cannot be read.") from None
        if shot is None:
            self.close()
        return shot
