"""The public sets that the shipped vocabularies and the benchmarks use."""

import csv
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from pipeline.analyzers.signs.clip import Clip, read_clip
from pipeline.analyzers.signs.examples import Example

UTD_ACTIONS = {"swipe_left": 1, "swipe_right": 2, "wave": 3, "clap": 4, "throw": 5}


def read_index(folder: Path) -> list[dict[str, str]]:
    with (folder / "index.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def sign_clips(data: Path, name: str) -> list[Example]:
    """lsa64, isl_emergency or utd_gestures. The last was recorded mirrored, and comes with its depth."""
    folder = data / "signs" / name
    load = (
        partial(_utd_gesture, data) if name == "utd_gestures" else lambda row: read_clip(folder / row["file"])
    )
    return [
        Example(row["class"], row["file"], partial(load, row), row["signer"]) for row in read_index(folder)
    ]


def utd_actions(data: Path) -> list[Example]:
    """UTD-MHAD's 27 actions, in depth."""
    return [
        Example(row["class_name"], row["key"], partial(utd_depth, data, row["key"]), f"s{row['subject']}")
        for row in read_index(data / "depth" / "utd_mhad")
    ]


def utd_depth(data: Path, key: str) -> Clip:
    with np.load(data / "depth" / "utd_mhad" / f"{key.split('_')[1]}.npz") as subject:
        frames = np.ascontiguousarray(np.moveaxis(subject[key], -1, 0)[::2])  # From 30 fps to 15.
    return Clip(key, {"depth": list(frames)}).mirrored()


def _utd_gesture(data: Path, row: dict[str, str]) -> Clip:
    colour = read_clip(data / "signs" / "utd_gestures" / row["file"]).mirrored()
    depth = utd_depth(data, f"a{UTD_ACTIONS[row['class']]}_{row['signer']}_t{row['take']}")
    return replace(colour, streams=colour.streams | depth.streams)
