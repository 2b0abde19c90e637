"""The public people and rooms, and their split. No person and no scene is in two parts."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np

from calibration.defaults import nominal_camera
from models_onnx.gesturer import DEPTH_WH
from training.gesturer.clips import Take, clip_from_depth
from training.gesturer.rooms import Room, level_floor, recorded_room

Split = Literal["train", "validation", "test"]
_PEOPLE = {"train": (1, 2, 3, 4, 5), "validation": (6,), "test": (7, 8)}
#: redkitchen is non-commercial, and the ist_ rooms come from the same school as the real walkers.
_HELD_OUT_SCENES: dict[str, Split] = {
    **dict.fromkeys(("redkitchen", "ist_lab", "ist_wall", "ist_office", "nyu_raw"), "test"),
    **dict.fromkeys(("pcl_office", "sun_kv2", "sun_open3d", "nyu_0001"), "validation"),
}
_LAST_ARM_ACTION = 21
_SPEEDS_M_S = {"walk": 1.0, "jog": 1.3}
_SETTLING_FRAMES = 3  # The arm still moves a little on either side of the active frames.


def _rows(index: Path) -> Iterator[dict[str, str]]:
    with index.open(encoding="utf-8-sig", newline="") as lines:
        yield from csv.DictReader(lines)


def public_takes(depth: Path, split: Split) -> list[Take]:
    """UTD-MHAD's arm actions as gestures, its other actions as movement, and the rests around them."""
    takes, floor = [], level_floor(nominal_camera(DEPTH_WH))
    for row in _rows(depth / "utd_mhad" / "index.csv"):
        if int(row["subject"]) not in _PEOPLE[split]:
            continue
        with np.load(depth / "utd_mhad" / row["file"]) as clips:
            clip = clip_from_depth(clips[row["key"]].transpose(2, 0, 1), floor, measured=False)
        name = row["class_name"]
        if not row["active_first"]:  # A walk whose wrists hardly move.
            takes.append(Take(clip, 0, len(clip) - 1, "moving", name, _SPEEDS_M_S.get(name, 0.0)))
            continue
        first, last = int(row["active_first"]), int(row["active_last"])
        if int(row["class_id"]) <= _LAST_ARM_ACTION:
            takes.append(Take(clip, first, last, "gesture", name))
        else:
            takes.append(Take(clip, first, last, "moving", name, _SPEEDS_M_S.get(name, 0.0)))
        takes.append(Take(clip, 0, first - _SETTLING_FRAMES, "still", "still"))
        takes.append(Take(clip, last + 1, len(clip) - 1, "still", "still"))
    return takes


def public_rooms(depth: Path, split: Split) -> list[Room]:
    rows = _rows(depth / "rooms" / "index.csv")
    with np.load(depth / "rooms" / "depth.npz") as views:
        return [
            recorded_room(views[row["key"]])
            for row in rows
            if _HELD_OUT_SCENES.get(row["scene"], "train") == split
        ]
