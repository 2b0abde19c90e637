import numpy as np
import pytest

from pipeline.analyzers.face.tracker.correlation import CorrelationFilter
from pipeline.analyzers.face.tracker.gradients import gradient_histograms
from pipeline.analyzers.face.tracker.lighting import Lighting
from pipeline.analyzers.face.tracker.palette import Palette
from pipeline.analyzers.face.tracker.patterns import encode
from pipeline.analyzers.face.tracker.pose import Pose
from pipeline.analyzers.face.tracker.ranging import Ranger, distance_m
from pipeline.analyzers.face.tracker.sampling import crop, patches
from pipeline.analyzers.face.tracker.settings import DepthSettings, LightingSettings
from pipeline.analyzers.face.tracker.skin import SkinModel, skin_regions
from pipeline.analyzers.face.tracker.target_model import Looks, TargetModel, standardise

PICTURE = np.zeros((20, 20), np.float32)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).uniform(0, 255, shape).astype(np.float32)


@pytest.mark.parametrize(
    ("block", "code"),
    [
        ([[5, 5], [5, 5]], 0),
        ([[9, 1], [9, 1]], 1),
        ([[9, 9], [1, 1]], 2),
        ([[9, 5], [5, 1]], 3),
        ([[1, 5], [5, 9]], 0),
    ],
)
def test_a_code_says_whether_the_left_and_the_top_are_brighter(block, code):
    assert encode(np.array([block], np.float32)).tolist() == [[[code]]]


@pytest.mark.parametrize("quarter_turns", [0, 1, 2])
def test_both_resamplers_cut_the_exact_pixels_under_a_box(quarter_turns):
    grey = noise(30, 40).round()
    pose = Pose.from_xyxy((10, 4, 18, 12))._replace(angle=quarter_turns * np.pi / 2)
    expected = np.rot90(grey[4:12, 10:18], quarter_turns)
    assert patches(grey, [pose], 8)[0] == pytest.approx(expected, abs=0.01)
    assert crop(grey.astype(np.uint8), pose, (8, 8)).tolist() == expected.tolist()


def test_gradients_give_an_edge_its_direction_whatever_its_contrast():
    edge = np.zeros((1, 16, 16), np.float32)
    edge[:, 8:] = 1
    faint, strong = (gradient_histograms(edge * contrast, 0.01)[0, :, 1, 1] for contrast in (20, 200))
    assert np.flatnonzero(strong > 0.01).tolist() == [3, 15]  # A quarter turn, with its sign and without.
    assert faint == pytest.approx(strong, abs=0.01)


def test_the_filter_peaks_where_the_learned_pattern_has_moved():
    features = noise(3, 24, 24) / 255
    learner = CorrelationFilter(3, 24, np.ones((7, 7), np.float32), 0.7)
    learner.learn(learner.transform(features), (1, 0), rate=1, steps=10)
    response = learner.respond(learner.transform(np.roll(features, (-3, 4), axis=(1, 2))))
    row, column = np.unravel_index(response.argmax(), response.shape)
    assert (learner.positions[column], learner.positions[row]) == (5, -3)


def test_the_decision_is_the_papers_ratio_of_similarities():
    raw = noise(3, 50)
    face, other, probe = standardise(raw)
    model = TargetModel(50, 4, 1)
    model.positives.add(face, PICTURE)
    model.negatives.add(other, PICTURE)
    plus, minus = (np.corrcoef(raw)[2, :2] + 1) / 2
    assert model.decision(probe[None])[0] == pytest.approx(plus / (plus + minus), abs=1e-4)


def test_a_full_model_drops_a_duplicate_and_keeps_its_founders_and_rare_looks():
    founder, rare, common, new = standardise(noise(4, 200))
    looks = Looks(200, capacity=4, founders=1)
    for vector in (founder, rare, common, common, new):
        looks.add(vector, PICTURE)
    assert looks.count == 4
    assert looks.nearest(np.stack([founder, rare, common, new])) == pytest.approx(1, abs=1e-3)


def test_the_skin_search_finds_the_regions_of_the_faces_own_colour():
    rgb = np.full((200, 400, 3), (40, 90, 160), np.uint8)
    rgb[40:80, 40:120] = rgb[100:160, 240:320] = (120, 80, 60)
    skin = SkinModel(rgb, Pose.from_xyxy((40, 40, 120, 80)), 5)
    assert skin_regions(skin.map(rgb), rgb.shape, 100) == [(40, 40, 120, 80), (240, 100, 320, 160)]


def test_a_slow_change_of_hue_is_measured_beside_black_bars():
    scene = 100 + noise(44, 52, 3) / 3
    scene[:, :16] = scene[:, -16:] = 0
    step = np.array([0.02, 0, -0.02])
    lighting = Lighting(scene.astype(np.uint8), LightingSettings())
    changes = [lighting.change((scene * np.exp(at * step)).astype(np.uint8), 1) for at in range(1, 16)]
    assert changes[0] is None
    assert np.mean(changes[-5:], axis=0) == pytest.approx(step, abs=0.003)


def test_the_palette_knows_the_face_after_many_small_changes_of_light():
    rgb = np.full((60, 60, 3), (40, 90, 160), np.uint8)
    rgb[20:40, 20:40] = (196, 148, 124)
    palette = Palette()
    palette.learn(rgb, Pose(30, 30, 20, 20), 1.0)
    relit = (rgb * (0.6, 0.8, 1.0)).astype(np.uint8)
    assert palette.chances(relit)[30, 30] < 0.01
    for _ in range(100):
        palette.relight(np.log([0.6, 0.8, 1.0], dtype=np.float32) / 100)
    assert palette.chances(relit)[[30, 5], 30] == pytest.approx([1, 0], abs=0.01)


def test_distance_ignores_holes_and_suits_a_depth_map_of_another_size():
    depth = np.full((120, 160), 4000, np.uint16)
    depth[20:40, 40:60] = 1500
    depth[::3] = 0
    assert distance_m(depth, (480, 640), Pose.from_xyxy((160, 80, 240, 160))) == 1.5
    assert distance_m(depth * 0, (480, 640), Pose(200, 120, 80, 80)) is None
    assert distance_m(depth, (480, 640), Pose(-200, 120, 80, 80)) is None


def test_distance_predicts_size_and_a_wrong_first_reading_is_unlearned():
    ranger, face = Ranger(DepthSettings()), Pose(0, 0, 50, 50)
    for distance in [5.0] + [2.0] * 20:
        ranger.follow(face, distance)
    assert ranger.fits(face.scaled(2), 1.0)
    assert not ranger.fits(face, 1.0)
    assert 50 < ranger.follow(face, 1.8).size < 50 * 2 / 1.8
