"""OpenNI2 through its Python binding. This runs in the driver's process only."""

import ctypes
import math
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from calibration.defaults import nominal_camera
from calibration.model import Calibration, Intrinsics, Size
from pipeline.memory import content_key
from pipeline.sources.base import SourceError, SourceInfo
from pipeline.sources.depth.messages import Description, DriverStatus, Picture, Shot
from pipeline.sources.depth.openni_binding import OpenNIError, c_api, openni2
from pipeline.sources.depth.pairing import Follower
from pipeline.sources.depth.quirks import Quirks, is_alias, quirks_of
from pipeline.sources.depth.usb import why_no_sensor

T = TypeVar("T")

_WAIT_S = 5.0
_MANUAL_STEPPING = -1.0
_PRIMESENSE_FOV = (1.0, 1.04)  # radians; the depth camera of a Kinect v1, an Xtion or a Carmine
_BLANK_BORDER = 0.0125  # of the width: 8 pixels of 640
_FORMATS = {
    openni2.PIXEL_FORMAT_DEPTH_1_MM.value: (np.uint16, 1),
    openni2.PIXEL_FORMAT_DEPTH_100_UM.value: (np.uint16, 1),
    openni2.PIXEL_FORMAT_RGB888.value: (np.uint8, 3),
    openni2.PIXEL_FORMAT_GRAY8.value: (np.uint8, 1),
}
_INSTALL = {
    "win32": "Install the OpenNI 2 SDK, which sets OPENNI2_REDIST64.",
    "darwin": "Install the OpenNI 2 SDK, and set OPENNI2_REDIST to the folder that holds libOpenNI2.dylib.",
}.get(sys.platform, "Install it: sudo apt install libopenni2-0")


class _Silent(SourceError):
    """A stream gave no picture in time."""


def _candidates() -> list[str]:
    """Where the library may be. Never the current folder, where the binding itself would look."""
    name = {"win32": "OpenNI2.dll", "darwin": "libOpenNI2.dylib"}.get(sys.platform, "libOpenNI2.so")
    if chosen := os.environ.get("OPENNI2_REDIST64") or os.environ.get("OPENNI2_REDIST"):
        return [str(Path(chosen, file).absolute()) for file in (name, f"{name}.0")]
    if sys.platform == "win32":
        return [str(Path(os.environ.get("PROGRAMFILES", "C:/Program Files"), "OpenNI2", "Redist", name))]
    folders = ("/opt/homebrew/lib/ni2", "/opt/homebrew/lib", "/usr/local/lib/ni2", "/usr/local/lib")
    by_loader = [] if sys.platform == "darwin" else [f"{name}.0", name]
    return [*by_loader, *(f"{folder}/{name}" for folder in folders)]


@cache
def _load() -> str:
    for library in _candidates():
        try:
            if Path(library).is_absolute():
                os.chdir(Path(library).parent)  # some builds look for their drivers in the current folder
            c_api.load_dll(library)
        except (OSError, AttributeError):
            continue
        openni2.loaded_dll_directory = library  # tells the binding not to search
        try:
            openni2.initialize()
        except OpenNIError as error:
            raise SourceError(f"OpenNI2 ({library}) cannot start: {_text(error)} {_INSTALL}") from None
        version = openni2.get_version()
        return f"OpenNI {version.major}.{version.minor} ({library})"
    chosen = next((name for name in ("OPENNI2_REDIST64", "OPENNI2_REDIST") if os.environ.get(name)), None)
    where = f"in {os.environ[chosen]}, which {chosen} names" if chosen else "installed"
    raise SourceError(f"OpenNI2 is not {where}. {_INSTALL}")


def _text(error: OpenNIError) -> str:
    detail = error.args[1] or b"no reason given"
    return " ".join(detail.decode(errors="replace").split()).rstrip(".!") + "."


def _optional(call: Callable[[], T], default: T) -> T:
    """Drivers differ in the properties that they have."""
    try:
        return call()
    except OpenNIError:
        return default


