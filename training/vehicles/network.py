"""The two-stage Mask R-CNN, in a compact size for CPUs and in the paper's size."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torchvision.ops import nms, roi_align

from models_onnx.vehicles import LABELS, PERSON
from training.vehicles.backbone import STRIDES, Pyramid
from training.vehicles.heads import (
    BOX_POOL,
    CONTEXT_POOL,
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


def pool_for_boxes(proposals: Proposals, regions: Tensor) -> tuple[Tensor, Tensor]:
    """What the box head reads: each region's features, and its context."""
    context = roi_align(proposals.context, regions, CONTEXT_POOL, 1 / STRIDES[-1], 2, aligned=True)
    return pool(proposals.features, regions, BOX_POOL), context


def suppress(xyxy: Tensor, scores: Tensor, person: Tensor, overlap: float) -> Tensor:
    """Non-maximum suppression among people and among vehicles, so that a rider hides no motorcycle."""
    return nms(xyxy + 10_000 * person[:, None], scores, overlap)


def _regions(xyxy: Tensor) -> Tensor:
    return torch.cat([torch.zeros_like(xyxy[:, :1]), xyxy], 1)


def _at_least(scores: Tensor, floor: Tensor) -> Tensor:
    """Indices of the scores that reach the floor, or of the best: not every runtime takes an empty batch."""
    return torch.nonzero(scores >= torch.minimum(floor, scores.max()))[:, 0]


class SecondStage(nn.Module):
    is_person: Tensor

    def __init__(self, size: Size, labels: Sequence[str], arcface: bool = True) -> None:
        super().__init__()
        self.register_buffer("is_person", torch.tensor([float(name == PERSON) for name in labels]), False)
        self.box = BoxHead(size.pyramid, size.box_hidden, len(labels), arcface)
        # Either may be set to None, which gives Faster R-CNN and plain Mask R-CNN.
        self.mask: MaskHead | None = MaskHead(size.pyramid, size.mask_width, size.mask_depth)
        self.score: MaskScoreHead | None = MaskScoreHead(size.pyramid, size.score_width, size.score_hidden)

    def forward(
        self, proposals: Proposals, min_score: Tensor, wanted: Tensor, max_masks: Tensor
    ) -> tuple[Tensor, ...]:
        """One image's boxes, class probabilities and class scores; and the first ones' mask IoUs and masks.

        `wanted` is 1 for each class to find, and 0 for the others, which then cost no time in the mask head.
        """
        objectness = proposals.objectness[0].sigmoid()
        # Padding lets a frame with fewer cells than CANDIDATES through the same exported graph.
        best, order = torch.cat([objectness, objectness.new_full((CANDIDATES,), -1.0)]).topk(CANDIDATES)
        order = order[_at_least(best, 0.05 + 0.5 * min_score)]
        xyxy, objectness, cell_logits = (
            proposals.xyxy[0][order],
            objectness[order],
            proposals.classes[0][order],
        )
        keep = suppress(xyxy, objectness, self.is_person[cell_logits.argmax(1)], PROPOSAL_OVERLAP)
        xyxy, objectness, cell_logits = (x[keep[:MAX_PROPOSALS]] for x in (xyxy, objectness, cell_logits))

        logits, xyxy = self.box(*pool_for_boxes(proposals, _regions(xyxy)), xyxy)
        # The head sees only what the first stage proposed, so its probability depends on that stage's.
        scores = objectness**FIRST_STAGE_SAY * (1 - logits.softmax(1)[:, -1]) ** (1 - FIRST_STAGE_SAY)
        classes = ((logits[:, :-1] + cell_logits) / 2).softmax(1)
        keep = _at_least(scores, min_score)
        keep = keep[
            suppress(xyxy[keep], scores[keep], self.is_person[classes[keep].argmax(1)], DETECTION_OVERLAP)
        ]
        keep = keep[_at_least(wanted[classes[keep].argmax(1)], torch.ones_like(min_score))]
        xyxy, scores, classes = xyxy[keep], scores[keep], classes[keep]

        if self.mask is None:
            return xyxy, classes, scores, torch.ones_like(scores), scores.new_ones((len(scores), 1, 1))
        pooled = pool(proposals.features, _regions(xyxy[:max_masks]), MASK_POOL)
        masks = self.mask(pooled).sigmoid()
        mask_ious = (
            torch.ones_like(masks[:, 0, 0]) if self.score is None else self.score(pooled, masks).sigmoid()
        )
        return xyxy, classes, scores, mask_ious, masks


class MaskRcnn(nn.Module):
    def __init__(
        self, size: str = "compact", labels: Sequence[str] = LABELS, pretrained: bool = False
    ) -> None:
        super().__init__()
        self.size_name, self.size, self.labels = size, SIZES[size], tuple(labels)
        self.pyramid = Pyramid(self.size.backbone, self.size.frozen, self.size.pyramid, pretrained)
        self.proposer = ProposalNetwork(self.size.pyramid, len(labels))
        self.heads = SecondStage(self.size, labels)

    def propose(self, images: Tensor) -> Proposals:
        return self.proposer(*self.pyramid(images))

    def forward(
        self, image: Tensor, min_score: Tensor, wanted: Tensor, max_masks: Tensor
    ) -> tuple[Tensor, ...]:
        """Detect in one image of RGB bytes, (1, H, W, 3). This is the graph that is exported."""
        return self.heads(self.propose(image), min_score, wanted, max_masks)

    @torch.no_grad()
    def adopt(self, weights: dict[str, Tensor], labels: Sequence[str]) -> None:
        """Take what another network of this size has learned. Its `labels` are the first of this one's."""
        known = len(labels)
        for name, own in self.state_dict().items():
            if name not in weights:  # a model without the context backbone
                continue
            if name.startswith("proposer.output"):
                own[: 5 + known] = weights[name]
            elif name.startswith("heads.box.class_output"):
                own[:known], own[-1] = weights[name][:-1], weights[name][-1]
            else:
                own.copy_(weights[name])
