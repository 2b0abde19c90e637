"""The command line's times, each from the start of the process to its end."""

import subprocess
import sys
import time
from collections.abc import Iterator

from benchmarks.features.footage import Footage


def seconds_of(*arguments: object) -> float:
    started = time.perf_counter()
    command = [sys.executable, "-m", "app", *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        raise SystemExit(f"{' '.join(command)}\n{done.stderr}")
    return time.perf_counter() - started


def command_times(footage: Footage) -> Iterator[tuple[str, float]]:
    street, (signer, (left, top, right, bottom)) = footage.street(), footage.signer()
    (room, depth), scratch = footage.room(), footage.scratch
    session = scratch / "session"
    yield "Read a video", seconds_of("run", street)
    with footage.street_url() as url:
        yield "Read a URL", seconds_of("run", url)
    yield "Read JPEG images", seconds_of("run", footage.photos())
    yield "Read a video with depth", seconds_of("run", room, "--depth", depth)
    yield "Face", seconds_of("run", signer, "--track", f"{left},{top},{right - left},{bottom - top}")
    yield "People", seconds_of("run", signer, "--models", "people")
    yield "Gesturer on colour", seconds_of("run", signer, "--models", "gesturer")
    yield "Gesturer", seconds_of("run", room, "--depth", depth, "--models", "gesturer")
    yield "Signs", seconds_of("run", signer, "--models", "signs")
    yield "Vehicles", seconds_of("run", street, "--models", "vehicles")
    yield "Vehicles, recorded", seconds_of("run", street, "--models", "vehicles", "--record", session)
    yield "Read that session", seconds_of("run", session)
    for kind in ("mp4", "csv", "mot", "coco"):
        yield f"Export {kind.upper()}", seconds_of("export", session, scratch / kind, "--format", kind)
    yield "Teach 6 / 60 clips", seconds_of("teach", footage.lessons(), "--output", scratch / "taught.signs")
    board = ("--board", "9x6", "--square-mm", 25, "--output", scratch / "camera.json")
    yield "Calibrate on 13 / 130 photos", seconds_of("calibrate", "camera", footage.boards(), *board)
