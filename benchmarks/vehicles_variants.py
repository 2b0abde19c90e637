"""The paper's table at our size: what masks, mask scoring and ArcFace each add, beside DETR.

The variants share the shipped backbone and proposals, frozen. Their heads are trained here from nothing,
on the same samples and from the same first weights.
"""

import copy
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.stats import spearmanr

from benchmarks.common import data_parser, print_table
from models_onnx.vehicles import SHIPPED, Detections
from training.vehicles.autolabel import Labeller
from training.vehicles.datasets import read_scenes
from training.vehicles.evaluation import (
    FOUR_WHEELERS,
    FOUR_WHEELERS_BY_CLASS,
    MIN_SCORE,
    Outcome,
    average_precision,
    matched_masks,
    outcome_of,
)
from training.vehicles.export import load_network
from training.vehicles.losses import head_losses, sample_regions, to_batch
from training.vehicles.network import MaskRcnn, SecondStage
from training.vehicles.optimizer import Optimizer
from training.vehicles.samples import Sampler
from training.vehicles.scenes import Scene, Vehicle
from training.vehicles.train import Plan, mixed_precision, torch_detector

OVERLAP = 0.2  # of a vehicle's box that another's covers
MATCHED_FROM = 0.1  # the score from which a detection counts in the comparison of score and mask IoU


def train_heads(network: MaskRcnn, scenes: Sequence[Scene], steps: int) -> dict[str, SecondStage]:
    device, plan, stages = torch.device("cpu"), Plan(minutes=0), []
    for arcface in (False, True):
        torch.manual_seed(0)
        stages.append(SecondStage(network.size, network.labels, arcface))
    optimizers = [Optimizer(heads, 2 * plan.rate) for heads in stages]
    sampler = Sampler(scenes, network.labels, network.size.crop, network.size.long_side, seed=0)
    for step in range(steps):
        images, truths = to_batch([sampler.mosaic() for _ in range(plan.batch)], device)
        with torch.no_grad(), mixed_precision(device):
            proposals = network.propose(images)
        regions, maps = sample_regions(proposals, truths), proposals.in_float32()
        for heads, optimizer in zip(stages, optimizers, strict=True):
            with mixed_precision(device):
                losses = head_losses(heads, maps, regions, truths)
            torch.stack(list(losses.values())).sum().backward()
            optimizer.step(step, step / steps)
    # With the backbone frozen no head's loss reaches another head, so leaving one out needs no new training.
    plain, boxes = copy.deepcopy(stages[0]), copy.deepcopy(stages[0])
    plain.score = boxes.score = boxes.mask = None
    return {"Boxes only": boxes, "Mask R-CNN": plain, "+ mask scoring": stages[0], "+ ArcFace": stages[1]}


def overlapping(vehicle: Vehicle, scene: Scene) -> bool:
    box = np.array(vehicle.xyxy)
    others = np.array([other.xyxy for other in scene.vehicles if other is not vehicle]).reshape(-1, 4)
    shared = (np.minimum(others[:, 2:], box[2:]) - np.maximum(others[:, :2], box[:2])).clip(0).prod(1)
    return bool((shared >= OVERLAP * (box[2:] - box[:2]).prod()).any())


def row(
    name: str, detector: Callable[[NDArray[np.uint8]], Detections], scenes: Sequence[Scene]
) -> list[object]:
    spent_s, has_masks = [], []

    def timed(rgb: NDArray[np.uint8]) -> Detections:
        started = time.thread_time()
        found = detector(rgb)
        spent_s.append(time.thread_time() - started)
        has_masks.append(found.masks.shape[-1] > 1)
        return found

    outcomes: list[Outcome] = [outcome_of(scene, timed) for scene in scenes]
    groupings = (FOUR_WHEELERS, FOUR_WHEELERS_BY_CLASS)
    cells: list[object] = [name, *(average_precision(outcomes, groups)[0] for groups in groupings)]
    cells += [average_precision(outcomes, groups, counted=overlapping)[0] for groups in groupings]
    masked = [outcome for outcome in outcomes if outcome.scene.source == "coco-masks"]
    if any(has_masks):
        cells += [
            average_precision(masked, FOUR_WHEELERS, True)[1],
            average_precision(masked, FOUR_WHEELERS, True, overlapping)[1],
        ]
        cells.append(spearmanr(*matched_masks(masked, MATCHED_FROM)).statistic)
    else:
        cells += ["–"] * 3
    return [*cells, round(1000 * np.median(spent_s))]


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--weights", type=Path, default=SHIPPED, help="a model other than the shipped one")
    parser.add_argument("--steps", type=int, default=700, help="of training the heads")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    folder, network = arguments.data / "vehicles", load_network(arguments.weights)
    variants = train_heads(network, read_scenes(folder / "train.json"), arguments.steps)
    test, rows = read_scenes(folder / "test.json"), []
    for name, heads in (variants | {"Shipped": network.heads}).items():
        network.heads = heads
        rows.append(row(name, torch_detector(network, MIN_SCORE), test))
    rows.append(row("DETR ResNet-50", partial(Labeller().detect, min_score=MIN_SCORE), test))
    boxes = ["Box AP50", "By class", "Overlapping", "Overlapping, by class"]
    print_table(["", *boxes, "Mask AP", "Mask AP, overlapping", "Score against mask IoU", "ms"], rows)


if __name__ == "__main__":
    main()
