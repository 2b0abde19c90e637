"""Scores the depth gesturer by its events, on composed scenes of unseen people and rooms."""

from collections.abc import Sequence

import cv2
import numpy as np

from benchmarks.common import data_parser, print_table
from models_onnx.gesturer import DEPTH_WH, MAP_WH, WINDOW_FPS
from pipeline.analyzers.gesturer.analyzer import GesturerAnalyzer
from pipeline.analyzers.gesturer.events import GesturerEvent
from pipeline.frame import Frame
from pipeline.options import Options
from pipeline.sources.base import SourceInfo
from training.gesturer.compositor import HALF_MOVING, PAPER_MIX, Compositor, Sample
from training.gesturer.public_data import public_rooms, public_takes

_KINDS = ("gesturer", "empty", "bystanders")


def events_of(analyzer: GesturerAnalyzer, sample: Sample) -> list[GesturerEvent]:
    analyzer.reset()
    frames = (Frame(i, i / WINDOW_FPS, depth_mm=np.array(depth)) for i, depth in enumerate(sample.depth_mm))
    return [event for frame in frames if (event := analyzer.process(frame, {}).event(GesturerEvent))]


def is_right(events: Sequence[GesturerEvent], sample: Sample) -> bool:
    """With a gesturer, the last event's point is on them. Without one, no event is active."""
    if sample.gesture is None:
        return not any(event.active for event in events)
    if (xy := events[-1].xy) is None:
        return False
    column, row = np.minimum(np.multiply(xy, MAP_WH) // DEPTH_WH, np.subtract(MAP_WH, 1))
    gesturer, anybody = sample.maps[:2, row, column]
    return bool(gesturer > anybody / 2)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--scenes", type=int, default=400, help="for each mix")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    info = SourceInfo("scenes", "scenes", DEPTH_WH, WINDOW_FPS, has_color=False, has_depth=True)
    analyzer = GesturerAnalyzer(info, Options(device="cpu"))
    analyzer.load()
    takes, rooms = public_takes(args.data / "depth", "test"), public_rooms(args.data / "depth", "test")
    rows = []
    for title, recipe in (("The paper's mix", PAPER_MIX), ("Half the bystanders moving", HALF_MOVING)):
        compositor = Compositor(takes, rooms, recipe, seed=0)
        rights: dict[str, list[bool]] = {kind: [] for kind in ("overall", *_KINDS)}
        for sample in (compositor.sample() for _ in range(args.scenes)):
            right = is_right(events_of(analyzer, sample), sample)
            rights["overall"].append(right)
            rights["gesturer" if sample.gesture else "bystanders" if sample.bystanders else "empty"].append(
                right
            )
        rows.append([title, *(float(np.mean(each)) for each in rights.values())])
    print_table(["By its events", "overall", *_KINDS], rows)


if __name__ == "__main__":
    main()
