"""Measures changes of light on the whole frame, so that they are not taken for a change of face."""

import numpy as np

from pipeline.analyzers.face.tracker.palette import BLACK
from pipeline.analyzers.face.tracker.pose import Bytes, Floats, Pose
from pipeline.analyzers.face.tracker.sampling import crop
from pipeline.analyzers.face.tracker.settings import LightingSettings

_THUMBNAIL_WH = (13, 11)
_BLACK_LEVEL = np.log(2 * BLACK)


class Lighting:
    def __init__(self, rgb: Bytes, settings: LightingSettings) -> None:
        self._settings = settings
        self._last = _log_thumbnail(rgb)
        self._trend: Floats = np.zeros(3, np.float32)

    def change(self, rgb: Bytes, frames: float) -> Floats | None:
        """The log gain of red, green and blue since the last frame, if the light has jumped or is turning."""
        s, now = self._settings, _log_thumbnail(rgb)
        is_lit = now.max(axis=1) >= _BLACK_LEVEL  # Black frames and black bars say nothing about the light.
        if not is_lit.any():
            return None
        changes, self._last = (now - self._last)[is_lit], now
        gain = _middle(changes)
        size = float(np.abs(gain).max())
        if size >= s.least_jump:
            is_even = np.median(np.abs(changes - gain)) < min(s.spread_share * size, s.most_spread)
            return gain if is_even else None
        # Any movement shifts the brightness a little, but seldom the hue, and seldom steadily one way.
        tint = _middle(changes - changes.sum(axis=1, keepdims=True) / 3)
        self._trend *= s.trend_keep**frames
        self._trend += tint
        return tint if np.abs(self._trend).max() > s.least_trend else None


def _middle(rows: Floats) -> Floats:
    """The median of each column, several times faster than numpy's on so few rows."""
    return np.sort(rows, axis=0)[len(rows) // 2]


def _log_thumbnail(rgb: Bytes) -> Floats:
    whole = Pose.from_xyxy((0, 0, rgb.shape[1], rgb.shape[0]))
    return np.log(crop(rgb, whole, _THUMBNAIL_WH).reshape(-1, 3) + np.float32(BLACK))
