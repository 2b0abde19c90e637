import subprocess
import sys

import cv2
import numpy as np
import pytest

from pipeline.analyzers.face.tracker.snap import snap_to_face
from pipeline.frame import Frame
from tests.faces import iou


@pytest.mark.parametrize("zoom", [0.5, 1, 6])
def test_a_click_off_centre_snaps_to_the_face_at_any_size(clip, zoom):
    rgb, face = clip("ytf_aishwarya0").bounced(0)
    frame = Frame(0, 0, cv2.resize(rgb, None, fx=zoom, fy=zoom))
    snapped = snap_to_face(frame, (zoom * (face.x + 10), zoom * (face.y - 8)))
    assert iou(snapped, np.multiply(face.xyxy, zoom)) > 0.6


@pytest.mark.parametrize("side", [1, -1])
def test_a_face_seen_from_either_side_is_found(clip, side):
    rgb, face = clip("ytf_aaron5").bounced(0)
    face = face if side == 1 else face._replace(x=rgb.shape[1] - face.x)
    assert iou(snap_to_face(Frame(0, 0, rgb[:, ::side].copy()), face[:2]), face.xyxy) > 0.4


def test_a_click_beside_the_face_gives_nothing(clip):
    assert snap_to_face(Frame(0, 0, clip("david").frames[0]), (40, 60)) is None


def test_the_window_can_import_snapping_and_the_analyzer_without_numba():
    code = "import sys, app.features.face.panel; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
