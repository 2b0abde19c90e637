"""The speed of `kinesight count` beside that of `run`, and the size and the recount of an hour's study."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.common import data_parser, print_table
from benchmarks.traffic_clips import MOTORWAY, looped
from calibration.model import Calibration
from calibration.road import rectangle, road_from_positions
from pipeline.traffic.counts import Query
from pipeline.traffic.findings import Findings, Trace
from pipeline.traffic.site import CountLine
from pipeline.traffic.study import Camera, Study

CLIP_S, LINE = 11.18, "0,350,960,350"
ROAD = road_from_positions([(240, 300), (790, 300), (590, 100), (385, 100)], rectangle(14, 35), (960, 540))
VEHICLES = 2000


def timed(*words: object) -> tuple[float, float]:
    """The seconds of the clock and of the processor that a command takes, with start-up and workers."""

    def clocks() -> tuple[float, float]:
        return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = clocks()
    subprocess.run(
        [sys.executable, "-m", "app", *map(str, words), "--device", "cpu"],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    wall_s, cpu_s = np.subtract(clocks(), before)
    return wall_s, cpu_s


def an_hour(source: Study, path: Path) -> Camera:
    """A study of 60 pieces, each with the tracks of the source's first as often as makes the vehicles."""
    (camera,) = source.cameras()
    stored = source.pieces(camera.clips[0].key)[0]
    tracks = source.tracks(stored.id)
    crossing = len([c for c in Query(source).counts(camera).crossings if c.time_s < stored.about.end_s])
    with Study(path, create=True) as study:
        for minute in range(60):
            shift = np.array([60.0 * minute, 0, 0, 0, 0, 0])
            squeeze = np.array([60 / stored.about.end_s, 1, 1, 1, 1, 1])
            traces = {
                number: Trace(
                    (track.points * squeeze + shift).tolist(),
                    *(
                        track.votes,
                        track.travel,
                        track.carried,
                        source.thumbnail([(stored.id, track.number)]),
                    ),
                )
                for number, track in enumerate(tracks * int(np.ceil(VEHICLES / 60 / crossing)))
            }
            span = 60.0 * minute, 60.0 * minute + 60
            piece = replace(
                stored.about, number=minute, start_s=span[0], end_s=span[1], lead_s=3.0 * bool(minute)
            )
            study.add(piece, Findings(traces, [span]))
    return replace(camera, site=replace(camera.site, calibration=Calibration(road=ROAD)))


def cpu_s(job: Callable[[], object]) -> float:
    before = time.process_time()
    job()
    return time.process_time() - before


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="how long a video `count` gets")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, times = Path(name), round(arguments.minutes * 60 / CLIP_S)
        long, short = (looped(arguments.data / MOTORWAY, scratch / f"{n}x.mp4", n) for n in (times, 2))
        figures = {
            "run": (2 * CLIP_S, *timed("run", short, "--models", "vehicles", "--line", LINE)),
            "count": (
                times * CLIP_S,
                *timed("count", long, "--line", LINE, "--output", scratch / "long.csv"),
            ),
        }
        print_table(
            ["Command", "Video, s", "Times real time", "CPU s for a second of video"],
            [(name, round(video), video / wall, cpu / video) for name, (video, wall, cpu) in figures.items()],
        )
        with Study(scratch / "long.study") as source:
            camera = an_hour(source, scratch / "hour.study")
        moved = replace(camera, site=camera.site.having([CountLine((0, 300, 960, 300))]))
        with Study(scratch / "hour.study") as study:
            query = Query(study)
            first_s, again_s = (cpu_s(lambda c=each: query.counts(c)) for each in (camera, moved))  # type: ignore[misc]
            vehicles = len(query.counts(camera).crossings)
        print_table(
            ["Vehicles counted", "MB", "CPU s to open and count, with speeds", "To count a moved line"],
            [(vehicles, (scratch / "hour.study").stat().st_size / 1e6, first_s, again_s)],
        )


if __name__ == "__main__":
    main()
