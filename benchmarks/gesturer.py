"""Scores the gesturer localizer against the paper's networks and baselines, on unseen people and rooms."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from benchmarks.common import data_parser, print_table
from benchmarks.gesturer_live import live_tables
from models_onnx.gesturer import MAP_WH, Localizer, nearness
from training.gesturer.compositor import BYSTANDER_LEVEL, HALF_MOVING, PAPER_MIX, Compositor, Recipe, Sample
from training.gesturer.networks import Kind
from training.gesturer.public_data import Split, public_rooms, public_takes
from training.gesturer.score import Predictor, score
from training.gesturer.train import FULL_SEQUENCES, Plan, predictor, train

#: Sequences of training for each seed, unless --full is given.
SHORT: dict[Kind, int] = {"paper-2d": 7680, "paper-3d": 1536, "default": 7680}
_COLUMNS = ("overall", "gesturer", "empty", "bystanders", "strict")
Scores = dict[str, list[dict[str, float]]]  # By method, then by seed.


def differencing(depth_mm: NDArray[np.uint16], threshold: float) -> NDArray[np.float32]:
    """The area in each cell that is nearer than it was, less speckle; 0.3 at `threshold`."""
    last, earlier = depth_mm[-1], depth_mm[:-1:2]
    arrived = ((earlier > 1.04 * last) & (last > 0)).mean(axis=0) > 0.25
    solid = cv2.morphologyEx(arrived.view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    depth_m = last / np.float32(1000)
    area, weighted_m = (cv2.GaussianBlur(solid * depth_m**power, (0, 0), 6) for power in (2, 3))
    # A hand fills too little of a cell to score, so the movement is lent to the surface at its depth.
    alike = abs(depth_m - weighted_m / (area + 1e-6)) < 0.4
    cells = cv2.resize(area * alike, MAP_WH, interpolation=cv2.INTER_AREA)
    return np.asarray(cells * (BYSTANDER_LEVEL / threshold), np.float32)


def _sampler(depth: Path, split: Split) -> Callable[[Recipe, int, int], list[Sample]]:
    takes, rooms = public_takes(depth, split), public_rooms(depth, split)

    def samples(recipe: Recipe, seed: int, count: int) -> list[Sample]:
        compositor = Compositor(takes, rooms, recipe, seed)
        return [compositor.sample() for _ in range(count)]

    return samples


def _methods(depth: Path, seeds: int, schedule: dict[Kind, int], runs: Path) -> dict[str, list[Predictor]]:
    validation = _sampler(depth, "validation")(PAPER_MIX, 0, 256)
    tries = [partial(differencing, threshold=threshold) for threshold in (0.2, 0.4, 0.6, 0.8, 1.2, 1.6)]
    rng, shipped = np.random.default_rng(0), Localizer(device="cpu")
    methods: dict[str, list[Predictor]] = {
        "Random": [lambda _: rng.random(MAP_WH[::-1], np.float32)] * seeds,
        "Frame differencing": [max(tries, key=lambda method: score(method, validation)["strict"])] * seeds,
    }
    takes, rooms = public_takes(depth, "train"), public_rooms(depth, "train")
    for kind, sequences in schedule.items():
        methods[f"{kind}, {sequences:,} sequences"] = [
            predictor(
                train(Plan(kind, sequences, seed), takes, rooms, runs / f"{kind}-{sequences}-{seed}.pt")
            )
            for seed in range(seeds)
        ]
    return methods | {"default, shipped": [lambda depth_mm: shipped(nearness(depth_mm)).gesturer] * seeds}


def _spread(by_seed: Sequence[dict[str, float]], column: str) -> str:
    values = [scores[column] for scores in by_seed if column in scores]
    return f"{np.mean(values):.3f} ± {np.std(values, ddof=len(values) > 1):.3f}"


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--sequences", type=int, default=1024, help="to score, for each seed and mix")
    parser.add_argument("--full", action="store_true", help="train by the whole schedules, which takes hours")
    parser.add_argument("--runs", type=Path, default=Path("runs/gesturer"), help="where checkpoints are kept")
    args = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    methods = _methods(args.data / "depth", args.seeds, FULL_SEQUENCES if args.full else SHORT, args.runs)
    test = _sampler(args.data / "depth", "test")
    for title, recipe in (("The paper's mix", PAPER_MIX), ("Half the bystanders moving", HALF_MOVING)):
        scores: Scores = {name: [] for name in methods}
        for seed in range(args.seeds):
            samples = test(recipe, seed, args.sequences)
            for name, by_seed in methods.items():
                scores[name].append(score(by_seed[seed], samples))
        print_table(
            [title, *_COLUMNS], ([name, *(_spread(scores[name], c) for c in _COLUMNS)] for name in scores)
        )
        if recipe is PAPER_MIX:
            gestures = sorted({sample.gesture for sample in samples if sample.gesture})
            print_table(
                ["Gesture", *scores], ([g, *(_spread(s, g) for s in scores.values())] for g in gestures)
            )
    live_tables(args.data)


if __name__ == "__main__":
    main()
