"""HLG and PQ, as phones film them, brought to the ordinary range that screens and the models expect.

FFmpeg's scaler can do this too, but it takes seconds to start, and it dulls strong colours.
"""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

PQ, HLG = 16, 18  # H.273's numbers for these transfer curves
HDR_CURVES = (PQ, HLG)
_BT2020 = 9
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)
_WHITE_NITS = 203.0  # paper white, by BT.2408
_HEADROOM = 4.0  # light is kept up to this many times white
_KNEE = 0.8  # of white; brighter light is compressed
_LEVELS = np.linspace(0, 1, 65536)


def tone_map(rgb48: NDArray[np.uint16], curve: int, primaries: int) -> NDArray[np.uint8]:
    light = cv2.LUT(rgb48, _to_light(curve))
    if primaries == _BT2020:
        light = cv2.transform(light, _BT2020_TO_BT709)
    return np.asarray(cv2.LUT(light, _to_signal()))


@cache
def _to_light(curve: int) -> NDArray[np.uint16]:
    """The curves of BT.2100, with HLG on a 1,000-nit screen."""
    if curve == PQ:
        root = _LEVELS ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (
            1 / 0.1593017578125
        )
    else:
        bright = (np.exp((_LEVELS - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(_LEVELS <= 0.5, _LEVELS**2 / 3, bright) ** 1.2
    return np.asarray(np.rint(65535 * np.minimum(nits / _WHITE_NITS / _HEADROOM, 1)), np.uint16)


@cache
def _to_signal() -> NDArray[np.uint8]:
    light = _LEVELS * _HEADROOM
    over, room = np.maximum(light - _KNEE, 0), 1 - _KNEE
    compressed = light - over + room * over / (over + room)
    return np.asarray(np.rint(255 * compressed ** (1 / 2.4)), np.uint8)
