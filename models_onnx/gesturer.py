"""The gesturer localizer: half a second of depth in, coarse maps of who gestures out."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from models_onnx.errors import ModelError
from models_onnx.runtime import WEIGHTS, Model

WINDOW = 15
WINDOW_FPS = 30.0
DEPTH_WH = (160, 120)
MAP_WH = (32, 24)
INPUT = "nearness"
_NEAREST_MM = 300


class Maps(NamedTuple):
    """Probabilities on a grid of `MAP_WH` cells."""

    gesturer: NDArray[np.float32]
    person: NDArray[np.float32]
    head: NDArray[np.float32]


def downsample_depth(depth_mm: NDArray[np.uint16]) -> NDArray[np.uint16]:
    """A depth picture at `DEPTH_WH`. Pixels are picked, since a mean across an edge is a depth of nothing."""
    small: NDArray[np.uint16] = cv2.resize(depth_mm, DEPTH_WH, interpolation=cv2.INTER_NEAREST_EXACT)
    return small


def nearness(depth_mm: NDArray[np.uint16]) -> NDArray[np.float32]:
    """Shrunk pictures at half size, in 1 / metres and 0 for holes.

    Each pixel is the nearest of four, which keeps a far arm and closes small holes.
    """
    wrapped = depth_mm - np.uint16(1)  # A hole becomes the farthest depth.
    rows = np.minimum(wrapped[..., ::2, :], wrapped[..., 1::2, :])
    nearest = np.minimum(rows[..., ::2], rows[..., 1::2]) + np.uint16(1)
    return (nearest > 0) * np.float32(1000) / np.maximum(nearest.astype(np.float32), _NEAREST_MM)


def window_indices(times_s: Sequence[float] | NDArray[np.float64]) -> NDArray[np.intp]:
    """Which frames fill the window that ends at the last one: the nearest in time, repeated if need be."""
    wanted = times_s[-1] - np.arange(WINDOW - 1, -1, -1) / WINDOW_FPS
    indices: NDArray[np.intp] = np.abs(np.subtract.outer(wanted, times_s)).argmin(axis=1)
    return indices


class Localizer:
    """The shipped network, or one from `kinesight train gesturer`."""

    def __init__(self, weights: Path | bytes | None = None, device: str = "auto", threads: int = 1) -> None:
        self.model = Model(weights or WEIGHTS / "gesturer.onnx", device, threads)
        if self.model.input_names != [INPUT]:
            name = weights.name if isinstance(weights, Path) else "the model"
            raise ModelError(f"{name} is not a gesturer model. `kinesight train gesturer` makes one.")

    def __call__(self, window: NDArray[np.float32]) -> Maps:
        """`window` is the `nearness` of `WINDOW` frames, oldest first."""
        return Maps(*self.model.run(**{INPUT: window[None]})[0][0])
