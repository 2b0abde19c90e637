"""MobileNetV2 as the sign models use it."""

import timm
import torch
from torch import Tensor, nn

from pipeline.analyzers.signs.keyframes import ATTENTION_SIDE, SIDE, smoothing
from training.common.export import to_onnx

PRETRAINED = "mobilenetv2_100.ra_in1k"
STAGES = 5  # The later stages know objects; these know edges, fingers and arms, and cost less.
GRID = 3


class Normalise(nn.Module):
    """Bytes in channels-last order to ImageNet's scale."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.tensor([0.485, 0.456, 0.406]).view(1, 3, 1, 1))
        self.register_buffer("deviation", 255 * torch.tensor([0.229, 0.224, 0.225]).view(1, 3, 1, 1))

    def forward(self, images_rgb: Tensor) -> Tensor:
        return (images_rgb.permute(0, 3, 1, 2).float() - self.mean) / self.deviation


class Backbone(nn.Module):
    """From keyframes and their attention: a coarse grid, the mean feature that moves, and all features."""

    def __init__(self) -> None:
        super().__init__()
        network = timm.create_model(PRETRAINED, pretrained=True)
        self.layers = nn.Sequential(Normalise(), network.conv_stem, network.bn1, *network.blocks[:STAGES])
        axis = torch.from_numpy(smoothing(ATTENTION_SIDE, GRID, 0.17))
        self.register_buffer("pool", torch.kron(axis, axis).T.contiguous())

    def forward(self, images_rgb: Tensor, attention: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features = self.layers(images_rgb).flatten(2)
        moving = (features * attention.flatten(1).unsqueeze(1)).sum(2)
        return (features @ self.pool).flatten(1), moving, features.transpose(1, 2)


def paper_backbone() -> nn.Module:
    """The whole network, pooled to 1,280 features a frame."""
    return nn.Sequential(Normalise(), timm.create_model(PRETRAINED, pretrained=True, num_classes=0)).eval()


def export_backbone(backbone: Backbone) -> bytes:
    inputs = {
        "images_rgb": torch.zeros(2, SIDE, SIDE, 3, dtype=torch.uint8),
        "attention": torch.ones(2, ATTENTION_SIDE, ATTENTION_SIDE),
    }
    return to_onnx(
        backbone, inputs, ["grid", "moving", "features"], {name: {0: "keyframes"} for name in inputs}
    )


def export_paper_backbone() -> bytes:
    inputs = {"images_rgb": torch.zeros(1, 224, 224, 3, dtype=torch.uint8)}
    return to_onnx(paper_backbone(), inputs, ["features"], {"images_rgb": {0: "keyframes"}})
