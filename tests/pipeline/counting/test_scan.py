"""From known detections, through the tracker and a study, to counts."""

import cv2
import numpy as np
import pytest

from pipeline.analyzers.vehicles.shake import pose_of
from pipeline.traffic.counts import Query
from pipeline.traffic.site import CountLine, Zone
from pipeline.traffic.study import Piece, Study
from pipeline.traffic.tables import ALL_TIME, movement_matrix, occupancies
from tests.roads import at, box, camera_of, count_scene, follow, ways

UPRIGHT = CountLine((320, 360, 320, 0))  # in is to the right
ARMS = (
    CountLine((260, 70, 380, 70), "North"),
    CountLine((480, 120, 480, 240), "East"),
    CountLine((260, 290, 380, 290), "South"),
    CountLine((160, 120, 160, 240), "West"),
)
MIDDLE = Zone(((260, 120), (380, 120), (380, 240), (260, 240)), "Middle")
JUNCTION = {  # by grey level
    20: [(0, 300, 0), (3.6, 300, 360)],  # north to south, 1.2 s in the middle
    250: [(2, 0, 200), (5, 300, 200), (6.6, 300, 360)],  # west to south, 0.8 s
    150: [(6, 340, 360), (7.6, 340, 200), (11.6, 340, 200), (14.6, 640, 200)],  # south to east, 4.8 s
    200: [(7, 640, 150), (13.4, 0, 150)],  # east to west, 1.2 s
    50: [(12, 300, 0), (15.6, 300, 360)],  # north to south, 1.2 s
}


def junction(time_s):
    return [
        (box(*xy, 30, 30), "car", 0.8, grey) for grey, path in JUNCTION.items() if (xy := at(path, time_s))
    ]


def test_a_junction_with_known_paths_gives_its_movements_and_zone_times(tmp_path):
    counts = count_scene(tmp_path, junction, 16, (*ARMS, MIDDLE))
    assert movement_matrix(counts) == [[0, 0, 2, 0], [0, 0, 0, 1], [0, 1, 0, 0], [0, 0, 1, 0]]
    stays = [(visit.start_s, visit.end_s - visit.start_s) for visit in counts.visits]
    assert np.array(stays) == pytest.approx(
        np.array([(1.2, 1.2), (4.6, 0.8), (7.2, 4.8), (9.6, 1.2), (13.2, 1.2)]), abs=0.06
    )
    (whole,) = occupancies(counts, MIDDLE, [ALL_TIME])
    assert (whole.entries, whole.longest_stay_s, whole.most_inside) == (5, 4.8, 2)
    assert whole.share_occupied == pytest.approx(8 / 15.8, abs=0.01)


@pytest.mark.parametrize("piece_s", [1.6, 5.0])
def test_pieces_give_the_crossings_of_one_pass_in_whatever_order_they_end(tmp_path, piece_s):
    def rows(counts):
        return [(round(c.time_s, 1), c.line.name, c.user.number) for c in counts.crossings]

    with Study(tmp_path / "pieces.study", create=True) as study:
        query = Query(study)
        for number, start_s in reversed(list(enumerate(np.arange(0, 16, piece_s).tolist()))):
            piece = Piece("clip", number, start_s, min(16, start_s + piece_s), min(3, start_s))
            study.add(piece, follow(junction, start_s - piece.lead_s, piece.end_s))
            counts = query.counts(camera_of(ARMS))
    assert rows(counts) == rows(count_scene(tmp_path, junction, 16, ARMS))
    assert counts.watched == [(0, 15.8)]


def approaching(time_s):
    """A car a second at 100 km/h, seen from a bridge. Near the camera, each is gone within a frame or two."""
    ahead_m = [60 + 28 * (car - time_s) for car in range(8)]
    lanes = [
        (320 + 640 * (3.5 * (car % 3) - 3.5) / z, 20 + 640 * 5 / z, 1280 / z)
        for car, z in enumerate(ahead_m)
        if z
    ]
    return [
        (box(x, y, s, s), "car", 0.8, 30 * (car % 3) + 140) for car, (x, y, s) in enumerate(lanes) if s > 12
    ]


