from functools import partial

import numpy as np
import onnx
import pytest
import torch

from models_onnx.signs import Backbone, SequenceNetwork
from pipeline.analyzers.signs.clip import read_clip
from pipeline.analyzers.signs.examples import Example
from pipeline.analyzers.signs.features import STEP_FEATURES, Describer, unit
from pipeline.analyzers.signs.recognizer import Recognizer
from tests.signs_media import drawn_clip
from training.signs.augment import mirrored_label
from training.signs.backbone import Backbone as FloatBackbone
from training.signs.bank import Variety
from training.signs.int8 import export_int8_backbone
from training.signs.networks import HIDDEN, AttentionLSTM, Fusion, KeyframeGRU
from training.signs.paper import paper_keyframes
from training.signs.stage import Stage, cached, run_stage
from training.signs.train import Recipe, export_network, hold_out, train

torch.set_num_threads(1)


def examples(count, signer=lambda seed: None):
    return [
        Example(sign, str(seed), partial(drawn_clip, sign, seed), signer(seed))
        for sign in ("left", "right")
        for seed in range(count)
    ]


def test_two_stages_give_a_vocabulary_with_its_own_backbone(tmp_path):
    recipe = Recipe("gru", ("color",), 1, 1, Variety(1, 2, 1, either_hand=True), rate=0.0001)
    vocabulary = train(examples(3), recipe, tmp_path, report=lambda _: None)
    assert vocabulary.backbone is not None
    recognizer = Recognizer(vocabulary)
    assert [recognizer.read(drawn_clip(sign, 9)).label for sign in ("left", "right")] == ["left", "right"]


@pytest.mark.parametrize(("network", "streams"), [(KeyframeGRU, ["color"]), (Fusion, ["color", "depth"])])
def test_an_exported_network_gives_the_same_probabilities(network, streams):
    network = network(4).eval()
    steps = {stream: torch.rand(12, STEP_FEATURES) for stream in streams}
    expected = network(*(each[None] for each in steps.values())).softmax(1)[0].detach().numpy()
    exported = SequenceNetwork(export_network(network, streams))
    assert exported({name: each.numpy() for name, each in steps.items()}) == pytest.approx(expected, abs=1e-5)


def test_the_int8_backbone_has_7_bit_weights_and_agrees_with_the_float_and_shipped_ones(data):
    exported = export_int8_backbone()
    tensors = map(onnx.numpy_helper.to_array, onnx.load_from_string(exported).graph.initializer)
    assert max(np.abs(each).max() for each in tensors if each.dtype == np.int8) == 64
    clip = read_clip(data / "signs/utd_gestures/clap/s1_t1.mp4")  # Flat drawings round worse than footage.
    keyframes = Describer(Backbone(), ["color"]).describe(clip).keyframes["color"]
    inputs = keyframes.images_rgb, keyframes.attention
    expected = unit(FloatBackbone().eval()(*map(torch.from_numpy, inputs))[0].detach().numpy())
    for backbone in (Backbone(exported), Backbone()):
        assert (unit(backbone(*inputs)[0]) * expected).sum(axis=1).min() > 0.95


def test_open_attention_is_a_plain_lstm_and_shut_attention_sees_nothing():
    gated, plain = AttentionLSTM(6, attention=True).eval(), AttentionLSTM(6, attention=False).eval()
    plain.load_state_dict(gated.state_dict(), strict=False)
    steps = torch.randn(2, 5, 6)
    gated.gate_bias.data.fill_(50)
    assert torch.allclose(gated(steps), plain(steps), atol=1e-6)
    gated.gate_bias.data.fill_(-50)
    assert torch.allclose(gated(steps), plain(0 * steps), atol=1e-6)
    changed = torch.cat([steps[:, :4], steps[:, 4:] + 1], 1)
    same = torch.isclose(plain(steps), plain(changed))[:, 0]
    assert (
        same[:, :HIDDEN].all() and not same[:, HIDDEN:].all()
    )  # Only the backward half sees what is to come.


def test_a_stopped_stage_resumes_to_the_same_weights(tmp_path):
    classes = np.arange(40) % 2
    inputs = np.random.default_rng(0).normal(classes[:, None, None], 1, (40, 3, 8)).astype(np.float32)
    batches = cached([inputs], classes, np.arange(40), 64)

    def run(epochs, checkpoint):
        torch.manual_seed(0)
        network = KeyframeGRU(2, 8)
        assert run_stage(network, Stage(0.01, epochs), batches, batches, checkpoint=checkpoint)
        return network.head[-1].weight

    run(2, tmp_path / "stage.pt")
    assert torch.equal(run(4, tmp_path / "stage.pt"), run(4, None))


def test_validation_takes_whole_signers_or_else_a_share_of_each_sign():
    signed, unsigned = examples(7, signer=str), examples(7)
    training, validation = hold_out(signed, np.arange(14))
    assert not {signed[at].signer for at in training} & {signed[at].signer for at in validation}
    assert [unsigned[at].label for at in hold_out(unsigned, np.arange(14))[1]] == ["left", "right"]


def test_the_papers_keyframes_keep_the_frames_that_change_and_stretch_short_clips():
    images = [np.full((4, 4), 20 * ((at + 1) // 4), np.uint8) for at in range(40)]
    assert paper_keyframes(images) == list(range(3, 40, 4))
    assert paper_keyframes(images[:5]) == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]


def test_a_mirror_swaps_left_and_right_only_as_whole_words():
    assert [mirrored_label(each) for each in ("swipe_left", "right", "bright")] == [
        "swipe_right",
        "left",
        "bright",
    ]
