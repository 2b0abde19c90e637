"""The time to classify a sign beside the paper's design, to watch an idle stream, and to teach 30 clips."""

import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch

from benchmarks.common import median_ms, print_table
from benchmarks.signs_study import SETS, study_parser
from models_onnx.runtime import Model
from pipeline.analyzers.signs.clip import Clip
from pipeline.analyzers.signs.recognizer import Recognizer
from pipeline.analyzers.signs.spotter import Spotter
from pipeline.analyzers.signs.vocabulary import load_vocabulary
from pipeline.frame import Frame
from training.common.export import to_onnx
from training.signs.backbone import Backbone, export_backbone, export_paper_backbone
from training.signs.datasets import UTD_ACTIONS, sign_clips
from training.signs.networks import KeyframeGRU
from training.signs.paper import FEATURES, KEYFRAMES, paper_input

IDLE_FRAMES = 120


def classifying(data: Path) -> None:
    backbone, unquantised = Model(export_paper_backbone(), "cpu"), export_backbone(Backbone())
    gru = Model(
        to_onnx(KeyframeGRU(5, FEATURES), {"steps": torch.zeros(1, KEYFRAMES, FEATURES)}, ["logits"]), "cpu"
    )

    def paper(clip: Clip) -> None:
        # One frame at a time is this design's fastest way on a CPU.
        gru.run(
            steps=np.stack([backbone.run(images_rgb=image[None])[0] for image in paper_input(clip)], axis=1)
        )

    rows = []
    for name, vocabulary in [*((name, "gestures") for name in SETS), ("utd_gestures", "gestures-rgbd")]:
        shipped, examples = load_vocabulary(vocabulary), sign_clips(data, name)
        ours = [Recognizer(each, "cpu").read for each in (shipped, replace(shipped, backbone=unquantised))]
        clips = [example.load() for example in examples[:: len(examples) // 10]]
        times = [[median_ms(partial(job, clip), 3) for job in (*ours, paper)] for clip in clips]
        int8, floats, theirs = np.mean(times, axis=0)
        streams = "colour and depth" if "rgbd" in vocabulary else "colour"
        rows.append(
            [
                f"{SETS[name]}, {streams}",
                *(f"{ms:.1f}" for ms in (int8, floats, theirs)),
                f"{int8 / theirs:.2f}",
            ]
        )
    print_table(
        [
            "Classifying a clip",
            "Ours, ms",
            "With a float backbone, ms",
            "The paper's keyframe GRU, ms",
            "Ratio",
        ],
        rows,
    )


def watching(data: Path) -> None:
    picture = sign_clips(data, "utd_gestures")[0].load().streams["color"][0]
    rng, rows = np.random.default_rng(0), []

    def watch(pictures: list[np.ndarray], fps: int) -> None:
        spotter = Spotter()
        for at in range(IDLE_FRAMES):
            spotter.feed(Frame(at, at / fps, pictures[at % len(pictures)]))

    for size in ((640, 480), (1920, 1080)):
        sized = cv2.resize(picture, size)
        noisy = [cv2.add(sized, rng.integers(0, 6, sized.shape, np.uint8)) for _ in range(7)]
        each = [median_ms(partial(watch, noisy, fps), 5) / IDLE_FRAMES for fps in (15, 30)]
        rows.append([f"{size[0]}×{size[1]}", *(f"{ms:.2f}" for ms in each)])
    print_table(["Watching an idle stream, ms a frame", "At 15 fps", "At 30 fps"], rows)


def teaching(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for label in UTD_ACTIONS:
            (Path(scratch) / label).mkdir()
            for clip in sorted((data / "signs" / "utd_gestures" / label).glob("*_t1.mp4"))[:6]:
                shutil.copy(clip, Path(scratch) / label)
        start = time.perf_counter()
        command = [sys.executable, "-m", "app", "teach", scratch, "--output", f"{scratch}/taught.signs"]
        subprocess.run(command, check=True, capture_output=True)
        print_table(
            ["Command", "Seconds"], [["`kinesight teach`, 30 clips", f"{time.perf_counter() - start:.1f}"]]
        )


def main() -> None:
    data = study_parser(__doc__).parse_args().data
    classifying(data)
    watching(data)
    teaching(data)


if __name__ == "__main__":
    main()
