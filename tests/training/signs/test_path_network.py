import numpy as np

from models_onnx.signs import PathNetwork
from pipeline.analyzers.signs.vocabulary import load_vocabulary
from training.signs.path_network import train_path_network
from training.signs.performances import LABELS, NONE, made_up


def test_the_shipped_network_names_made_up_gestures_that_it_never_saw():
    rng, network = np.random.default_rng(1), PathNetwork(load_vocabulary("gestures").path_network)
    shown = [made_up(rng) for _ in range(60)]
    said = np.concatenate([network(each.paths.inputs()).argmax(axis=1) for each in shown])
    allowed = np.concatenate([each.allowed for each in shown])
    right, due = allowed[np.arange(len(said)), said], ~allowed[:, NONE]
    assert right[due].mean() > 0.85 and right[~due].mean() > 0.98


def test_a_trained_network_reads_any_length_and_never_looks_ahead():
    paths = made_up(np.random.default_rng(0)).paths
    network = PathNetwork(train_path_network([(paths, "wave")], count=8, steps=12))
    whole, part = network(paths.inputs()), network(paths.inputs()[:30])
    assert whole.shape == (len(paths.times_s), len(LABELS) + 1) and np.allclose(whole[:30], part, atol=1e-5)
