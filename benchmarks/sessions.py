"""Measures sessions: the cost of recording, crashes, opening and seeking an hour, and the exports."""

import json
import random
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import av
import numpy as np

from app.features.sessions.painting import ExportPainter
from benchmarks.common import data_parser, print_table
from benchmarks.sessions_footage import FPS, Footage, build_long_session, forget_cached, record_offline
from pipeline.engine.engine import Engine
from pipeline.options import Options
from pipeline.sessions.export import SUFFIXES
from pipeline.sessions.export.run import export_session
from pipeline.sessions.recorder import Recorder
from pipeline.sessions.session import Session
from pipeline.sessions.source import SessionSource

_CHECKED_FRAMES = 200
_OPEN_AND_SEEK = """
import json, random, sys, time
from pipeline.sessions.source import SessionSource
started = time.perf_counter()
source = SessionSource(sys.argv[1]); source.open(); source.read()
opened, seeks = time.perf_counter() - started, []
for time_s in random.Random(0).sample(range(int(source.info.duration_s * 1000)), 100):
    started = time.perf_counter()
    source.seek(time_s / 1000); frame = source.read()
    seeks.append(time.perf_counter() - started)
    assert abs(frame.time_s - time_s / 1000) < 0.04 and frame.depth_mm is not None and frame.stored
print(json.dumps([opened, sorted(seeks)]))
"""


def _opened(folder: Path) -> SessionSource:
    source = SessionSource(folder)
    source.open()
    return source


def recording(data: Path, scratch: Path, minutes: float) -> None:
    """The whole process's CPU time while it records a camera, and what reads back."""
    footage = Footage(data, round(minutes * 60 * FPS), live=True)
    with Engine(footage, Options()) as engine:
        recorder = Recorder(engine, scratch / "recording")
        recorder.start()
        cpu_s, wall_s = time.process_time(), time.perf_counter()
        engine.start()
        engine.ended.wait()
        stop_s = time.perf_counter()
        recorder.stop()
        now = time.perf_counter()
        share = (time.process_time() - cpu_s) / (now - wall_s)
    with _opened(recorder.folder) as source:
        times_s = source.session.frames.times_ms / 1000
        numbers = np.searchsorted(footage.times_s, times_s - 0.002)
        error_ms = 1000 * float(np.abs(np.array(footage.times_s)[numbers] - times_s).max())
        frames = map(source.frame_at, sorted(random.Random(0).sample(range(len(times_s)), _CHECKED_FRAMES)))
        exact = sum(bool(np.all(f.depth_mm == footage.pictures(numbers[f.index])[1])) for f in frames if f)
    rate = recorder.usage().size_bytes / recorder.elapsed_s / 1e6
    print_table(
        ["Frames", "Dropped", "Cores", "MB/s", "Stop, s", "Worst time error, ms", "Exact depth"],
        [
            [
                recorder.frames,
                recorder.dropped,
                share,
                rate,
                now - stop_s,
                error_ms,
                f"{exact}/{_CHECKED_FRAMES}",
            ]
        ],
    )


def crashes(scratch: Path, kills: int) -> None:
    """Kills the real command. A session is short by the time from its end to the last event printed."""
    chance, shortfalls_s, whole = random.Random(0), [], 0
    for number in range(kills):
        with tempfile.TemporaryDirectory(dir=scratch) as place:
            folder = Path(place, "session")
            command = [sys.executable, "-m", "app", "run", "demo", "--realtime", "--record", str(folder)]
            with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
                assert process.stdout is not None
                while not folder.exists() and process.poll() is None:
                    time.sleep(0.005)
                time.sleep(chance.uniform(0, 3))
                process.kill()
                printed_s = json.loads(process.stdout.readlines()[-1])["time"]
            try:
                with _opened(folder) as source:
                    last = list(source)[-1]
                for kind, suffix in SUFFIXES.items():
                    export_session(source.session, Path(place, f"out{suffix}"), kind, paint=ExportPainter())
            except Exception as error:  # whatever it is, it counts against the figure
                print(f"kill {number}: {error!r}", file=sys.stderr)
                continue
            faults = [*source.info.warnings, *["the last frame has no depth"] * (last.depth_mm is None)]
            for fault in faults:
                print(f"kill {number}: {fault}", file=sys.stderr)
            whole += not faults
            shortfalls_s.append(printed_s - last.time_s)
    print_table(
        ["Kills", "Open, replay and export", "Median shortfall, s", "Worst shortfall, s"],
        [[kills, whole, float(np.median(shortfalls_s)), max(shortfalls_s)]],
    )


def long_session(data: Path, scratch: Path, minutes: float) -> None:
    """Opens a session that a crash cut short, in a new process, with its files in memory and not."""
    folder, rows = scratch / "long", []
    build_long_session(data, folder, round(minutes * 60 * FPS))
    for cache in ("cold", "warm"):
        if cache == "cold":
            forget_cached(folder)
        opened_s, seeks_s = json.loads(
            subprocess.check_output([sys.executable, "-c", _OPEN_AND_SEEK, folder])
        )
        rows.append([cache, opened_s, seeks_s[len(seeks_s) // 2], seeks_s[-1]])
    print_table(["Cache", "Open, s", "Median seek, s", "Worst of 100 seeks, s"], rows)
    tracemalloc.start()
    session = Session(folder)
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    sizes = [(folder / name).stat().st_size for name in ("color.mkv", "depth.mkv", "events.jsonl")]
    print_table(
        ["Frames", "Colour, MB", "Depth, MB", "Events, MB", "Held, MB", "Peak, MB"],
        [[len(session.frames), *(round(size / 1e6) for size in (*sizes, held, peak))]],
    )


def exports(data: Path, scratch: Path) -> None:
    """Each export, beside the decoding of the colour video alone."""
    rows = []
    for size_wh, frames in (((320, 240), 300), ((640, 480), 300), ((1920, 1080), 90)):
        folder = scratch / f"export-{size_wh[0]}"
        started = time.perf_counter()
        record_offline(Footage(data, frames, size_wh=size_wh), folder)
        rates = [frames / (time.perf_counter() - started)]
        started = time.perf_counter()
        with av.open(str(folder / "color.mkv")) as container:
            sum(picture.to_ndarray(format="rgb24").size for picture in container.decode(video=0))
        rates.append(frames / (time.perf_counter() - started))
        for kind, suffix in SUFFIXES.items():
            paint, started = ExportPainter(), time.perf_counter()
            export_session(Session(folder), folder / f"out{suffix}", kind, paint=paint)
            rates.append(frames / (time.perf_counter() - started))
        rows.append(["×".join(map(str, size_wh)), *map(round, rates)])
    print_table(["Frames a second", "Record", "Decode alone", *(kind.upper() for kind in SUFFIXES)], rows)


def main() -> None:
    parts = ("recording", "crashes", "hour", "exports")
    parser = data_parser(__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--share", type=float, default=1.0, help="run this share of the minutes and kills")
    arguments = parser.parse_args()
    data, share = arguments.data, arguments.share
    for part in [arguments.only] if arguments.only else parts:
        with tempfile.TemporaryDirectory() as place:
            if part == "recording":
                recording(data, Path(place), 10 * share)
            elif part == "crashes":
                crashes(Path(place), round(50 * share))
            elif part == "hour":
                long_session(data, Path(place), 60 * share)
            else:
                exports(data, Path(place))


if __name__ == "__main__":
    main()
