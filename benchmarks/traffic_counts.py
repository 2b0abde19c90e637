"""What `kinesight count` counts on four crowded videos that people labelled, and on a motorway."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from benchmarks.common import data_parser, print_table
from benchmarks.traffic_clips import MOTORWAY, MOTORWAY_LINE, cut_up, transcode
from models_onnx.vehicles import LABELS
from pipeline.analyzers.vehicles.spec import CLASSES, VEHICLE_WEIGHTS
from pipeline.counting.cameras import Wishes
from pipeline.counting.job import Job, Order
from pipeline.options import Options
from pipeline.traffic.counts import Counts
from pipeline.traffic.findings import box_ious
from pipeline.traffic.journeys import Joiner
from pipeline.traffic.site import CountLine, Site
from pipeline.traffic.spans import length_s
from pipeline.traffic.study import Study

HEIGHTS = (0.40, 0.55, 0.70)
LABELLED, LONDON_FPS, LONDON_WH = LABELS[:3], 25, (352, 288)
FORMS = {
    "As it is: 960×540, 30 fps": "null",
    "2 fps": "fps=2",
    "3 fps": "fps=3",
    "5 fps": "fps=5",
    "60 fps": "fps=60",
    "320×180": "scale=320:180",
    "1920×1080": "fps=10,scale=1920:1080",
    "Shaken by 4 pixels": "crop=952:532:8*random(0):8*random(1):exact=1",
    "A sign over the line": "drawbox=0:330:960:40:blue:fill",
    "Time-lapse, ten times as fast": "fps=3,settb=1/30,setpts=N,fps=30",
}
Boxes = Mapping[int, NDArray]  # by frame: rows of id, x1, y1, x2, y2, and in the truth a class from 1
Tally = Counter[tuple[str, ...]]  # by line, direction and class


def read_truth(path: Path) -> Boxes:
    rows = np.loadtxt(path, delimiter=",")
    rows[:, 4:6] += rows[:, 2:4]
    return {
        int(frame) - 1: rows[rows[:, 0] == frame][:, [1, 2, 3, 4, 5, 7]] for frame in np.unique(rows[:, 0])
    }


def idf1(truth: Boxes, found: Boxes) -> float:
    """Ristani and others' measure at IoU 0.5. A labelled frame counts; so does every numbered box in it."""
    together: Counter[tuple[int, int]] = Counter()
    boxes = 0
    for frame, true in truth.items():
        ours = found.get(frame, np.zeros((0, 5)))
        boxes += len(true) + len(ours)
        rows, columns = np.nonzero(box_ious(true[:, 1:5], ours[:, 1:]) >= 0.5)
        together.update(zip(true[rows, 0].astype(int), ours[columns, 0].astype(int), strict=True))
    table = np.zeros(np.max([(0, 0), *together], axis=0) + 1)
    for pair, frames in together.items():
        table[pair] = frames
    return float(2 * table[linear_sum_assignment(table, maximize=True)].sum() / boxes)


def true_crossings(truth: Boxes) -> Tally:
    """A track crosses a line if the middle of its box starts on one side and ends on the other."""
    paths = defaultdict(list)
    for frame in sorted(truth):
        for number, _, top, _, bottom, kind in truth[frame]:
            paths[number, LABELLED[int(kind) - 1]].append((top + bottom) / 2 / LONDON_WH[1])
    return Counter(
        (str(line), "in" if path[-1] >= y else "out", label)
        for (_, label), path in paths.items()
        for line, y in enumerate(HEIGHTS)
        if (path[0] >= y) != (path[-1] >= y)
    )


def count(source: Path, output: Path, heights: Sequence[float], options: Options) -> Counts:
    """The command's own job, in this process."""
    site = Site(size_wh=(1000, 1000), lines=tuple(CountLine((0, 1000 * y, 1000, 1000 * y)) for y in heights))
    with Job(Order([str(source)], output, Wishes(site=site), options=options, jobs=1), print) as job:
        return job.run(lambda: False, lambda *_: None)[0]


def errors(true: Tally, ours: Tally, facts: int) -> int:
    """Of the counts by that many of line, direction and class. So a wrong class is two errors."""
    a, b = (Counter(key[:facts] for key in tally.elements()) for tally in (true, ours))
    return (a - b).total() + (b - a).total()


def london(folder: Path, scratch: Path, options: Options) -> tuple[float, int, int, int, int]:
    output, truth = scratch / f"{folder.name}.csv", read_truth(folder / "gt.txt")
    counts = count(folder / "video.mp4", output, HEIGHTS, options.set(CLASSES, LABELLED))
    with Study(output.with_suffix(".study")) as study:
        journeys = [j for j in Joiner(study).footage(counts.camera).journeys if j.label in LABELLED]
    found = {
        frame: np.reshape(
            [(n, *j.box_at(t)) for n, j in enumerate(journeys) if j.path[0][0] <= t <= j.path[-1][0]], (-1, 5)
        )
        for frame in truth
        for t in [frame / LONDON_FPS]
    }
    true, ours = true_crossings(truth), Tally(counts.totals.elements())
    return idf1(truth, found), true.total(), ours.total(), errors(true, ours, 2), errors(true, ours, 3)


def motorways(data: Path, scratch: Path) -> Iterator[tuple[str, Path]]:
    for number, (name, filters) in enumerate(FORMS.items()):
        yield name, transcode(data / MOTORWAY, scratch / f"{number}.mp4", filters)
    yield "Cut into six files", cut_up(data / MOTORWAY, scratch / "files", 2.0)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--weights", type=Path, help="a model other than the shipped one")
    arguments = parser.parse_args()
    options = Options().set(VEHICLE_WEIGHTS, arguments.weights)
    with tempfile.TemporaryDirectory() as name:
        scratch, folders = Path(name), sorted((arguments.data / "vehicles" / "tracks").iterdir())
        figures: dict[str, tuple[float, ...]] = {
            folder.name: london(folder, scratch, options) for folder in folders
        }
        scores, *sums = zip(*figures.values(), strict=True)
        figures["all"] = (float(np.mean(scores)), *map(sum, sums))
        print_table(
            ["Video", "IDF1", "True crossings", "Counted", "Errors by direction", "By class too", "Share"],
            [(video, *row, f"{row[4] / row[1]:.0%}") for video, row in figures.items()],
        )
        print_table(
            ["The motorway's 11 cars", "Cars in", "Others", "Watched, s"],
            (
                (form, cars, len(counts.crossings) - cars, f"{length_s(counts.watched):.1f}")
                for form, source in motorways(arguments.data, scratch)
                for counts in [count(source, source.with_suffix(".csv"), [MOTORWAY_LINE], options)]
                for cars in [counts.totals["0", "in", "car"]]
            ),
        )


if __name__ == "__main__":
    main()