@cache
def status() -> DriverStatus:
    try:
        library = _load()
    except SourceError as error:
        return DriverStatus(None, str(error))
    found, count = ctypes.POINTER(c_api.OniDeviceInfo)(), ctypes.c_int()
    c_api.oniGetDeviceList(ctypes.byref(found), ctypes.byref(count))
    devices = tuple((os.fsdecode(found[i].uri), _name(found[i])) for i in range(count.value))
    c_api.oniReleaseDeviceList(found)
    return DriverStatus(library, devices=tuple(device for device in devices if not is_alias(device[0])))


def _name(info: Any) -> str:
    return b" ".join([info.vendor, info.name]).decode(errors="replace").strip() or "OpenNI2 sensor"


class _Stream:
    """One stream, whose pictures come out unmirrored, as RGB or millimetres."""

    def __init__(self, device: Any, sensor: Any, quirks: Quirks) -> None:
        self.device, self.handle, self._quirks = device, device.create_stream(sensor), quirks
        self.is_depth = sensor == openni2.SENSOR_DEPTH
        self.count = self.handle.get_number_of_frames() if device.is_file() else math.inf
        if not device.is_file():
            self._choose_mode()
            with suppress(OpenNIError):
                self.handle.set_mirroring_enabled(False)
        self._mirrored = quirks.always_mirrored or _optional(self.handle.get_mirroring_enabled, False)
        self.fps = float(self.handle.get_video_mode().fps or 30)
        self._index = -1

    def _choose_mode(self) -> None:
        """PrimeSense sensors start at 320×240."""
        form = openni2.PIXEL_FORMAT_DEPTH_1_MM if self.is_depth else openni2.PIXEL_FORMAT_RGB888
        if self._quirks.size_wh or self.handle.get_video_mode().resolutionX < 640:
            wanted = (*(self._quirks.size_wh or (640, 480)), 30, form)
            for mode in self.handle.get_sensor_info().videoModes:
                if (mode.resolutionX, mode.resolutionY, mode.fps, mode.pixelFormat) == wanted:
                    with suppress(OpenNIError):
                        self.handle.configure_mode(*wanted)
                    return

    def read(self, skip_to_s: float = -math.inf) -> Picture | None:
        """The next picture; or the first at ``skip_to_s``, since the player's own seek hangs."""
        while self._index + 1 < self.count:  # asking a recording for more crashes the driver
            if openni2.wait_for_any_stream([self.handle], _WAIT_S) is None:
                raise _Silent("The sensor sends no pictures. Check its USB cable and its power supply.")
            with self.handle.read_frame() as frame:
                self._index, time_s = self._index + 1, frame.timestamp / 1e6
                if time_s >= skip_to_s or self._index + 1 == self.count:
                    return Picture(self._index, time_s, self._pixels(frame))
        return None

    def _pixels(self, frame: Any) -> Any:
        form = frame.videoMode.pixelFormat
        if form.value not in _FORMATS:
            raise SourceError(f"The pictures come as {form}, which is not supported.")
        dtype, channels = _FORMATS[form.value]
        rows = np.frombuffer(frame.get_buffer_as_uint8(), dtype).reshape(frame.height, -1)
        pixels = rows[:, : frame.width * channels].reshape(frame.height, frame.width, channels)
        pixels = pixels[:, ::-1] if self._mirrored else pixels
        # Every way out copies: OpenNI frees the buffer with the frame.
        if not self.is_depth:
            return np.stack([pixels[..., i % channels] for i in range(3)], axis=-1)
        return pixels[..., 0] // 10 if form == openni2.PIXEL_FORMAT_DEPTH_100_UM else pixels[..., 0].copy()

    def camera(self, size_wh: Size) -> Intrinsics | None:
        fov = self._fov()
        return Intrinsics.pinhole(size_wh, size_wh[0] / 2 / math.tan(fov / 2)) if 0.1 < fov < 3 else None

    def is_primesense(self) -> bool:
        return _PRIMESENSE_FOV[0] < self._fov() < _PRIMESENSE_FOV[1]

    def _fov(self) -> float:
        if self._quirks.size_wh and self._quirks.focal_px:
            return 2 * math.atan(self._quirks.size_wh[0] / 2 / self._quirks.focal_px)
        return _optional(self.handle.get_horizontal_fov, 0.0)


