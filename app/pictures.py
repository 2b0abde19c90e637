"""Turns a frame's colour and depth into a picture to look at."""

from enum import Enum
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline.frame import Frame

_NEAR_MM, _FAR_MM = 400, 7000


class Look(Enum):
    COLOR = "Colour"
    DEPTH = "Depth"
    BOTH = "Side by side"
    BLEND = "Blend"


@cache
def _palette() -> NDArray[np.uint8]:
    """Warm is near, and entry 0 is black, for holes."""
    ramp = np.linspace(250, 10, 256).astype(np.uint8)[:, None]
    palette = cv2.cvtColor(cv2.applyColorMap(ramp, cv2.COLORMAP_TURBO), cv2.COLOR_BGR2RGB)
    palette[0] = 0
    return np.asarray(palette)


def depth_rgb(depth_mm: NDArray[np.uint16]) -> NDArray[np.uint8]:
    gain = 255 / (_FAR_MM - _NEAR_MM)
    levels = cv2.convertScaleAbs(cv2.max(depth_mm, _NEAR_MM + 1 / gain), alpha=gain, beta=-_NEAR_MM * gain)
    return np.asarray(cv2.applyColorMap(levels * (depth_mm > 0), _palette()))


def frame_rgb(frame: Frame, look: Look = Look.COLOR) -> NDArray[np.uint8]:
    """The frame at `frame.size_wh`, or twice as wide when side by side. A lone stream is shown as it is."""
    color = frame.color_rgb
    if frame.depth_mm is None or (color is not None and look is Look.COLOR):
        assert color is not None
        return color
    depth = depth_rgb(frame.depth_mm)
    if color is None:
        return depth
    if depth.shape != color.shape:
        depth = cv2.resize(depth, frame.size_wh, interpolation=cv2.INTER_NEAREST)
    if look is Look.BLEND:
        return np.asarray(cv2.addWeighted(color, 0.55, depth, 0.45, 0))
    return depth if look is Look.DEPTH else np.hstack((color, depth))
