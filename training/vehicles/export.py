"""From PyTorch to ONNX, and back again so that training can start from any exported model."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from models_onnx.vehicles import VehicleModel, network_inputs
from training.common.export import to_onnx
from training.common.quantize import quantize, stored_weights
from training.vehicles.network import MaskRcnn
from training.vehicles.scenes import Scene

_OUTPUTS = ("xyxy", "class_odds", "class_scores", "mask_ious", "masks")
_EXAMPLES = 48  # pictures from which each layer's range is taken
# The first and last layers, and the arithmetic on boxes, need more than 8 bits.
_EXACT = (
    *(
        f"/pyramid/{body}/{name}"
        for body in ("body", "context/body")
        for name in ("conv_stem", "bn1", "blocks.0")
    ),
    *(f"/proposer/{name}" for name in ("Add", "Clip", "Resize", "output")),
    *(f"/heads/{name}" for name in ("Add", "box/Add", "box/Clip", "mask/output")),
)


def export(network: MaskRcnn) -> bytes:
    """In 32 bits, with the weights under their own names."""
    example = network_inputs(np.zeros((96, 128, 3), np.uint8), 128, 0.0, [True] * len(network.labels))
    inputs = {name: torch.tensor(values) for name, values in example.items()}
    axes = {"image": {1: "height", 2: "width"}}
    axes |= {name: {0: "masks" if name.startswith("mask") else "vehicles"} for name in _OUTPUTS}
    about = {"model": "vehicles", "size": network.size_name, "long_side": str(network.size.long_side)}
    about["labels"] = json.dumps(network.labels)
    with torch.no_grad():
        return to_onnx(network, inputs, _OUTPUTS, axes, about, do_constant_folding=False)


def export_int8(network: MaskRcnn, scenes: Sequence[Scene]) -> bytes:
    """With 8-bit convolutions, which a CPU runs twice as fast. `scenes` are some that it trained on."""
    examples = (
        network_inputs(scene.rgb(), network.size.long_side, 0.2, [True] * len(network.labels))
        for scene in scenes[:: 1 + len(scenes) // _EXAMPLES]
    )
    return quantize(export(network), examples, _EXACT)


def load_network(path: Path, more_labels: Sequence[str] = ()) -> MaskRcnn:
    """The network in an exported file, with untrained outputs for those of `more_labels` that it lacks."""
    model = VehicleModel(path, "cpu")
    stored = {name: torch.tensor(weights) for name, weights in stored_weights(path.read_bytes()).items()}
    labels = tuple(dict.fromkeys([*model.labels, *more_labels]))
    # Three-class models have no context backbone: theirs starts from ImageNet.
    has_context = any(".context." in name for name in stored)
    network = MaskRcnn(model.model.metadata["size"], labels, pretrained=not has_context)
    network.adopt(stored, model.labels)
    return network.eval()
