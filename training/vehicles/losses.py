"""Which cell and which region should find which vehicle, and the losses of both stages."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import box_area, box_iou, generalized_box_iou_loss, nms

from training.vehicles.heads import MASK_POOL, MASK_SIDE, Proposals
from training.vehicles.network import SecondStage, pool, pool_for_boxes
from training.vehicles.samples import Sample

CELLS_PER_VEHICLE = 13  # at most
REGIONS_PER_IMAGE = 28
MASKS_PER_IMAGE = 4
POSITIVE_IOU = 0.5
SCENERY_WEIGHT = 2.0  # of a cell that is on no vehicle: a false one is worse than a second box on a true one


class Truth(NamedTuple):
    """A Sample's labels as tensors."""

    xyxy: Tensor
    classes: Tensor
    mask_ids: Tensor
    ignored_xyxy: Tensor
    instances: Tensor


def to_batch(samples: list[Sample], device: torch.device) -> tuple[Tensor, list[Truth]]:
    images = torch.stack([torch.from_numpy(sample.rgb) for sample in samples]).to(device)
    return images, [
        Truth(*(torch.from_numpy(getattr(sample, name)).to(device) for name in Truth._fields))
        for sample in samples
    ]


def _inside(points: Tensor, xyxy: Tensor, margin: float = 0.0) -> Tensor:
    x, y = points[:, 0], points[:, 1]
    left, top, right, bottom = xyxy[:, :, None].unbind(1)
    return (x > left - margin) & (x < right + margin) & (y > top - margin) & (y < bottom + margin)


def _assign(objectness: Tensor, xyxy: Tensor, cells: Tensor, true_xyxy: Tensor) -> tuple[Tensor, ...]:
    """Give each vehicle the cells that already suit it best, more of them the better they fit (as RTMDet).

    Returns the chosen cells, the vehicle of each, and the IoU of its box.
    """
    inside = _inside(cells, true_xyxy, margin=2.0)
    near = torch.nonzero(inside.any(0))[:, 0]
    inside, cells, logits = inside[:, near], cells[near], objectness[near]
    ious = box_iou(true_xyxy, xyxy[near])
    distance = torch.cdist((true_xyxy[:, :2] + true_xyxy[:, 2:]) / 2, cells[:, :2]) / cells[:, 2]
    cost = (F.softplus(logits) - logits * ious) * (ious - logits.sigmoid()) ** 2
    cost += 10 ** (distance.clamp(max=7) - 3) - 3 * (ious + 1e-7).log() + 1e6 * ~inside
    most = min(CELLS_PER_VEHICLE, len(near))
    wanted = (ious * inside).topk(most).values.sum(1, keepdim=True).floor().clamp(min=1)
    cheapest = cost.topk(most, largest=False).indices
    chosen = torch.zeros_like(inside).scatter_(1, cheapest, torch.arange(most, device=cost.device) < wanted)
    chosen &= inside
    taken = torch.nonzero(chosen.any(0))[:, 0]
    vehicles = (cost + 1e7 * ~chosen)[:, taken].argmin(0)
    return near[taken], vehicles, ious[vehicles, taken]


def proposal_losses(proposals: Proposals, truths: list[Truth], class_weights: Tensor) -> dict[str, Tensor]:
    with torch.no_grad():
        target = torch.zeros_like(proposals.objectness)
        counted = torch.ones_like(target)
        true_xyxy = torch.zeros_like(proposals.xyxy)
        true_classes = torch.zeros_like(target, dtype=torch.long)
        for i, truth in enumerate(truths):
            counted[i, ~_inside(proposals.cells, truth.xyxy, margin=8.0).any(0)] = SCENERY_WEIGHT
            counted[i, _inside(proposals.cells, truth.ignored_xyxy).any(0)] = 0.0
            if len(truth.xyxy):
                cells, vehicles, ious = _assign(
                    proposals.objectness[i], proposals.xyxy[i], proposals.cells, truth.xyxy
                )
                target[i, cells], counted[i, cells] = ious.clamp(min=0.01), 1.0
                true_xyxy[i, cells], true_classes[i, cells] = truth.xyxy[vehicles], truth.classes[vehicles]
        positive = target > 0
        total = target.sum().clamp(min=4.0 * len(truths))
        counted[positive] = class_weights[true_classes[positive]]
        share = (target * counted)[positive] / total
    entropy = F.binary_cross_entropy_with_logits(proposals.objectness, target, reduction="none")
    focal = entropy * (proposals.objectness.sigmoid() - target) ** 2
    overlap = generalized_box_iou_loss(proposals.xyxy[positive], true_xyxy[positive])
    naming = F.cross_entropy(
        proposals.classes[positive], true_classes[positive], reduction="none", label_smoothing=0.03
    )
    return {
        "objectness": 1.5 * (focal * counted).sum() / total,
        "proposal": 2 * (overlap * share).sum(),
        "cell_class": 0.7 * (naming * share).sum(),
    }


class Regions(NamedTuple):
    """The proposals that the second stage trains on, with what it should say of each."""

    regions: Tensor  # (R, 5) image and box
    classes: Tensor
    true_xyxy: Tensor
    mask_ids: Tensor  # 0 without a mask


