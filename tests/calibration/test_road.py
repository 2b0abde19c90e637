import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calibration.errors import CalibrationError
from calibration.geometry import project
from calibration.model import Calibration, Intrinsics
from calibration.road import RoadPlane, rectangle, road_from_distances, road_from_positions

SIZE = (1280, 720)
PINHOLE = Intrinsics.pinhole(SIZE, 900)
LENS = Intrinsics(PINHOLE.camera_matrix, (-0.2, 0.05, 0, 0, 0), SIZE)
CORNERS = [(400, 600), (900, 600), (720, 300), (560, 300)]
LANE = np.array([(-3.5, 14), (3.5, 14), (3.5, 40), (-3.5, 40)])


def seen(ground_m, camera=PINHOLE, tilt_deg=18.0, pan_deg=0.0):
    """Road positions through a camera 7 m up."""
    tilt, pan = math.radians(tilt_deg), math.radians(pan_deg)
    x, y = (np.array(ground_m) @ [[math.cos(pan), math.sin(pan)], [-math.sin(pan), math.cos(pan)]]).T
    return project(
        camera, np.c_[x, 7 * math.cos(tilt) - y * math.sin(tilt), 7 * math.sin(tilt) + y * math.cos(tilt)]
    )


def test_pixels_become_metres_through_a_distorting_lens_and_at_another_size():
    elsewhere = np.array([(-7, 13), (6, 60), (0, 25)])
    road = road_from_positions(seen(LANE, LENS), LANE, SIZE, LENS)
    plane = RoadPlane.of(Calibration(color=LENS, road=road).rescaled((640, 360)))
    assert plane.to_metres(seen(elsewhere, LENS.rescaled((640, 360)))) == pytest.approx(elsewhere, abs=0.01)
    assert np.isnan(plane.to_metres([(320, 5)])).all()  # the sky
    assert plane.to_metres(np.empty((0, 2))).shape == (0, 2)
    assert RoadPlane.of(Calibration(color=LENS)) is None


def test_map_coordinates_keep_their_centimetres():
    origin = np.array([500_000.25, 5_700_000.75])
    plane = RoadPlane(road_from_positions(seen(LANE), LANE + origin, SIZE))
    assert plane.to_metres(seen([(1, 20)]))[0] - origin == pytest.approx((1, 20), abs=0.01)


@settings(max_examples=12)
@given(st.floats(14, 26), st.floats(-15, 15), st.floats(-1.5, 1.5))
def test_tape_measure_distances_give_the_same_road_as_positions(tilt_deg, pan_deg, skew_m):
    ground_m = LANE + np.array([(0, 0), (0, skew_m), (skew_m, -4), (0, 0)])
    distances = {(a, b): math.dist(ground_m[a], ground_m[b]) for a, b in combinations(range(4), 2)}
    plane = RoadPlane(road_from_distances(seen(ground_m, PINHOLE, tilt_deg, pan_deg), distances, SIZE))
    assert math.dist(
        *plane.to_metres(seen([(-1, 16), (2, 20)], PINHOLE, tilt_deg, pan_deg))
    ) == pytest.approx(5, 0.01)


@pytest.mark.parametrize(
    ("image_xy", "ground_m", "cause"),
    [
        (CORNERS[:3], rectangle(7, 30)[:3], "4 to 40 points"),
        ([(100, 100), (200, 201), (300, 299), (400, 400)], rectangle(7, 30), "on one line"),
        ([(100, 600), (500, 601), (900, 600), (500, 200)], rectangle(7, 30), "on one line"),
        (CORNERS, rectangle(0, 30), "positions lie on one line"),
        (CORNERS, [(0, 0), (7, 0), (0, 30), (7, 30)], "order"),
        ([*CORNERS[:3], (1500, 300)], rectangle(7, 30), "point 4 .* outside"),
        ([*CORNERS, (640, 400)], [*rectangle(7, 30), (3.5, 2)], "no flat road fits"),
        ([*CORNERS, (640, 400)], rectangle(7, 30), "5 road points but 4 positions"),
    ],
)
def test_points_that_fix_no_road_are_refused(image_xy, ground_m, cause):
    with pytest.raises(CalibrationError, match=cause):
        road_from_positions(image_xy, ground_m, SIZE)


@pytest.mark.parametrize(
    ("distances", "cause"),
    [
        ({(0, 1): 7, (1, 2): 30, (2, 3): 7, (0, 3): 30}, "takes five"),
        ({(0, 1): 7, (1, 2): 30, (2, 3): 7, (0, 3): 30, (0, 2): 90}, "no flat road fits"),
        ({(0, 1): 7, (1, 2): 30, (2, 3): 7, (0, 3): 30, (0, 7): 31}, "point 1 to point 8"),
    ],
)
def test_distances_that_fix_no_road_are_refused(distances, cause):
    with pytest.raises(CalibrationError, match=cause):
        road_from_distances(CORNERS, distances, SIZE)


def test_distances_that_all_run_along_the_road_are_refused():
    ground_m = [(x, y) for x in (-3.5, 3.5) for y in (14, 23, 32, 41)]
    with pytest.raises(CalibrationError, match="more than one road"):
        road_from_distances(seen(ground_m), {(i, i + 1): 9 for i in (0, 1, 2, 4, 5, 6)}, SIZE)
