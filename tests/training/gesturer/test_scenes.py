from dataclasses import replace

import cv2
import numpy as np
import pytest

from models_onnx.gesturer import downsample_depth
from pipeline.errors import KinesightError
from pipeline.sources.demo import camera
from pipeline.sources.demo.stage import Stage
from training.gesturer.compositor import PAPER_MIX, Compositor, Sample
from training.gesturer.cutout import cut_out
from training.gesturer.data import training_data
from training.gesturer.public_data import public_rooms
from training.gesturer.rooms import Room
from training.gesturer.score import is_right

LENS = 525 / 580  # Bare pictures are taken to be a Kinect's, whose lens is longer than the demo's.
HEIGHT_M = 1.72 * LENS
ONE_GESTURER = replace(PAPER_MIX, mix=((1, 0, 1.0),))


def test_own_recordings_become_a_standing_person_and_a_room_with_its_floor(own_data):
    takes, (room,) = own_data
    assert {(take.name, take.role) for take in takes} == {("wave", "gesture"), ("walk", "moving")}
    assert takes[0].clip.points[:, 1].max() == pytest.approx(1000 * HEIGHT_M, abs=60)
    assert room.floor.height_m == pytest.approx(camera.HEIGHT_M * LENS, abs=0.03)


def test_a_folder_without_recordings_says_what_it_should_hold(tmp_path):
    with pytest.raises(KinesightError, match="gestures, bystanders and rooms"):
        training_data([tmp_path])


def test_the_cut_out_keeps_the_body_when_an_arm_points_at_the_sensor(data):
    person = np.load(data / "depth" / "utd_mhad" / "s1.npz")["a18_s1_t1"].transpose(2, 0, 1)  # A push.
    assert np.median(person[person > 0]) - person[person > 0].min() > 450
    room = downsample_depth(Stage().room_depth_mm) + np.uint16(1500)
    kept = cut_out(np.where(person > 0, person, room), None, 145) > 0
    assert ((kept & (person > 0)).sum(axis=(1, 2)) / (kept | (person > 0)).sum(axis=(1, 2))).min() > 0.9


@pytest.mark.parametrize("distance_m", [2.5, 4.0])
def test_people_stand_on_the_floor_and_shrink_with_distance(own_data, distance_m):
    void = Room(np.zeros((120, 160), np.uint16), camera.FLOOR)
    recipe = replace(ONE_GESTURER, distance_m=(distance_m, distance_m))
    rows = np.flatnonzero(Compositor(own_data[0], [void], recipe, 0).sample().depth_mm[-1].any(axis=1))
    head_and_feet = camera.project(np.array([[0, HEIGHT_M, distance_m], [0, 0.07, distance_m]]))[:, 1] / 4
    assert rows[[0, -1]] == pytest.approx(head_and_feet, abs=5)


def test_a_four_fps_scene_repeats_three_pictures(own_data):
    sample = Compositor(*own_data, replace(ONE_GESTURER, rates_fps=(4,)), 1).sample()
    assert len(sample.depth_mm) == 15 and len(np.unique(sample.depth_mm, axis=0)) == 3


def test_scenes_follow_the_papers_mix_and_their_seed(own_data):
    recipe = replace(PAPER_MIX, moving_share=1.0)
    compositor = Compositor(*own_data, recipe, 3)
    samples = [compositor.sample() for _ in range(300)]
    for gesturers, bystanders, share in recipe.mix:
        found = [s for s in samples if (bool(s.gesture), len(s.bystanders)) == (gesturers, bystanders)]
        assert len(found) / 300 == pytest.approx(share, abs=0.07)
        assert all((s.paper_target.max() > 0.31) == gesturers for s in found)
    assert np.array_equal(Compositor(*own_data, recipe, 3).sample().depth_mm, samples[0].depth_mm)


def test_the_score_is_the_papers():
    maps = np.zeros((3, 24, 32), np.float32)
    maps[:2, :, 5], maps[1, :, 20] = 1, 1
    heat_at = [cv2.circle(np.zeros((24, 32), np.float32), (x, 9), 0, 0.4) for x in (5, 20, 30)]
    assert [is_right(heat, Sample(None, maps, "wave", ("still",))) for heat in heat_at] == [
        True,
        False,
        False,
    ]
    assert [is_right(heat_at[1] * k, Sample(None, maps, None, ("still",))) for k in (0.7, 1)] == [True, False]


def test_no_room_is_in_two_parts_of_the_split(data):
    parts = [public_rooms(data / "depth", split) for split in ("train", "validation", "test")]
    assert [len(part) for part in parts] == [19, 4, 22]
    views = [{room.depth_mm.tobytes() for room in part} for part in parts]
    assert len(set.union(*views)) == sum(map(len, views))
