"""No test machine has a webcam. The stand-ins answer as OpenCV's back ends do in their source code."""

import sys
import threading
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import typer

from app.commands import doctor
from pipeline.sources.base import Device, Disconnected, SourceError
from pipeline.sources.cameras import backend, permission, webcam
from tests.media import numbered_picture, picture_number
from tests.pipeline.sources.contract import SourceContract

MJPG = cv2.VideoWriter.fourcc(*"MJPG")


class Camera:
    """A USB 2 camera that starts at 15 fps, and gives large uncompressed frames at 5."""

    def __init__(self, desk, number, api):
        self.desk, self.api = desk, api
        self.works = number == 2 and (api != cv2.CAP_AVFOUNDATION or desk.permission == 3)
        self.mode = {cv2.CAP_PROP_FRAME_WIDTH: 640, cv2.CAP_PROP_FRAME_HEIGHT: 480, cv2.CAP_PROP_FPS: 15}
        self.compressed, self.number = api == cv2.CAP_AVFOUNDATION, -1

    @property
    def size_wh(self):
        return self.mode[cv2.CAP_PROP_FRAME_WIDTH], self.mode[cv2.CAP_PROP_FRAME_HEIGHT]

    @property
    def fps(self):
        limit = 60 if self.compressed else 30 if self.size_wh[0] <= 640 else 5
        return min(self.mode[cv2.CAP_PROP_FPS], limit, self.desk.light_fps)

    def set(self, key, value):
        self.mode[key] = value
        if key == cv2.CAP_PROP_FOURCC:
            self.compressed = value == MJPG
        elif self.api == cv2.CAP_DSHOW:
            self.compressed = False
        if self.api == cv2.CAP_V4L2:
            self.mode[cv2.CAP_PROP_FPS] = self.fps

    def get(self, key):
        return 1 if key == cv2.CAP_PROP_FPS else self.mode[key]

    def grab(self):
        return self.works

    def retrieve(self):
        if self.desk.timeouts:
            self.desk.timeouts -= 1
            return False, np.zeros((*self.size_wh[::-1], 3), np.uint8)
        self.number += 1
        self.desk.now_s += 0.4 if self.number == 1 else 1 / self.fps
        return True, numbered_picture(self.number, self.size_wh)[..., ::-1]

    def release(self):
        self.works = False


@pytest.fixture
def desk(monkeypatch):
    """Camera 2 works, and camera 4 is busy. `on` chooses the system."""
    desk = SimpleNamespace(now_s=0.0, light_fps=1000, timeouts=0, permission=3, answer=3, asked=0)
    desk.devices = [Device("webcam:2", "Desk camera"), Device("webcam:4", "Busy camera")]

    def on(system):
        monkeypatch.setattr(webcam, "sys", SimpleNamespace(platform=system))
        monkeypatch.setattr(webcam, "BACKEND", backend.BACKENDS[system])

    def request(_, handler):
        def answer():
            desk.permission = desk.answer
            handler(desk.answer == 3)

        desk.asked += 1
        if desk.answer is not None:
            threading.Timer(0.05, answer).start()

    access = SimpleNamespace(
        authorizationStatusForMediaType_=lambda _: desk.permission,
        requestAccessForMediaType_completionHandler_=request,
    )
    framework = SimpleNamespace(AVCaptureDevice=access, AVMediaTypeVideo="vide")
    monkeypatch.setitem(sys.modules, "AVFoundation", framework)
    monkeypatch.setattr(webcam, "find_webcams", lambda: desk.devices)
    monkeypatch.setattr(webcam, "time", SimpleNamespace(perf_counter=lambda: desk.now_s))
    monkeypatch.setattr(cv2, "VideoCapture", lambda number, api: Camera(desk, number, api))
    monkeypatch.setattr(cv2.videoio_registry, "hasBackend", lambda api: api != cv2.CAP_MSMF)
    desk.on = on
    return desk


def opened(*arguments):
    source = webcam.WebcamSource(*arguments)
    source.open()
    return source


class TestWebcam(SourceContract):
    @pytest.fixture
    def source(self, desk):
        return webcam.WebcamSource()


def test_the_installed_opencv_has_this_systems_back_end_and_lists_with_it():
    name = {"linux": "V4L2", "win32": "DirectShow", "darwin": "AVFoundation"}[sys.platform]
    assert (webcam.check_backend().ok, webcam.check_backend().detail) == (True, name)
    assert backend.BACKEND.api in cv2.videoio_registry.getCameraBackends()
    assert all(device.spec.startswith("webcam:") for device in webcam.find_webcams())