@pytest.mark.parametrize("fps", [2, 3, 30])
def test_fast_traffic_is_counted_even_where_no_frame_shows_it_past_the_line(tmp_path, fps):
    counts = count_scene(tmp_path, approaching, 10, [CountLine((0, 290, 640, 290))], fps=fps)
    assert ways(counts) == [("car", "in")] * 8
    assert not counts.warnings


def test_frames_between_are_searched_only_where_the_tracks_need_them(tmp_path):
    slow, dash = [], []
    follow(lambda t: [(box(50 + 100 * t, 100),)], 0, 4, 30, slow)
    assert len(slow) < 25  # of 120

    def scene(t):
        return [(box(1500 * (t - 1), 180, 200, 100),)]

    follow(scene, 0, 2, 30, dash)
    assert ways(count_scene(tmp_path, scene, 2, [UPRIGHT], fps=30)) == [("car", "in")]
    assert len(dash) < 20


def test_time_in_which_nothing_can_be_followed_is_not_watched(tmp_path):
    def lapse(t):
        random = np.random.default_rng(round(t * 30))
        return [
            (box(*random.uniform(60, 300, 2), *random.uniform(30, 90, 2)), "car", 0.8, random.integers(256))
        ]

    counts = count_scene(tmp_path, lapse, 2, fps=30)
    assert counts.watched_s(0, 2) < 0.2
    assert "too few frames" in counts.warnings[0]


def test_the_whole_track_settles_the_class(tmp_path):
    def scene(t):
        return [(box(320, 100 + 60 * t), "car" if t < 1.6 else "truck")]

    assert ways(count_scene(tmp_path, scene, 4)) == [("truck", "in")]


def test_a_lorrys_cab_and_body_are_no_cars(tmp_path):
    def scene(t):
        x = 100 + 120 * t
        return [(box(x, 180, 160, 70), "truck"), (box(x + 55, 190, 48, 48),), (box(x - 30, 178, 90, 56),)]

    assert ways(count_scene(tmp_path, scene, 4, [UPRIGHT])) == [("truck", "in")]


def test_a_car_that_waits_in_front_of_a_bus_still_counts(tmp_path):
    def scene(t):
        return [(box(150, 170, 200, 100), "bus", 0.8, 30), (box(150 + 120 * max(0, t - 10), 190, 60, 40),)]

    assert ways(count_scene(tmp_path, scene, 14, [UPRIGHT])) == [("car", "in")]


@pytest.mark.parametrize("line", [(320, 360, 320, 0), (360, 360, 360, 0), (240, 200, 400, 160)])
def test_a_car_that_a_sign_cuts_in_two_counts_once(tmp_path, line):
    def scene(t):
        rear, front = 100 * t, 100 * t + 140
        halves = (rear, min(front, 305)), (max(rear, 335), front)
        return [((a, 150, b, 210),) for a, b in halves if b - a > 25]

    assert len(count_scene(tmp_path, scene, 5, [CountLine(line)]).crossings) == 1


def test_riders_are_never_pedestrians(tmp_path):
    def scene(t):
        x = 150 + 80 * t
        cycle = [(box(x, 110, 50, 36), "bicycle", 0.8, 30)] if round(t * 5) % 2 or t < 1 else []
        unseen_motorcycle = box(250 * t, 200, 20, 44), "person"
        return [
            *cycle,
            (box(x, 90, 24, 50), "person"),
            unseen_motorcycle,
            (box(250 + 35 * t, 300, 20, 50), "person"),
        ]

    counts = count_scene(tmp_path, scene, 4, [UPRIGHT], ("person", "bicycle"))
    assert sorted(ways(counts)) == [("bicycle", "in"), ("person", "in")]
    assert [round(c.user.journey.path[0][2]) for c in counts.crossings if c.user.label == "person"] == [300]


def test_a_shaking_camera_is_steadied():
    random = np.random.default_rng(0)
    view = cv2.resize(
        random.integers(0, 256, (45, 80, 3), np.uint8), (640, 360), interpolation=cv2.INTER_CUBIC
    )
    pose, left_px = None, []
    for index in range(30):
        shift = random.uniform(-4, 4, 2)
        pose = pose_of(
            cv2.warpAffine(view, np.c_[np.eye(2), shift], (640, 360)), np.zeros((0, 4)), index / 5, pose
        )
        left_px.append(shift - pose.shake * (640, 360))
    assert np.ptp(left_px[10:], axis=0).max() < 2
