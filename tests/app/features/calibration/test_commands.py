import json
import re
import shutil

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from app.commands.calibrate import app
from calibration.errors import CalibrationError
from calibration.geometry import project, rays
from calibration.road import RoadPlane
from pipeline import calibration_files as files
from pipeline.calibrating.board_files import picture_pairs
from pipeline.opening import open_source
from pipeline.sources.demo.camera import FLOOR
from tests.calibration.scenes import DISPARITY
from tests.media import write_video
from tests.systems import needs_openni

RECTANGLE = [word for xy in ("20,110", "140,110", "100,40", "60,40") for word in ("--point", xy)]


def calibrate(*words, code=0):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


@pytest.fixture
def output(tmp_path):
    return tmp_path / "camera.json"


def test_opencvs_photos_give_the_published_focal_length(data, output, kinesight):
    words = (
        "calibrate",
        "camera",
        data / "calibration/opencv",
        "--board",
        "9x6",
        "--square-mm",
        25,
        "--output",
        output,
    )
    done = kinesight(*words)
    assert done.returncode == 0 and len(re.findall(r"left\d\d\.jpg +0\.\d\d px", done.stdout)) == 13
    color = json.loads(output.read_text())["color"]
    assert color["size_wh"] == [640, 480] and len(color["distortion"]) == 5
    assert np.diag(color["camera_matrix"])[:2] == pytest.approx([535.916] * 2, rel=0.005)
    again = kinesight(*words)
    assert again.returncode == 1 and "already has color" in again.stderr


def test_a_real_kinect_v1s_colour_and_disparity_agree(data, output):
    said = calibrate("depth", data / "calibration/kinect1", "--board", "8x6", "--square-mm", 40, "-o", output)
    gaps_mm = np.array(re.findall(r"([-+][\d.]+) mm at", said), float)
    assert len(gaps_mm) == 12 and np.abs(gaps_mm).max() < 25
    assert files.load(output).color.focal_xy == pytest.approx((1060.27, 1053.03), rel=0.005)
    # No board came near the picture's corners, where an unchecked polynomial is 400 pixels out.
    published = files.load(data / "calibration/kinect1/reference_calibration.yml").color
    assert np.abs(project(files.load(output).color, rays(published, (0, 0)))).max() < 50


def test_a_real_kinect_v2s_baseline_is_52_mm(data, output):
    calibrate("depth", data / "calibration/kinect2", "--board", "5x7", "--square-mm", 30, "-o", output)
    assert files.load(output).depth_to_color.translation_m == pytest.approx((-0.052, 0, 0), abs=0.002)


def test_stray_files_among_the_pictures_are_named_and_change_nothing(board_folder, output):
    (board_folder / "broken.jpg").write_bytes(b"")
    (board_folder / "._IMG_1.PNG").write_bytes(b"resource fork")
    (board_folder / "Thumbs.db").write_bytes(b"x")
    cv2.imencode(".jpg", np.zeros((50, 50), np.uint8))[1].tofile(board_folder / "cat.jpg")
    shutil.copy(board_folder / "IMG_1.PNG", board_folder / "IMG_1 copy.PNG")
    said = calibrate("camera", board_folder, "--square-mm", 40, "-o", output)
    assert re.search(r"broken\.jpg +cannot be read\ncat\.jpg +no board found", said) and "left out" in said
    assert files.load(output).color.focal_xy == pytest.approx((540, 540), rel=0.005)


def test_bad_pictures_are_refused_and_nothing_is_written(board_folder, output):
    pictures = sorted(board_folder.iterdir())
    with pytest.raises(CalibrationError, match="seems to be 9x6, not 10x7"):
        calibrate("camera", *pictures[:3], "--board", "10x7", "-o", output)
    with pytest.raises(CalibrationError, match="too few views"):
        calibrate("camera", *pictures[:3], "-o", output)
    with pytest.raises(CalibrationError, match="too alike"):
        calibrate("camera", *pictures[:1] * 6, "-o", output)
    assert "like 9x6" in calibrate("camera", board_folder, "--board", "nine", "-o", output, code=2)
    assert "--output" in calibrate("camera", board_folder, code=2)
    assert not output.exists()


