"""From a clip to numbers: a sequence for the recurrent networks, and a descriptor for the matcher.

Vocabulary files hold numbers made by this recipe. A change to it, to the keyframes or to the backbone needs a
new format version, with this recipe kept for the old files.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from models_onnx.signs import Backbone
from pipeline.analyzers.signs.clip import STREAM_WORDS, Clip, Stream
from pipeline.analyzers.signs.depth import person_pictures
from pipeline.analyzers.signs.keyframes import (
    FLOW_CELLS,
    FLOW_CHANNELS,
    KEYFRAMES,
    Keyframes,
    View,
    pick_keyframes,
    smoothing,
)
from pipeline.analyzers.signs.movement import Floats, Image, Movement
from pipeline.errors import KinesightError

CHANNELS = 96
GRID_FEATURES = 9 * CHANNELS
FLOW_FEATURES = FLOW_CELLS**2 * FLOW_CHANNELS
STEP_FEATURES = GRID_FEATURES + CHANNELS + FLOW_FEATURES
GRID_STEPS, FLOW_STEPS = 6, 4
_UPPER = np.triu_indices(CHANNELS)
# A stream's descriptor, part by part, as (length, weight).
PARTS = (
    (GRID_STEPS * GRID_FEATURES, 0.5),  # How the picture changes.
    (len(_UPPER[0]), 1.0),  # What moves.
    (len(_UPPER[0]), 1.5),  # The same, less what stays.
    (FLOW_STEPS * FLOW_FEATURES, 1.25),  # Which way it moves.
)
DESCRIPTOR_LENGTH = sum(length for length, _ in PARTS)


@dataclass(frozen=True, slots=True, eq=False)
class Features:
    keyframes: dict[Stream, Keyframes]
    steps: dict[Stream, Floats]  # [keyframes, STEP_FEATURES]
    descriptor: Floats  # [streams × DESCRIPTOR_LENGTH]

    @property
    def pictures(self) -> Image:
        """The keyframes to show to people: colour, where there is any."""
        return next(iter(self.keyframes.values())).images_rgb


def unit(values: Floats) -> Floats:
    """Scaled to length one along the last axis."""
    return values / (np.linalg.norm(values, axis=-1, keepdims=True) + np.float32(1e-6))


def stream_pictures(clip: Clip, stream: Stream) -> list[Image]:
    """Two or more pictures: colour as it is, or the person cut out of depth."""
    frames = clip.streams.get(stream)
    if not frames:
        raise KinesightError(f"This vocabulary needs {STREAM_WORDS[stream]}, and {clip.name} has none.")
    frames = frames if len(frames) > 1 else frames * 2
    return person_pictures(frames) if stream == "depth" else frames


class Describer:
    def __init__(self, backbone: Backbone, streams: Sequence[Stream], keyframes: int = KEYFRAMES) -> None:
        self.backbone, self.streams, self.keyframes = backbone, tuple(streams), keyframes

    def describe(self, clip: Clip) -> Features:
        return next(self.views(clip, [View()]))

    def views(self, clip: Clip, views: Sequence[View]) -> Iterator[Features]:
        pictures = {stream: stream_pictures(clip, stream) for stream in self.streams}
        movements = {stream: Movement.of(each) for stream, each in pictures.items()}
        for view in views:
            keyframes = {
                s: pick_keyframes(pictures[s], movements[s], view, self.keyframes) for s in self.streams
            }
            steps, descriptors = zip(*map(self._encode, keyframes.values()), strict=True)
            yield Features(
                keyframes, dict(zip(self.streams, steps, strict=True)), np.concatenate(descriptors)
            )

    def _encode(self, keyframes: Keyframes) -> tuple[Floats, Floats]:
        grid, moving, places = self.backbone(keyframes.images_rgb, keyframes.attention)
        steps = np.hstack([grid, moving, keyframes.flow])
        # Less its mean over the clip, the grid has lost the room and the clothes.
        changes = smoothing(self.keyframes, GRID_STEPS, 0.08) @ (grid - grid.mean(axis=0))
        shapes = [_moments(each, keyframes.attention) for each in (places, places - places.mean(axis=0))]
        flow = np.sqrt(smoothing(self.keyframes, FLOW_STEPS, 0.12) @ keyframes.flow)
        return steps, np.concatenate([unit(part.ravel()) for part in (changes, *shapes, flow)])


def _moments(places: Floats, attention: Floats) -> Floats:
    """Which features occur together where there is movement: the hand's shape, wherever the hand is."""
    weighted = places.reshape(-1, CHANNELS) * np.sqrt(attention).reshape(-1, 1)
    # The matrix square root keeps a few strong features from drowning the rest.
    values, vectors = np.linalg.eigh(weighted.T @ weighted)
    return ((vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T)[_UPPER]
