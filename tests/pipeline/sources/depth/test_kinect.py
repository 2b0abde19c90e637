import os
from itertools import islice

import numpy as np
import pytest

from calibration.model import Calibration, Disparity
from pipeline import calibration_files as files
from pipeline.engine.engine import Engine
from pipeline.opening import open_source
from pipeline.options import Options
from pipeline.sources.base import Device, SourceError
from pipeline.sources.depth import usb as depth_usb
from pipeline.sources.depth.kinect import kinect_source
from pipeline.sources.depth.sensors import check_drivers, find_sensors
from tests.media import numbered_picture, picture_number
from tests.pipeline.sources.contract import SourceContract
from tests.pipeline.sources.drivers import plug_in_fakenect, write_fakenect
from tests.systems import needs_linux

ONE_METRE, TWO_METRES = 742, 916  # raw values, by the built-in curve


def wall_with_a_box():
    raw = np.full((480, 640), TWO_METRES, np.uint16)
    raw[200:280, 280:360] = ONE_METRE
    raw[:60] = 2047
    return numbered_picture(5, (640, 480)), raw


@pytest.fixture(scope="module")
def dump(tmp_path_factory):
    return write_fakenect(tmp_path_factory.mktemp("fakenect"), [wall_with_a_box()], frames_each=600)


@pytest.fixture
def kinect(dump, monkeypatch):
    plug_in_fakenect(dump, monkeypatch)


class TestKinect(SourceContract):
    @pytest.fixture
    def source(self, kinect):
        return kinect_source()


def test_raw_disparity_comes_out_in_millimetres_and_registered(kinect):
    with open_source("kinect") as source:
        frame = source.read()
    assert source.info.depth_registered and picture_number(frame.color_rgb) == 5
    assert (frame.depth_mm[400, 320], frame.depth_mm[10, 320]) == (2000, 0)
    # The box's edges, by the two focal lengths and 25 mm of parallax at 1 m.
    box = np.flatnonzero(frame.depth_mm[240] == 1000)
    assert (box[0], box[-1]) == pytest.approx([319.5 + (x * 525 / 580) - 13.1 for x in (-39.5, 39.5)], abs=1)


def test_a_remembered_disparity_curve_is_used(kinect):
    files.remember("kinect", Calibration(disparity=Disparity(3.148, -0.003)))
    with open_source("kinect") as source:
        assert source.read().depth_mm[400, 320] == 2500


@pytest.mark.parametrize("depth_lag_s", [0.004, -0.004])
def test_depth_is_paired_with_the_colour_of_its_instant(tmp_path, monkeypatch, depth_lag_s):
    shots = [(numbered_picture(n, (640, 480)), np.full((480, 640), 600 + n, np.uint16)) for n in range(20)]
    folder = write_fakenect(tmp_path, shots, frames_each=1, depth_lag_s=depth_lag_s)
    lines = (folder / "INDEX.txt").read_text().split()
    (folder / "INDEX.txt").write_text("\n".join(sorted(lines, key=lambda name: float(name.split("-")[1]))))
    plug_in_fakenect(folder, monkeypatch)
    source = kinect_source()
    source.open()
    gaps = [
        picture_number(f.color_rgb) - (int(source.last_shot.depth[0, 0]) - 600) for f in islice(source, 5)
    ]
    source.close()
    assert np.median(gaps) == 0


def test_the_driver_restarts_twenty_times(kinect):
    source = kinect_source()
    for _ in range(20):
        source.open()
        assert source.read().depth_mm[400, 320] == 2000
        source.close()


def test_a_kinect_that_stops_is_reported_and_resumes(tmp_path, monkeypatch, qtbot, capfd):
    plug_in_fakenect(write_fakenect(tmp_path, [wall_with_a_box()], frames_each=8), monkeypatch)
    notices = []
    with Engine(open_source("kinect"), Options()) as engine:
        engine.notices.subscribe("test", lambda notice: notices.append(notice.text))
        engine.start()
        qtbot.waitUntil(lambda: "Kinect v1 is back." in notices, timeout=30_000)
    assert "Waiting for it to come back" in notices[0]
    assert capfd.readouterr().out == ""  # fakenect prints a warning, which must not get among the events


def test_a_kinect_is_listed(kinect):
    assert find_sensors() == [Device("kinect", "Kinect v1")]
    assert all(finding.ok for finding in check_drivers())


@needs_linux("it expects Debian's package names")
def test_missing_drivers_come_with_their_packages(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENNI2_REDIST", str(tmp_path))
    monkeypatch.setenv("KINESIGHT_FREENECT", str(tmp_path / "libfreenect.so"))
    with pytest.raises(SourceError, match=r"apt install libfreenect0\.5"):
        open_source("kinect")
    openni, freenect, sensor = check_drivers()
    assert not (openni.ok or freenect.ok or sensor.ok)
    assert "libopenni2-0" in openni.detail and "libfreenect0.5" in freenect.detail


def test_no_kinect_says_so():
    with pytest.raises(SourceError, match=r"No Kinect.*cable"):
        open_source("kinect")


@pytest.mark.parametrize(
    ("usb_id", "allowed", "advice"),
    [
        ("045e:02ae", False, 'ATTR{idProduct}=="02ae", TAG+="uaccess"'),
        ("1d27:0601", False, "no permission"),
        ("045e:02b0", True, "12 V power supply"),
        ("045e:02ae", True, "use the source 'kinect'"),
        ("045e:02c4", True, "libfreenect2"),
        ("045e:097c", True, "Azure Kinect"),
        ("045e:02c2 045e:02ad", False, 'ATTR{idProduct}=="02ad"'),
        ("045e:02b0 045e:02ad", False, "12 V power supply"),
        ("1d27:0601", True, "any other program"),
        ("046d:c077", False, "USB cable"),
    ],
)
def test_the_usb_tree_names_the_fault(tmp_path, monkeypatch, usb_id, allowed, advice):
    for port, device in enumerate(usb_id.split()):
        (tmp_path / f"1-{port}").mkdir()
        for name, value in zip(
            ("idVendor", "idProduct", "busnum", "devnum"), (*device.split(":"), 1, 7), strict=True
        ):
            (tmp_path / f"1-{port}" / name).write_text(f"{value}\n")
    monkeypatch.setattr(depth_usb, "USB_TREE", tmp_path)
    monkeypatch.setattr(os, "access", lambda *_: allowed)  # root may open anything
    assert advice in depth_usb.why_no_sensor(through_openni=True)
