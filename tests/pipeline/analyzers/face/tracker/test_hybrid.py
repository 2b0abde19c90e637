import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.tracker.absences import WAYS, episode, judge
from benchmarks.tracker.clips import Clip, moved
from benchmarks.tracker.conditions import CONDITIONS
from benchmarks.tracker.runs import DEFAULTS, overlaps, run, success
from pipeline.analyzers.face.tracker.hybrid import HybridTracker
from pipeline.analyzers.face.tracker.pose import Pose


def opening(clip, frames):
    return Clip(clip.name, clip.frames[:frames], clip.truth_xyxy[:frames], clip.fps)


def auc(clip):
    return success(run(HybridTracker, clip.frames, clip.first, clip.fps).xyxy, clip.truth_xyxy).mean()


@pytest.mark.parametrize(("name", "least"), [("david", 0.75), ("jumping", 0.6), ("man", 0.75), ("girl", 0.5)])
def test_it_stays_on_real_faces_through_turns_blur_grey_and_a_light_switch(clip, name, least):
    assert auc(clip(name)) > least


@pytest.mark.parametrize("way", WAYS)
def test_it_says_that_the_face_is_gone_and_finds_it_again(clip, way):
    moments = list(episode(clip("david"), clip("ytf_aishwarya0"), way, 240))
    outcome = judge(moments, run(HybridTracker, [m.rgb for m in moments], moments[0].face, 30), 30)
    assert outcome.lost.mean() >= 0.95
    assert outcome.found


@pytest.mark.parametrize(("tracker", "is_found"), [("default", True), ("default, no forest", False)])
def test_the_forest_finds_a_face_that_returns_far_away_and_larger(clip, tracker, is_found):
    man = clip("man")
    rgb, face = man.bounced(100)
    there = face.scaled(1.5)._replace(x=40, y=130)
    frames = [*man.frames[60:100], *[rgb * 0] * 10, *[moved(rgb, face, there, rgb.shape[1::-1])] * 15]
    result = run(DEFAULTS[tracker], frames, man.bounced(60)[1], 30)
    assert result.lost[40:50].all()
    assert (overlaps(result.xyxy[-1:], np.array([there.xyxy]))[0] > 0.6) == is_found


@pytest.mark.parametrize("condition", CONDITIONS)
def test_hard_conditions_cost_little(clip, condition):
    assert auc(CONDITIONS[condition](opening(clip("david"), 70))) > 0.7


@pytest.mark.parametrize("every", [2, 3])
def test_a_lower_frame_rate_tracks_as_well(clip, every):
    david = clip("david")
    assert auc(Clip("david", david.frames[:140:every], david.truth_xyxy[:140:every], 30 / every)) > 0.7


@pytest.mark.parametrize("gains", [(0.3, 0.3, 0.3), (0.4, 0.6, 1.0), (1.0, 0.5, 0.3)])
def test_a_sudden_change_of_light_does_not_lose_the_face(clip, gains):
    david = clip("david")
    frames = [*david.frames[380:420], *(cv2.transform(rgb, np.diag(gains)) for rgb in david.frames[420:450])]
    result = run(HybridTracker, frames, david.bounced(380)[1], 30)
    assert (overlaps(result.xyxy, david.truth_xyxy[380:450]) > 0.5).mean() > 0.95


@pytest.mark.parametrize("gains", [(0.5, 0.5, 0.5), (0.6, 0.75, 1.0)])
def test_a_face_that_returns_elsewhere_in_another_light_is_found(clip, gains):
    aishwarya = clip("ytf_aishwarya0")
    rgb, face = aishwarya.bounced(42)
    there = face._replace(x=224, y=120)
    relit = cv2.transform(moved(rgb, face, there, rgb.shape[1::-1]), np.diag(gains))
    frames = [*aishwarya.frames[:40], *[rgb * 0 + 90] * 12, *[relit] * 20]
    result = run(HybridTracker, frames, aishwarya.first, 30)
    assert result.lost[40:52].all()
    assert overlaps(result.xyxy[-1:], np.array([there.xyxy]))[0] > 0.6


def test_a_fast_head_between_black_bars_is_kept_while_the_light_turns(clip):
    assert auc(CONDITIONS["cycling coloured light"](clip("dragonbaby"))) > 0.45


def test_a_copy_of_the_face_on_a_screen_neither_draws_the_box_nor_spoils_the_model(clip):
    aishwarya = clip("ytf_aishwarya0")
    result = run(HybridTracker, [np.hstack([rgb, rgb]) for rgb in aishwarya.frames], aishwarya.first, 30)
    assert (overlaps(result.xyxy, aishwarya.truth_xyxy) > 0.5).all()


def test_two_runs_give_the_same_boxes(clip):
    david = opening(clip("david"), 40)
    first, second = (run(HybridTracker, david.frames, david.first, 30).xyxy for _ in range(2))
    assert first.tolist() == second.tolist()


def test_depth_refuses_a_photo_of_the_face_held_in_front_of_it(clip):
    rgb, face = clip("david").bounced(0)
    tracker = HybridTracker(rgb, face)
    distances_mm = [2000] * 10 + [1000] * 10 + [2000] * 3
    matches = [tracker.update(rgb, 1 / 30, np.full((120, 160), mm, np.uint16)) for mm in distances_mm]
    assert [match is not None for match in matches] == [mm == 2000 for mm in distances_mm]


@given(
    size_wh=st.tuples(st.integers(8, 300), st.integers(8, 300)),
    box=st.tuples(*[st.floats(0, 1)] * 4),
    pictures=st.lists(st.sampled_from(["black", "white", "noise", "blobs", "tiny"]), min_size=2, max_size=8),
    elapsed_s=st.sampled_from([0.001, 1 / 30, 3600]),
)
def test_any_box_on_any_pictures_gives_a_sound_answer(size_wh, box, pictures, elapsed_s):
    rng = np.random.default_rng(0)
    noise = rng.integers(0, 256, (*size_wh[::-1], 3), np.uint8)
    kinds = {
        "black": noise * 0,
        "white": noise | 255,
        "noise": noise,
        "blobs": cv2.resize(noise[:6, :6], size_wh),
    }
    kinds["tiny"] = noise[:1, :2].copy()
    x, y, width, height = np.tile(size_wh, 2) * box
    tracker = HybridTracker(kinds[pictures[0]], Pose(x, y, max(width, 8), max(height, 8)))
    for kind in pictures * 2:
        match = tracker.update(kinds[kind], elapsed_s)
        assert match is None or (np.isfinite(match.pose).all() and 0 <= match.confidence <= 1)
        assert tracker.detail(kinds[kind]).skin_map.ndim == 2
