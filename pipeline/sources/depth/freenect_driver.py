"""A Kinect v1 through libfreenect's callback interface. This runs in the driver's process only."""

import ctypes
import os
import sys
import time
from collections import deque
from collections.abc import Iterator
from ctypes import CFUNCTYPE, POINTER, Structure, byref, c_int, c_int8, c_int16, c_long, c_uint32, c_void_p
from functools import cache
from typing import Any

import numpy as np

from calibration.defaults import KINECT_V1
from pipeline.sources.base import SourceError, SourceInfo
from pipeline.sources.depth.messages import Description, DriverStatus, Picture, Shot
from pipeline.sources.depth.pairing import Follower
from pipeline.sources.depth.usb import why_no_sensor

_WIDTH, _HEIGHT, _FPS = 640, 480, 30.0
_CAMERA_ONLY = 0x02  # the motor and microphones of later models need firmware, and then fail the whole device
_RESOLUTION_MEDIUM, _VIDEO_RGB, _DEPTH_11BIT = 1, 0, 0
_WAIT_S = 5.0
_INTERRUPTED = -10  # libusb's code for a wait that a signal cut short
_INSTALL = {
    "win32": "Build libfreenect, and set KINESIGHT_FREENECT to its freenect.dll.",
    "darwin": "Install it: brew install libfreenect",
}.get(sys.platform, "Install it: sudo apt install libfreenect0.5")

_Callback = CFUNCTYPE(None, c_void_p, c_void_p, c_uint32)


class _FrameMode(Structure):
    _fields_ = (
        *((name, c_int) for name in ("reserved", "resolution", "format", "bytes")),
        *((name, c_int16) for name in ("width", "height")),
        *((name, c_int8) for name in ("data_bits", "padding_bits", "framerate", "is_valid")),
    )


class _TimeValue(Structure):
    _fields_ = (("seconds", c_long), ("microseconds", c_long))


def _candidates() -> list[str]:
    if chosen := os.environ.get("KINESIGHT_FREENECT"):
        return [chosen]
    if sys.platform == "win32":
        return ["freenect.dll"]
    if sys.platform == "darwin":
        return [f"{prefix}/lib/libfreenect.dylib" for prefix in ("/opt/homebrew", "/usr/local", "/opt/local")]
    return ["libfreenect.so.0.5", "libfreenect.so.0", "libfreenect.so.0.6", "libfreenect.so"]


@cache
def _load() -> tuple[ctypes.CDLL, c_void_p, str]:
    """The library, its context, and its name."""
    for name in _candidates():
        try:
            library = ctypes.CDLL(name)
            library.freenect_find_video_mode.restype = library.freenect_find_depth_mode.restype = _FrameMode
        except (OSError, AttributeError):
            continue
        library.freenect_process_events_timeout.argtypes = (c_void_p, POINTER(_TimeValue))
        context = c_void_p()
        if library.freenect_init(byref(context), None) < 0:
            raise SourceError("libfreenect cannot reach USB on this machine.")
        library.freenect_select_subdevices(context, _CAMERA_ONLY)
        return library, context, name
    chosen = os.environ.get("KINESIGHT_FREENECT")
    where = f"at {chosen}, which KINESIGHT_FREENECT names" if chosen else "installed"
    raise SourceError(f"libfreenect is not {where}. {_INSTALL}")


def status() -> DriverStatus:
    try:
        library, context, name = _load()
    except SourceError as error:
        return DriverStatus(None, str(error))
    return DriverStatus(
        name, devices=(("", "Kinect v1"),) if library.freenect_num_devices(context) > 0 else ()
    )


class Sensor:
    """The first Kinect. Depth is raw disparity, which the source's calibration turns into millimetres."""

    description = Description(
        SourceInfo(
            "Kinect v1", "kinect", (_WIDTH, _HEIGHT), _FPS, has_depth=True, live=True, calibration=KINECT_V1
        ),
        raw_disparity=True,
    )

    def __init__(self) -> None:
        self._library, self._context, _ = library, context, _ = _load()
        self._device = device = c_void_p()
        if library.freenect_num_devices(context) < 1:
            raise SourceError(f"No Kinect was found. {why_no_sensor()}")
        if library.freenect_open_device(context, byref(device), 0) < 0:
            raise SourceError(f"The Kinect cannot be opened. {why_no_sensor()}")
        self._color: deque[Picture] = deque(maxlen=3)
        self._depth: deque[Picture] = deque(maxlen=2)
        # Kept here because ctypes frees a callback that nothing refers to.
        self._callbacks = (
            _collector(self._color, np.uint8, (_HEIGHT, _WIDTH, 3)),
            _collector(self._depth, np.uint16, (_HEIGHT, _WIDTH)),
        )
        library.freenect_set_video_callback(device, self._callbacks[0])
        library.freenect_set_depth_callback(device, self._callbacks[1])
        library.freenect_set_video_mode(
            device, library.freenect_find_video_mode(_RESOLUTION_MEDIUM, _VIDEO_RGB)
        )
        library.freenect_set_depth_mode(
            device, library.freenect_find_depth_mode(_RESOLUTION_MEDIUM, _DEPTH_11BIT)
        )
        if library.freenect_start_depth(device) < 0 or library.freenect_start_video(device) < 0:
            self.close()
            raise SourceError("The Kinect cannot start. Plug it straight into the computer, not into a hub.")

    def shots(self) -> Iterator[Shot]:
        color = Follower(lambda: self._next(self._color), 0.5 / _FPS)
        while True:
            depth = self._next(self._depth)
            partner = color.nearest(depth.time_s)
            assert partner
            yield Shot(0, depth.time_s, partner.pixels, depth.pixels)

    def close(self) -> None:
        self._library.freenect_stop_video(self._device)
        self._library.freenect_stop_depth(self._device)
        self._library.freenect_close_device(self._device)
        self._library.freenect_shutdown(self._context)

    def _next(self, pictures: deque[Picture]) -> Picture:
        deadline = time.monotonic() + _WAIT_S
        while not pictures:
            code = self._library.freenect_process_events_timeout(self._context, _TimeValue(0, 100_000))
            if (code < 0 and code != _INTERRUPTED) or time.monotonic() > deadline:
                raise SourceError("The Kinect sends no pictures.")
        return pictures.popleft()


def _collector(pictures: deque[Picture], dtype: Any, shape: tuple[int, ...]) -> Any:
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize

    def collect(_device: int, data: int, _ticks: int) -> None:
        # Stamped on arrival: the Kinect's own counter wraps every 72 seconds.
        pixels = np.frombuffer(ctypes.string_at(data, size), dtype).reshape(shape)
        pictures.append(Picture(0, time.perf_counter(), pixels))

    return _Callback(collect)
