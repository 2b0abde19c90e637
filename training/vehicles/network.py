"""The two-stage Mask R-CNN, in a compact size for CPUs and in the paper's size."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torchvision.ops import nms, roi_align

from training.vehicles.backbone import STRIDES, Pyramid
from training.vehicles.heads import (
    BOX_POOL,
    MASK_POOL,
    BoxHead,
    MaskHead,
    MaskScoreHead,
    ProposalNetwork,
    Proposals,
)


@dataclass(frozen=True, slots=True)
class Size:
    backbone: str  # timm's name
    frozen: tuple[str, ...]  # the layers before stride 8, which cost most and learn least
    long_side: int  # of a frame, in use
    crop: int  # side of a training sample
    pyramid: int
    box_hidden: int
    mask_width: int
    mask_depth: int
    score_width: int
    score_hidden: int


_MOBILENET_EARLY = ("conv_stem", "blocks.0", "blocks.1", "blocks.2.0.conv_pw.", "blocks.2.0.conv_dw")
SIZES = {
    "compact": Size("mobilenetv2_100.ra_in1k", _MOBILENET_EARLY, 704, 384, 80, 256, 48, 3, 32, 128),
    "resnet50": Size("resnet50.a1_in1k", ("conv1", "layer1"), 800, 800, 256, 1024, 256, 4, 256, 1024),
}

CANDIDATES = 1200  # cells considered in a frame
MAX_PROPOSALS = 300
PROPOSAL_OVERLAP = 0.6
DETECTION_OVERLAP = 0.6
FIRST_STAGE_SAY = 0.7  # in the class score, which is a geometric mean of both stages'


def pool(features: Tensor, regions: Tensor, side: int) -> Tensor:
    """RoIAlign. Each region is the image's index and a box."""
    pooled = roi_align(features, regions, side, 1 / STRIDES[0], sampling_ratio=1, aligned=True)
    return pooled.contiguous(memory_format=torch.channels_last) if pooled.requires_grad else pooled


def _regions(xyxy: Tensor) -> Tensor:
    return torch.cat([torch.zeros_like(xyxy[:, :1]), xyxy], 1)


def _at_least(scores: Tensor, floor: Tensor) -> Tensor:
    """Indices of the scores that reach the floor, or of the best: not every runtime takes an empty batch."""
    return torch.nonzero(scores >= torch.minimum(floor, scores.max()))[:, 0]


class SecondStage(nn.Module):
    def __init__(self, size: Size, arcface: bool = True) -> None:
        super().__init__()
        self.box = BoxHead(size.pyramid, size.box_hidden, arcface)
        # Either may be set to None, which gives Faster R-CNN and plain Mask R-CNN.
        self.mask: MaskHead | None = MaskHead(size.pyramid, size.mask_width, size.mask_depth)
        self.score: MaskScoreHead | None = MaskScoreHead(size.pyramid, size.score_width, size.score_hidden)

    def forward(self, proposals: Proposals, min_score: Tensor) -> tuple[Tensor, ...]:
        """One image's boxes, class probabilities, class scores, predicted mask IoUs and masks."""
        objectness = proposals.objectness[0].sigmoid()
        # Padding lets a frame with fewer cells than CANDIDATES through the same exported graph.
        best, order = torch.cat([objectness, objectness.new_full((CANDIDATES,), -1.0)]).topk(CANDIDATES)
        order = order[_at_least(best, 0.05 + 0.5 * min_score)]
        order = order[nms(proposals.xyxy[0][order], objectness[order], PROPOSAL_OVERLAP)[:MAX_PROPOSALS]]
        xyxy = proposals.xyxy[0][order]

        logits, xyxy = self.box(pool(proposals.features, _regions(xyxy), BOX_POOL), xyxy)
        # The head sees only what the first stage proposed, so its probability depends on that stage's.
        scores = objectness[order] ** FIRST_STAGE_SAY * (1 - logits.softmax(1)[:, -1]) ** (
            1 - FIRST_STAGE_SAY
        )
        keep = _at_least(scores, min_score)
        keep = keep[nms(xyxy[keep], scores[keep], DETECTION_OVERLAP)]
        xyxy, scores, classes = xyxy[keep], scores[keep], logits[keep][:, :-1].softmax(1)

        if self.mask is None:
            return xyxy, classes, scores, torch.ones_like(scores), scores.new_ones((len(scores), 1, 1))
        pooled = pool(proposals.features, _regions(xyxy), MASK_POOL)
        masks = self.mask(pooled).sigmoid()
        mask_ious = torch.ones_like(scores) if self.score is None else self.score(pooled, masks).sigmoid()
        return xyxy, classes, scores, mask_ious, masks


class MaskRcnn(nn.Module):
    def __init__(self, size: str = "compact", pretrained: bool = False) -> None:
        super().__init__()
        self.size_name, self.size = size, SIZES[size]
        self.pyramid = Pyramid(self.size.backbone, self.size.frozen, self.size.pyramid, pretrained)
        self.proposer = ProposalNetwork(self.size.pyramid)
        self.heads = SecondStage(self.size)
        # Until `fit_road_check` sets it, every picture is of a road.
        self.road = nn.Linear(self.pyramid.gist_width, 1).requires_grad_(False)
        nn.init.zeros_(self.road.weight)
        nn.init.constant_(self.road.bias, 10.0)

    def propose(self, images: Tensor) -> Proposals:
        return self.proposer(self.pyramid(images)[0])

    def forward(self, image: Tensor, min_score: Tensor) -> tuple[Tensor, ...]:
        """Detect in one image of RGB bytes, (1, H, W, 3). This is the graph that is exported."""
        levels, gist = self.pyramid(image)
        return *self.heads(self.proposer(levels), min_score), self.road(gist).sigmoid()[0]
