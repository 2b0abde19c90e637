"""Synthesises negative examples from a clip: the person or the camera sways, and no sign is made."""

from dataclasses import replace

import cv2
import numpy as np

from pipeline.analyzers.signs.clip import Clip
from pipeline.analyzers.signs.movement import downscale

FRAMES = 12
PIXELS = 240 * 180


def synthetic_negative(clip: Clip, rng: np.random.Generator) -> Clip:
    """One frame of the clip, with a soft patch of it, or all of it, drifting along a random smooth path."""
    phase = np.linspace(0, 1, FRAMES)[:, None] * rng.uniform(1.5, 9) + rng.uniform(0, 2 * np.pi, 4)
    path = np.sin(phase) * rng.normal(0, [0.04, 0.025, 0.06, 0.06])  # Across, down, turn, zoom.
    when, centre, radius = rng.random(), rng.uniform(0.35, 0.65, 2), np.exp(rng.uniform(-1.8, 0))
    streams = {}
    for stream, pictures in clip.streams.items():
        picture = downscale(pictures[int(when * len(pictures))], PIXELS, blend=stream == "color")
        height, width = picture.shape[:2]
        y, x = np.mgrid[:height, :width].astype(np.float32)
        right, down = x - float(centre[0] * width), y - float(centre[1] * height)
        hold = np.exp(-(((right**2 + down**2) / float(radius * height) ** 2) ** 2))
        blend = cv2.INTER_LINEAR if stream == "color" else cv2.INTER_NEAREST
        streams[stream] = [
            cv2.remap(
                picture,
                x + hold * (across * height - turn * down + zoom * right),
                y + hold * (lower * height + turn * right + zoom * down),
                blend,
                borderMode=cv2.BORDER_REPLICATE,
            )
            for across, lower, turn, zoom in path.tolist()
        ]
    return replace(clip, streams=streams)
