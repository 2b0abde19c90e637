import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models_onnx.signs import Backbone
from pipeline.analyzers.signs.clip import Clip
from pipeline.analyzers.signs.depth import person_pictures
from pipeline.analyzers.signs.features import DESCRIPTOR_LENGTH, Describer
from pipeline.analyzers.signs.movement import Movement
from tests.signs_media import drawn_clip, scene

DESCRIBER = Describer(Backbone(), ["color", "depth"])


@settings(max_examples=12)
@given(st.integers(1, 9), st.integers(16, 90), st.integers(16, 90), st.sampled_from([1, 256]))
def test_any_short_clip_has_finite_features(frames, height, width, levels):
    rng = np.random.default_rng(0)
    color = rng.integers(0, levels, (frames, height, width, 3), np.uint8)
    depth = rng.integers(0, levels**2, (frames, height, width), np.uint16)
    features = DESCRIBER.describe(Clip("noise", {"color": list(color), "depth": list(depth)}))
    assert features.descriptor.shape == (2 * DESCRIPTOR_LENGTH,) and np.isfinite(features.descriptor).all()


def test_the_crop_is_round_the_movement_and_keyframes_skip_the_rest():
    shares = [0] * 20 + np.linspace(0, 1, 10).tolist() + [1] * 20
    movement = Movement.of([scene([(0.75, (0, 1 - 2 * t))], size_wh=(640, 240))[0] for t in shares])
    assert movement.centre_xy == pytest.approx((480, 120), abs=8)
    assert 100 < movement.side < 200
    assert set(movement.frames_at(np.linspace(0.05, 0.95, 12))) <= set(range(20, 30))


def test_size_and_pace_change_the_descriptor_less_than_the_sign_does():
    clips = drawn_clip("right"), drawn_clip("right", frames=25, size_wh=(480, 270)), drawn_clip("left")
    first, same, other = (DESCRIBER.describe(clip).descriptor for clip in clips)
    assert np.linalg.norm(first - same) < 0.7 * np.linalg.norm(first - other)


def test_the_person_is_cut_out_of_real_rooms(data):
    person = np.moveaxis(np.load(data / "depth/utd_mhad/s2.npz")["a3_s2_t1"], -1, 0)[::2]
    person = np.array([cv2.resize(p, (320, 240), interpolation=cv2.INTER_NEAREST) for p in person], np.int32)
    rooms, rng, overlaps = np.load(data / "depth/rooms/depth.npz"), np.random.default_rng(0), []
    for name in list(rooms)[::8]:
        behind = np.quantile(rooms[name][person.any(axis=0) & (rooms[name] > 0)], 0.1)
        room = np.where(rooms[name] > 0, rooms[name] + max(0.0, 3200 - behind), 0)
        noisy = np.roll(room, 1, 1) * (1 + rng.normal(0, 0.003, person.shape))
        noisy[::2] = room  # Outlines flicker.
        cut = np.array(person_pictures(list(np.where(person > 0, person, noisy).astype(np.uint16)))) > 0
        overlaps.append((cut & (person > 0)).sum() / (cut | (person > 0)).sum())
    assert np.mean(overlaps) > 0.7  # Some floor at the feet stays in.
