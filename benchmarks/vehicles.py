"""The vehicle model's accuracy on the test split, and how often it sees vehicles at a webcam.

Everything is scored from the events of `kinesight run`.
"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import cv2
import msgspec
import numpy as np

from benchmarks.common import data_parser, print_table
from models_onnx.vehicles import LABELS, PERSON, SHIPPED, VehicleModel
from pipeline.analyzers.vehicles.analyzer import DEFAULT_MIN_SCORE
from pipeline.analyzers.vehicles.events import VehiclesEvent
from pipeline.opening import open_source
from training.vehicles.datasets import read_scenes
from training.vehicles.evaluation import (
    FOUR_WHEELERS,
    FOUR_WHEELERS_BY_CLASS,
    MIN_SCORE,
    Outcome,
    average_precision,
    matched_masks,
)
from training.vehicles.scenes import Scene, Vehicle

ROWS = (
    ("voc", "mean of five classes", {0: 0, 1: 1, 2: 0, 3: 3, 4: 4, 5: 5}),  # it calls vans and trucks cars
    ("dashcam", "car, bus or truck", FOUR_WHEELERS),
    ("dhaka-ai", "motorcycle", {3: 3}),
    ("dhaka-ai", "car, bus and truck, by class", FOUR_WHEELERS_BY_CLASS),
    ("atl-trafficcam", "car, bus or truck", FOUR_WHEELERS),
    ("coco-masks", "car, bus or truck", FOUR_WHEELERS),
)


def run_on(folder: Path, weights: Path, *options: str) -> list[VehiclesEvent]:
    command = ["run", str(folder), "--models", "vehicles", "--vehicle-weights", str(weights), *options]
    lines = subprocess.run([sys.executable, "-m", "app", *command], capture_output=True, check=True).stdout
    return [msgspec.json.decode(line, type=VehiclesEvent) for line in lines.splitlines()]


def outcomes_of(scenes: Sequence[Scene], weights: Path) -> list[Outcome]:
    classes = ",".join(VehicleModel(weights, "cpu").labels)
    with tempfile.TemporaryDirectory() as folder:
        for number, scene in enumerate(scenes):
            shutil.copy(str(scene.picture), Path(folder) / f"{number}.jpg")
        events = run_on(Path(folder), weights, "--classes", classes, "--min-score", str(MIN_SCORE))
    outcomes = []
    for scene, event in zip(scenes, events, strict=True):
        height, width = scene.rgb().shape[:2]
        found = tuple(
            Vehicle(LABELS.index(v.label), v.xyxy, {"size": list(v.mask.size), "counts": v.mask.counts})
            for v in event.objects
        )
        outcomes.append(
            Outcome(scene, (width, height), found, np.array([v.score for v in event.objects], np.float32))
        )
    return outcomes


def accuracy(data: Path, weights: Path) -> None:
    outcomes = outcomes_of(read_scenes(data / "vehicles" / "test.json"), weights)
    sets = {name: list(group) for name, group in groupby(outcomes, lambda outcome: outcome.scene.source)}
    rows = [(name, what, *average_precision(sets[name], groups)) for name, what, groups in ROWS]
    print_table(["Set", "Classes", "Box AP50", "Box AP"], rows)

    person = LABELS.index(PERSON)
    wrong = [
        any(
            v.class_index != person and s >= DEFAULT_MIN_SCORE for v, s in zip(o.found, o.scores, strict=True)
        )
        for o in sets["voc"]
        if all(v.class_index == person for v in o.scene.vehicles)
    ]
    print_table(["`voc` photos with no vehicle", "That show one"], [(len(wrong), sum(wrong))])
    ious, _ = matched_masks(sets["coco-masks"], DEFAULT_MIN_SCORE)
    mask_aps = average_precision(sets["coco-masks"], FOUR_WHEELERS, masks=True)
    print_table(["Mask AP50", "Mask AP", "Matched", "Mean IoU"], [(*mask_aps, len(ious), float(ious.mean()))])


def frames_with_vehicles(clips: Sequence[Path], weights: Path, every: int) -> list[bool]:
    """For every Nth frame of the clips and stills together, taken as photos, whether it shows a vehicle."""
    with tempfile.TemporaryDirectory() as folder:
        number = 0
        for clip in clips:
            with open_source(clip) as source:
                for frame in source:
                    if number % every == 0:
                        cv2.imwrite(
                            f"{folder}/{number}.bmp", cv2.cvtColor(frame.color_rgb, cv2.COLOR_RGB2BGR)
                        )
                    number += 1
        return [bool(event.objects) for event in run_on(Path(folder), weights)]


def webcam(data: Path, weights: Path, every: int) -> None:
    shown = {}
    for part in sorted((data / "webcam").iterdir()):
        if clips := [path for path in (part, *sorted(part.rglob("*"))) if path.suffix in (".mp4", ".jpg")]:
            shown[part.name] = frames_with_vehicles(clips, weights, every)
    shown["all"] = [seen for frames in shown.values() for seen in frames]
    rows = [(name, len(seen), sum(seen), f"{np.mean(seen):.2%}") for name, seen in shown.items()]
    print_table(["`webcam`", "Frames", "With a vehicle", "Share"], rows)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--weights", type=Path, default=SHIPPED, help="a model other than the shipped one")
    parser.add_argument("--every", type=int, default=25, help="take every Nth webcam frame")
    arguments = parser.parse_args()
    accuracy(arguments.data, arguments.weights)
    webcam(arguments.data, arguments.weights, arguments.every)


if __name__ == "__main__":
    main()
