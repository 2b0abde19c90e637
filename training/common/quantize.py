"""Turns the convolutions of an ONNX model into 8-bit ones."""

import logging
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import onnx
from numpy.typing import NDArray
from onnxruntime import quantization

_OPERATORS = ["Conv", "Add", "Relu", "Clip", "Resize", "MaxPool"]


class _Examples:
    def __init__(self, inputs: Iterable[Mapping[str, NDArray]]) -> None:
        self._inputs = iter(inputs)

    def get_next(self) -> Mapping[str, NDArray] | None:
        return next(self._inputs, None)


def quantize(model: bytes, inputs: Iterable[Mapping[str, NDArray]], exclude: Sequence[str] = ()) -> bytes:
    """`inputs` set each layer's range. Nodes whose names start with one of `exclude` stay as they are.

    Weights get 7 bits, since x86 processors without VNNI overflow on 8. Half of MobileNetV2's error comes
    from its stem and first block, which gain no speed: exclude them.
    """
    graph = onnx.load_from_string(model)
    logging.disable(logging.WARNING)  # the quantizer advises on the root logger
    try:
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder) / "model.onnx"
            quantization.quantize_static(
                graph,
                output,
                _Examples(inputs),
                op_types_to_quantize=_OPERATORS,
                per_channel=True,
                reduce_range=True,
                activation_type=quantization.QuantType.QUInt8,
                nodes_to_exclude=[n.name for n in graph.graph.node if n.name.startswith(tuple(exclude))],
                extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.1},
            )
            return output.read_bytes()
    finally:
        logging.disable(logging.NOTSET)


def stored_weights(model: bytes) -> dict[str, NDArray]:
    """A model's weights by their first names, with those that `quantize` rounded scaled back."""
    graph = onnx.load_from_string(model).graph
    stored = {weights.name: onnx.numpy_helper.to_array(weights) for weights in graph.initializer}
    for node in graph.node:
        if node.op_type == "Identity" and node.input[0] in stored:  # the exporter stores equal tensors once
            stored[node.output[0]] = stored[node.input[0]]
        elif node.op_type == "DequantizeLinear" and node.input[0] in stored:
            steps, scale = stored[node.input[0]], stored[node.input[1]]
            stored[node.input[0].removesuffix("_quantized")] = (steps.T * scale).T.astype(scale.dtype)
    return stored
