"""A person's colours, which tell them from others after a crossing or an absence."""

import cv2
import numpy as np
from numpy.typing import NDArray

Histogram = NDArray[np.float32]
_BINS = [5, 10, 10]
_RANGES = [0, 256, 68, 188, 68, 188]  # of Y, Cr and Cb; few clothes are more vivid


def histogram(crop_rgb: NDArray[np.uint8], mask: NDArray[np.uint8]) -> Histogram:
    """Of the pixels under the mask."""
    colours = cv2.cvtColor(crop_rgb, cv2.COLOR_RGB2YCrCb)
    colours[..., 1:] = colours[..., 1:].clip(_RANGES[2], _RANGES[3] - 1)
    counts: Histogram = cv2.calcHist([colours], [0, 1, 2], mask, _BINS, _RANGES).ravel()
    return counts / max(float(counts.sum()), 1.0)


def hellinger(one: Histogram, other: Histogram) -> float:
    """From 0 for the same colours to 1 for none in common."""
    return float(np.sqrt(max(1 - float(np.sqrt(one * other).sum()), 0)))
