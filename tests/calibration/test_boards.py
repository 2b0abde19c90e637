import cv2
import numpy as np
import pytest

from calibration.board import Board, find_corners, to_grey, why_not_found
from calibration.camera import fit_camera
from calibration.collector import ViewCollector
from calibration.defaults import KINECT_V1_DEPTH, KINECT_V1_POSE
from calibration.disparity import fit_disparity, sample_board
from calibration.errors import CalibrationError
from calibration.geometry import project, rays
from calibration.model import Intrinsics
from calibration.stereo import fit_stereo
from tests.calibration.scenes import (
    BOARD,
    CAMERA,
    DISPARITY,
    board_disparity,
    board_picture,
    board_poses,
    corners_at,
)

POSES = board_poses()
VIEWS = [corners_at(pose, seed=i) for i, pose in enumerate(POSES)]
VGA = (640, 480)


def test_corners_are_found_to_a_fraction_of_a_pixel_also_in_dim_infrared():
    grey, truth = to_grey(board_picture(POSES[9])), corners_at(POSES[9], noise_px=0)
    infrared = grey.astype(np.uint16) * 3
    infrared[:3, :3] = 65535
    for picture in (grey, to_grey(infrared)):
        corners = find_corners(picture, BOARD)
        assert min(np.abs(corners - truth).max(), np.abs(corners[::-1] - truth).max()) < 0.3


@pytest.mark.parametrize("size", ["8x6", "9x5", "10x7"])
def test_a_wrong_board_size_finds_nothing_and_the_right_one_is_named(size):
    grey, board = to_grey(board_picture(POSES[14])), Board.parse(size, 40)
    assert find_corners(grey, board) is None
    assert "seems to be 9x6" in why_not_found(board, [grey])


def test_a_distorting_lens_is_recovered_and_a_bad_view_is_left_out():
    lens = Intrinsics(((530, 0, 325), (0, 535, 236), (0, 0, 1)), (-0.25, 0.1, 0.001, -0.002, 0), VGA)
    views = [corners_at(pose, lens, noise_px=3 if i == 4 else 0.05, seed=i) for i, pose in enumerate(POSES)]
    fit = fit_camera(BOARD, views, VGA)
    assert fit.intrinsics.focal_xy == pytest.approx(lens.focal_xy, rel=0.002)
    assert fit.intrinsics.distortion[0] == pytest.approx(-0.25, abs=0.01)
    assert [i for i, used in enumerate(fit.used) if not used] == [4] and fit.errors_px[4] > 2


@pytest.mark.parametrize(
    ("views", "cause"),
    [
        (VIEWS[:4], "too few views"),
        ([corners_at(POSES[9], seed=seed) for seed in range(15)], "too alike"),
        ([corners_at((np.eye(3), shift), seed=i) for i, (_, shift) in enumerate(POSES)], "too alike"),
        ([corners_at((POSES[2][0], shift), seed=i) for i, (_, shift) in enumerate(POSES)], "too alike"),
        ([corners_at(pose, noise_px=3, seed=i) for i, pose in enumerate(POSES)], "no camera fits"),
    ],
)
def test_views_that_cannot_fix_a_camera_are_refused(views, cause):
    with pytest.raises(CalibrationError, match=cause):
        fit_camera(BOARD, views, VGA)


def infrared_views():
    return [
        corners_at((r, t + np.array([0.05, 0, 0])), KINECT_V1_DEPTH, seed=i + 50)
        for i, (r, t) in enumerate(POSES)
    ]


def test_stereo_finds_the_baseline_whichever_corner_each_view_starts_at():
    infrared = [view[::-1].copy() if i % 3 else view for i, view in enumerate(infrared_views())]
    infrared[7] = infrared[7] + np.float32(12)  # the board moved between the two pictures
    fit = fit_stereo(BOARD, VIEWS, infrared, VGA, VGA)
    assert fit.calibration.depth_to_color.translation_m == pytest.approx((-0.05, 0, 0), abs=0.001)
    assert fit.errors_px[7] is None