@torch.no_grad()
def sample_regions(proposals: Proposals, truths: list[Truth]) -> Regions:
    """The best proposals of each image, as the heads will meet them in use, and two shaken true boxes."""
    parts = []
    for i, truth in enumerate(truths):
        scores, order = proposals.objectness[i].topk(min(300, len(proposals.cells)))
        xyxy = proposals.xyxy[i][order]
        xyxy = xyxy[nms(xyxy, scores, 0.6)[: min(REGIONS_PER_IMAGE, 6 + 2 * len(truth.xyxy))]]
        shaken = truth.xyxy[torch.randperm(len(truth.xyxy))[:2]]
        shaken = shaken + 0.06 * torch.randn_like(shaken) * (shaken[:, 2:] - shaken[:, :2]).repeat(1, 2)
        xyxy = torch.cat([xyxy, shaken])
        # A last, empty "vehicle" stands for the background.
        true_xyxy, mask_ids = F.pad(truth.xyxy, (0, 0, 0, 1)), F.pad(truth.mask_ids, (0, 1))
        classes = F.pad(truth.classes, (0, 1), value=proposals.classes.shape[2])
        ious, vehicles = box_iou(xyxy, true_xyxy).max(1)
        vehicles[ious < POSITIVE_IOU] = -1
        keep = (vehicles >= 0) | ~(box_iou(xyxy, truth.ignored_xyxy) > 0.25).any(1)
        vehicles = vehicles[keep]
        regions = F.pad(xyxy[keep], (1, 0), value=i)
        parts.append((regions, classes[vehicles], true_xyxy[vehicles], mask_ids[vehicles]))
    return Regions(*(torch.cat(column) for column in zip(*parts, strict=True)))


@torch.no_grad()
def _true_masks(regions: Tensor, mask_ids: Tensor, truths: list[Truth]) -> tuple[Tensor, Tensor]:
    """Each region's true mask, and the whole mask's area, outside the region too, in the mask's cells."""
    instances = torch.stack([truth.instances for truth in truths])
    images = regions[:, 0].long()
    steps = (torch.arange(MASK_SIDE, device=regions.device) + 0.5) / MASK_SIDE
    x, y = (torch.lerp(regions[:, k, None], regions[:, k + 2, None], steps).floor().long() for k in (1, 2))
    x, y = x.clamp(0, instances.shape[2] - 1), y.clamp(0, instances.shape[1] - 1)
    seen = instances[images[:, None, None], y[:, :, None], x[:, None, :]]
    masks = (seen == mask_ids[:, None, None]).float()
    pixels = torch.stack([torch.bincount(image.flatten(), minlength=256) for image in instances])
    areas = pixels[images, mask_ids] * MASK_SIDE**2 / box_area(regions[:, 1:])
    return masks, torch.maximum(areas, masks.sum((1, 2)))


def head_losses(
    heads: SecondStage, proposals: Proposals, regions: Regions, truths: list[Truth]
) -> dict[str, Tensor]:
    """The paper's four losses: class, box, mask and mask score. The proposals' maps are float32."""
    count = len(regions.classes)
    if not count:
        return {}
    # The CPU's kernels are compiled for each batch size that they meet, so sizes are rounded.
    regions = Regions(*(column[torch.arange(count + -count % 16) % count] for column in regions))
    pooled, context = pool_for_boxes(proposals, regions.regions)
    logits, xyxy = heads.box(pooled, context, regions.regions[:, 1:], regions.classes)
    positive = regions.classes != proposals.classes.shape[2]
    overlap = generalized_box_iou_loss(xyxy[positive], regions.true_xyxy[positive])
    losses = {
        "class": 0.8 * F.cross_entropy(logits, regions.classes),
        "box": overlap.sum() / max(len(overlap), 1),
    }
    masked = torch.nonzero(regions.mask_ids)[:, 0]
    if heads.mask is None or not len(masked):
        return losses

    # The masks of larger vehicles are the better labelled, and the ones in which errors show.
    odds = box_area(regions.true_xyxy[masked]) ** 0.25
    wanted = MASKS_PER_IMAGE * len(truths)
    masked = masked[torch.multinomial(odds, wanted, replacement=len(masked) < wanted)]
    chosen = torch.cat([regions.regions[masked, :1], xyxy[masked].detach()], 1)
    true_masks, true_areas = _true_masks(chosen, regions.mask_ids[masked], truths)
    pooled = pool(proposals.features, chosen, MASK_POOL)
    mask_logits = heads.mask(pooled)
    losses["mask"] = F.binary_cross_entropy_with_logits(mask_logits, true_masks)
    if heads.score is not None:
        masks = mask_logits.detach().sigmoid()
        shared = ((masks > 0.5) * true_masks).sum((1, 2))
        ious = shared / ((masks > 0.5).sum((1, 2)) + true_areas - shared).clamp(min=1)
        named_right = logits[masked, :-1].argmax(1) == regions.classes[masked]
        errors = (heads.score(pooled, masks).sigmoid() - ious) ** 2
        losses["score"] = 2 * (errors * named_right).sum() / named_right.sum().clamp(min=1)
    return losses
