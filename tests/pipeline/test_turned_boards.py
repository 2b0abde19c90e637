"""EXIF turns the picture, not the sensor."""

import numpy as np
import pytest
from PIL import Image

from calibration.model import Intrinsics
from pipeline.calibrating.jobs import camera_from_files
from tests.calibration.scenes import BOARD, board_picture, board_poses

CAMERA = Intrinsics(
    size_wh=(640, 480), distortion=(0,) * 5, camera_matrix=((540, 0, 335), (0, 540, 230), (0, 0, 1))
)


@pytest.fixture(scope="module")
def pictures():
    return [Image.fromarray(board_picture(pose, CAMERA)) for pose in board_poses(CAMERA)]


def measured_centre(folder, pictures, orientations, suffix="jpg"):
    files = [folder / f"{number}.{suffix}" for number in range(len(pictures))]
    for number, (picture, file) in enumerate(zip(pictures, files, strict=True)):
        exif = Image.Exif()
        exif[0x0112] = orientations[number % len(orientations)]
        picture.save(file, exif=exif, quality=95)
    outcome = camera_from_files(files, BOARD, lambda *_: None)
    assert not any("another size" in verdict for _, verdict in outcome.views)
    return centre(outcome.calibration.color)


def centre(camera):
    return np.array(camera.camera_matrix)[:2, 2]


@pytest.mark.parametrize(
    ("orientations", "suffix"), [((1, 3), "jpg"), ((6, 8, 1), "jpg"), ((3, 3, 2, 6), "png")]
)
def test_photos_that_are_turned_differently_measure_the_one_sensor(tmp_path, pictures, orientations, suffix):
    assert measured_centre(tmp_path, pictures, orientations, suffix) == pytest.approx(centre(CAMERA), abs=1.5)


def test_a_camera_that_turns_every_photo_alike_is_measured_as_its_frames_come(tmp_path, pictures):
    turned = np.subtract(CAMERA.size_wh, 1) - centre(CAMERA)
    assert measured_centre(tmp_path, pictures, (3,)) == pytest.approx(turned, abs=1.5)
