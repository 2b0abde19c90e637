"""Notices a lamp being switched or the exposure jumping, so that it is not taken for a change of face."""

import numpy as np

from pipeline.face_tracker.palette import BLACK
from pipeline.face_tracker.pose import Bytes, Floats, Pose
from pipeline.face_tracker.sampling import crop
from pipeline.face_tracker.settings import LightingSettings

_THUMBNAIL_WH = (13, 11)


class Lighting:
    def __init__(self, rgb: Bytes, settings: LightingSettings) -> None:
        self._settings = settings
        self._last = _log_thumbnail(rgb)

    def jump(self, rgb: Bytes) -> Floats | None:
        """The log gain of red, green and blue, if the same picture has suddenly been lit differently."""
        s, now = self._settings, _log_thumbnail(rgb)
        if now.max() < np.log(2 * BLACK):  # A black frame says nothing about the light.
            return None
        changes, self._last = now - self._last, now
        gain = np.sort(changes, axis=0)[len(changes) // 2]
        size = float(np.abs(gain).max())
        if size < s.least_jump:
            return None
        return gain if np.median(np.abs(changes - gain)) < min(s.spread_share * size, s.most_spread) else None


def _log_thumbnail(rgb: Bytes) -> Floats:
    whole = Pose.from_xyxy((0, 0, rgb.shape[1], rgb.shape[0]))
    return np.log(crop(rgb, whole, _THUMBNAIL_WH).reshape(-1, 3) + np.float32(BLACK))
