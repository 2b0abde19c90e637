from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.gesturer_live import WALKERS, WALKERS_FPS, analyse, analyse_depth
from models_onnx.gesturer import Maps
from pipeline.analyzers.gesturer.analyzer import GesturerAnalyzer
from pipeline.analyzers.gesturer.body import Body, find_body
from pipeline.analyzers.gesturer.choice import Chooser
from pipeline.errors import KinesightError
from pipeline.frame import Frame
from pipeline.options import Options
from pipeline.sources.base import SourceInfo
from pipeline.sources.demo import DemoSource
from pipeline.sources.demo.script import TURNS
from pipeline.sources.demo.stage import Stage

STAGE = Stage()
DEPTH_ONLY = SourceInfo("take.mkv", "take", (640, 480), 30, has_color=False, has_depth=True)


def loaded(info):
    analyzer = GesturerAnalyzer(info, Options())
    analyzer.load()
    return analyzer


def holds(xyxy, xy):
    return xyxy[0] <= xy[0] <= xyxy[2] and xyxy[1] <= xy[1] <= xyxy[3]


def face_middle(time_s, figure):
    return np.reshape(STAGE.truth(time_s).faces_xyxy[figure], (2, 2)).mean(axis=0)


@pytest.fixture(scope="module")
def demo_events():
    demo = DemoSource()
    demo.open()
    return [event for event, _, _ in analyse(demo.info, demo)]


@pytest.mark.parametrize("turn", TURNS)
def test_the_right_figure_is_marked_within_half_a_second_and_without_a_break(demo_events, turn):
    during = [event for event in demo_events if turn.start_s + 0.5 <= event.time < turn.end_s]
    assert len(during) > 70
    for event in during:
        assert event.active and holds(event.xyxy, event.xy)
        assert holds(event.head_xyxy, face_middle(event.time, turn.figure))
        assert event.distance_m == pytest.approx(STAGE.truth(event.time).distances_m[turn.figure], abs=0.15)


def test_nobody_is_marked_between_turns_although_figures_walk(demo_events):
    between = [e for e in demo_events if not any(t.start_s <= e.time < t.end_s + 0.8 for t in TURNS)]
    assert len(between) > 100
    assert not any(event.active or event.xy for event in between)


@pytest.mark.parametrize(("fps", "step"), [(4, 1), (15, 2), (25, 4), (60, 4)])
def test_other_rates_and_sizes_find_the_same_figure(fps, step):
    times_s = np.arange(1.2, 2.3, 1 / fps)
    frames = np.dstack([STAGE.render(time_s)[1][::step, ::step] for time_s in times_s])
    last = analyse_depth(frames, fps)[-1][0]
    assert holds(last.head_xyxy, face_middle(times_s[-1], 0) / step)


def test_a_break_in_time_forgets_the_gesturer():
    analyzer = loaded(DEPTH_ONLY)
    frames = [Frame(i, i / 30, depth_mm=STAGE.render(1.5 + i / 30)[1]) for i in range(20)]
    assert [analyzer.process(frame, {}) for frame in frames][-1].events[0].active
    analyzer.reset()
    assert not analyzer.process(Frame(0, 0.0, depth_mm=STAGE.render(0)[1]), {}).events[0].active


def test_real_walkers_are_not_taken_for_gesturers(data):
    walks = [np.load(data / "depth" / "walkers" / f"{name}.npz")["depth"] for name in WALKERS]
    assert (
        np.mean([event.active for walk in walks for event, _, _ in analyse_depth(walk, WALKERS_FPS)]) <= 0.05
    )


def test_a_real_unseen_person_is_found_on_their_silhouette(data):
    person = np.load(data / "depth" / "utd_mhad" / "s8.npz")["a3_s8_t1"]
    room = np.load(data / "depth" / "rooms" / "depth.npz")["pcl_office"][::2, ::2, None]
    events = [event for event, _, _ in analyse_depth(np.where(person > 0, person, room), 30)]
    found = [event for event in events if event.active]
    assert len(found) >= 20 and not events[0].active
    assert all(person[event.xy[1], event.xy[0], event.frame] for event in found)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(lambda d: d * 0, "all holes"), (lambda d: d // 32, "8-bit"), (lambda d: d // 32 * 257, "8-bit")],
)
def test_a_file_of_useless_depth_fails_with_the_cause(spoil, cause):
    analyzer, frame = loaded(DEPTH_ONLY), Frame(0, 0.0, depth_mm=spoil(STAGE.room_depth_mm))
    result = analyzer.process(frame, {})
    assert not result.events[0].active and cause in result.detail.trouble
    with pytest.raises(KinesightError, match=f"take.mkv.*{cause}"):
        analyzer.finish(frame)


def test_a_covered_sensor_gets_one_warning_and_recovers():
    analyzer = loaded(replace(DEPTH_ONLY, live=True))
    covered = [analyzer.process(Frame(i, i / 4, depth_mm=STAGE.room_depth_mm * 0), {}) for i in range(12)]
    frame = Frame(12, 3.0, depth_mm=STAGE.render(0)[1])
    assert analyzer.process(frame, {}).detail.trouble is None
    assert analyzer.finish(frame) is None
    assert [result.time_s for result in covered if "all holes" in (result.warning or "")] == [1.0]


def marked(left_and_right, fps=30):
    """Which of two people holds the mark in each frame, given the heat on each."""
    chooser, holders = Chooser(), []

    def body_at(cell):
        cells = np.zeros((24, 32), bool)
        cells[:, cell[1]] = True
        return Body(cell[::-1], (0, 0, 1, 1), None, 2.0, np.zeros((1, 2)), cells)

    for i, levels in enumerate(left_and_right):
        heat = np.zeros((24, 32), np.float32)
        heat[10, [5, 25]] = levels
        body, _ = chooser.update(heat, i / fps, body_at)
        holders.append("-" if body is None else "LR"[body.xy[0] > 16])
    return "".join(holders)


def test_the_first_gesturer_keeps_the_mark_until_they_stop():
    holders = marked([(0.9, 0)] * 5 + [(0.6, 1.0), (0.95, 0.8)] * 10 + [(0, 1.0)] * 15)
    assert holders.startswith("---" + "L" * 22) and holders.endswith("RRRR")
    assert "-" not in holders[3:] and "RL" not in holders


def test_a_pause_does_not_drop_the_mark_and_one_bright_frame_does_not_take_it():
    assert marked([(0.9, 0)] * 5 + [(0, 0)] * 6 + [(0.5, 0)] * 3) == "---" + "L" * 11
    assert marked([(0, 0), (1, 0), (0, 1), (0, 0)], fps=4) == "----"


@given(st.integers(0, 2**32 - 1), st.sampled_from([(640, 480), (512, 424), (9, 5)]), st.floats(0, 1))
def test_any_maps_over_any_depth_give_a_body_inside_the_frame_or_none(seed, size_wh, hole_share):
    rng = np.random.default_rng(seed)
    maps = Maps(*rng.random((3, 24, 32), np.float32) ** np.float32(rng.uniform(0.2, 9)))
    depth_mm = (rng.choice([260, 2500, 65535]) * (rng.random(size_wh[::-1]) > hole_share)).astype(np.uint16)
    body = find_body(maps, divmod(int(maps.gesturer.argmax()), 32), depth_mm, size_wh, 0.9)
    assert body is None or all(holds((0, 0, *size_wh), xy) for xy in (body.xy, body.xyxy[:2], body.xyxy[2:]))
