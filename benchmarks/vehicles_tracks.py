"""Identity and counting on three crowded videos, against tracks that people labelled."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from benchmarks.common import data_parser, print_table
from pipeline.analyzers.vehicles.analyzer import VehiclesAnalyzer
from pipeline.analyzers.vehicles.events import VehiclesEvent
from pipeline.analyzers.vehicles.spec import LINES, VEHICLE_WEIGHTS
from pipeline.analyzers.vehicles.tracks import box_ious
from pipeline.opening import open_source
from pipeline.options import Options
from pipeline.traffic.events import CrossingEvent

HEIGHTS = (0.40, 0.55, 0.70)
Boxes = Mapping[int, NDArray]  # by frame: rows of id, x1, y1, x2, y2
Counts = Counter[tuple[int, str]]  # by line and direction


def read_truth(path: Path) -> Boxes:
    rows = np.loadtxt(path, delimiter=",")
    rows[:, 4:6] += rows[:, 2:4]
    return {int(frame) - 1: rows[rows[:, 0] == frame, 1:6] for frame in np.unique(rows[:, 0])}


def idf1(truth: Boxes, found: Boxes) -> float:
    """Ristani and others' measure at IoU 0.5. A labelled frame counts; so does every numbered box in it."""
    together: Counter[tuple[int, int]] = Counter()
    boxes = 0
    for frame, true in truth.items():
        ours = found.get(frame, np.zeros((0, 5)))
        boxes += len(true) + len(ours)
        rows, columns = np.nonzero(box_ious(true[:, 1:], ours[:, 1:]) >= 0.5)
        together.update(zip(true[rows, 0].astype(int), ours[columns, 0].astype(int), strict=True))
    table = np.zeros(np.max([(0, 0), *together], axis=0) + 1)
    for pair, frames in together.items():
        table[pair] = frames
    return float(2 * table[linear_sum_assignment(table, maximize=True)].sum() / boxes)


def true_crossings(truth: Boxes, height: int) -> Counts:
    """A track crosses a line if the middle of its box starts on one side and ends on the other."""
    paths = defaultdict(list)
    for frame in sorted(truth):
        for number, _, top, _, bottom in truth[frame]:
            paths[number].append((top + bottom) / 2 / height)
    return Counter(
        (line, "in" if path[-1] >= y else "out")
        for path in paths.values()
        for line, y in enumerate(HEIGHTS)
        if (path[0] >= y) != (path[-1] >= y)
    )


def measure(folder: Path, weights: Path | None = None) -> tuple[float, Counts, Counts]:
    """IDF1, the true counts and ours."""
    found, counts = {}, Counts()
    with open_source(folder / "video.mp4") as source:
        width, height = source.info.size_wh
        lines = tuple((0, y * height, width, y * height) for y in HEIGHTS)
        analyzer = VehiclesAnalyzer(source.info, Options().set(LINES, lines).set(VEHICLE_WEIGHTS, weights))
        analyzer.load()
        for frame in source:
            result = analyzer.process(frame, {})
            for event in result.events if result else ():
                if isinstance(event, VehiclesEvent):
                    found[frame.index] = np.array([(v.id, *v.xyxy) for v in event.objects if v.id]).reshape(
                        -1, 5
                    )
                elif isinstance(event, CrossingEvent):
                    counts[event.line, event.direction] += 1
    truth = read_truth(folder / "gt.txt")
    return idf1(truth, found), true_crossings(truth, height), counts


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--weights", type=Path, help="a model other than the shipped one")
    arguments = parser.parse_args()
    names, figures = [], []
    for folder in sorted((arguments.data / "vehicles" / "tracks").iterdir()):
        score, true, ours = measure(folder, arguments.weights)
        names.append(folder.name)
        figures.append((score, true.total(), ours.total(), (true - ours).total() + (ours - true).total()))
    scores, *counts = zip(*figures, strict=True)
    rows = zip([*names, "all"], [*figures, (np.mean(scores), *map(sum, counts))], strict=True)
    print_table(
        ["Video", "IDF1", "True crossings", "Counted", "Errors", "Share"],
        [(name, *row, f"{row[3] / row[1]:.1%}") for name, row in rows],
    )


if __name__ == "__main__":
    main()
