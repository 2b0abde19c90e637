import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calibration.errors import CalibrationError
from calibration.floor import fit_floor, floor_mask, heights_m, steady_depth
from tests.calibration.scenes import room_depth


@settings(max_examples=20)
@given(st.floats(0.5, 2.5), st.floats(15, 55), st.floats(-20, 20))
def test_height_tilt_and_roll_are_recovered(height_m, tilt_deg, roll_deg):
    floor = fit_floor(room_depth(height_m, tilt_deg, roll_deg))
    assert floor.height_m == pytest.approx(height_m, abs=0.02)
    assert (floor.tilt_deg, floor.roll_deg) == pytest.approx((tilt_deg, roll_deg), abs=0.5)


def test_a_larger_table_is_not_taken_for_the_floor_unless_it_is_chosen():
    depth_mm = room_depth(1.5, 30, table=(0.75, 0.5, 1.9))
    floor = fit_floor(depth_mm)
    assert floor.height_m == pytest.approx(1.5, abs=0.02)
    assert heights_m(depth_mm, floor)[200, 160] == pytest.approx(0.75, abs=0.03)
    assert 0.05 < floor_mask(depth_mm, floor).mean() < 0.3
    assert fit_floor(depth_mm, at_xy=(160, 200)).height_m == pytest.approx(0.75, abs=0.02)


def test_a_camera_that_looks_straight_down_needs_a_point():
    depth_mm = room_depth(2.6, 88)
    with pytest.raises(CalibrationError, match="name a point"):
        fit_floor(depth_mm)
    assert fit_floor(depth_mm, at_xy=(100, 100)).tilt_deg == pytest.approx(88, abs=0.5)


@pytest.mark.parametrize(
    ("depth_mm", "at_xy", "cause"),
    [
        (room_depth(1.5, -5, wall_m=2), None, "no floor is in view"),
        (room_depth(1.5, 20, wall_m=2.6, table=(0.75, 0.5, 1.7)), None, "table"),
        (np.zeros((240, 320), np.uint16), None, "all holes"),
        (np.ones((2, 2), np.uint16), None, "no floor is in view"),
        (room_depth(1.5, 20), (900, 10), "no depth at 900,10"),
    ],
)
def test_no_floor_is_refused(depth_mm, at_xy, cause):
    with pytest.raises(CalibrationError, match=cause):
        fit_floor(depth_mm, at_xy=at_xy)


def test_steady_depth_ignores_holes_and_passers_by():
    frames = np.array(
        [[[0, 2000, 0]], [[0, 900, 0]], [[1500, 2001, 0]], [[0, 2002, 0]], [[0, 2001, 0]]], np.uint16
    )
    assert steady_depth(list(frames)).tolist() == [[1500, 2001, 0]]


def test_the_floor_is_found_in_real_rooms(data):
    rooms = np.load(data / "depth/rooms/depth.npz")
    with (data / "depth/rooms/index.csv").open() as index:
        keys = [row["key"] for row in csv.DictReader(index) if row["shows_floor"] in ("yes", "partly")]
    heights = {key: fit_floor(rooms[key]).height_m for key in keys}
    assert len(heights) == 28 and all(0.7 < height < 1.7 for height in heights.values())
    assert np.ptp([height for key, height in heights.items() if key.startswith("hall")]) < 0.04  # one tripod
    for key in (
        "kitchen_330",
        "kitchen_470",
        "kitchen_600",
        "nyu_gx1",
        "boxes",
        "wall_1",
    ):  # tables and walls
        with pytest.raises(CalibrationError):
            fit_floor(rooms[key])
