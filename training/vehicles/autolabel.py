"""Fills in missing boxes with DETR and missing masks with SAM. What it adds is marked as model-labelled."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from pycocotools import mask as rle
from torch.nn import functional as F
from torchvision.ops import nms

from models_onnx.vehicles import LABELS, Detections
from pipeline.errors import KinesightError
from training.vehicles.scenes import Scene, Vehicle
from training.vehicles.train import mixed_precision

DETR = "facebook/detr-resnet-50"
SAM = "facebook/sam-vit-base"
DETR_LONG_SIDE = 1000
SAM_SIDE = 512  # half of what it was made for: five times as fast, with masks nearly as good
SURE = 0.8  # DETR's probability from which a box is a label
UNSURE = 0.25  # between the two, training ignores the box


def _download(kind: Any, name: str, **options: Any) -> Any:
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        return kind.from_pretrained(name, **options)
    except OSError as error:
        raise KinesightError(f"{name} cannot be fetched from Hugging Face: {error}") from error


def _normalised(rgb: NDArray[np.uint8], long_side: int, device: torch.device) -> torch.Tensor:
    scale = long_side / max(rgb.shape[:2])
    shrink = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    pixels = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=shrink) / 255
    pixels = (pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return torch.tensor(pixels, dtype=torch.float32, device=device).permute(2, 0, 1)[None]


class Labeller:
    """Each model is downloaded when it is first needed."""

    def __init__(self, labels: Sequence[str] = LABELS, device: str = "cpu") -> None:
        self.labels, self._device = labels, torch.device(device)

    @cached_property
    def _detr(self) -> Any:
        from transformers import DetrForObjectDetection

        return _download(DetrForObjectDetection, DETR).to(self._device).eval()

    @cached_property
    def _sam(self) -> Any:
        from transformers import SamModel

        sam = _download(SamModel, SAM).to(self._device).eval()
        # SAM is built for 1024 pixels; its tables of positions are shrunk to suit SAM_SIDE.
        encoder, cells = sam.vision_encoder, SAM_SIDE // 16
        table = F.interpolate(encoder.pos_embed.permute(0, 3, 1, 2), cells, mode="bicubic")
        encoder.pos_embed = torch.nn.Parameter(table.permute(0, 2, 3, 1))
        encoder.patch_embed.image_size = (SAM_SIDE, SAM_SIDE)
        sam.config.prompt_encoder_config.image_embedding_size = cells
        sam.prompt_encoder.image_embedding_size = (cells, cells)
        sam.prompt_encoder.input_image_size = SAM_SIDE
        return sam

    @torch.no_grad()
    def detect(self, rgb: NDArray[np.uint8], min_score: float = UNSURE, overhead: bool = False) -> Detections:
        """DETR's road users, scored by all their classes together. Each mask fills its box.

        From straight above DETR takes cars for phones and suitcases, so with `overhead` every thing is a car.
        """
        model = self._detr
        with mixed_precision(self._device):
            features = (
                model.model(_normalised(rgb, DETR_LONG_SIDE, self._device)).last_hidden_state[0].float()
            )
        known = model.config.label2id
        wanted = [known.get(label, -1) for label in self.labels]
        every = model.class_labels_classifier(features).softmax(1)
        odds = F.pad(1 - every[:, -1:], (0, len(wanted) - 1)) if overhead else F.pad(every, (0, 1))[:, wanted]
        centre, size = model.bbox_predictor(features).sigmoid().split(2, 1)
        xyxy = torch.cat([centre - size / 2, centre + size / 2], 1) * size.new_tensor(rgb.shape[1::-1] * 2)
        scores = odds.sum(1)
        keep = nms(xyxy, scores, 0.7)
        keep = keep[scores[keep] >= min_score]
        xyxy, odds, scores = (values[keep].cpu().numpy() for values in (xyxy, odds, scores))
        whole = np.ones_like(scores)
        return Detections(xyxy, odds / scores[:, None], scores, whole, whole[:, None, None])

    @torch.no_grad()
    def segment(self, rgb: NDArray[np.uint8], xyxy: NDArray) -> Iterator[dict[str, Any]]:
        """SAM's mask for each box."""
        height, width = rgb.shape[:2]
        image = _normalised(rgb, SAM_SIDE, self._device)
        image = F.pad(image, (0, SAM_SIDE - image.shape[3], 0, SAM_SIDE - image.shape[2]))
        with mixed_precision(self._device):
            embedding = self._sam.get_image_embeddings(image).float()
        for box in xyxy:
            prompt = image.new_tensor(box * SAM_SIDE / max(height, width))[None, None]
            found = self._sam(image_embeddings=embedding, input_boxes=prompt, multimask_output=False)
            logits = cv2.resize(found.pred_masks[0, 0, 0].cpu().numpy(), (max(height, width),) * 2)
            left, top, right, bottom = np.clip(box.round(), 0, [width, height] * 2).astype(int)
            mask = np.zeros((height, width), np.uint8, order="F")
            mask[top:bottom, left:right] = logits[top:bottom, left:right] > 0
            yield rle.encode(mask)

    def complete(self, scene: Scene, overhead: bool = False) -> Scene:
        """The scene with boxes, if it was not labelled, and with a mask for each. Nothing is replaced."""
        rgb, vehicles = scene.rgb(), list(scene.vehicles)
        if not scene.labelled:
            found, known = self.detect(rgb, overhead=overhead), self._detr.config.label2id
            unknown = frozenset(index for index, label in enumerate(self.labels) if label not in known)
            scene = replace(scene, unlabelled_classes=unknown)
            vehicles = [
                Vehicle(int(odds.argmax()), tuple(xyxy.tolist()), ignored=bool(score < SURE), box_by="model")
                for xyxy, odds, score in zip(found.xyxy, found.class_odds, found.scores, strict=True)
            ]
        if bare := [i for i, vehicle in enumerate(vehicles) if not vehicle.mask and not vehicle.ignored]:
            for i, mask in zip(
                bare, self.segment(rgb, np.array([vehicles[i].xyxy for i in bare])), strict=True
            ):
                vehicles[i] = replace(vehicles[i], mask=mask, mask_by="model")
        return replace(scene, vehicles=tuple(vehicles), labelled=True)


def incomplete(scenes: Sequence[Scene]) -> int:
    """How many scenes need labelling. None do where most boxes have a mask to learn from."""
    boxes = [v for scene in scenes for v in scene.vehicles if not v.ignored]
    if all(scene.labelled for scene in scenes) and 2 * sum(bool(v.mask) for v in boxes) > len(boxes):
        return 0
    return sum(not s.labelled or any(not v.mask and not v.ignored for v in s.vehicles) for s in scenes)
