import numpy as np
import pytest

from models_onnx.people import Crop
from pipeline.analyzers.people.flow import flow
from pipeline.analyzers.people.picture import Picture
from pipeline.analyzers.people.schedule import BODY_MS, HAND_MS, Job, Scheduler
from pipeline.analyzers.people.settings import SETTINGS
from pipeline.analyzers.people.smoothing import OneEuro
from pipeline.analyzers.people.window import Window, tiles
from pipeline.sources.demo.stage import Stage


def smoothed(path):
    smooth = OneEuro()
    return np.array([smooth(np.float32([xy]), i / 30, px_per_m=1000)[0] for i, xy in enumerate(path)])


def test_a_still_point_loses_most_of_its_jitter_and_a_quick_one_hardly_lags():
    jitter = np.random.default_rng(0).normal(0, 1, (200, 2))
    assert smoothed(jitter)[20:].std() < 0.45
    swipe = np.array([(50.0 * i, 0) for i in range(10)])  # 1.5 m/s
    assert abs(smoothed(swipe) - swipe).max() < 0.2 * 50


def test_endless_work_keeps_to_the_budget_and_no_frame_is_slow():
    scheduler, spent_ms = Scheduler(), []

    def job(urgency, cost_ms):
        return Job(urgency, cost_ms, lambda: spent_ms[-1].append(cost_ms))

    for _ in range(300):
        spent_ms.append([])
        scheduler.run(lambda: [job(0.9, 1.0), job(2, HAND_MS), job(3, BODY_MS)], people=1)
    assert np.mean([sum(frame) for frame in spent_ms]) == pytest.approx(SETTINGS.budget_ms, rel=0.02)
    assert max(map(sum, spent_ms)) <= SETTINGS.max_frame_ms
    assert all(frame[0] == BODY_MS and 1.0 not in frame for frame in spent_ms if frame)


def test_a_detector_rests_on_a_still_picture_and_zooms_in_on_what_is_new():
    room, searched = np.zeros((480, 640, 3), np.uint8), []
    window = Window(Crop.whole(room), 0.1, 1.0, lambda picture, crop: searched.append(crop))
    for index in range(30):
        room[100:140, 500:540] = 200 * (index >= 20)
        picture = Picture.of(room.copy(), index / 30)
        if (job := window.job(picture, np.ones(picture.thumbnail.shape[:2], bool))).urgency >= 1:
            job.run()
    whole, zoomed = searched
    assert (
        whole.side == 640 and zoomed.side < 220 and (zoomed.x, zoomed.y) == pytest.approx((520, 120), abs=8)
    )


@pytest.mark.parametrize("size_wh", [(640, 480), (1280, 720), (2000, 360), (100, 900), (8000, 16)])
def test_a_few_tiles_cover_a_picture_of_any_shape(size_wh):
    boxes = np.array([tile.xyxy for tile in tiles(size_wh)])
    assert (
        len(boxes) <= 8
        and (boxes[0, :2] <= 1e-6).all()
        and (boxes[-1, 2:] >= np.subtract(size_wh, 1e-6)).all()
    )
    assert (boxes[1:, :2] < boxes[:-1, 2:]).all()


def test_flow_gives_the_shift_in_pixels_of_a_large_picture():
    room = Stage().render(0)[0].repeat(2, axis=0).repeat(2, axis=1)
    before, after = Picture.of(room, 0), Picture.of(np.roll(room, (-6, 14), (0, 1)), 0.1)
    shifts, sure = flow(
        before, after, Crop(640, 240, 240, 0.4), np.float32([[620, 200], [660, 200], [640, 250]])
    )
    assert sure.all() and shifts == pytest.approx(np.tile([14, -6], (3, 1)), abs=1)
