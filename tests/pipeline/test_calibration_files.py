import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibration.defaults import KINECT_V1, KINECT_V1_COLOR
from calibration.errors import CalibrationError
from calibration.geometry import project
from calibration.model import Calibration, Floor, Intrinsics
from pipeline import calibration_files as files

FLOOR = Calibration(floor=Floor((0.0, -1.0, 0.0), 1.2, KINECT_V1_COLOR))
VERSION_1 = """{"version": 1, "added_later": true,
"color": {"camera_matrix": [[500, 0, 320], [0, 501, 240], [0, 0, 1]], "distortion": [0.1, 0, 0, 0, 0],
          "size_wh": [640.0, 480]},
"depth_to_color": {"rotation": [[1, 0, 0], [0, 1, 0], [0, 0, 1]], "translation_m": [-0.025, 0, 0]},
"disparity": {"offset": 3.1, "slope": -0.0028},
"road": {"image_xy": [[0, 400], [600, 400], [400, 200], [200, 200]],
         "ground_m": [[0, 0], [7, 0], [7, 30], [0, 30]], "size_wh": [640, 480]}}
"""
ROS = """image_width: 640
image_height: 480
camera_matrix:
  rows: 3
  cols: 3
  data: [430.5, 0, 306.7, 0, 430.1, 227.2, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.33, 0.11, -2e-4, 0, 0]
"""


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_version_1_and_ros_files_open_however_they_were_saved(tmp_path, encoding, newline):
    for name, text in (("相机 é.json", VERSION_1), ("ros.YAML", ROS)):
        (tmp_path / name).write_text(text, encoding, newline=newline)
    calibration = files.load(tmp_path / "相机 é.json")
    assert calibration.parts == ("color", "depth_to_color", "disparity", "road")
    assert calibration.color.focal_xy == (500, 501)
    assert files.load(tmp_path / "ros.YAML").color.distortion == (-0.33, 0.11, -0.0002, 0, 0)


def test_saving_adds_to_a_file_and_replaces_nothing_unasked(tmp_path):
    path = tmp_path / "new" / "c.json"
    files.save(KINECT_V1, path)
    files.save(FLOOR, path)
    assert files.load(path) == KINECT_V1.updated(FLOOR)
    assert set(json.loads(path.read_text())["color"]) == {"camera_matrix", "distortion", "size_wh"}
    other = Calibration(color=Intrinsics.pinhole((640, 480), 600))
    with pytest.raises(CalibrationError, match="already has color"):
        files.save(other, path)
    assert (
        files.save(other, path, overwrite=True) == files.load(path) == KINECT_V1.updated(FLOOR).updated(other)
    )
    assert [file.name for file in path.parent.iterdir()] == ["c.json"]


def test_a_file_that_is_no_calibration_is_never_overwritten(tmp_path):
    (tmp_path / "notes.json").write_text('{"mine": 1}')
    with pytest.raises(CalibrationError, match="left alone"):
        files.save(FLOOR, tmp_path / "notes.json", overwrite=True)
    assert (tmp_path / "notes.json").read_text() == '{"mine": 1}'


def test_each_camera_has_its_own_memory():
    files.remember("webcam:0", KINECT_V1)
    files.remember("webcam:0", FLOOR)
    assert files.recall("webcam:0") == KINECT_V1.updated(FLOOR) and files.recall("webcam:1") is None
    assert files.forget("webcam:0") and files.recall("webcam:0") is None and not files.forget("webcam:0")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("c.json", "", "empty"),
        ("c.json", VERSION_1.replace('"version": 1', '"version": 2'), "Upgrade Kinesight"),
        ("c.json", VERSION_1.replace("500", "-500"), "focal lengths must be positive"),
        ("c.json", VERSION_1.replace("-0.025", "-25"), "in metres"),
        ("c.json", VERSION_1.replace(', "slope": -0.0028', ""), "slope"),
        ("c.yml", "just: [words", "not valid YAML"),
        ("c.yml", "a: 1", "no 3×3 camera_matrix"),
        ("c.yml", ROS.replace("plumb_bob", "equidistant"), "fisheye"),
        ("c.yml", ROS.replace("430.5", "wide"), "not a matrix of numbers"),
        ("c.yml", ROS.split("\n", 2)[2], "--size WxH"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(CalibrationError, match=cause):
        files.load(tmp_path / name)


def test_what_opencv_writes_imports(tmp_path):
    storage = cv2.FileStorage(str(tmp_path / "c.yml"), cv2.FILE_STORAGE_WRITE)
    storage.write("cameraMatrix", np.array(KINECT_V1_COLOR.camera_matrix))
    storage.write("distCoeffs", np.zeros((1, 5)))
    storage.release()
    assert files.load(tmp_path / "c.yml", (640, 480)).color == KINECT_V1_COLOR


def test_published_calibrations_import(data):
    folder = data / "calibration"
    assert files.load(folder / "opencv/left_intrinsics.yml").color.focal_xy[0] == pytest.approx(535.9157)
    herrera = files.load(folder / "kinect1/reference_calibration.yml")
    assert (herrera.color.size_wh, herrera.disparity.offset) == ((1280, 1024), 3.121614)
    assert files.load(folder / "kinect2").depth_to_color.translation_m[0] == pytest.approx(
        -0.052575, abs=1e-6
    )


@given(st.integers(1, 12), st.floats(-0.5, 0.5), st.floats(-0.4, 0.4))
def test_a_rescaled_camera_sees_a_point_in_the_same_part_of_the_picture(size, x, y):
    camera = Intrinsics(((500, 0, 300), (0, 510, 250), (0, 0, 1)), (-0.2, 0.1, 0.01, 0, 0), (640, 480))
    scaled = camera.rescaled((160 * size, 120 * size))
    shares = [(project(each, (x, y, 1)) + 0.5) / each.size_wh for each in (camera, scaled)]
    assert shares[0] == pytest.approx(shares[1])
