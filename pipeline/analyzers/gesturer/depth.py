"""Finds the one person who is gesturing, from the last half second of depth."""

import math
from collections import deque

import numpy as np
from numpy.typing import NDArray

from models_onnx.gesturer import (
    MAP_WH,
    WINDOW,
    WINDOW_FPS,
    Localizer,
    downsample_depth,
    nearness,
    window_indices,
)
from pipeline.analyzers.gesturer.body import find_body
from pipeline.analyzers.gesturer.choice import Chooser
from pipeline.analyzers.gesturer.detail import GesturerDetail
from pipeline.analyzers.gesturer.events import GesturerEvent
from pipeline.analyzers.gesturer.spec import GESTURER_WEIGHTS
from pipeline.errors import KinesightError
from pipeline.frame import Frame
from pipeline.options import Options
from pipeline.sources.base import SourceInfo

_WARN_AFTER_S = 1.0
_AFTERGLOW_S = 0.6


def depth_trouble(depth_mm: NDArray[np.uint16], name: str) -> str | None:
    """What makes a depth picture useless, if anything."""
    farthest = int(depth_mm.max())
    if farthest == 0:
        return (
            f"the depth of {name} is all holes, so the gesturer model sees nothing.\n"
            "Check that the sensor is not covered or in sunlight, and that people are 1 to 5 m from it."
        )
    # Converters widen 8 bits to 16 by keeping the value, or by multiplying it by 256 or 257.
    widened = any(farthest % step == 0 and not (depth_mm % step).any() for step in (256, 257))
    if farthest < 256 or widened:
        return (
            f"the depth of {name} has only 8-bit values, and the gesturer model needs millimetres.\n"
            "Save the sensor's own 16-bit depth, not a picture of it."
        )
    return None


class DepthGesturer:
    def __init__(self, source: SourceInfo, options: Options) -> None:
        from pipeline.sources.depth.calibrated import depth_camera

        self.source, self._depth_camera = source, depth_camera
        self.localizer = Localizer(options[GESTURER_WEIGHTS], options.device, options.threads)
        self._had_depth = self._warned = False
        self._trouble: str | None = None
        self.reset()

    def reset(self) -> None:
        self._recent: deque[tuple[float, NDArray[np.float32]]] = deque()
        self._chooser = Chooser()
        self._glow, self._glow_at_s = np.zeros(MAP_WH[::-1], np.float32), -math.inf
        self._troubled_since_s: float | None = None

    def process(self, frame: Frame) -> tuple[GesturerEvent, GesturerDetail, str | None]:
        """The event, its detail, and a warning if one is due."""
        depth_mm = np.zeros((1, 1), np.uint16) if frame.depth_mm is None else frame.depth_mm
        small = downsample_depth(depth_mm)
        warning = self._watch(depth_trouble(small, self.source.name), frame.time_s)
        if self._trouble:
            self._recent.clear()
            self._chooser = Chooser()
            event = GesturerEvent(**frame.stamp(), active=False, confidence=0.0)
            return event, GesturerDetail(trouble=self._trouble), warning
        maps = self.localizer(self._window(frame.time_s, small))
        # As a gesture slows, the map shrinks to the arm; its afterglow keeps the outline on the whole body.
        fade = math.exp((self._glow_at_s - frame.time_s) / _AFTERGLOW_S)
        self._glow = np.maximum(maps.gesturer, fade * np.minimum(self._glow, 2 * maps.person))
        self._glow_at_s, glowing = frame.time_s, maps._replace(gesturer=self._glow)
        camera = self._depth_camera(self.source, (depth_mm.shape[1], depth_mm.shape[0]))
        focal_share = camera.focal_xy[0] / camera.size_wh[0]
        body, confidence = self._chooser.update(
            maps.gesturer,
            frame.time_s,
            lambda peak: find_body(glowing, peak, depth_mm, frame.size_wh, focal_share),
        )
        event = GesturerEvent(
            **frame.stamp(),
            active=body is not None,
            xy=body.xy if body else None,
            xyxy=body.xyxy if body else None,
            head_xyxy=body.head_xyxy if body else None,
            distance_m=round(body.distance_m, 2) if body else None,
            confidence=round(confidence, 2),
        )
        return event, GesturerDetail(maps.gesturer, body.outline if body else None), None

    def check_had_depth(self) -> None:
        if self._trouble and not self._had_depth:
            raise KinesightError(self._trouble)

    def _window(self, time_s: float, small: NDArray[np.uint16]) -> NDArray[np.float32]:
        recent = self._recent
        recent.append((time_s, nearness(small)))
        while len(recent) > 1 and recent[1][0] <= time_s - WINDOW / WINDOW_FPS:
            recent.popleft()
        return np.stack([recent[i][1] for i in window_indices([at_s for at_s, _ in recent])])

    def _watch(self, trouble: str | None, time_s: float) -> str | None:
        """Useless depth may pass, as when a hand covers the sensor, so it gets one warning and no stop."""
        self._trouble = trouble
        if trouble is None:
            self._had_depth, self._troubled_since_s = True, None
        elif self._troubled_since_s is None:
            self._troubled_since_s = time_s
        elif time_s - self._troubled_since_s >= _WARN_AFTER_S and not self._warned:
            # A file that never had depth ends in an error, which says the same.
            self._warned = self.source.live or self._had_depth
            return trouble if self._warned else None
        return None