class _Streams:
    """A leading stream (depth, where there is any), and colour paired with it by time."""

    description: Description

    def __init__(self) -> None:
        self._devices: list[Any] = []
        self._streams: list[_Stream] = []

    def close(self) -> None:
        for stream in self._streams:
            stream.handle.close()
        for device in self._devices:
            device.close()

    def _shot(self, lead: Picture, color: Picture | None, start_s: float) -> Shot:
        if not self._streams[0].is_depth:
            return Shot(lead.index, lead.time_s - start_s, lead.pixels, None)
        return Shot(lead.index, lead.time_s - start_s, color.pixels if color else None, lead.pixels)

    def _describe(self, first: Shot, name: str, key: str, *, registered: bool) -> SourceInfo:
        lead = self._streams[0]
        color_wh, depth_wh = (
            None if p is None else (p.shape[1], p.shape[0]) for p in (first.color, first.depth)
        )
        color = self._streams[-1].camera(color_wh) if color_wh else None
        depth = lead.camera(depth_wh) if depth_wh else None
        if color_wh and lead.is_primesense():
            color = nominal_camera(color_wh, registered=True)  # its driver repeats the depth camera's angle
        if depth_wh and registered and not color_wh:
            depth = nominal_camera(depth_wh, registered=True)
        size_wh = color_wh or depth_wh
        assert size_wh
        return SourceInfo(
            name=name,
            key=key,
            size_wh=size_wh,
            fps=lead.fps,
            has_color=color_wh is not None,
            has_depth=depth_wh is not None,
            depth_registered=registered and bool(color_wh and depth_wh),
            calibration=Calibration(color=color, depth=depth) if color or depth else None,
        )


class Sensor(_Streams):
    def __init__(self, uri: str) -> None:
        super().__init__()
        _load()
        if not uri and not status().devices:
            raise SourceError(f"OpenNI2 sees no sensor. {why_no_sensor(through_openni=True)}")
        try:
            self._open(uri or status().devices[0][0])
        except OpenNIError as error:
            hint = why_no_sensor(through_openni=True)
            raise SourceError(f"OpenNI2 cannot open {uri or 'the sensor'}: {_text(error)} {hint}") from None

    def _open(self, uri: str) -> None:
        device = openni2.Device(os.fsencode(uri))
        self._devices.append(device)
        quirks = quirks_of(uri)
        self._streams.append(_Stream(device, openni2.SENSOR_DEPTH, quirks))
        registered = False
        if device.has_sensor(openni2.SENSOR_COLOR):
            self._streams.append(_Stream(device, openni2.SENSOR_COLOR, quirks))
            with suppress(OpenNIError):
                if device.is_image_registration_mode_supported(openni2.IMAGE_REGISTRATION_DEPTH_TO_COLOR):
                    device.set_image_registration_mode(openni2.IMAGE_REGISTRATION_DEPTH_TO_COLOR)
                    registered = True
        for stream in self._streams:  # only now, or the first pictures would not be registered
            stream.handle.start()
        depth, color = (*(stream.read() for stream in self._streams), None)[:2]
        assert depth
        # Some drivers stamp each stream from a clock of its own.
        self._one_clock = color is None or abs(color.time_s - depth.time_s) < 1
        serial = _optional(lambda: self._serial(device), "")
        # A URI changes with the USB port, and a serial number does not.
        key = f"openni:{serial or uri.partition('@')[0]}"
        info = self._describe(
            self._shot(depth, color, 0), _name(device.device_info), key, registered=registered
        )
        self.description = Description(replace(info, live=True))

    @staticmethod
    def _serial(device: Any) -> str:
        text = device.get_property(c_api.ONI_DEVICE_PROPERTY_SERIAL_NUMBER, ctypes.c_char * 256)
        return str(text.value.decode(errors="replace"))

    def _read(self, stream: _Stream) -> Picture | None:
        picture = stream.read()
        return picture if self._one_clock or not picture else replace(picture, time_s=time.perf_counter())

    def shots(self) -> Iterator[Shot]:
        depth, *others = self._streams
        color = Follower(lambda: self._read(others[0]), 0.5 / others[0].fps) if others else None
        while lead := self._read(depth):
            yield self._shot(lead, color.nearest(lead.time_s) if color else None, 0)


