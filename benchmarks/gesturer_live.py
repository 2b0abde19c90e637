"""The whole gesturer analyzer on streams: real walkers, the demo, and its speed."""

import time
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from benchmarks.common import data_parser, median_ms, print_table
from models_onnx.gesturer import WINDOW, Localizer, downsample_depth, nearness
from pipeline.analyzers.gesturer.analyzer import GesturerAnalyzer
from pipeline.analyzers.gesturer.detail import GesturerDetail
from pipeline.analyzers.gesturer.events import GesturerEvent
from pipeline.frame import Frame
from pipeline.opening import open_source
from pipeline.options import Options
from pipeline.sources.base import SourceInfo
from pipeline.sources.demo.script import TURNS
from pipeline.sources.demo.stage import Stage

WALKERS = ("filinha", "imgseq1")
WALKERS_FPS = 4.0


def analyse(info: SourceInfo, frames: Iterable[Frame]) -> Iterator[tuple[GesturerEvent, float, float]]:
    """Each frame's event, the map's highest value, and the milliseconds that it took."""
    analyzer = GesturerAnalyzer(info, Options(device="cpu"))
    analyzer.load()
    for frame in frames:
        start = time.perf_counter()
        result = analyzer.process(frame, {})
        took_ms = 1000 * (time.perf_counter() - start)
        (event,) = result.events
        assert isinstance(event, GesturerEvent)
        assert isinstance(result.detail, GesturerDetail)
        yield event, 0.0 if result.detail.heat is None else float(result.detail.heat.max()), took_ms


def analyse_depth(frames_mm: NDArray[np.uint16], fps: float) -> list[tuple[GesturerEvent, float, float]]:
    """For pictures with time as the last axis."""
    info = SourceInfo("depth", "depth", frames_mm.shape[1::-1], fps, has_color=False, has_depth=True)
    pictures = np.ascontiguousarray(frames_mm.transpose(2, 0, 1))
    return list(analyse(info, (Frame(i, i / fps, depth_mm=picture) for i, picture in enumerate(pictures))))


def live_tables(data: Path) -> None:
    rows = []
    for name in WALKERS:
        seen = analyse_depth(np.load(data / "depth" / "walkers" / f"{name}.npz")["depth"], WALKERS_FPS)
        rows.append(
            [name, len(seen), sum(e.active for e, _, _ in seen), sum(peak > 0.3 for _, peak, _ in seen)]
        )
    print_table(["Real walkers", "Frames", "Report a gesturer", "Map above 0.3"], rows)
    with open_source("demo") as demo:
        seen = list(analyse(demo.info, demo))
    delays = [next(e.time for e, _, _ in seen if e.active and e.time >= t.start_s) - t.start_s for t in TURNS]
    print_table(
        ["Demo turn", "Marked after, s"], ([turn.gesture, s] for turn, s in zip(TURNS, delays, strict=True))
    )
    _speed_table(seen)


def _speed_table(demo: Sequence[tuple[GesturerEvent, float, float]]) -> None:
    """The paper's networks are untrained here, which does not change their time."""
    from training.gesturer.networks import build
    from training.gesturer.train import predictor

    stage, shipped = Stage(), Localizer(device="cpu")
    window = np.stack([downsample_depth(stage.render(2 + i / 30)[1]) for i in range(WINDOW)])
    times = {
        "paper-3d": median_ms(partial(predictor(build("paper-3d")), window), 60),
        "paper-2d": median_ms(partial(predictor(build("paper-2d")), window), 60),
        "default": median_ms(lambda: shipped(nearness(window)), 60),
    }
    for label, active in (("nobody gesturing", False), ("with outline and head", True)):
        times[f"Analyzer, {label}"] = float(np.median([ms for e, _, ms in demo if e.active == active]))
    rows = ([name, ms, ms / times["paper-3d"]] for name, ms in times.items())
    print_table(["With preparation", "ms a frame", "Of paper-3d"], rows)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    live_tables(data_parser(__doc__).parse_args().data)
