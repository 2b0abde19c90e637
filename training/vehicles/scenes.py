"""Labelled pictures of traffic, and their split into training and validation."""

import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as rle

from pipeline.sources.files.images import read_image

VALIDATION_SHARE = 0.07


@dataclass(frozen=True, slots=True)
class Vehicle:
    class_index: int  # into the network's labels
    xyxy: tuple[float, float, float, float]
    mask: dict[str, Any] | None = None  # a COCO run-length code
    ignored: bool = False  # neither a vehicle nor background: COCO's iscrowd
    box_by: str = "people"  # or "model"
    mask_by: str = "people"

    def pixels(self) -> NDArray[np.uint8]:
        return rle.decode(self.mask)


@dataclass(frozen=True, slots=True)
class Scene:
    picture: Path | NDArray[np.uint8]  # an image file, or a video's frame in RGB
    vehicles: tuple[Vehicle, ...]
    place: str  # pictures of one place stay on one side of the split
    source: str = ""  # the data set, by which figures are reported
    labelled: bool = True  # False for footage that nobody has looked for vehicles in
    unlabelled_classes: frozenset[int] = frozenset()  # that nobody looked for, and that it may show
    other_labels: tuple[str, ...] = ()  # of what is labelled in it, and is of no class to learn

    def rgb(self) -> NDArray[np.uint8]:
        if not isinstance(self.picture, Path):
            return self.picture
        return read_image(self.picture)


def split(scenes: list[Scene]) -> tuple[list[Scene], list[Scene]]:
    """Training and validation scenes. A place is held out by its name alone, so more data moves none over."""
    places, sources = Counter(s.place for s in scenes), Counter(s.source for s in scenes)

    def held_out(scene: Scene) -> bool:
        dispensable = scene.labelled and places[scene.place] <= 0.1 * sources[scene.source]
        return dispensable and zlib.crc32(scene.place.encode()) % 1000 < 1000 * VALIDATION_SHARE

    return [s for s in scenes if not held_out(s)], [s for s in scenes if held_out(s)]
