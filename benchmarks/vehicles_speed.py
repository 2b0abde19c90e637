"""The speed of `kinesight run` with the vehicle model, and of the model beside torchvision's Mask R-CNN."""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torchvision.models.detection import maskrcnn_resnet50_fpn

from benchmarks.common import data_parser, median_ms, print_table
from models_onnx.vehicles import VehicleModel
from pipeline.analyzers.vehicles.analyzer import WEAK_SCORE
from pipeline.opening import open_source


def whole_run(video: Path) -> tuple[str, int, float, float]:
    """From starting the process to its end."""
    command = [sys.executable, "-m", "app", "run", str(video), "--models", "vehicles", "--device", "cpu"]
    started = time.perf_counter()
    frames = subprocess.run(command, capture_output=True, check=True).stdout.count(b'"type":"vehicles"')
    elapsed_s = time.perf_counter() - started
    return video.name, frames, round(elapsed_s, 1), round(frames / elapsed_s, 1)


def torchvision_ms(rgb: NDArray[np.uint8], detections: int) -> float:
    """At the paper's 800×800. Its weights are random, so it is made to mask as many objects as ours does."""
    network = maskrcnn_resnet50_fpn(
        weights=None,
        weights_backbone=None,
        num_classes=4,
        box_score_thresh=0,
        box_detections_per_img=detections,
    )
    network.transform.fixed_size = (800, 800)
    with torch.inference_mode():
        return median_ms(partial(network.eval(), [torch.tensor(rgb).permute(2, 0, 1) / 255]), repeats=3)


def main() -> None:
    videos = data_parser(__doc__).parse_args().data / "vehicles" / "videos"
    runs = [whole_run(videos / name) for name in ("motorway-overpass.mp4", "city-dense.mp4")]
    print_table(
        ["`kinesight run`", "Frames", "Seconds", "Frames a second"], [[*map(str, run)] for run in runs]
    )

    torch.set_num_threads(1)
    with open_source(videos / "motorway-overpass.mp4") as source:
        rgb = next(frame.color_rgb for frame in source if frame.color_rgb is not None)
    detect = partial(VehicleModel(device="cpu").detect, rgb, WEAK_SCORE)
    ours_ms, theirs_ms = median_ms(detect), torchvision_ms(rgb, len(detect()))
    print_table(
        ["One core", "ms a frame", "Times ours"],
        [("Ours", round(ours_ms), 1), ("torchvision's", round(theirs_ms), round(theirs_ms / ours_ms))],
    )


if __name__ == "__main__":
    main()
