import numpy as np
import pytest

from models_onnx.vehicles import LABELS
from pipeline.analyzers.vehicles.tracks import Tracker
from tests.roads import SIZE_WH, box, detections


@pytest.fixture
def tracker():
    return Tracker(SIZE_WH, 0.4, LABELS)


def see(tracker, time_s, *vehicles):
    """Each vehicle is the middle of a 40-pixel box, then optionally its class and score."""
    rgb, found = detections([(box(x, y), *rest) for x, y, *rest in vehicles])
    return tracker.update(tracker.look(found, rgb, time_s))[0]


def numbers(tracks):
    return [track and track.id for track in tracks]


@pytest.mark.parametrize("fps", [5, 12.5, 30, 60])
def test_passing_vehicles_keep_their_numbers_at_any_frame_rate(tracker, fps):
    seen = [
        numbers(see(tracker, t, (60 + 250 * t, 100), (580 - 250 * t, 120))) for t in np.arange(0, 2, 1 / fps)
    ]
    assert seen[0] == [None, None]
    assert {tuple(pair) for pair in seen} == {(None, None), (1, 2)}


def test_uneven_frame_times_are_followed(tracker):
    times = np.cumsum([0.03, 0.03, 0.03, 0.03, 0.03, 0.4, 0.02, 0.3, 0.02, 0.5])
    seen = [numbers(see(tracker, t, (130 + 300 * t, 100), (40 + 300 * t, 100))) for t in times]
    assert seen[4:] == [[1, 2]] * 6


@pytest.mark.parametrize(("speed", "hidden_s", "number"), [(100, 1.0, 1), (100, 2.5, 2), (0, 4.0, 1)])
def test_a_track_survives_a_short_occlusion(tracker, speed, hidden_s, number):
    for t in np.arange(0, hidden_s + 2, 0.04):
        tracks = see(tracker, t, *([] if 1.5 < t < 1.5 + hidden_s else [(60 + speed * t, 100)]))
    assert numbers(tracks) == [number]


def test_a_vehicle_that_enters_where_another_left_gets_a_new_number(tracker):
    for t in np.arange(0, 1, 0.04):
        see(tracker, t, (425 + 200 * t, 100))
    for t in np.arange(1, 2, 0.04):
        tracks = see(tracker, t, *([(620 - 200 * (t - 1.5), 100)] if t > 1.5 else []))
    assert numbers(tracks) == [2]


def test_weak_detections_carry_a_track_on_but_start_none(tracker):
    for t in np.arange(0, 3, 0.04):
        tracks = see(tracker, t, (100, 100, "car", 0.8 if t < 0.5 else 0.2), (300, 100, "car", 0.2))
    assert numbers(tracks) == [1, None]


def test_the_class_is_settled_by_vote(tracker):
    labels = [see(tracker, i / 25, (100, 100, "car" if i % 4 == 3 else "truck"))[0].label for i in range(20)]
    assert set(labels) == {"truck"}


def test_no_number_is_given_twice_after_a_reset(tracker):
    for expected in (1, 2):
        assert [numbers(see(tracker, i / 25, (100, 100))) for i in range(6)][-1] == [expected]
        tracker.reset()
