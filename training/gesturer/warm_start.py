"""Takes an exported network back into PyTorch, so that a few recordings can build on the shipped weights."""

from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from training.gesturer.networks import Network


@torch.no_grad()
def warm_start(network: Network, weights: Path, windows: Tensor) -> None:
    """Export folded each batch norm into its convolution, so each is set to change nothing in `windows`."""
    graph = onnx.load(weights).graph
    values = {item.name: torch.tensor(onnx.numpy_helper.to_array(item)) for item in graph.initializer}
    folded = iter(
        [[values[name] for name in node.input[1:]] for node in graph.node if node.op_type == "Conv"]
    )
    biases: list[Tensor] = []

    def before(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        if isinstance(layer, nn.Conv2d):
            kernel, bias = next(folded)
            layer.weight.copy_(kernel)
            biases.append(bias if layer.bias is None else layer.bias.copy_(bias))
        elif isinstance(layer, nn.BatchNorm2d):
            variance, mean = torch.var_mean(inputs[0], (0, 2, 3))
            layer.running_mean.copy_(mean)
            layer.running_var.copy_(variance)
            layer.weight.copy_((variance + layer.eps).sqrt())
            layer.bias.copy_(mean + biases[-1])

    hooks = [layer.register_forward_pre_hook(before) for layer in network.modules()]
    network.eval()(windows)
    for hook in hooks:
        hook.remove()
    network.train()
