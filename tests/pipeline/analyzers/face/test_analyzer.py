from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest

from pipeline.analyzers.face.analyzer import FaceAnalyzer
from pipeline.analyzers.face.spec import FACE, FOLLOW_GESTURER, TRACK, TRACKER, Target
from pipeline.analyzers.gesturer.events import GesturerEvent
from pipeline.errors import KinesightError
from pipeline.frame import Result
from pipeline.opening import open_source
from pipeline.options import Options
from pipeline.sources.demo import DemoSource
from pipeline.sources.demo.script import LEAD_FIGURE
from tests.faces import DAVID_XYXY, david, iou


@pytest.fixture(scope="module")
def footage(data):
    path, truth = david(data)
    with open_source(path) as source:
        return source.info, list(islice(source, 80)), truth


@pytest.fixture
def demo():
    with DemoSource() as source:
        source.open()
        yield source


def loaded(info, track=None, track_at_s=0.0, tracker="default", follow_gesturer=False):
    target = None if track is None else Target(track, track_at_s)
    analyzer = FaceAnalyzer(
        info, Options(values={TRACK: target, TRACKER: tracker, FOLLOW_GESTURER: follow_gesturer})
    )
    analyzer.load()
    return analyzer


def events(analyzer, frames):
    return [result and result.events[0] for result in (analyzer.process(frame, {}) for frame in frames)]


@pytest.mark.parametrize("tracker", ["default", "paper"])
def test_it_starts_at_the_chosen_time_and_then_gives_an_event_a_frame(footage, tracker):
    info, frames, truth = footage
    found = events(loaded(info, track=tuple(truth[30]), track_at_s=1.0, tracker=tracker), frames[:34])
    assert found[:30] == [None] * 30
    assert [event.frame for event in found[30:]] == [30, 31, 32, 33]
    assert all(iou(event.xyxy, truth[event.frame]) > 0.5 for event in found[30:])


def test_a_seek_past_the_chosen_time_does_not_start_on_a_stale_box(footage):
    info, frames, truth = footage
    analyzer = loaded(info, track=tuple(truth[30]), track_at_s=1.0)
    analyzer.reset()
    assert events(analyzer, frames[70:72]) == [None, None]
    assert "no frame came at 1 s" in analyzer.summary()
    analyzer.reset()
    assert events(analyzer, frames[29:31])[1].state == "tracked"


@pytest.mark.parametrize(
    ("xyxy", "cause"),
    [
        ((400, 10, 460, 70), "off the frame, which is 320×240"),
        ((-60, -60, 3, 3), "off the frame"),
        ((10, 10, 14, 70), "too small"),
        ((70, 70, 10, 10), "too small"),
        ((np.nan, 0, 50, 50), "too small"),
    ],
)
def test_a_bad_box_is_refused_and_the_face_before_it_stays(footage, xyxy, cause):
    info, frames, truth = footage
    analyzer = loaded(info)
    analyzer.select(frames[0], DAVID_XYXY)
    with pytest.raises(KinesightError, match=cause):
        analyzer.select(frames[0], xyxy)
    assert iou(events(analyzer, frames[1:2])[0].xyxy, truth[1]) > 0.7


def test_select_reports_its_frame_with_detail_and_release_ends_the_events(footage):
    info, frames, _ = footage
    analyzer = loaded(info)
    assert analyzer.process(frames[0], {}) is None
    result = analyzer.select(frames[0], DAVID_XYXY)
    assert (result.events[0].xyxy, result.events[0].distance_m) == (DAVID_XYXY, None)
    assert result.detail.positives[0].shape == (20, 20)
    assert result.detail.skin_map[29:42, 43:53].mean() > 128 > result.detail.skin_map[:10].mean()
    analyzer.release()
    assert analyzer.process(frames[1], {}) is None


@pytest.mark.parametrize("zoom", [1, 3])
def test_after_a_break_the_same_person_is_found_at_any_frame_size(footage, zoom):
    info, frames, truth = footage
    analyzer = loaded(info, track=DAVID_XYXY)
    events(analyzer, frames)
    analyzer.reset()
    again = [replace(f, color_rgb=cv2.resize(f.color_rgb, None, fx=zoom, fy=zoom)) for f in frames[:8]]
    assert iou(events(analyzer, again)[-1].xyxy, truth[7] * zoom) > 0.6


def test_a_source_without_colour_is_refused(footage):
    assert "only depth" in FACE.refusal(replace(footage[0], has_color=False), Options())


def test_the_demos_face_is_followed_out_of_the_room_and_back_at_its_distance(demo):
    """It starts shortly before the figure leaves, which saves rendering the whole scene."""
    leaves_s = next(t for t in np.arange(0, 20, 0.1) if demo.truth(t).faces_xyxy[LEAD_FIGURE] is None)
    demo.seek(leaves_s - 4)
    analyzer = loaded(demo.info, track=demo.truth(leaves_s - 4).faces_xyxy[LEAD_FIGURE])
    right, absent = [], 0
    for frame in islice(demo, 270):
        event, truth = analyzer.process(frame, {}).events[0], demo.truth(frame.time_s)
        face = truth.faces_xyxy[LEAD_FIGURE]
        absent += face is None
        right.append(event.state == "lost" if face is None else iou(event.xyxy, face) > 0.5)
    assert absent > 30
    assert np.mean(right) > 0.95
    assert event.distance_m == pytest.approx(truth.distances_m[LEAD_FIGURE], abs=0.2)


@pytest.mark.parametrize(("follow", "gesturing", "followed"), [(True, 1, 1), (True, 0, 0), (False, 1, 0)])
def test_it_moves_to_whoever_gestures_only_when_asked(demo, follow, gesturing, followed):
    faces = demo.truth(0).faces_xyxy
    analyzer = loaded(demo.info, track=faces[0], follow_gesturer=follow)
    head = tuple(round(edge) for edge in faces[gesturing])
    for frame in islice(demo, 12):
        offer = Result.of(frame, GesturerEvent(**frame.stamp(), active=True, head_xyxy=head))
        event = analyzer.process(frame, {"gesturer": offer}).events[0]
    assert iou(event.xyxy, faces[followed]) > 0.7
    assert event.confidence > 0.5
