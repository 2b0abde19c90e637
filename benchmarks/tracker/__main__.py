"""Measures the face tracker beside the paper's algorithm and OpenCV's trackers, on one thread."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Read once, when numpy is first imported.

from functools import partial
from pathlib import Path

import cv2

from benchmarks.common import data_parser
from benchmarks.tracker import reports
from benchmarks.tracker.clips import REAL_ABSENCES, TEN, YTF, load_clip

PARTS = ("accuracy", "absences", "conditions", "sizes", "endurance")


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the tables to make")
    parser.add_argument(
        "--plot", type=Path, default=Path("tracker-success.png"), help="for the success plots"
    )
    parser.add_argument("--quick", action="store_true", help="compare with CSRT alone")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    clips = {name: load_clip(arguments.data, name) for name in TEN + YTF + REAL_ABSENCES}
    for part in arguments.only:
        report = getattr(reports, part)
        (partial(report, plot=arguments.plot, quick=arguments.quick) if part == "accuracy" else report)(clips)


if __name__ == "__main__":
    main()
