import numpy as np
import pytest

from pipeline.analyzers.gesturer.events import GesturerEvent
from pipeline.analyzers.signs.clip import Pacer
from pipeline.analyzers.signs.focus import Focus
from pipeline.analyzers.signs.spotter import Spotter
from pipeline.analyzers.signs.take_recorder import TakeRecorder
from pipeline.frame import Frame, Result, Scene
from tests.signs_media import PATHS, drawn_frames, scene


def spans(frames):
    spotter = Spotter()
    found = [(frame.time_s, spotter.feed(frame)) for frame in frames]
    return [(time_s, span) for time_s, span in [*found, (frames[-1].time_s, spotter.flush())] if span]


@pytest.mark.parametrize("fps", [5, 15, 25, 30, 60])
def test_a_sign_has_the_same_bounds_at_any_frame_rate(fps):
    ((time_s, span),) = spans(drawn_frames("circle", frames=fps + 1, fps=fps, rest=fps))
    assert (span.start_s, span.end_s) == pytest.approx((1, 2), abs=0.1)
    assert time_s - span.end_s < 0.61


@pytest.mark.parametrize(("fps", "taken"), [(5, 50), (15, 150), (25, 150), (29.97, 150), (120, 150)])
def test_fast_sources_are_thinned_to_fifteen_frames_a_second(fps, taken):
    pacer = Pacer()
    assert sum(pacer.takes(at / fps) for at in range(round(10 * fps))) == pytest.approx(taken, abs=1)


def test_depth_alone_is_spotted():
    frames = [Frame(f.index, f.time_s, depth_mm=f.depth_mm) for f in drawn_frames("up", rest=15)]
    ((_, span),) = spans(frames)
    assert list(span.clip.streams) == ["depth"]


def test_noise_a_lamp_and_a_cut_are_no_movement():
    rng = np.random.default_rng(0)
    rooms = [scene([(0.5, (0, 0))], seed)[0] for seed in (0, 1)]
    pictures = [rooms[at > 50] + (at > 25) * 10.0 + rng.normal(0, 4, rooms[0].shape) for at in range(75)]
    assert not spans([Frame(i, i / 15, np.clip(p, 0, 255).astype(np.uint8)) for i, p in enumerate(pictures)])


def test_a_moving_camera_gives_a_span_with_no_clip():
    room = np.random.default_rng(0).integers(0, 2, (12, 16, 1), np.uint8).repeat(10, 0).repeat(10, 1) * 200
    frames = [Frame(i, i / 15, np.roll(room.repeat(3, 2), 2 * np.clip(i, 10, 30), 1)) for i in range(45)]
    assert [span.clip for _, span in spans(frames)] == [None]


def test_movement_that_never_stops_is_let_go():
    frames = [Frame(i, i / 15, scene([(0.5, PATHS["circle"](i / 12))])[0]) for i in range(15 * 20)]
    ((time_s, span),) = spans(frames)
    assert span.clip is None and time_s < 12


@pytest.mark.parametrize(("named_at", "start_s"), [(20, 1), (26, 1.4)])
def test_with_the_gesturer_on_only_that_person_is_read_from_before_they_were_named(named_at, start_s):
    spotter, found = Spotter(), []
    for i in range(60):
        hands = [(0.2, PATHS["circle"](i / 10)), (0.75, PATHS["up"](np.clip((i - 15) / 20, 0, 1)))]
        frame = Frame(i, i / 15, scene(hands, size_wh=(320, 120))[0])
        active = named_at <= i < 41
        event = GesturerEvent(**frame.stamp(), active=active, xyxy=(215, 25, 265, 120) if active else None)
        found.append(spotter.feed(*Focus()(frame, {"gesturer": Result.of(frame, event)})))
    (span,) = filter(None, found)
    assert (span.start_s, span.end_s) == pytest.approx((start_s, 35 / 15), abs=0.1)
    assert span.clip.streams["color"][0].shape[1] < 110


def test_what_moves_behind_the_gesturer_is_stilled():
    focus, seen = Focus(depth_registered=True), []
    for frame in drawn_frames("up"):
        color = frame.color_rgb.copy()
        color[:, :20] = 10 * frame.index
        event = GesturerEvent(**frame.stamp(), active=True, xyxy=(0, 0, 160, 120), distance_m=2.5)
        shown = Frame(frame.index, frame.time_s, color, frame.depth_mm)
        seen.append(focus(shown, {"gesturer": Result.of(frame, event)})[0].color_rgb)
    assert not seen[-1][:, :20].any()
    assert np.array_equal(seen[-1][:, 20:], color[:, 20:])


def recorded(frames, countdown_s):
    outcomes = []
    recorder = TakeRecorder(outcomes.append, countdown_s, by_hands=False)
    for frame in frames:
        recorder.feed(Scene(frame, {}))
    return outcomes


def test_a_take_is_the_movement_after_the_countdown():
    (clip,) = recorded(drawn_frames("up", rest=30), countdown_s=2)
    assert (clip.start_s, clip.end_s) == pytest.approx((2, 2.9), abs=0.1)


def test_movement_during_the_countdown_is_no_take():
    (reason,) = recorded(drawn_frames("up", rest=150)[145:], countdown_s=3)
    assert reason.startswith("No movement")
