import threading
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest
from pycocotools import mask as rle

from benchmarks.vehicles import frames_with_vehicles
from benchmarks.vehicles_road import cut_out_car, measured_kmh
from models_onnx.vehicles import SHIPPED
from pipeline.analyzers.vehicles.analyzer import VehiclesAnalyzer
from pipeline.analyzers.vehicles.spec import LINES, MIN_SCORE, VEHICLES
from pipeline.opening import open_source
from pipeline.options import Options
from pipeline.sources.base import SourceInfo
from pipeline.traffic.site import CountLine

INFO = SourceInfo("road.mp4", "road.mp4", (960, 540), 30)


def loaded(info, lines=(), min_score=None, **options):
    analyzer = VehiclesAnalyzer(
        info, Options(values={LINES: tuple(map(CountLine, lines)), MIN_SCORE: min_score}, **options)
    )
    analyzer.load()
    return analyzer


@pytest.fixture(scope="module")
def frames(data):
    with open_source(data / "vehicles/videos/motorway-overpass.mp4") as source:
        source.seek(3.5)
        return list(islice(source, 0, 12, 2))


def test_counts_the_cars_seen_from_straight_above(data):
    with open_source(data / "vehicles/videos/intel-car-detection.mp4") as source:
        analyzer = loaded(source.info, lines=((0, 216, 768, 216),))
        results = [analyzer.process(frame, {}) for frame in islice(source, 50, 350, 4)]
    crossings = [event for result in results for event in result.events[1:]]
    assert (
        sorted((event.label, event.direction) for event in crossings)
        == [("car", "in")] * 2 + [("car", "out")] * 2
    )
    assert len({vehicle.id for result in results for vehicle in result.events[0].objects} - {None}) == 4
    each_way = "(2 car, 0 bus, 0 truck, 0 motorcycle, 0 bicycle)"
    assert analyzer.summary() == f"line 0 (0,216,768,216): 2 in {each_way}, 2 out {each_way}"


def run_on(frames):
    analyzer = loaded(INFO, lines=((0, 350, 960, 350),))
    results = []
    for frame in frames:
        if results and frame.size_wh != results[-1].size_wh:
            analyzer.reset()  # as the engine does
        results.append(analyzer.process(frame, {}))
    return results


def test_the_motorway_is_counted_at_two_frames_a_second_and_through_a_change_of_size(data):
    with open_source(data / "vehicles/videos/motorway-overpass.mp4") as source:
        slow = list(islice(source, 0, None, 15))
    slow[9:] = [replace(frame, color_rgb=cv2.resize(frame.color_rgb, (640, 360))) for frame in slow[9:]]
    results = run_on(slow)
    assert [event.direction for result in results for event in result.events[1:]] in (
        ["in"] * 10,
        ["in"] * 11,
    )
    assert results[-1].events[0].lines[0] == pytest.approx((0, 233.3, 640, 233.3), abs=0.1)
    assert not any(result.warning for result in results)


def test_frames_too_far_apart_get_one_warning(frames):
    results = run_on([replace(frame, time_s=2.0 * index) for index, frame in enumerate(frames[:3])])
    (warning,) = filter(None, (result.warning for result in results))
    assert "too few frames" in warning


@pytest.mark.parametrize(("speed_kmh", "lane_m"), [(60, -3.6), (-100, 3.6)])
def test_speeds_on_a_rendered_road_are_within_five_percent(data, speed_kmh, lane_m):
    readings = measured_kmh(cut_out_car(data), speed_kmh, lane_m)
    assert len(readings) >= 5
    assert np.abs(readings / abs(speed_kmh) - 1).max() < 0.05


def test_vehicles_get_numbers_once_confirmed_and_masks_within_their_boxes(frames):
    analyzer = loaded(INFO)
    first, *_, last = (analyzer.process(frame, {}).events[0].objects for frame in frames)
    assert {vehicle.id for vehicle in first} == {None}
    assert sum(vehicle.id is not None for vehicle in last) >= 3
    for vehicle in last:
        x, y, width, height = rle.toBbox({"size": vehicle.mask.size, "counts": vehicle.mask.counts})
        left, top, right, bottom = vehicle.xyxy
        assert left <= x < x + width <= right and top <= y < y + height <= bottom
        assert vehicle.speed_kmh is None


def test_working_ahead_changes_no_result(frames):
    frames = [*frames[:3], replace(frames[2], index=frames[2].index + 1), *frames[3:]]
    plain, eager = loaded(INFO), loaded(INFO, threads=2, offline=True)
    for at, frame in enumerate(frames):
        eager.prefetch(frames[at : at + 3])
        events = eager.process(frame, {}).events
        assert events == plain.process(frame, {}).events
        assert events[0].reused == (at == 3)


def test_nothing_below_a_given_score_is_reported(frames):
    analyzer = loaded(INFO, min_score=0.6)
    scores = [vehicle.score for frame in frames for vehicle in analyzer.process(frame, {}).events[0].objects]
    assert min(scores) >= 0.6


def test_photos_get_no_numbers(frames):
    analyzer = loaded(replace(INFO, photos=True))
    events = [analyzer.process(replace(frames[0], index=i, time_s=i), {}).events[0] for i in range(4)]
    assert {vehicle.id for vehicle in events[-1].objects} == {None}


def test_a_still_noisy_picture_is_searched_once_a_second_and_a_small_change_at_once(frames):
    analyzer, random = loaded(INFO), np.random.default_rng(0)

    def is_reused(index, speck=0):
        rgb = (frames[0].color_rgb + random.normal(0, 4, frames[0].color_rgb.shape)).clip(0, 255)
        rgb[400 : 400 + speck, 300 : 300 + speck] *= 0.5
        frame = replace(frames[0], index=index, time_s=index / 4, color_rgb=rgb.astype(np.uint8))
        return analyzer.process(frame, {}).events[0].reused

    assert [is_reused(index) for index in range(6)] == [False, True, True, True, False, True]
    assert not is_reused(6, speck=12)


def test_a_room_with_a_face_has_no_vehicles(data):
    assert not any(frames_with_vehicles([data / "faces/david/video.mp4"], SHIPPED, every=60))


@pytest.mark.parametrize(
    ("source", "lines", "cause"),
    [
        (replace(INFO, has_color=False), (), "needs colour"),
        (INFO, ((0, 600, 900, 600),), "outside the 960×540 picture"),
        (INFO, ((0, 0.5, 1, 0.5),), "not in pixels"),
        (INFO, ((0, 5, 9, 5),) * 33, "the limit is 32"),
        (replace(INFO, photos=True), ((0, 5, 9, 5),), "--fps"),
    ],
)
def test_refusals_name_the_cause(source, lines, cause):
    assert cause in VEHICLES.refusal(source, Options().set(LINES, tuple(map(CountLine, lines))))


def test_closing_ends_the_threads_that_work_ahead(frames):
    before, analyzer = set(threading.enumerate()), loaded(INFO, threads=2, offline=True)
    analyzer.prefetch(frames)
    started = set(threading.enumerate()) - before
    analyzer.close()
    assert started and not any(thread.is_alive() for thread in started)


def test_a_new_share_of_the_cores_reaches_the_network_and_changes_no_result(frames):
    analyzer = loaded(INFO)
    analyzer.reconfigure(Options(threads=2))
    assert analyzer._model.model._session.get_session_options().intra_op_num_threads == 2
    assert analyzer.process(frames[0], {}).events == loaded(INFO).process(frames[0], {}).events
