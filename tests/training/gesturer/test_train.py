import numpy as np
import pytest
import torch
import typer
from typer.testing import CliRunner

from app.commands.train.gesturer import gesturer
from models_onnx.errors import ModelError
from models_onnx.gesturer import Localizer, nearness
from models_onnx.runtime import WEIGHTS
from pipeline.errors import KinesightError
from training.gesturer import train as training
from training.gesturer.compositor import HALF_MOVING, Compositor, Recipe
from training.gesturer.networks import build
from training.gesturer.score import score
from training.gesturer.warm_start import warm_start


@pytest.fixture(scope="module")
def samples(own_data):
    compositor = Compositor(*own_data, Recipe(mix=HALF_MOVING.mix, moving_share=1.0), 5)
    return [compositor.sample() for _ in range(20)]


def test_the_shipped_weights_give_the_same_maps_in_onnx_and_pytorch(samples):
    windows = torch.from_numpy(np.stack([nearness(sample.depth_mm) for sample in samples]))
    network, shipped = build("default"), Localizer()
    warm_start(network, WEIGHTS / "gesturer.onnx", windows[:8])
    with torch.no_grad():
        expected = network.eval()(windows).numpy()
    assert expected.shape == (20, 3, 24, 32) and expected.max() > 0.9
    np.testing.assert_allclose([shipped(window) for window in windows.numpy()], expected, atol=1e-3)


@pytest.mark.parametrize(("kind", "millions"), [("paper-3d", 7.7), ("paper-2d", 2.1)])
def test_the_papers_networks_have_its_size_and_export_faithfully(samples, kind, millions):
    network = build(kind).eval()
    assert sum(weights.numel() for weights in network.parameters()) / 1e6 == pytest.approx(millions, abs=0.05)
    with torch.no_grad():
        expected = network(torch.from_numpy(network.prepare(samples[0].depth_mm))[None])[0, 0]
    np.testing.assert_allclose(training.predictor(network)(samples[0].depth_mm), expected, atol=1e-4)


def test_the_papers_network_is_refused_as_live_weights():
    with pytest.raises(ModelError, match="not a gesturer model"):
        Localizer(training.export(build("paper-2d")))


def test_training_resumes_after_an_interruption_and_learns(own_data, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_STEPS_PER_CHECKPOINT", 2)
    plan, checkpoint, losses = training.Plan("default", 32 * 8), tmp_path / "state", {}

    def interrupt(seen, loss):
        losses[seen] = loss
        if seen == 96:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        training.train(plan, *own_data, checkpoint, on_step=interrupt)
    resumed = {}
    training.train(plan, *own_data, checkpoint, on_step=resumed.__setitem__)
    assert list(resumed) == [96, 128, 160, 192, 224, 256] and resumed[256] < losses[32]
    with pytest.raises(KinesightError, match="other data or settings"):
        training.train(training.Plan("default", 64), *own_data, checkpoint)


def test_the_command_builds_on_the_shipped_weights_and_overwrites_nothing(recordings, samples, tmp_path):
    command, output = typer.Typer(), tmp_path / "new" / "mine.onnx"
    command.command()(gesturer)
    words = [str(recordings), "--output", str(output), "--sequences", "64"]
    assert CliRunner().invoke(command, words, catch_exceptions=False).exit_code == 0
    mine = Localizer(output)
    assert mine.model.version != Localizer().model.version and list(output.parent.iterdir()) == [output]
    assert score(lambda depth_mm: mine(nearness(depth_mm)).gesturer, samples)["strict"] >= 0.85
    assert "exists already" in str(CliRunner().invoke(command, words).exception)
