from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.people.footage import Clip, Models
from models_onnx.people.litert import Network
from pipeline.analyzers.people import bodies
from pipeline.analyzers.people.analyzer import PeopleAnalyzer
from pipeline.frame import Frame
from pipeline.options import Options
from pipeline.sources.base import SourceInfo
from pipeline.sources.demo.stage import Stage

STAGE = Stage()
KINECT = SourceInfo("demo", "demo", (640, 480), 30, has_depth=True, depth_registered=True)


def watch(times_s, info=KINECT, picture_at=STAGE.render):
    analyzer = PeopleAnalyzer(info, Options())
    analyzer.load()
    frames = (Frame(i, float(time_s), *picture_at(time_s)) for i, time_s in enumerate(times_s))
    return [analyzer.process(frame, {}).events[0] for frame in frames]


def figure_of(event, figure):
    """The person whose nose is in that figure's face."""
    x1, y1, x2, y2 = STAGE.truth(event.time).faces_xyxy[figure]
    (person,) = (p for p in event.people if p.body and x1 < p.body[0][0] < x2 and y1 < p.body[0][1] < y2)
    return person


def test_three_figures_are_found_at_once_nearest_first_with_their_distances():
    (event,) = watch([0.0])
    assert event.people == tuple(figure_of(event, figure) for figure in (1, 0, 2))
    for figure, true_m in enumerate(STAGE.truth(0.0).distances_m):
        assert figure_of(event, figure).distance_m == pytest.approx(true_m, abs=0.2)
    (flat,) = watch([0.0], replace(KINECT, depth_registered=False))
    assert figure_of(flat, 1) is flat.people[0] and flat.people[0].distance_m is None


def test_a_waving_hand_is_followed_as_its_owners_right_and_two_runs_agree():
    times_s = np.arange(1.3, 1.9, 1 / 30)
    events = watch(times_s)
    for event in events[5:]:
        waver = figure_of(event, 0)
        assert waver.hand("right").xy[0] < waver.body[12][0] and waver.hand("right").xy[1] < waver.body[14][1]
    assert watch(times_s[:8]) == events[:8]


def test_numbers_survive_two_crossings_and_an_absence():
    events = watch(np.arange(12.8, 19.9, 1 / 15))
    first, last = ([figure_of(event, figure).id for figure in range(3)] for event in (events[0], events[-1]))
    assert first == last and len(set(first)) == 3
    assert all(
        first[1] not in [person.id for person in event.people] for event in events if 16.2 < event.time < 16.6
    )


def test_numbers_survive_a_seek_backwards():
    before, after = watch([12.8, 0.0])
    assert [figure_of(before, i).id for i in range(3)] == [figure_of(after, i).id for i in range(3)]


def test_somebody_near_takes_the_place_of_the_farthest(monkeypatch):
    monkeypatch.setattr(bodies, "SETTINGS", replace(bodies.SETTINGS, max_people=1))
    figure = STAGE.render(0.0)[0][:, 220:420]
    far = np.pad(figure[::2, ::2], ((120, 120), (150, 750), (0, 0)), "edge")
    (event,) = watch(
        [0.0], picture_at=lambda _: (np.hstack([far, figure[:240, 40:160].repeat(2, 0).repeat(2, 1)]),)
    )
    assert [person.xyxy[0] > 900 for person in event.people if person.body] == [True]


def test_a_still_scene_runs_few_networks_and_does_not_jitter(monkeypatch):
    runs, run, still = Counter(), Network.run, STAGE.render(2.0)

    def counted(network, *arguments, **settings):
        runs[network.size_px] += 1
        return run(network, *arguments, **settings)

    monkeypatch.setattr(Network, "run", counted)
    events = watch(np.arange(40) / 30, picture_at=lambda _: (still[0][:, :240].copy(),))
    assert runs.total() < 40
    assert np.std([event.people[0].hand("right").xy for event in events], axis=0).max() < 1


def test_photos_are_each_searched_afresh_and_share_no_numbers():
    first, second = watch([0.0, 7.0], replace(KINECT, photos=True))
    assert (len(first.people), len(second.people)) == (3, 2)
    assert not {person.id for person in first.people} & {person.id for person in second.people}


@pytest.mark.parametrize("shape", [(1, 1), (9, 300), (121, 161)])
def test_noise_of_any_size_shows_nobody(shape):
    rng = np.random.default_rng(0)
    events = watch([0, 0, 0.5], picture_at=lambda _: (rng.integers(0, 256, (*shape, 3), np.uint8),))
    assert [event.people for event in events] == [()] * 3


@pytest.mark.parametrize(
    ("name", "frames", "has_body", "side", "pose"),
    [
        ("webcam/seated/stop_sign/106937.mp4", slice(10, 20), True, "left", "palm"),
        ("webcam/hand_signs/Num5/p1_1.mp4", slice(32, 38), False, "left", "palm"),
        ("signs/utd_gestures/wave/s1_t1.mp4", slice(10, 20), True, "right", None),
    ],
    ids=["seated", "a lone hand", "at 3 m"],
)
def test_a_real_raised_hand_has_its_side_and_pose(data, name, frames, has_body, side, pose):
    clip = Clip.read(data / name)
    *_, last = Models().watch(clip.rgb[frames], clip.times_s[frames])
    (person,) = last.people.people
    hand = min(person.hands, key=lambda hand: hand.xy[1])
    assert (person.body is not None, hand.side) == (has_body, side)
    assert pose is None or hand.pose == pose
    assert last.gesturer.person == person.id