def test_a_live_kinect_is_calibrated_and_remembered(kinect_with_a_board):
    calibrate("depth", "kinect", "--square-mm", 40, "--views", 10)
    with open_source("kinect") as source:
        calibration = source.info.calibration
    assert calibration.color.focal_xy == pytest.approx((540, 540), rel=0.01)
    assert calibration.disparity.offset == pytest.approx(DISPARITY.offset, rel=0.01)


def test_the_demos_floor_is_within_a_degree_and_two_centimetres(output):
    assert "Remembered" in calibrate("floor", "demo", "-o", output)
    floor = files.load(output).floor
    assert floor.height_m == pytest.approx(FLOOR.height_m, abs=0.02)
    assert np.degrees(np.arccos(min(1, np.dot(floor.normal, FLOOR.normal)))) < 1
    assert "Floor: the camera is 1." in calibrate("show", "demo")
    assert "Forgotten" in calibrate("forget", "demo") and "Floor" not in calibrate("show", "demo")


@pytest.mark.parametrize(
    "words",
    [
        [*RECTANGLE, "--rectangle", "6x8"],
        [*RECTANGLE, *(f"--distance={d}" for d in ("1,2,6", "2,3,8", "3,4,6", "4,1,8", "1,3,10"))],
        [f"--point={p}" for p in ("20,110,0,0", "140,110,6,0", "100,40,6,8", "60,40,0,8")],
    ],
)
def test_a_road_is_remembered_for_its_video(tmp_path, words):
    video = write_video(tmp_path / "street.mp4", frames=2)
    calibrate("road", video, *words)
    with open_source(video) as source:
        near, far = RoadPlane.of(source.info.calibration).to_metres([(80, 110), (80, 40)])
    assert np.linalg.norm(far - near) == pytest.approx(8, abs=0.01)


def test_a_source_without_depth_has_no_floor(tmp_path):
    with pytest.raises(CalibrationError, match=r"street\.mp4 has none"):
        calibrate("floor", write_video(tmp_path / "street.mp4", frames=2))


def test_an_import_is_remembered_only_for_a_picture_of_its_shape(tmp_path):
    wide, narrow = (write_video(tmp_path / f"{h}.mp4", frames=2, size_wh=(160, h)) for h in (90, 120))
    calibrate("import", "kinect-v1", "--for", narrow)
    assert "160×120, focal length 131.2" in calibrate("show", narrow)
    with pytest.raises(CalibrationError, match="aspect ratio"):
        calibrate("import", "kinect-v1", "--for", wide)
    assert "Not calibrated" in calibrate("show", wide)


def test_the_printed_board_is_on_paper_that_holds_it(qapp, tmp_path):
    assert "on A4" in calibrate("board", "-o", tmp_path / "a.pdf")
    assert "on A3" in calibrate("board", "--square-mm", 35, "-o", tmp_path / "b.pdf")
    assert b"/MediaBox [0 0 842" in (tmp_path / "a.pdf").read_bytes()
    with pytest.raises(CalibrationError, match="exists"):
        calibrate("board", "-o", tmp_path / "a.pdf")


def test_pairs_are_matched_by_name_or_by_folder(tmp_path):
    names = [
        "1_Colour.JPG",
        "1_IR.png",
        "rgb/2.png",
        "ir/2.png",
        "color3.jpg",
        "disp3.png",
        "4_color.jpg",
        "third.png",
    ]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    roles = {shot: sorted(pair) for shot, pair in picture_pairs(tmp_path).items()}
    assert roles == {"1": ["color", "infrared"], "2": ["color", "infrared"], "3": ["color", "disparity"]}


@needs_openni
def test_a_session_keeps_a_recordings_frames_and_its_calibration(data, tmp_path, kinesight):
    recording = data / "depth/oni/kinect_test.oni"
    calibrate("floor", recording)
    assert kinesight("run", recording, "--record", tmp_path / "session").returncode == 0
    with open_source(tmp_path / "session") as session:
        frames = list(session)
    assert len(frames) == 12 and frames[0].depth_mm.sum() == 608764492
    assert session.info.calibration.parts == ("color", "depth", "floor")
