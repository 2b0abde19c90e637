"""Webcams, through OpenCV's capture back ends."""

import os
import sys
import time
from datetime import datetime

import cv2
import numpy as np

from pipeline.frame import Frame
from pipeline.sources.base import Device, Disconnected, Source, SourceError, SourceInfo

_BACKEND = {"linux": cv2.CAP_V4L2, "win32": cv2.CAP_MSMF, "darwin": cv2.CAP_AVFOUNDATION}.get(
    sys.platform, cv2.CAP_ANY
)
_UNCOMPRESSED_PIXELS = 640 * 480  # USB 2 carries larger frames at 30 fps only as Motion JPEG


def find_webcams() -> list[Device]:
    from cv2_enumerate_cameras import enumerate_cameras

    cameras = sorted(enumerate_cameras(_BACKEND), key=lambda camera: camera.index)
    return [Device(f"webcam:{camera.index}", camera.name) for camera in cameras]


class WebcamSource(Source):
    """The camera with that number, or the first. It takes the nearest size and rate that it has."""

    def __init__(
        self, number: int | None = None, size_wh: tuple[int, int] | None = None, fps: float | None = None
    ) -> None:
        self._number, self._size_wh, self._fps = number, size_wh, fps
        self._device: Device | None = None
        self._camera: cv2.VideoCapture | None = None

    def open(self) -> None:
        self._device = device = self._find()
        number = int(device.spec.partition(":")[2])
        self._camera = camera = self._connect(number)
        if self._size_wh is not None:
            if self._size_wh[0] * self._size_wh[1] > _UNCOMPRESSED_PIXELS:
                camera.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
            camera.set(cv2.CAP_PROP_FRAME_WIDTH, self._size_wh[0])
            camera.set(cv2.CAP_PROP_FRAME_HEIGHT, self._size_wh[1])
        if self._fps is not None:
            camera.set(cv2.CAP_PROP_FPS, self._fps)
        self._index = -1
        self._first = self._grab()
        if self._first is None:
            self.close()
            raise SourceError(f"{device.name} gives no picture. {_likely_cause(number)}")
        fps = camera.get(cv2.CAP_PROP_FPS)
        self.info = SourceInfo(
            name=device.name,
            key=f"{device.spec} {device.name}",
            size_wh=self._first.size_wh,
            fps=fps if fps > 0 else 30.0,
            live=True,
            faces_user=True,
            started_at=datetime.now().astimezone(),
        )

    def read(self) -> Frame:
        frame, self._first = self._first or self._grab(), None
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
        if not devices:
            raise SourceError("no webcam is plugged in. To try Kinesight without one: kinesight demo")
        listed = ", ".join(f"{device.spec} ({device.name})" for device in devices)
        raise SourceError(f"there is no webcam:{self._number}. These are plugged in: {listed}.")

    def _connect(self, number: int) -> cv2.VideoCapture:
        return cv2.VideoCapture(number, _BACKEND)

    def _grab(self) -> Frame | None:
        found, bgr = self._camera.read() if self._camera is not None else (False, None)
        if not found:
            return None
        now = time.perf_counter()
        self._index += 1
        if self._index == 0:
            self._started = now
        return Frame(self._index, now - self._started, np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)))


def _likely_cause(number: int) -> str:
    node = f"/dev/video{number}"
    if sys.platform != "linux":
        return "Close any other program that uses it, and allow camera access in the system's settings."
    if os.access(node, os.F_OK) and not os.access(node, os.R_OK | os.W_OK):
        return f"You may not use {node}: run `sudo usermod -aG video $USER`, and log in again."
    return "It is probably busy: close the other program that uses it."
