"""The whole gesturer analyzer on streams: real walkers, and the demo."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.common import data_parser, print_table
from pipeline.analyzers.gesturer import GesturerAnalyzer
from pipeline.events import GesturerEvent
from pipeline.frame import Frame
from pipeline.options import Options
from pipeline.sources import open_source
from pipeline.sources.base import SourceInfo
from pipeline.sources.demo.script import TURNS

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
        yield event, float(result.detail.heat.max()), took_ms  # type: ignore[attr-defined]


def analyse_depth(frames_mm: NDArray[np.uint16], fps: float) -> list[tuple[GesturerEvent, float, float]]:
    """For pictures with time as the last axis."""
    info = SourceInfo("depth", "depth", frames_mm.shape[1::-1], fps, has_color=False, has_depth=True)
    pictures = np.ascontiguousarray(frames_mm.transpose(2, 0, 1))
    return list(analyse(info, (Frame(i, i / fps, depth_mm=picture) for i, picture in enumerate(pictures))))


def live_tables(data: Path, paper_ms: float | None = None) -> None:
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
    times = {
        label: float(np.median([ms for event, _, ms in seen if event.active == active]))
        for label, active in (("Nobody gestures", False), ("With outline and head", True))
    }
    print_table(
        ["Analyzer at 640×480", "ms", "Of paper-3d"],
        ([label, ms, ms / paper_ms if paper_ms else "-"] for label, ms in times.items()),
    )


if __name__ == "__main__":
    live_tables(data_parser(__doc__).parse_args().data)
