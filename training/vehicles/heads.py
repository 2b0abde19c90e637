"""The proposal network and the heads of the second stage: class and box, mask, and mask score."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from training.vehicles.backbone import CONTEXT_WIDTH, STRIDES, conv_relu, silent

BOX_POOL = 7
CONTEXT_POOL = 2
MASK_POOL = 14
MASK_SIDE = 28
ARC_SCALE = 10.0
ARC_MARGIN = 0.1  # radians


class Proposals(NamedTuple):
    """What the first stage says at each of the A cells of the pyramid."""

    objectness: Tensor  # (N, A) logits of the IoU with a vehicle
    xyxy: Tensor  # (N, A, 4)
    classes: Tensor  # (N, A, K) logits
    cells: Tensor  # (A, 3) x, y and stride
    features: Tensor  # (N, C, H / 8, W / 8) all levels in one map, from which regions are pooled
    context: Tensor  # (N, CONTEXT_WIDTH, H / 32, W / 32)

    def in_float32(self) -> "Proposals":
        """With maps that RoIAlign takes, whatever the precision of the first stage."""
        return self._replace(
            features=self.features.float().contiguous(), context=self.context.float().contiguous()
        )


class ProposalNetwork(nn.Module):
    """Anchor-free: each cell of each level proposes one box."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.tower = nn.Sequential(conv_relu(width, width), conv_relu(width, width))
        self.output = nn.ModuleList(nn.Conv2d(width, 5 + classes, 1) for _ in STRIDES)
        for conv in self.output:
            nn.init.normal_(conv.weight, std=0.005)
            nn.init.zeros_(conv.bias)
            conv.bias.data[0] = -4.0  # nearly every cell is background

    def forward(self, levels: list[Tensor], context: Tensor) -> Proposals:
        outputs, grids, mixed = [], [], []
        for level, output, stride in zip(levels, self.output, STRIDES, strict=True):
            tower = self.tower(level)
            mixed.append(tower + level)
            outputs.append(output(tower).permute(0, 2, 3, 1).flatten(1, 2))
            rows, columns = (torch.arange(n, device=level.device).float() + 0.5 for n in level.shape[2:])
            y, x = torch.meshgrid(rows, columns, indexing="ij")
            grids.append(torch.stack([x, y, torch.ones_like(x)], -1).flatten(0, 1) * stride)
        raw, cells = torch.cat(outputs, 1).float(), torch.cat(grids)
        centre = cells[:, :2] + raw[..., 1:3] * 2 * cells[:, 2:]
        half = raw[..., 3:5].clamp(max=4.0).exp() * 2 * cells[:, 2:]
        features = mixed.pop()
        while mixed:
            features = mixed.pop() + F.interpolate(features, scale_factor=2.0).to(features.dtype)
        xyxy = torch.cat([centre - half, centre + half], -1)
        return Proposals(raw[..., 0], xyxy, raw[..., 5:], cells, features * 0.25, context)


class BoxHead(nn.Module):
    """Names a region (the last class is background) and corrects its box."""

    def __init__(self, inputs: int, hidden: int, classes: int, arcface: bool) -> None:
        super().__init__()
        self.arcface = arcface
        self.trunk = nn.Sequential(
            conv_relu(inputs, hidden // 2, stride=2, padding=0),
            nn.Flatten(),
            nn.Linear(hidden // 2 * 9, hidden),
        )
        self.from_context = silent(nn.Linear(CONTEXT_WIDTH * CONTEXT_POOL**2, hidden))
        self.embed = nn.Linear(hidden, hidden // 2)
        self.class_output = nn.Linear(hidden // 2, classes + 1, bias=False)
        self.box_output = silent(nn.Linear(hidden, 4))

    def forward(
        self, pooled: Tensor, context: Tensor, xyxy: Tensor, truth: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Class logits and corrected boxes. In training, ArcFace adds its margin to the class in `truth`."""
        hidden = F.relu(self.trunk(pooled) + self.from_context(context.flatten(1)))
        embedding, shift = self.embed(hidden).float(), self.box_output(hidden).float()
        size = xyxy[:, 2:] - xyxy[:, :2]
        corrected = xyxy + 0.1 * shift * torch.cat([size, size], 1)
        with torch.autocast(pooled.device.type, enabled=False):
            if not self.arcface:
                return self.class_output(embedding), corrected
            # Left free, all classes' directions drift opposite the features, where a margin costs nothing.
            directions = self.class_output.weight - self.class_output.weight.mean(0)
            cosine = F.linear(F.normalize(embedding), F.normalize(directions))
        if truth is not None:
            angle = cosine.clamp(-0.9999, 0.9999).acos() + ARC_MARGIN * F.one_hot(truth, cosine.shape[1])
            cosine = angle.clamp(max=torch.pi).cos()
        return ARC_SCALE * cosine, corrected


class MaskHead(nn.Module):
    """Logits (R, 28, 28) of the vehicle's pixels within its box, whatever its class."""

    def __init__(self, inputs: int, width: int, depth: int) -> None:
        super().__init__()
        self.trunk = nn.Sequential(*(conv_relu(width if i else inputs, width) for i in range(depth)))
        # Each cell gives its own 2×2 pixels: the usual transposed convolution, at a tenth of the cost.
        self.output = nn.Conv2d(width, 4, 3, padding=1)

    def forward(self, pooled: Tensor) -> Tensor:
        return F.pixel_shuffle(self.output(self.trunk(pooled)).float(), 2)[:, 0]


class MaskScoreHead(nn.Module):
    """The logit of a predicted mask's IoU with the true one."""

    def __init__(self, inputs: int, width: int, hidden: int) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            conv_relu(inputs + 1, width),
            conv_relu(width, width),
            conv_relu(width, width, stride=2),
            nn.Flatten(),
            nn.Linear(width * BOX_POOL**2, hidden),
            nn.ReLU(inplace=True),
            nn.Linear(hidden, hidden),
            nn.ReLU(inplace=True),
        )
        self.output = nn.Linear(hidden, 1)

    def forward(self, pooled: Tensor, masks: Tensor) -> Tensor:
        joined = torch.cat([pooled, F.max_pool2d(masks[:, None], 2).to(pooled.dtype)], 1)
        return self.output(self.trunk(joined)).float()[:, 0]
