"""The vehicle model's accuracy on the test split, and how often it sees vehicles indoors."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.common import data_parser, print_table
from models_onnx.vehicles import VehicleModel
from pipeline.analyzers.vehicles.analyzer import DEFAULT_MIN_SCORE, VehiclesAnalyzer
from pipeline.analyzers.vehicles.events import VehiclesEvent
from pipeline.analyzers.vehicles.spec import VEHICLE_WEIGHTS
from pipeline.opening import open_source
from pipeline.options import Options
from training.vehicles.datasets import read_scenes
from training.vehicles.evaluation import MIN_SCORE, average_precision, matched_masks, outcome_of

# No person or room of these is among the empty pictures that the shipped model trained on.
INDOORS = {
    "faces": [
        f"faces/{name}/video.mp4"
        for name in ("david", "dudek_half", "man", "ytf_aishwarya0", "ytf_alexandre3")
    ],
    "lsa64": ["signs/lsa64/*/*_001.mp4"],
    "isl_emergency, other signers": ["signs/isl_emergency/*/01[0-9]_01.mp4"],
    "utd_gestures, other people": ["signs/utd_gestures/*/s[2-7]_t1.mp4"],
}


def accuracy(model: VehicleModel, data: Path) -> None:
    outcomes = defaultdict(list)
    for scene in read_scenes(data / "vehicles" / "test.json"):
        outcomes[scene.source].append(outcome_of(scene, lambda rgb: model.detect(rgb, MIN_SCORE)))
    print_table(
        ["Set", "Box AP50, any vehicle", "Box AP, any vehicle", "Box AP50, by class"],
        [(name, *average_precision(o, False), average_precision(o, True)[0]) for name, o in outcomes.items()],
    )
    masked = outcomes["coco-masks"]
    ious, _ = matched_masks(masked, DEFAULT_MIN_SCORE)
    print_table(
        ["Mask AP50, any", "Mask AP, any", "Mask AP50, by class", "Mask AP, by class", "Matched", "Mean IoU"],
        [
            (
                *average_precision(masked, False, True),
                *average_precision(masked, True, True),
                len(ious),
                ious.mean(),
            )
        ],
    )


def frames_with_vehicles(clip: Path, weights: Path | None, every: int) -> Iterator[bool]:
    with open_source(clip) as source:
        analyzer = VehiclesAnalyzer(source.info, Options().set(VEHICLE_WEIGHTS, weights))
        analyzer.load()
        for frame in islice(source, 0, None, every):
            result = analyzer.process(frame, {})
            yield any(isinstance(e, VehiclesEvent) and e.objects for e in (result.events if result else ()))


def indoors(weights: Path | None, data: Path, every: int) -> None:
    shown = {
        name: [
            seen
            for pattern in patterns
            for clip in sorted(data.glob(pattern))
            for seen in frames_with_vehicles(clip, weights, every)
        ]
        for name, patterns in INDOORS.items()
    }
    shown["all"] = [seen for frames in shown.values() for seen in frames]
    rows = [
        (name, len(frames), sum(frames), f"{sum(frames) / len(frames):.2%}") for name, frames in shown.items()
    ]
    print_table(["Indoor clips", "Frames", "With a vehicle", "Share"], rows)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--weights", type=Path, help="a model other than the shipped one")
    parser.add_argument("--every", type=int, default=3, help="take every Nth indoor frame")
    arguments = parser.parse_args()
    accuracy(VehicleModel(arguments.weights), arguments.data)
    indoors(arguments.weights, arguments.data, arguments.every)


if __name__ == "__main__":
    main()
