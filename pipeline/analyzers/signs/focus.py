"""Narrows the picture to the person whom the gesturer model has named."""

from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np

from pipeline.analyzers.gesturer.events import GesturerEvent
from pipeline.analyzers.signs.movement import MAP_PIXELS, Image, downscale
from pipeline.events import XYXY
from pipeline.frame import Frame, Result

EVERYWHERE: XYXY = (0.0, 0.0, 1.0, 1.0)
_MARGIN = 0.1  # Of the box's height, so that an arm that swings out stays in it.
_BEHIND_MM = 350
_HALO = np.ones((3, 3), np.uint8)


class Focus:
    def __init__(self, depth_registered: bool = False) -> None:
        self._registered = depth_registered
        self._last: tuple[Image, Image] | None = None  # The picture as it was passed on, and what was near.

    def __call__(self, frame: Frame, results: Mapping[str, Result]) -> tuple[Frame, XYXY | None]:
        """The frame to read, and the region of it in shares of its size.

        The region is None while that model is on and nobody gestures.
        """
        if "gesturer" not in results:
            return frame, EVERYWHERE
        event = results["gesturer"].event(GesturerEvent)
        if event is None or not event.active or event.xyxy is None:
            self._last = None
            return frame, None
        (left, top, right, bottom), (width, height) = event.xyxy, frame.size_wh
        margin = _MARGIN * (bottom - top)
        region = (left - margin) / width, (top - margin) / height, (right + margin) / width, bottom / height
        if self._registered and event.distance_m is not None:
            frame = self._stilled_beyond(frame, 1000 * event.distance_m + _BEHIND_MM)
        return frame, region

    def _stilled_beyond(self, frame: Frame, limit_mm: float) -> Frame:
        """Whoever walks behind the person is left out: farther pixels keep the colour that they had."""
        if frame.color_rgb is None or frame.depth_mm is None:
            return frame
        depth = downscale(frame.depth_mm, MAP_PIXELS, blend=False)
        # A hole beside the person may be a fast hand, and the halo takes it in.
        near = cv2.dilate(cv2.inRange(depth, 1, limit_mm), _HALO, iterations=2)
        color = frame.color_rgb
        if self._last is not None and (self._last[0].shape, self._last[1].shape) == (color.shape, near.shape):
            fresh = cv2.resize(near | self._last[1], frame.size_wh, interpolation=cv2.INTER_NEAREST)
            color = cv2.copyTo(color, fresh, self._last[0].copy())
        self._last = color, near
        return replace(frame, color_rgb=color)