@pytest.mark.parametrize("system", backend.BACKENDS)
@pytest.mark.parametrize(
    ("size_wh", "fps", "given"),
    [(None, None, ((640, 480), 30)), ((1280, 720), None, ((1280, 720), 30)), (None, 60, ((640, 480), 60))],
)
def test_a_camera_opens_at_the_asked_size_and_thirty_frames_a_second(desk, system, size_wh, fps, given):
    desk.on(system)
    info = opened(2, size_wh, fps).info
    assert (info.size_wh, info.fps) == given


@pytest.mark.parametrize("light_fps", [2, 8, 24])
def test_the_rate_is_measured_and_quickly(desk, light_fps):
    desk.light_fps = light_fps
    assert opened().info.fps == pytest.approx(light_fps, rel=0.1)
    assert desk.now_s < 2.5


def test_a_slow_start_is_waited_for_and_a_later_time_out_is_no_frame(desk):
    desk.timeouts = 2
    source = opened(2)
    first, second = source.read(), source.read()
    assert (source.info.name, source.info.faces_user) == ("Desk camera", True)
    assert picture_number(second.color_rgb) == picture_number(first.color_rgb) + 1
    assert np.array_equal(first.color_rgb, numbered_picture(picture_number(first.color_rgb), (640, 480)))
    desk.timeouts = 1
    with pytest.raises(Disconnected, match="Desk camera was unplugged"):
        source.read()


def test_another_camera_never_stands_in_for_an_unplugged_one(desk):
    source = opened()
    source.close()
    desk.devices[:] = [Device("webcam:2", "Bedroom camera")]
    with pytest.raises(Disconnected):
        source.open()


@pytest.mark.parametrize(
    ("number", "cause"), [(4, "Busy camera.*busy"), (7, r"no webcam:7.*webcam:2 \(Desk")]
)
def test_a_busy_or_missing_camera_is_refused_with_the_cause(desk, number, cause):
    with pytest.raises(SourceError, match=cause):
        opened(number)


def test_macos_is_asked_once_and_the_first_start_waits_for_the_answer(desk):
    desk.on("darwin")
    desk.permission = 0
    assert [opened().info.name for _ in range(2)] == ["Desk camera"] * 2
    assert desk.asked == 1


@pytest.mark.parametrize(
    ("status", "answer", "cause"),
    [(0, 2, "terminal.*needs permission"), (2, None, "terminal.*needs permission"), (0, None, "is asking")],
)
def test_macos_without_permission_says_that_the_terminal_needs_it(desk, monkeypatch, status, answer, cause):
    desk.on("darwin")
    desk.permission, desk.answer = status, answer
    monkeypatch.setattr(permission, "_ANSWER_S", 30 if answer else 0.01)
    with pytest.raises(SourceError, match=cause):
        opened()


@pytest.fixture
def examine(monkeypatch, capsys):
    """The exit code of `doctor` and its lines about webcams. Another test has it run the models."""
    monkeypatch.setattr(doctor, "_models", list)
    monkeypatch.setattr("pipeline.sources.depth.sensors.check_drivers", list)

    def run():
        with pytest.raises(typer.Exit) as end:
            doctor.doctor()
        lines = capsys.readouterr().out.splitlines()
        return end.value.exit_code, [" ".join(line.split()) for line in lines if "Webcam" in line]

    return run


def test_doctor_names_the_back_end_and_takes_a_frame_from_each_camera(desk, examine):
    desk.on("win32")
    code, (working, busy, back_end) = examine()
    assert working == "ok Webcam webcam:2: Desk camera, 640×480 at 30 fps"
    assert busy.startswith("none Webcam webcam:4: Busy camera gives no picture")
    assert (code, back_end) == (0, "ok Webcam back end DirectShow")


def test_doctor_fails_without_the_back_end_even_with_no_camera(desk, examine, monkeypatch):
    desk.devices.clear()
    monkeypatch.setattr(webcam, "BACKEND", backend.Backend("Media Foundation", cv2.CAP_MSMF))
    code, lines = examine()
    assert code == 1
    assert lines[-1].startswith("FAIL Webcam back end this OpenCV was built without Media Foundation")
