"""Stand-ins for OpenNI2 devices, which answer as their drivers' source code does.

Each sees something near and red in the top left quarter of its view.
"""

import math
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest

from pipeline.sources.depth import openni_driver
from pipeline.sources.depth.openni_binding import OpenNIError, c_api, openni2


def unsupported(*_):
    raise OpenNIError(c_api.OniStatus.ONI_STATUS_NOT_SUPPORTED, b"not supported", None)


class Stream:
    """A driver that tells the truth, as libfreenect's for a Kinect v1 does."""

    native_mirrored = False

    def __init__(self, device, is_depth):
        self.device, self.is_depth, self.mirroring, self.count = device, is_depth, False, 0
        self.form = openni2.PIXEL_FORMAT_DEPTH_1_MM if is_depth else openni2.PIXEL_FORMAT_RGB888
        self.size_wh = self.sizes()[0]

    def sizes(self):
        return [(640, 480), (320, 240)]

    def seen_wh(self):
        return self.size_wh

    def mode(self, size_wh):
        return SimpleNamespace(resolutionX=size_wh[0], resolutionY=size_wh[1], fps=30, pixelFormat=self.form)

    def get_video_mode(self):
        return self.mode(self.size_wh)

    def get_sensor_info(self):
        return SimpleNamespace(videoModes=list(map(self.mode, self.sizes())))

    def configure_mode(self, width, height, *_):
        self.size_wh = width, height

    def get_mirroring_enabled(self):
        return self.mirroring

    def set_mirroring_enabled(self, on):
        self.mirroring = on

    def get_horizontal_fov(self):
        return math.radians(58.5 if self.is_depth else 62)

    def start(self):
        self.waiting = self.capture()

    def read_frame(self):
        frame, self.waiting = self.waiting, self.capture()
        return nullcontext(frame)

    def capture(self):
        width, height = self.seen_wh()
        view = np.full((height, width), 3000, np.uint16)
        view[: height // 2, : width // 2] = 1000
        view = view[:, ::-1] if self.native_mirrored != self.mirroring else view
        pixels = np.zeros(self.size_wh[::-1], np.uint16)
        pixels[:height, :width] = view
        if not self.is_depth:
            pixels = (pixels[..., None] == [1000, 3000, 3000]).astype(np.uint8) * 255
        self.count += 1
        return SimpleNamespace(
            width=self.size_wh[0],
            height=self.size_wh[1],
            timestamp=self.count * 33369,
            videoMode=self.get_video_mode(),
            get_buffer_as_uint8=pixels.tobytes,
        )


class LaterKinectSdk(Stream):
    """The driver on OpenNI2's develop branch, whose switch flips the SDK's mirrored pictures."""

    native_mirrored = True

    def get_horizontal_fov(self):
        return math.radians(62 if self.size_wh[0] == 640 else 58.5)


class KinectSdk(LaterKinectSdk):
    """The released driver, which has no switch."""

    set_mirroring_enabled = unsupported

    def get_mirroring_enabled(self):
        return self.is_depth or unsupported()


class Freenect2(Stream):
    native_mirrored = True

    def sizes(self):
        return [(640, 480) if self.is_depth else (1920, 1080), (512, 424)]

    def seen_wh(self):
        if self.is_depth or self.device.registered:
            return 512, 424
        assert self.size_wh == (1920, 1080), "unregistered colour at another size is a corner of the view"
        return self.size_wh


class Device:
    device_info = SimpleNamespace(vendor=b"Microsoft", name=b"Kinect")
    get_property = unsupported

    def __init__(self, kind):
        self.streams = {depth: kind(self, depth) for depth in (True, False)}
        self.registered = False

    def create_stream(self, sensor):
        return self.streams[sensor == openni2.SENSOR_DEPTH]

    def is_file(self):
        return False

    def has_sensor(self, _):
        return True

    def is_image_registration_mode_supported(self, _):
        return True

    def set_image_registration_mode(self, _):
        self.registered = True
        if isinstance(self.streams[False], Freenect2):
            self.streams[False].size_wh = 512, 424


@pytest.fixture(autouse=True)
def no_library(monkeypatch):
    monkeypatch.setattr(openni_driver, "_load", lambda: "OpenNI 2.2")
    monkeypatch.setattr(openni2, "wait_for_any_stream", lambda streams, _: streams[0])


@pytest.mark.parametrize(
    ("kind", "uri", "size_wh", "focal_px"),
    [
        (KinectSdk, r"USB\VID_0409&PID_005A\5&464F35A&0&1", (640, 480), 532.6),
        (LaterKinectSdk, r"USB\VID_045E&PID_02C2\5&464F35A&0&2", (640, 480), 532.6),
        (Freenect2, "freenect2://0?serial=012345", (512, 424), 365),
        (Freenect2, "freenect2://0?serial=012345&depth-size=640x480", (512, 424), 365),
        (Stream, "freenect://0", (640, 480), 525),
    ],
)
def test_colour_and_depth_are_whole_unmirrored_and_lined_up(monkeypatch, kind, uri, size_wh, focal_px):
    monkeypatch.setattr(openni2, "Device", lambda _: Device(kind))
    sensor = openni_driver.Sensor(uri)
    shot, info = next(sensor.shots()), sensor.description.info
    near = np.zeros(size_wh[::-1], bool)
    near[: size_wh[1] // 2, : size_wh[0] // 2] = True
    assert np.array_equal(shot.depth, np.where(near, 1000, 3000))
    assert np.array_equal(shot.color[..., 0] == 255, near)
    assert (info.size_wh, info.depth_registered) == (size_wh, True)
    assert info.calibration.color.focal_xy == pytest.approx((focal_px, focal_px), abs=0.1)


def test_a_kinect_v2_is_listed_once(monkeypatch):
    uris = [
        f"freenect2://{number}?serial=0{number}{mode}"
        for number in (0, 1)
        for mode in ("", "&depth-size=640x480", "&depth-size=512x424")
    ]
    listed = (c_api.OniDeviceInfo * len(uris))()
    for info, uri in zip(listed, uris, strict=True):
        info.uri, info.vendor, info.name = uri.encode(), b"Microsoft", b"Kinect"

    def get_list(found, count):
        found._obj.contents, count._obj.value = listed[0], len(listed)

    monkeypatch.setattr(c_api, "oniGetDeviceList", get_list)
    monkeypatch.setattr(c_api, "oniReleaseDeviceList", lambda _: None)
    assert [uri for uri, _ in openni_driver.status.__wrapped__().devices] == [uris[0], uris[3]]
