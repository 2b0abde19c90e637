"""The bottleneck backbones from timm, rebuilt for fast training, and the feature pyramid on top of them."""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.fusion import fuse_conv_bn_eval

STRIDES = (8, 16, 32)
CONTEXT_WIDTH = 160
_MEAN, _GAIN = 114.0, 1 / 58  # ImageNet's, over all channels: one for each would take a fifth of the time


class _StridedDepthwise(torch.autograd.Function):
    """A 3×3 depthwise convolution of stride 2.

    PyTorch's CPU kernel for its input gradient is some forty times slower than the rest, and took half of
    each training step. The same gradient is a stride-1 convolution of the spread-out output gradient.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return F.conv2d(x, weight, bias, stride=2, padding=1, groups=len(weight))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x, weight = ctx.saved_tensors
        channels = len(weight)
        spread = torch.zeros_like(x)
        spread[:, :, ::2, ::2] = grad
        _, weight_grad, bias_grad = torch.ops.aten.convolution_backward(
            grad, x, weight, [channels], [2, 2], [1, 1], [1, 1], False, [0, 0], channels, [False, True, True]
        )
        return F.conv2d(spread, weight.flip(2, 3), padding=1, groups=channels), weight_grad, bias_grad


class StridedDepthwise(nn.Module):
    def __init__(self, conv: nn.Conv2d) -> None:
        super().__init__()
        self.weight, self.bias = conv.weight, conv.bias

    def forward(self, x: Tensor) -> Tensor:
        if x.requires_grad and x.device.type == "cpu":
            return _StridedDepthwise.apply(x, self.weight.to(x.dtype), self.bias.to(x.dtype))
        return F.conv2d(x, self.weight, self.bias, stride=2, padding=1, groups=self.weight.shape[0])


def _fold_batch_norms(module: nn.Module) -> None:
    """Merge each batch norm into the convolution before it: small batches cannot estimate its statistics."""
    previous = ""
    for name, child in list(module.named_children()):
        if isinstance(child, nn.BatchNorm2d):
            conv = fuse_conv_bn_eval(getattr(module, previous).eval(), child.eval())
            slow = conv.groups > 1 and conv.stride == (2, 2)
            setattr(module, previous, StridedDepthwise(conv) if slow else conv)
            setattr(module, name, getattr(child, "act", nn.Identity()))
        elif isinstance(child, nn.Conv2d):
            previous = name
        else:
            _fold_batch_norms(child)


def conv_relu(inputs: int, outputs: int, stride: int = 1, padding: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, 3, stride, padding)
    nn.init.kaiming_normal_(conv.weight, nonlinearity="relu")
    nn.init.zeros_(conv.bias)
    return nn.Sequential(conv, nn.ReLU(inplace=True))


def silent(layer: nn.Conv2d | nn.Linear) -> nn.Conv2d | nn.Linear:
    """The layer with zero weights, so that it adds nothing until it has learned something."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def _features(timm_name: str, stages: tuple[int, ...], frozen: tuple[str, ...], pretrained: bool) -> Any:
    body = timm.create_model(timm_name, pretrained=pretrained, features_only=True, out_indices=stages)
    _fold_batch_norms(body)
    for name, parameter in body.named_parameters():
        parameter.requires_grad = not name.startswith(frozen)
    return body


class Context(nn.Module):
    """A map of stride 32 that says what kind of thing is where, from the picture at half size.

    There a bus or a house is as large as ImageNet's objects, and fits in the receptive field. This backbone
    is trained gently and so keeps what ImageNet taught it, which a few thousand pictures cannot teach.
    """

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        frozen = ("conv_stem", "blocks.0", "blocks.1", "blocks.2", "blocks.3.0")
        self.body = _features("mobilenetv2_100.ra_in1k", (3, 4), frozen, pretrained)
        fine, coarse = self.body.feature_info.channels()
        self.fine, self.coarse = nn.Conv2d(fine, CONTEXT_WIDTH, 1), nn.Conv2d(coarse, CONTEXT_WIDTH, 1)
        self.spread = nn.Sequential(*(conv_relu(CONTEXT_WIDTH, CONTEXT_WIDTH) for _ in range(2)))

    def forward(self, pixels: Tensor) -> Tensor:
        fine, coarse = self.body(F.avg_pool2d(pixels, 2))
        coarse = self.coarse(coarse)
        coarse = F.interpolate(coarse + self.spread(coarse), scale_factor=2.0)
        return F.relu(self.fine(fine) + coarse[:, :, : fine.shape[2], : fine.shape[3]].to(fine.dtype))


class Pyramid(nn.Module):
    """RGB bytes (N, H, W, 3) in; a feature map for each of STRIDES, and the context, out.

    H and W are multiples of 32.
    """

    def __init__(self, timm_name: str, frozen: tuple[str, ...], width: int, pretrained: bool) -> None:
        super().__init__()
        self.body = _features(timm_name, (2, 3, 4), frozen, pretrained)
        self.context = Context(pretrained)
        self.from_context = silent(nn.Conv2d(CONTEXT_WIDTH, width, 1))
        self.lateral = nn.ModuleList(nn.Conv2d(c, width, 1) for c in self.body.feature_info.channels())
        self.merge = nn.ModuleList(conv_relu(width, width) for _ in STRIDES)

    def forward(self, images: Tensor) -> tuple[list[Tensor], Tensor]:
        pixels = (images.permute(0, 3, 1, 2).float() - _MEAN) * _GAIN
        stages, context = self.body(pixels), self.context(pixels)
        levels: list[Tensor] = []
        for index in reversed(range(len(STRIDES))):
            above = F.interpolate(levels[0], scale_factor=2.0) if levels else self.from_context(context)
            x = self.lateral[index](stages[index])
            levels.insert(0, self.merge[index](x + above.to(x.dtype)))
        return levels, context