class Recording(_Streams):
    def __init__(self, uri: str, start_s: float) -> None:
        super().__init__()
        path = Path(uri)
        try:
            path.open("rb").close()
        except OSError as error:
            raise SourceError(f"{path.name} cannot be read: {error.strerror}.") from None
        _load()
        try:
            self._open(path, start_s)
        except (OpenNIError, _Silent):
            raise SourceError(f"{path.name} is not an OpenNI recording, or it is damaged.") from None

    def _open(self, path: Path, start_s: float) -> None:
        # Stepping one stream makes the player skip the other's frames, so each gets a player of its own.
        for copy, sensor in enumerate((openni2.SENSOR_DEPTH, openni2.SENSOR_COLOR), start=1):
            device = openni2.Device(_alias(path, copy))
            self._devices.append(device)
            device.playback.repeat, device.playback.speed = False, _MANUAL_STEPPING
            if device.has_sensor(sensor) and (stream := _Stream(device, sensor, Quirks())).count > 0:
                stream.handle.start()
                self._streams.append(stream)
        if not self._streams:
            raise SourceError(
                f"{path.name} has no depth or colour frames, or its recording was never finished."
            )
        lead, *others = self._streams
        first, color = lead.read(), others[0].read() if others else None
        assert first
        self._start_s = first.time_s
        registered = lead.is_depth and lead.is_primesense() and _has_blank_border(first.pixels)
        info = self._describe(
            self._shot(first, color, 0), path.name, content_key(path), registered=registered
        )
        self.description = Description(
            replace(info, path=path.resolve(), frame_count=int(lead.count), duration_s=lead.count / lead.fps)
        )
        self._first, self._first_color = first, color
        if start_s > 0:
            self._first = lead.read(first.time_s + start_s) or first
            if others and color and color.time_s < self._first.time_s - 1:
                self._first_color = others[0].read(self._first.time_s - 1) or color

    def shots(self) -> Iterator[Shot]:
        lead, *others = self._streams
        waiting = [self._first_color]
        color = Follower(lambda: waiting.pop() if waiting else others[0].read()) if others else None
        picture: Picture | None = self._first
        while picture:
            yield self._shot(picture, color.nearest(picture.time_s) if color else None, self._start_s)
            picture = lead.read()


def _alias(path: Path, copy: int) -> bytes:
    """A short ASCII name for a file, different for each copy.

    OpenNI crashes on other characters, cuts a URI at 255 bytes, and shares one player between equal URIs.
    """
    if sys.platform != "win32":
        return f"/dev/fd/{os.open(path, os.O_RDONLY)}".encode()
    short = ctypes.create_unicode_buffer(32768)
    ctypes.windll.kernel32.GetShortPathNameW(str(path), short, len(short))
    os.chdir(path.parent)
    return b"./" * copy + Path(short.value or path).name.encode("ascii", "replace")


def _has_blank_border(depth_mm: Any) -> bool:
    """Whether a PrimeSense sensor registered this picture, which a recording does not state.

    Its colour camera sees wider than its depth camera, so registered depth is blank down both sides and
    along the top. Unregistered depth is blank down one side only.
    """
    border = max(1, round(_BLANK_BORDER * depth_mm.shape[1]))
    strips = (depth_mm[:border], depth_mm[:, : border // 2 or 1], depth_mm[:, -(border // 2 or 1) :])
    return bool(depth_mm.any()) and not any(strip.any() for strip in strips)
