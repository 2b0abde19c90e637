import subprocess
import sys

import cv2
import numpy as np
import pytest

from calibration.floor import fit_floor
from pipeline.opening import open_source
from pipeline.sources.demo import DemoSource, camera, script
from pipeline.sources.demo.raymarch import render_room
from pipeline.sources.demo.stage import Stage


@pytest.fixture(scope="module")
def demo():
    source = DemoSource()
    source.open()
    return source


def frame_at(source, time_s):
    source.seek(time_s)
    return source.read()


def test_a_frame_is_the_same_whatever_was_shown_before(demo):
    for time_s in (14.0, 2.0, 18.5):
        frame_at(demo, time_s)
    again, fresh = frame_at(demo, 9.0), frame_at(open_source("demo"), 9.0)
    assert (again.index, again.time_s) == (270, 9.0)
    assert np.array_equal(again.color_rgb, fresh.color_rgb)
    assert np.array_equal(again.depth_mm, fresh.depth_mm)


def test_it_ends_after_twenty_seconds_where_it_began(demo):
    demo.seek(19.9)
    frames = list(demo)
    assert [frame.index for frame in frames] == [597, 598, 599]
    assert cv2.absdiff(frames[-1].color_rgb, frame_at(demo, 0).color_rgb).mean() < 0.5


def test_a_face_detector_finds_the_three_faces_where_the_truth_has_them(demo):
    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")
    found = cascade.detectMultiScale(cv2.cvtColor(frame_at(demo, 2.0).color_rgb, cv2.COLOR_RGB2GRAY), 1.1, 5)
    middles = sorted((x + w / 2, y + h / 2) for x, y, w, h in found)
    truth = np.reshape(demo.truth(2.0).faces_xyxy, (3, 2, 2)).mean(axis=1)
    assert middles == pytest.approx(truth, abs=6)
    assert demo.info.first_face == demo.truth(0).faces_xyxy[script.LEAD_FIGURE]


def test_depth_lines_up_with_colour_and_shows_the_true_floor(demo):
    depth_mm, truth = frame_at(demo, 2.0).depth_mm, demo.truth(2.0)
    for (x1, y1, x2, y2), neck_m in zip(truth.faces_xyxy, truth.distances_m, strict=True):
        assert depth_mm[round((y1 + y2) / 2), round((x1 + x2) / 2)] / 1000 == pytest.approx(
            neck_m - 0.15, abs=0.05
        )
    floor = fit_floor(depth_mm, demo.info.calibration.depth)
    assert floor.height_m == pytest.approx(camera.FLOOR.height_m, abs=0.02)
    assert floor.tilt_deg == pytest.approx(camera.TILT_DEG, abs=0.5)


@pytest.mark.parametrize("figure", range(3))
def test_each_figure_gestures_and_leaves_and_returns(demo, figure):
    truths = [demo.truth(time_s) for time_s in np.arange(0, 20, 0.1)]
    present = [truth.faces_xyxy[figure] is not None for truth in truths]
    assert present[0] and present[-1] and np.count_nonzero(np.diff(present)) == 2
    turns = [here for here, truth in zip(present, truths, strict=True) if truth.gesturer == figure]
    assert len(turns) >= 25 and all(turns)


def test_the_stored_room_is_the_one_that_the_code_describes():
    _, depth_mm = render_room(0.25)
    assert np.mean(cv2.absdiff(depth_mm, Stage().room_depth_mm) < 60) > 0.9


def test_opening_it_loads_no_compiler():
    code = "import sys, pipeline.opening as s; s.open_source('demo').read(); sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
