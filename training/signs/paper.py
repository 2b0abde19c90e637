"""The papers' own inputs, for comparison: whole-frame keyframes at 224×224, and four-channel early fusion."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from pipeline.analyzers.signs.clip import Clip
from pipeline.analyzers.signs.features import stream_pictures
from pipeline.analyzers.signs.keyframes import View, pick_keyframes
from pipeline.analyzers.signs.movement import Floats, Image, Movement
from training.signs.backbone import Backbone
from training.signs.networks import KeyframeGRU

KEYFRAMES = 10
SIDE = 224
FEATURES = 1280


def paper_keyframes(images: Sequence[Image], count: int = KEYFRAMES) -> list[int]:
    """From each window of two, keep the frame that differs most from the one before, until `count` remain.

    The last pass has just enough windows. A clip with too few frames repeats them evenly.
    """
    kept = list(range(len(images)))
    while len(kept) > count:
        pairs = pairwise(kept)
        differences = np.array([0.0] + [cv2.norm(images[a], images[b], cv2.NORM_L1) for a, b in pairs])
        edges = np.linspace(0, len(kept), max(count, (len(kept) + 1) // 2) + 1).round().astype(int)
        kept = [kept[a + int(differences[a:b].argmax())] for a, b in pairwise(edges)]
    return [kept[at * len(kept) // count] for at in range(count)]


def paper_input(clip: Clip, rng: np.random.Generator | None = None) -> Image:
    """Ten whole frames; with `rng`, zoomed and cropped at random."""
    images = clip.streams["color"]
    height, width = images[0].shape[:2]
    share, across, down = (1, 0, 0) if rng is None else (rng.uniform(0.75, 1), rng.random(), rng.random())
    left, top = int(across * (1 - share) * width), int(down * (1 - share) * height)
    window = np.s_[top : top + int(share * height), left : left + int(share * width)]
    return np.stack([cv2.resize(images[at][window], (SIDE, SIDE)) for at in paper_keyframes(images)])


class PaperNetwork(nn.Module):
    """The backbone and the GRU as one, for stage two. Batch norm keeps its statistics."""

    def __init__(self, backbone: nn.Module, gru: KeyframeGRU) -> None:
        super().__init__()
        self.backbone, self.gru = backbone, gru

    def forward(self, images_rgb: Tensor) -> Tensor:
        self.backbone.eval()
        self.gru.head[0].eval()
        return self.gru(self.backbone(images_rgb.flatten(0, 1)).unflatten(0, images_rgb.shape[:2]))


class EarlyFusion:
    """One backbone over four channels. The fourth takes the mean of the pretrained filters."""

    def __init__(self) -> None:
        self._backbone = Backbone().eval()
        normalise, stem = self._backbone.layers[:2]
        for name in ("mean", "deviation"):
            values = getattr(normalise, name)
            setattr(normalise, name, torch.cat([values, values.mean(1, keepdim=True)], 1))
        stem.weight = nn.Parameter(0.75 * torch.cat([stem.weight, stem.weight.mean(1, keepdim=True)], 1))

    @torch.no_grad()
    def steps(self, clip: Clip, views: Sequence[View]) -> list[Floats]:
        """Each stream is cropped to its own movement and stretched to one length, then they are stacked."""
        colour, depth = stream_pictures(clip, "color"), stream_pictures(clip, "depth")
        # As three equal channels, depth stays grey.
        streams: list[tuple[list[NDArray], Movement]] = [
            (colour, Movement.of(colour)),
            ([cv2.merge([each] * 3) for each in depth], Movement.of(depth)),
        ]
        found = []
        for view in views:
            a, b = (pick_keyframes(pictures, movement, view) for pictures, movement in streams)
            images = torch.from_numpy(np.concatenate([a.images_rgb, b.images_rgb[..., :1]], axis=3))
            grid, moving, _ = self._backbone(images, torch.from_numpy((a.attention + b.attention) / 2))
            found.append(np.hstack([grid.numpy(), moving.numpy(), (a.flow + b.flow) / 2]))
        return found
