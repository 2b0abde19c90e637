import math

import cv2
import numpy as np
import pytest

from models_onnx.errors import ModelError
from models_onnx.people import BodyDetector, BodyLandmarker, Crop, FaceDetector, litert
from pipeline.sources.demo.stage import Stage

STAGE = Stage()
ROOM, TRUTH = STAGE.render(0.0)[0], STAGE.truth(0.0)
FACES = [Crop.around(box) for box in TRUTH.faces_xyxy]


@pytest.mark.parametrize("angle", [0, 0.7, -2.5])
def test_a_crop_shows_a_point_where_it_says_that_it_does(angle):
    picture = np.zeros((120, 160), np.uint8)
    picture[49:52, 89:92] = 255
    crop, point = Crop(80, 60, 64, angle), np.array([90.5, 50.5])
    moments = cv2.moments(crop.cut(picture, 128))
    shown = (np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5) / 128
    assert shown == pytest.approx(crop.to_shares(point), abs=0.002)
    assert crop.to_picture(shown) == pytest.approx(point, abs=0.1)


def test_the_full_range_finds_each_face_in_the_room():
    found = sorted(
        (Crop.around(face.xyxy) for face in FaceDetector(full_range=True)(ROOM)), key=lambda at: at.x
    )
    assert len(found) == 3
    assert all(math.dist(at.xy, true.xy) < 0.3 * true.side for at, true in zip(found, FACES, strict=True))


def test_keypoints_come_back_in_the_pictures_pixels_from_a_turned_crop():
    detector, near = FaceDetector(), FACES[1].scaled(3)
    (upright,) = detector(ROOM, near)
    (turned,) = detector(ROOM, Crop(near.x, near.y, near.side, 0.3))
    right_eye, left_eye, nose, mouth = upright.keypoints[:4]
    assert right_eye[0] < nose[0] < left_eye[0] and left_eye[1] < nose[1] < mouth[1]
    assert turned.keypoints[:4] == pytest.approx(upright.keypoints[:4], abs=0.12 * FACES[1].side)


def test_a_body_stands_under_its_face_with_its_left_on_the_pictures_right():
    body = BodyLandmarker()(ROOM, BodyDetector.body_crop(BodyDetector()(ROOM)[0]))
    assert min(math.dist(body.points[0], face.xy) / face.side for face in FACES) < 0.4
    assert (
        body.points[11, 0] > body.points[12, 0]
        and body.points[11, 1] < body.points[23, 1] < body.points[27, 1]
    )


def test_a_missing_network_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setattr(litert, "FOLDER", tmp_path)
    with pytest.raises(ModelError, match="install Kinesight again"):
        FaceDetector()
