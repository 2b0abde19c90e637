import shutil
import time
from itertools import islice

import cv2
import numpy as np
import pytest

from pipeline.opening import open_source
from pipeline.sources.base import Damaged, Disconnected, SourceError
from pipeline.sources.depth.openni import OpenNISource
from tests.pipeline.sources.contract import SourceContract
from tests.pipeline.sources.drivers import record_again
from tests.systems import needs_openni

pytestmark = needs_openni


@pytest.fixture
def recording(data):
    return data / "depth/oni/kinect_test.oni"


class TestDummyDevice(SourceContract):
    @pytest.fixture
    def source(self):
        return OpenNISource("Dummy")


class TestKinectRecording(SourceContract):
    @pytest.fixture
    def source(self, recording):
        return OpenNISource(recording)


def test_a_real_recording_gives_every_frame_unmirrored_and_registered(recording, tmp_path):
    folder = tmp_path / ("录像 é " * 12) / ("long " * 40).strip()
    folder.mkdir(parents=True)
    with open_source(shutil.copy(recording, folder / "café 1.oni")) as source:
        frames = list(source)
    assert len(frames) == source.info.frame_count == 12
    assert frames[0].depth_mm.sum() == 608764492
    assert frames[-1].time_s == pytest.approx(11 / 30, abs=0.002)
    assert source.info.depth_registered
    # Unmirrored, a Kinect's wide blank border is on the right, and each near object's shadow on its left.
    assert not frames[0].depth_mm[:, -30:].any() and frames[0].depth_mm[:, 20:30].any()
    # The person in dark clothes is near, and on the right in both pictures.
    assert np.median(frames[0].depth_mm[300:400, 520:590]) < 1500
    assert cv2.mean(frames[0].color_rgb[300:400, 520:590])[0] < 40


def test_a_depth_only_recording_by_openni2s_recorder_plays_to_its_end(recording, tmp_path):
    with open_source(record_again(recording, tmp_path / "again.oni")) as source:
        frames = list(source)
    assert len(frames) == source.info.frame_count >= 6
    assert not source.info.has_color
    with open_source(recording) as original:  # the recorder may start a frame late
        assert any(np.array_equal(frames[0].depth_mm, frame.depth_mm) for frame in islice(original, 3))


def test_the_driver_restarts_twenty_times():
    source = OpenNISource("Dummy")
    for _ in range(20):
        source.open()
        assert source.read().depth_mm.shape == (240, 320)
        source.close()


def test_a_slow_reader_gets_recent_frames():
    with open_source("openni:Dummy") as source:
        source.read()
        time.sleep(1)
        assert source.read().time_s > 0.3


def test_a_driver_that_dies_is_a_disconnection_and_comes_back():
    source = OpenNISource("Dummy")
    source.open()
    source._process._process.kill()
    with pytest.raises(Disconnected, match="USB cable"):
        list(islice(source, 30))
    source.close()
    source.open()
    assert source.read().index == 0
    source.close()


@pytest.mark.parametrize("content", [b"", b"not a recording\n" * 100])
def test_a_file_that_is_no_recording_is_named(tmp_path, content):
    (tmp_path / "x.oni").write_bytes(content)
    with pytest.raises(SourceError, match=r"x\.oni is not an OpenNI recording"):
        open_source(tmp_path / "x.oni")


def test_a_recording_that_was_cut_short_is_reported_and_crashes_nothing(recording, tmp_path):
    (tmp_path / "cut.oni").write_bytes(recording.read_bytes()[:1_200_000])
    with (
        pytest.raises((Damaged, SourceError), match=r"cut\.oni.*damaged"),
        open_source(tmp_path / "cut.oni") as source,
    ):
        list(source)


def test_a_missing_library_comes_with_the_fix(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENNI2_REDIST", str(tmp_path))
    with pytest.raises(SourceError, match=r"OPENNI2_REDIST.*apt install libopenni2-0"):
        open_source("openni")


def test_no_sensor_and_an_unknown_uri_say_so():
    with pytest.raises(SourceError, match="sees no sensor"):
        open_source("openni")
    with pytest.raises(SourceError, match="cannot open elsewhere"):
        open_source("openni:elsewhere")
