"""From PyTorch to ONNX, and back again so that training can start from any exported model."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from models_onnx.vehicles import VehicleModel, prepare
from training.common.export import to_onnx
from training.common.quantize import quantize, stored_weights
from training.vehicles.network import MaskRcnn
from training.vehicles.scenes import Scene

_OUTPUTS = ("xyxy", "class_odds", "class_scores", "mask_ious", "masks")
_EXAMPLES = 48  # pictures from which each layer's range is taken
# The first and last layers, and the arithmetic on boxes, need more than 8 bits.
_EXACT = (
    *(f"/pyramid/body/{name}" for name in ("conv_stem", "bn1", "blocks.0")),
    *(f"/proposer/{name}" for name in ("Add", "Clip", "Resize", "output")),
    *(f"/heads/{name}" for name in ("Add", "box/Add", "box/Clip", "mask/output")),
)


def export(network: MaskRcnn) -> bytes:
    """In 32 bits, with the weights under their own names."""
    inputs = {"image": torch.zeros((1, 96, 128, 3), dtype=torch.uint8), "min_score": torch.tensor(0.0)}
    axes = {"image": {1: "height", 2: "width"}} | {name: {0: "vehicles"} for name in _OUTPUTS}
    about = {"model": "vehicles", "size": network.size_name, "long_side": str(network.size.long_side)}
    with torch.no_grad():
        return to_onnx(network, inputs, (*_OUTPUTS, "road"), axes, about, do_constant_folding=False)


def export_int8(network: MaskRcnn, scenes: Sequence[Scene]) -> bytes:
    """With 8-bit convolutions, which a CPU runs twice as fast. `scenes` are some that it trained on."""
    examples: Iterator[dict[str, NDArray]] = (
        {"image": prepare(scene.rgb(), network.size.long_side), "min_score": np.array(0.2, np.float32)}
        for scene in scenes[:: 1 + len(scenes) // _EXAMPLES]
    )
    return quantize(export(network), examples, _EXACT)


def load_network(path: Path) -> MaskRcnn:
    network = MaskRcnn(VehicleModel(path, "cpu").model.metadata["size"])
    stored = stored_weights(path.read_bytes())
    network.load_state_dict({name: torch.tensor(stored[name]) for name in network.state_dict()})
    return network.eval()
