"""Writes a PyTorch network as one ONNX file."""

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import onnx
import torch


def to_onnx(
    network: torch.nn.Module,
    inputs: Mapping[str, torch.Tensor],
    outputs: Sequence[str],
    dynamic_axes: Mapping[str, Mapping[int, str]] | None = None,
    metadata: Mapping[str, str] | None = None,
    **export_options: Any,
) -> bytes:
    """The network in evaluation mode, as `models_onnx.runtime.Model` loads it."""
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracer warns of every Python constant
        torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            buffer,
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=dynamic_axes,
            opset_version=17,
            dynamo=False,
            **export_options,
        )
    model = onnx.load_from_string(buffer.getvalue())
    for node in model.graph.node:
        node.doc_string = ""  # holds source paths of the machine that trained it
    onnx.helper.set_model_props(model, dict(metadata or {}))
    return bytes(model.SerializeToString())
