"""A hand's shape as a few numbers that mean the same for any hand, at any distance."""

import numpy as np

from pipeline.analyzers.signs.movement import Floats
from pipeline.analyzers.signs.track import Hands, apparent_px_per_m, length

SHAPE_FEATURES = 14
FINGERS, DIGITS, POINTING = slice(0, 4), slice(0, 5), slice(8, 10)
MIRROR = np.array([1] * 8 + [-1, 1] * 3, np.float32)
_KNUCKLES, _TIPS = [5, 9, 13, 17], [8, 12, 16, 20]
_UNDER_THE_THUMB = [5, 6, 7, 9, 10, 11, 13, 14, 17]
_PALM_M = 0.09


def shapes(hands: Hands) -> Floats:
    """[frames, 2, SHAPE_FEATURES], NaN for a hand that is not seen. A finger that opens adds 1.

    The features are each finger's extension and the thumb's, three gaps between fingertips, and the
    directions in the picture of the palm, the thumb and the index finger.
    """
    found = np.full((*hands.shaped.shape, SHAPE_FEATURES), np.nan, np.float32)
    points, world = hands.track["points"][hands.shaped], hands.track["world_m"][hands.shaped]
    knuckles = length(world[:, _KNUCKLES] - world[:, :1]) + 1e-6
    palm = knuckles.mean(axis=1, keepdims=True)
    fingers = _ramp(length(world[:, _TIPS] - world[:, :1]) / knuckles, 1.0, 1.65)
    # An open thumb lies neither on the fingers nor across the palm.
    clear = length(world[:, _UNDER_THE_THUMB] - world[:, 4:5]) / palm
    thumb = np.minimum(_ramp(clear.min(axis=1, keepdims=True), 0.3, 0.6), _ramp(clear[:, -1:], 0.7, 1.0))
    gaps = length(world[:, [4, 8, 12]] - world[:, [8, 12, 16]]) / palm
    flat = points / apparent_px_per_m(points, world)[:, None, None]
    found[hands.shaped] = np.hstack(
        [
            fingers,
            thumb,
            0.4 * _ramp(gaps, 0.2, 1.0),
            0.4 * _direction(flat[:, _KNUCKLES].mean(axis=1) - flat[:, 0]),
            0.6
            * thumb
            * (1 - 0.6 * fingers.mean(axis=1, keepdims=True))
            * _direction(flat[:, 4] - flat[:, 2]),
            0.4 * fingers[:, :1] * _direction(flat[:, 8] - flat[:, 5]),
        ]
    )
    return found


def _ramp(values: Floats, low: float, high: float) -> Floats:
    return np.clip((values - low) / (high - low), 0, 1)


def _direction(vectors_m: Floats) -> Floats:
    """Of length one, but shorter for what points at the camera and so has no direction to speak of."""
    return (vectors_m / np.maximum(length(vectors_m), _PALM_M / 2)[:, None]).astype(np.float32)
