"""Puts a clip in another room, light, framing and pace. Training sets have one of each; users do not."""

import re
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline.analyzers.signs.clip import Clip, within
from pipeline.analyzers.signs.depth import person_pictures
from pipeline.analyzers.signs.movement import Image, Movement, downscale
from pipeline.events import XYXY

_OTHER_SIDE = {"left": "right", "right": "left"}


def mirrored_label(label: str) -> str:
    """swipe_left in a mirror is swipe_right, with the other hand."""
    return re.sub(r"(?<![a-z])(left|right)(?![a-z])", lambda found: _OTHER_SIDE[found[0]], label)


class Augmenter:
    def __init__(self, clip: Clip) -> None:
        self._clip = clip
        self._movements = {
            stream: Movement.of(pictures if stream == "color" else person_pictures(pictures))
            for stream, pictures in clip.streams.items()
            if len(pictures) > 1
        }

    def __call__(self, rng: np.random.Generator) -> Clip:
        streams = dict(self._clip.streams)
        close, drop = rng.random() < 0.6, rng.choice([0, 0, 0.3, 0.5])
        for stream, movement in self._movements.items():
            pictures = streams[stream]
            if len(pictures) > 16:  # Faster, or a slower camera.
                pictures = pictures[:1] + [picture for picture in pictures[1:] if rng.random() >= drop]
            region = _framing(movement, pictures[0].shape, close, rng)
            pictures = [np.ascontiguousarray(within(picture, region)) for picture in pictures]
            streams[stream] = _restaged(pictures, rng) if stream == "color" else _roughened(pictures, rng)
        return replace(self._clip, streams=streams)


def _framing(movement: Movement, shape: tuple[int, ...], close: bool, rng: np.random.Generator) -> XYXY:
    """A closer camera. At a desk, the hands rise into the picture from below its edge."""
    (x, y), side = movement.centre_xy, movement.side
    left, top, right = side * rng.uniform(0.45, 1.0, 3)
    bottom = side * (rng.uniform(0.05, 0.4) if close else rng.uniform(0.5, 1.0))
    return (x - left) / shape[1], (y - top) / shape[0], (x + right) / shape[1], (y + bottom) / shape[0]


def _restaged(pictures: list[Image], rng: np.random.Generator) -> list[Image]:
    pixels = round(rng.uniform(90, 220) ** 2)
    pictures = [downscale(picture, pixels) for picture in pictures]
    if rng.random() < 0.6:
        pictures = _new_backdrop(pictures, rng)
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.uniform(-0.5, 0.6))
    if rng.random() < 0.2:  # Light sleeves in a dark room, for dark sleeves in a light one.
        levels = 1 - levels
    levels = levels * rng.uniform(0.5, 1.2) * rng.uniform(0.8, 1.2, 3) + rng.uniform(-0.05, 0.15)
    table = (255 * np.clip(levels, 0, 1)).astype(np.uint8)[None]
    return [cv2.LUT(picture, table) for picture in pictures]


def clutter(size_wh: tuple[int, ...], rng: np.random.Generator) -> Image:
    """Boxes of any colour on a wall of any colour."""
    width, height = size_wh
    wall = cv2.resize(rng.integers(0, 256, (3, 3, 3), np.uint8), (width, height))
    for _ in range(rng.integers(3, 25)):
        corner = rng.integers(0, (width, height))
        far = corner + rng.integers(2, (width // 3 + 3, height // 3 + 3))
        cv2.rectangle(wall, corner.tolist(), far.tolist(), rng.integers(0, 256, 3).tolist(), -1)
    return wall


def _new_backdrop(pictures: list[Image], rng: np.random.Generator) -> list[Image]:
    """Blend clutter into whatever stays still, and leave what moves in front of it."""
    sample = np.sort(pictures[:: max(1, len(pictures) // 7)], axis=0)
    still = sample[len(sample) // 2]
    things = clutter(still.shape[1::-1], rng)
    share = rng.uniform(0.3, 0.7)
    backdrop = cv2.addWeighted(still, 1 - share, cv2.blur(things, (3, 3)), share, 0)
    restaged = []
    for picture in pictures:
        apart = cv2.cvtColor(cv2.absdiff(picture, still), cv2.COLOR_RGB2GRAY)
        front = np.clip(cv2.boxFilter(apart, cv2.CV_32F, (3, 3)) / 20 - 0.4, 0, 1)
        restaged.append(cv2.blendLinear(picture, backdrop, front, 1 - front))
    return restaged


def _roughened(pictures: list[NDArray[np.uint16]], rng: np.random.Generator) -> list[NDArray[np.uint16]]:
    """A nearer or farther person of another build, with a sensor's noise."""
    depth = np.stack(pictures).astype(np.float32)
    seen = depth > 0
    middle = np.median(depth[seen]) if seen.any() else 0
    depth -= middle
    depth *= rng.uniform(0.8, 1.2)
    depth += rng.uniform(1500, 3200)
    depth += rng.standard_normal(depth.shape, np.float32) * rng.uniform(0, 12)
    return list((np.clip(depth, 0, 65535) * seen).astype(np.uint16))
