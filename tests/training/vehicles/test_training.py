import contextlib
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from models_onnx.vehicles import LABELS, SHIPPED, VehicleModel
from pipeline.analyzers.vehicles.tracks import box_ious
from pipeline.errors import KinesightError
from training.vehicles.backbone import CONTEXT_WIDTH, StridedDepthwise
from training.vehicles.datasets import read_scenes, write_coco
from training.vehicles.export import export, load_network
from training.vehicles.heads import ARC_MARGIN, ARC_SCALE, BoxHead
from training.vehicles.job import Job, spare_unlabelled
from training.vehicles.network import MaskRcnn
from training.vehicles.optimizer import Optimizer
from training.vehicles.samples import Sample, Sampler
from training.vehicles.train import Plan, losses_of, torch_detector, train


@pytest.fixture(scope="module")
def scenes(data):
    return [scene for scene in read_scenes(data / "vehicles/train.json") if scene.place == "atl/boulevard"][
        :3
    ]


def test_onnx_and_pytorch_agree(scenes):
    network = load_network(SHIPPED)
    ours, theirs = VehicleModel(export(network)), torch_detector(network, 0.2)
    for rgb in (scenes[0].rgb(), scenes[1].rgb()[:, 200:420]):
        found, expected = ours.detect(rgb, 0.2), theirs(rgb)
        assert len(found) == len(expected) > 0
        np.testing.assert_allclose(found.xyxy, expected.xyxy, atol=0.01)
        for name in ("class_odds", "class_scores", "mask_ious", "masks"):
            np.testing.assert_allclose(getattr(found, name), getattr(expected, name), atol=1e-3)


def test_the_shipped_8_bit_model_stays_close_to_pytorch(scenes):
    rgb = scenes[0].rgb()
    found, expected = VehicleModel().detect(rgb, 0.2), torch_detector(load_network(SHIPPED), 0.4)(rgb)
    ious = box_ious(expected.xyxy, found.xyxy)
    matched = found.select(ious.argmax(1))
    assert len(expected) > 3 and ious.max(1).min() > 0.85
    np.testing.assert_allclose(matched.scores, expected.scores, atol=0.05)
    assert ((matched.masks > 0.5) == (expected.masks > 0.5)).mean() > 0.97


def test_the_fast_depthwise_gradient_is_pytorchs():
    conv, x = nn.Conv2d(4, 4, 3, 2, 1, groups=4), torch.randn(2, 4, 8, 10, requires_grad=True)
    fast, plain = (
        torch.autograd.grad(layer(x).square().sum(), [x, conv.weight, conv.bias])
        for layer in (StridedDepthwise(conv), conv)
    )
    torch.testing.assert_close(fast, plain)


def test_arcface_widens_the_angle_of_the_true_class_alone():
    head, pooled, xyxy = (
        BoxHead(8, 32, 3, arcface=True),
        torch.randn(1, 8, 7, 7),
        torch.tensor([[0.0, 0, 9, 9]]),
    )
    context = torch.randn(1, CONTEXT_WIDTH, 2, 2)
    plain, trained = (
        (head(pooled, context, xyxy, truth)[0] / ARC_SCALE).acos() for truth in (None, torch.tensor([2]))
    )
    torch.testing.assert_close(trained - plain, torch.tensor([[0, 0, ARC_MARGIN, 0]]))


def test_a_few_steps_lower_the_loss(scenes):
    torch.manual_seed(0)
    network, samples = load_network(SHIPPED), [Sampler(scenes, LABELS, 192, 640, seed=0).mosaic()]
    optimizer, totals = Optimizer(network, 0.01), []
    for _ in range(6):
        total = sum(losses_of(network, samples).values())
        total.backward()
        optimizer.step(1000, 0)
        totals.append(total.item())
    assert totals[-1] < 0.9 * totals[0]


@pytest.mark.parametrize("size", ["compact", "resnet50"])
def test_both_sizes_have_every_loss_and_take_an_empty_picture(scenes, size):
    torch.manual_seed(0)
    with torch.no_grad():
        losses = losses_of(
            MaskRcnn(size), [Sampler(scenes, LABELS, 96, 320, seed=0).mosaic(), Sample.blank(96, 96)]
        )
    assert {"objectness", "class", "box", "mask", "score"} <= set(losses)
    assert all(loss.isfinite() for loss in losses.values())


def test_an_interrupted_run_resumes(scenes, tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("training.vehicles.train.SAVE_EVERY_S", 0)
    network, said = load_network(SHIPPED), []
    with pytest.raises(KeyboardInterrupt):
        train(network, scenes, [], Plan(minutes=60, batch=1), tmp_path / "run.pt", interrupt)
    train(network, scenes, [], Plan(minutes=0, batch=1), tmp_path / "run.pt", said.append)
    assert said[0].startswith("Resuming from step 1,") and "step 2" in said[1]


def test_adapting_the_shipped_model_gives_one_that_still_works(scenes, tmp_path):
    write_coco(scenes, tmp_path / "mine.json")
    job = Job(tmp_path / "mine.onnx", "cpu", print)
    network, fresh = job.first_network("compact", None, scratch=False)
    job.train(network, job.gather(network, [tmp_path / "mine.json"]), minutes=0, rate=0.006, batch=1)
    before, after = (
        VehicleModel(path).detect(scenes[0].rgb(), 0.3) for path in (SHIPPED, tmp_path / "mine.onnx")
    )
    assert not fresh and len(after) == pytest.approx(len(before), abs=1)
    assert not np.array_equal(before.scores, after.scores)


@pytest.fixture
def vans(scenes, tmp_path):
    """The scenes, with their cars called vans."""
    write_coco(scenes, path := tmp_path / "mine.json")
    path.write_text(path.read_text().replace('"car"', '"Van"'))
    return path


def test_a_users_own_class_is_learned_and_named_by_the_model(scenes, vans, tmp_path):
    torch.manual_seed(0)
    job = Job(tmp_path / "mine.onnx", "cpu", print)
    network, _ = job.first_network("compact", None, scratch=False, classes=["van"])
    learned = job.gather(network, [vans])
    sampler, optimizer = Sampler(learned, network.labels, 192, 704, seed=0), Optimizer(network, 0.03)
    for _ in range(25):
        sum(losses_of(network, [sampler.mosaic()]).values()).backward()
        optimizer.step(1000, 0)
    model = VehicleModel(export(network))
    named = [model.labels[index] for index in model.detect(scenes[0].rgb(), 0.2).class_odds.argmax(1)]
    assert model.labels == (*LABELS, "van")
    assert named.count("van") > max(2, named.count("car"))


def test_labels_of_no_class_are_named(vans, tmp_path):
    said = []
    with contextlib.suppress(KinesightError):  # nothing else may be left to learn from
        Job(tmp_path / "mine.onnx", "cpu", said.append).gather(MaskRcnn(), [vans])
    assert "learned as background: Van (" in said[0]


def test_what_nobody_looked_for_is_ignored_and_not_unlearned(scenes):
    bare = replace(scenes[0], vehicles=(), unlabelled_classes=frozenset([0]))
    spared = spare_unlabelled(load_network(SHIPPED), bare).vehicles
    assert len(spared) > 3 and all(v.ignored and v.class_index == 0 for v in spared)


def test_data_without_vehicles_is_refused(scenes, tmp_path):
    with pytest.raises(KinesightError, match="no vehicle to learn"):
        Job(tmp_path / "mine.onnx", "cpu", print).gather(MaskRcnn(), [], [], [scenes[0].picture])
