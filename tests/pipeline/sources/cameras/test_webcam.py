"""No test machine has a webcam, so OpenCV's capture object is opened on a file in its place."""

import cv2
import pytest

from pipeline.sources.base import Device, Disconnected, SourceError
from pipeline.sources.cameras import webcam
from tests.media import picture_number, write_video
from tests.pipeline.sources.contract import SourceContract


@pytest.fixture
def plugged_in(monkeypatch, tmp_path):
    """The list of cameras. Number 2 works, and any other is busy."""
    devices = [Device("webcam:2", "Desk camera"), Device("webcam:4", "Busy camera")]
    clip = write_video(tmp_path / "2.avi", frames=12, codec="mjpeg")
    monkeypatch.setattr(webcam, "find_webcams", lambda: devices)
    monkeypatch.setattr(
        webcam.WebcamSource, "_connect", lambda _, number: cv2.VideoCapture(str(clip.with_stem(str(number))))
    )
    return devices


class TestWebcam(SourceContract):
    @pytest.fixture
    def source(self, plugged_in):
        return webcam.WebcamSource()


def test_frames_are_rgb_and_an_unplugged_camera_says_so(plugged_in):
    source = webcam.WebcamSource(2)
    source.open()
    frames = [source.read() for _ in range(12)]
    assert (source.info.name, source.info.faces_user) == ("Desk camera", True)
    assert picture_number(frames[7].color_rgb) == 7
    assert frames[0].color_rgb[5, 5].argmax() == 0
    with pytest.raises(Disconnected, match="Desk camera was unplugged"):
        source.read()


def test_another_camera_never_stands_in_for_an_unplugged_one(plugged_in):
    source = webcam.WebcamSource()
    source.open()
    source.close()
    plugged_in[:] = [Device("webcam:2", "Bedroom camera")]
    with pytest.raises(SourceError):
        source.open()


@pytest.mark.parametrize(
    ("number", "cause"), [(4, "Busy camera.*busy"), (7, r"no webcam:7.*webcam:2 \(Desk")]
)
def test_a_busy_or_missing_camera_is_refused_with_the_cause(plugged_in, number, cause):
    with pytest.raises(SourceError, match=cause):
        webcam.WebcamSource(number).open()
