import cv2
import numpy as np
import pytest

from calibration.defaults import KINECT_V1_COLOR, KINECT_V1_DEPTH, KINECT_V1_DISPARITY, KINECT_V1_POSE
from calibration.errors import CalibrationError
from calibration.geometry import as_tuples, disparity_to_mm, project, rays
from calibration.model import Intrinsics, Pose
from calibration.registration import Registration


@pytest.mark.parametrize("shift_m", [-0.1, 0.1])
def test_a_near_box_hides_the_wall_on_one_side_and_leaves_a_hole_on_the_other(shift_m):
    depth_mm = np.full((480, 640), 4000, np.uint16)
    depth_mm[200:280, 300:380] = 1000
    camera = Intrinsics.pinhole((640, 480), 600)
    row = Registration(camera, camera, Pose(KINECT_V1_POSE.rotation, (shift_m, 0, 0)))(depth_mm)[240]
    start = 300 + round(600 * shift_m)
    assert np.flatnonzero(row == 1000).tolist() == list(range(start, start + 80))
    assert np.count_nonzero(row[100:540] == 0) == 45  # the box moves 60 pixels, and the wall 15


def test_points_land_where_opencv_projects_them_and_surfaces_have_no_cracks():
    depth = Intrinsics(((365, 0, 255), (0, 365, 205), (0, 0, 1)), (0.09, -0.27, 0, 0, 0.1), (512, 424))
    color = Intrinsics(
        ((1060, 0, 950), (0, 1060, 530), (0, 0, 1)), (0.03, -0.04, 0.002, 0.001, 0), (1920, 1080)
    )
    rotation = cv2.Rodrigues(np.array([0.01, -0.02, 0.015]))[0]
    register = Registration(depth, color, Pose(as_tuples(rotation), (-0.052, 0.003, 0.01)))
    assert register.size_wh == (960, 540)
    for x, y in ((256, 200), (40, 90), (480, 330)):
        depth_mm = np.zeros((424, 512), np.uint16)
        depth_mm[y, x] = 1500
        registered = register(depth_mm)
        point = rotation @ rays(depth, (x, y))[0] * 1.5 + (-0.052, 0.003, 0.01)
        assert np.argwhere(registered).mean(axis=0)[::-1] == pytest.approx(
            project(register.camera, point)[0], abs=0.6
        )
        assert registered.max() == pytest.approx(1000 * point[2], abs=0.6)
    slope = np.tile(np.linspace(900, 2500, 512), (424, 1)).astype(np.uint16)
    assert register(slope)[20:-20, 200:-200].all()


def test_extreme_depths_stay_in_bounds_and_another_size_is_refused():
    register = Registration(KINECT_V1_DEPTH, KINECT_V1_COLOR, KINECT_V1_POSE)
    assert not register(np.zeros((480, 640), np.uint16)).any()
    assert not register(np.ones((480, 640), np.uint16)).any()  # 1 mm away is outside the colour camera's view
    assert register(np.full((480, 640), 65000, np.uint16))[240, 320] == 65000
    with pytest.raises(CalibrationError, match="320×240"):
        register(np.zeros((240, 320), np.uint16))


def test_raw_disparity_becomes_millimetres_or_a_hole():
    raw = np.array([[0, 742, 916, 1080, 2047, 65535]], np.uint16)
    assert disparity_to_mm(raw, KINECT_V1_DISPARITY).tolist() == [[0, 1000, 2000, 0, 0, 0]]
