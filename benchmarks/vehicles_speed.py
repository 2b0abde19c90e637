"""The speed of `kinesight run` with the vehicle model, and of the model beside other weights."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.common import data_parser, print_table
from models_onnx.vehicles import PERSON, SHIPPED, VehicleModel
from pipeline.analyzers.vehicles.analyzer import WEAK_SCORE
from pipeline.opening import open_source


def whole_run(video: Path) -> tuple[str, int, float, float]:
    """From starting the process to its end."""
    command = [sys.executable, "-m", "app", "run", str(video), "--models", "vehicles", "--device", "cpu"]
    started = time.perf_counter()
    frames = subprocess.run(command, capture_output=True, check=True).stdout.count(b'"type":"vehicles"')
    elapsed_s = time.perf_counter() - started
    return video.name, frames, round(elapsed_s, 1), round(frames / elapsed_s, 1)


def frame_costs(video: Path, models: list[VehicleModel]) -> list[float]:
    """Each model's median CPU milliseconds and detections, taking turns on 20 frames."""
    rows = []
    with open_source(video) as source:
        for time_s in np.arange(0, 4, 0.2).tolist():
            source.seek(time_s)
            frame, row = source.read(), list[float]()
            assert frame is not None and frame.color_rgb is not None
            for model in models:
                started = time.thread_time()
                found = model.detect(frame.color_rgb, WEAK_SCORE, set(model.labels) - {PERSON})
                row += [1000 * (time.thread_time() - started), len(found)]
            rows.append(row)
    return list(np.median(rows, 0).tolist())


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--beside", type=Path, default=SHIPPED, help="other weights to time in the same run")
    arguments = parser.parse_args()
    videos = [
        arguments.data / "vehicles/videos" / name for name in ("motorway-overpass.mp4", "city-dense.mp4")
    ]
    models = [VehicleModel(weights, "cpu") for weights in (SHIPPED, arguments.beside)]
    rows = [(video.name, *frame_costs(video, models)) for video in videos]
    print_table(["One core", "ms a frame", "Detections", "The other's ms", "Its detections"], rows)
    runs = [[*map(str, whole_run(video))] for video in videos]
    print_table(["`kinesight run`", "Frames", "Seconds", "Frames a second"], runs)


if __name__ == "__main__":
    main()
