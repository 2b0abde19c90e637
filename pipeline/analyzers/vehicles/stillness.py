"""Tells when a picture is, but for the camera's noise, the one that was last searched."""

import cv2
import numpy as np
from numpy.typing import NDArray

from models_onnx.vehicles import prepare
from pipeline.frame import Frame

_LONG_SIDE = 704
_CELL = 8  # pixels at that size: less than the smallest vehicle
_NOISE = 6  # levels by which a cell's mean colour may differ
_LONGEST_REST_S = 1.0


class Stillness:
    def __init__(self) -> None:
        self._searched: tuple[int, float, NDArray[np.uint8]] | None = None  # epoch, time and cells

    def has_changed(self, frame: Frame) -> bool:
        """Frames are compared with the last that had changed, so slow movement adds up."""
        assert frame.color_rgb is not None
        cells = prepare(frame.color_rgb, _LONG_SIDE)[0]
        for _ in range(_CELL.bit_length() - 1):
            cells = cv2.resize(cells, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        if self._searched is not None:
            epoch, time_s, before = self._searched
            recent = epoch == frame.epoch and frame.time_s - time_s < _LONGEST_REST_S
            if recent and before.shape == cells.shape and cv2.norm(cells, before, cv2.NORM_INF) <= _NOISE:
                return False
        self._searched = frame.epoch, frame.time_s, cells
        return True
