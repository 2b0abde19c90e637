"""Average precision by COCO's rules, and how well masks and their scores match the truth."""

import contextlib
import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as rle
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from models_onnx.vehicles import Detections, encode_mask
from training.vehicles.scenes import Scene, Vehicle

MIN_SCORE = 0.03  # average precision wants the unlikely detections too
FOUR_WHEELERS = {0: 0, 1: 0, 2: 0}  # cars, buses and trucks as one group
FOUR_WHEELERS_BY_CLASS = {0: 0, 1: 1, 2: 2}


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a detector found in a scene: each vehicle with its score."""

    scene: Scene
    size_wh: tuple[int, int]
    found: tuple[Vehicle, ...]
    scores: NDArray[np.float32]


def outcome_of(scene: Scene, detector: Callable[[NDArray[np.uint8]], Detections]) -> Outcome:
    rgb = scene.rgb()
    height, width = rgb.shape[:2]
    detections = detector(rgb)
    found = []
    for xyxy, odds, mask in zip(detections.xyxy, detections.class_odds, detections.masks, strict=True):
        code = {"size": [height, width], "counts": encode_mask(mask, xyxy, (width, height))}
        found.append(Vehicle(int(odds.argmax()), tuple(np.clip(xyxy, 0, [width, height] * 2).tolist()), code))
    return Outcome(scene, (width, height), tuple(found), detections.scores)


def xywh(vehicle: Vehicle) -> list[float]:
    left, top, right, bottom = vehicle.xyxy
    return [left, top, right - left, bottom - top]


def _as_coco(outcomes: Sequence[Outcome], entries: list[dict[str, Any]], groups: Mapping[int, int]) -> COCO:
    coco = COCO()
    coco.dataset = {
        "images": [{"id": i, "width": o.size_wh[0], "height": o.size_wh[1]} for i, o in enumerate(outcomes)],
        "annotations": [entry | {"id": number} for number, entry in enumerate(entries, 1)],
        "categories": [{"id": index} for index in set(groups.values())],
    }
    coco.createIndex()
    return coco


def average_precision(
    outcomes: Sequence[Outcome],
    groups: Mapping[int, int],
    masks: bool = False,
    counted: Callable[[Vehicle, Scene], bool] = lambda *_: True,
) -> tuple[float, float]:
    """AP50, and AP over IoU 0.5 to 0.95: the means over the groups of which there are true boxes.

    `groups` gives each class that is scored the number of its group. A match with a true vehicle that is not
    `counted` is left out.
    """

    def entry(image: int, vehicle: Vehicle, area: float, score: float = 0.0) -> dict[str, Any]:
        return {
            "image_id": image,
            "category_id": groups[vehicle.class_index],
            "bbox": xywh(vehicle),
            "segmentation": vehicle.mask,
            "iscrowd": int(vehicle.ignored),
            "area": area,  # COCO leaves out what is outside its range of areas
            "score": score,
        }

    truth = [
        entry(i, v, 1.0 if counted(v, o.scene) else -1.0)
        for i, o in enumerate(outcomes)
        for v in o.scene.vehicles
        if v.class_index in groups and (v.mask or not masks)
    ]
    found = [
        entry(i, v, 1.0, float(s))
        for i, o in enumerate(outcomes)
        for v, s in zip(o.found, o.scores, strict=True)
        if v.class_index in groups
    ]
    with contextlib.redirect_stdout(io.StringIO()):
        scorer = COCOeval(
            *(_as_coco(outcomes, boxes, groups) for boxes in (truth, found)), "segm" if masks else "bbox"
        )
        scorer.params.areaRng, scorer.params.areaRngLbl, scorer.params.maxDets = [[0, 2]], ["all"], [100]
        scorer.evaluate()
        scorer.accumulate()
    precision = np.ma.masked_less(scorer.eval["precision"], 0)
    return (float(precision[0].mean()), float(precision.mean())) if precision.count() else (np.nan, np.nan)


def matched_masks(outcomes: Sequence[Outcome], min_score: float) -> tuple[NDArray, NDArray]:
    """The mask IoU and the score of each detection that matches a true box, one to one, at IoU 0.5."""
    pairs = []
    for outcome in outcomes:
        free = [v for v in outcome.scene.vehicles if v.mask and not v.ignored]
        for index in np.argsort(-outcome.scores):
            found, score = outcome.found[index], outcome.scores[index]
            if free and score >= min_score and found.class_index not in outcome.scene.unlabelled_classes:
                ious = rle.iou([xywh(found)], [xywh(v) for v in free], [0] * len(free))[0]
                if ious.max() >= 0.5:
                    pairs.append((rle.iou([found.mask], [free.pop(ious.argmax()).mask], [0])[0, 0], score))
    ious, scores = np.array(pairs).reshape(-1, 2).T
    return ious, scores