def test_pairs_that_do_not_belong_together_are_refused():
    infrared = infrared_views()
    with pytest.raises(CalibrationError, match="do not agree"):
        fit_stereo(BOARD, VIEWS, infrared[5:] + infrared[:5], VGA, VGA)


def disparity_samples(raws):
    pairs = zip(VIEWS, raws, strict=True)
    return [sample_board(BOARD, view, raw, CAMERA, KINECT_V1_DEPTH, KINECT_V1_POSE) for view, raw in pairs]


def test_the_disparity_curve_is_recovered_and_nonsense_is_refused():
    raws = [board_disparity(pose) for pose in POSES]
    samples = disparity_samples(raws)
    curve = fit_disparity(samples, KINECT_V1_POSE, refine_pose=True).disparity
    assert (curve.offset, curve.slope) == pytest.approx((DISPARITY.offset, DISPARITY.slope), rel=0.003)
    millimetres = [(1000 / (DISPARITY.offset + DISPARITY.slope * raw)).astype(np.uint16) for raw in raws]
    for bad, cause in ((samples[:9], "one distance"), (disparity_samples(millimetres), "raw 11-bit")):
        with pytest.raises(CalibrationError, match=cause):
            fit_disparity(bad, KINECT_V1_POSE, refine_pose=True)


def test_a_wrong_square_size_is_caught_by_the_sensors_own_reading():
    board = Board(9, 6, 25)
    samples = [
        sample_board(board, view, board_disparity(pose), CAMERA, KINECT_V1_DEPTH, KINECT_V1_POSE)
        for view, pose in zip(VIEWS, POSES, strict=True)
    ]
    with pytest.raises(CalibrationError, match=r"squares are 1\.[56]\d times"):
        fit_disparity(samples, KINECT_V1_POSE, refine_pose=True)


def test_the_collector_takes_each_still_pose_once_and_says_what_is_missing():
    collector, greys = ViewCollector(BOARD, VGA), [to_grey(board_picture(pose)) for pose in POSES]
    assert not any(collector.offer(grey, i / 10) for i, grey in enumerate(greys[:3]))  # always moving
    assert [collector.offer(greys[0], 1 + i / 10) for i in range(3)] == [False, True, False]
    assert "bottom right" in collector.hint and "top left" not in collector.hint
    for i, grey in enumerate(greys[1:]):
        assert not collector.done
        collector.offer(grey, 2 + i)
        collector.offer(grey, 2.1 + i)
    assert collector.done and collector.covered.all()
    assert fit_camera(BOARD, collector.views, VGA).intrinsics.focal_xy == pytest.approx((540, 540), rel=0.005)


def test_a_large_photo_is_searched_small_and_refined_at_full_size():
    photo = cv2.resize(to_grey(board_picture(POSES[9])), None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC)
    corners, truth = find_corners(photo, BOARD), (corners_at(POSES[9], noise_px=0) + 0.5) * 4 - 0.5
    assert min(np.abs(corners - truth).max(), np.abs(corners[::-1] - truth).max()) < 1.2


@pytest.mark.parametrize("distortion", [(-0.28, 0.09, 0, 0, 0), (0.05, -0.05, 0, 0, 0)])
def test_a_board_kept_to_the_middle_leaves_the_pictures_corners_sane(distortion):
    lens = Intrinsics(CAMERA.camera_matrix, distortion, VGA)
    poses = board_poses(Intrinsics.pinhole(VGA, 2000))  # the same tilts, close to the axis
    views = [corners_at(pose, lens, noise_px=0.15, seed=i) for i, pose in enumerate(poses)]
    camera = fit_camera(BOARD, views, VGA).intrinsics
    assert np.abs(project(camera, rays(lens, (0, 0)))).max() < 20
    assert np.abs(project(camera, rays(camera, (0, 0)))).max() < 0.1
