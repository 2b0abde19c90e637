"""From PyTorch to ONNX, and back again so that training can start from any exported model."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper

from models_onnx.vehicles import VehicleModel
from training.common.export import to_onnx
from training.vehicles.network import MaskRcnn

_OUTPUTS = ("xyxy", "class_odds", "class_scores", "mask_ious", "masks")
_HALF = ".half"


def export(network: MaskRcnn) -> bytes:
    """Weights are stored in 16 bits under their own names. The runtime widens them as it loads."""
    inputs = {"image": torch.zeros((1, 96, 128, 3), dtype=torch.uint8), "min_score": torch.tensor(0.0)}
    axes = {"image": {1: "height", 2: "width"}} | {name: {0: "vehicles"} for name in _OUTPUTS}
    about = {"model": "vehicles", "size": network.size_name, "long_side": str(network.size.long_side)}
    with torch.no_grad():
        model = onnx.load_from_string(
            to_onnx(network, inputs, _OUTPUTS, axes, about, do_constant_folding=False)
        )
    for weights in model.graph.initializer:
        name = weights.name
        weights.CopyFrom(
            numpy_helper.from_array(numpy_helper.to_array(weights).astype(np.float16), name + _HALF)
        )
        model.graph.node.insert(
            0, onnx.helper.make_node("Cast", [name + _HALF], [name], to=onnx.TensorProto.FLOAT)
        )
    return bytes(model.SerializeToString())


def load_network(path: Path) -> MaskRcnn:
    network = MaskRcnn(VehicleModel(path, "cpu").model.metadata["size"])
    graph = onnx.load_from_string(path.read_bytes()).graph
    stored = {w.name.removesuffix(_HALF): torch.tensor(numpy_helper.to_array(w)) for w in graph.initializer}
    # The exporter stores equal tensors once.
    stored |= {
        n.output[0]: stored[n.input[0]]
        for n in graph.node
        if n.op_type == "Identity" and n.input[0] in stored
    }
    network.load_state_dict({name: stored[name] for name in network.state_dict()})
    return network.eval()
