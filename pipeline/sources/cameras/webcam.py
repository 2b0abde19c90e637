"""Webcams, through OpenCV's capture back ends."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline.frame import Frame
from pipeline.options import MAX_FPS
from pipeline.sources.base import Device, Disconnected, Finding, Source, SourceError, SourceInfo
from pipeline.sources.cameras.backend import BACKEND
from pipeline.sources.cameras.permission import ask_for_camera

_DEFAULT_FPS = 30.0
_WAKING_TRIES = 3  # DirectShow and AVFoundation wait a second for a frame, and the first may take longer
_MEASURED_FRAMES = 9
_MEASURING_S = 1.0  # at most, for a slow camera


def find_webcams() -> list[Device]:
    from cv2_enumerate_cameras import enumerate_cameras

    cameras = sorted(enumerate_cameras(BACKEND.api), key=lambda camera: camera.index)
    return [Device(f"webcam:{camera.index}", camera.name) for camera in cameras]


def check_backend() -> Finding:
    problem = BACKEND.problem()
    return Finding("Webcam back end", problem is None, problem or BACKEND.name)


def check_webcams() -> Iterator[Finding]:
    """Takes a frame from each camera."""
    devices = find_webcams()
    if not devices:
        yield Finding("Webcam", False, "none is plugged in; `kinesight demo` needs none")
    for device in devices:
        try:
            with closing(WebcamSource(_number(device))) as camera:
                camera.open()
        except SourceError as error:
            yield Finding("Webcam", False, f"{device.spec}: {error}")
        else:
            (width, height), fps = camera.info.size_wh, camera.info.fps
            yield Finding("Webcam", True, f"{device.spec}: {device.name}, {width}×{height} at {fps:g} fps")


class WebcamSource(Source):
    """The camera with that number, or the first. It takes the nearest size and rate that it has."""

    def __init__(
        self, number: int | None = None, size_wh: tuple[int, int] | None = None, fps: float | None = None
    ) -> None:
        self._number, self._size_wh, self._fps = number, size_wh, fps
        self._device: Device | None = None
        self._camera: cv2.VideoCapture | None = None

    def open(self) -> None:
        if problem := BACKEND.problem():
            raise SourceError(problem)
        self._device = device = self._find()
        if sys.platform == "darwin":
            ask_for_camera()
        self._camera = cv2.VideoCapture(_number(device), BACKEND.api)
        for setting in BACKEND.settings(self._size_wh, self._fps or _DEFAULT_FPS):
            self._camera.set(*setting)
        awake = any(self._take() is not None for _ in range(_WAKING_TRIES))
        fps = self._measure_fps() if awake else None
        self._index = -1
        self._first = self._next_frame() if fps else None
        if fps is None or self._first is None:
            self.close()
            raise SourceError(f"{device.name} gives no picture. {_likely_cause(_number(device))}")
        self.info = SourceInfo(
            name=device.name,
            key=f"{device.spec} {device.name}",
            size_wh=self._first.size_wh,
            fps=fps,
            live=True,
            faces_user=True,
            started_at=datetime.now().astimezone(),
        )

    def read(self) -> Frame:
        frame, self._first = self._first or self._next_frame(), None
        if frame is None:
            raise Disconnected(f"{self.info.name} was unplugged, or has stopped.")
        return frame

    def close(self) -> None:
        if self._camera is not None:
            self._camera.release()
            self._camera = None

    def _find(self) -> Device:
        """After a replug the camera may have another number, so it is then found by its name."""
        devices = find_webcams()
        if self._device is not None:
            matches = [d for d in devices if d == self._device] or [
                d for d in devices if d.name == self._device.name
            ]
        else:
            matches = [d for d in devices if self._number is None or d.spec == f"webcam:{self._number}"]
        if matches:
            return matches[0]
        if self._device is not None:
            raise Disconnected(f"{self._device.name} is unplugged.")
        if not devices:
            raise SourceError("no webcam is plugged in. To try Kinesight without one: kinesight demo")
        listed = ", ".join(f"{device.spec} ({device.name})" for device in devices)
        raise SourceError(f"there is no webcam:{self._number}. These are plugged in: {listed}.")

    def _take(self) -> NDArray[np.uint8] | None:
        """Not `read`, which passes off an unfilled picture as a frame when DirectShow times out."""
        if self._camera is None or not self._camera.grab():
            return None
        found, bgr = self._camera.retrieve()
        return np.asarray(bgr) if found else None

    def _measure_fps(self) -> float | None:
        """DirectShow states the rate asked for, AVFoundation the lowest, and dim light lowers any."""
        times_s = [time.perf_counter()]
        while len(times_s) <= _MEASURED_FRAMES and times_s[-1] - times_s[0] < _MEASURING_S:
            if self._take() is None:
                return None
            times_s.append(time.perf_counter())
        return float(np.clip(round(1 / np.median(np.diff(times_s))), 1, MAX_FPS))

    def _next_frame(self) -> Frame | None:
        if (bgr := self._take()) is None:
            return None
        now = time.perf_counter()
        self._index += 1
        if self._index == 0:
            self._started = now
        return Frame(self._index, now - self._started, np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)))


def _number(device: Device) -> int:
    return int(device.spec.partition(":")[2])


def _likely_cause(number: int) -> str:
    node = f"/dev/video{number}"
    if sys.platform == "win32":
        return (
            "It may be busy: close any other program that uses it. "
            "Or let desktop apps use it, in Settings > Privacy & security > Camera."
        )
    if os.access(node, os.F_OK) and not os.access(node, os.R_OK | os.W_OK):
        return f"You may not use {node}: run `sudo usermod -aG video $USER`, and log in again."
    return "It is probably busy: close the other program that uses it."
