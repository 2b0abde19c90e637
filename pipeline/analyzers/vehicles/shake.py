"""Measures a camera's shake, so that it moves no vehicle."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from models_onnx.vehicles import prepare
from pipeline.traffic.findings import Floats

_LONG_SIDE = 256
_GRID = np.stack(np.meshgrid(np.linspace(0.07, 0.93, 9), np.linspace(0.12, 0.88, 6)), -1).reshape(-1, 2)
_WINDOW_PX = 15
_AGREEMENT_PX, _AGREEING = 0.4, 6  # that many points of the background must move together
_SETTLING_S = 4.0  # a shift that lasts longer is the camera's new rest


@dataclass(frozen=True, slots=True)
class Pose:
    """Where a frame's background lies, in shares of the picture."""

    grey: NDArray[np.uint8]
    time_s: float
    shake: Floats  # from the mean of the recent frames
    frames: int = 1


def pose_of(rgb: NDArray[np.uint8], vehicles_xyxy: NDArray, time_s: float, before: Pose | None) -> Pose:
    grey = cv2.cvtColor(prepare(rgb, _LONG_SIDE)[0], cv2.COLOR_RGB2GRAY)
    if before is None or before.grey.shape != grey.shape:
        return Pose(grey, time_s, np.zeros(2))
    boxes = vehicles_xyxy / (rgb.shape[1::-1] * 2)
    covered = ((_GRID[:, None] > boxes[:, :2]) & (_GRID[:, None] < boxes[:, 2:])).all(2).any(1)
    shake = before.shake + _shift(before.grey, grey, _GRID[~covered]) / grey.shape[::-1]
    settled = min(1.0, max(1 / (before.frames + 1), (time_s - before.time_s) / _SETTLING_S))
    return Pose(grey, time_s, shake * (1 - settled), before.frames + 1)


def _shift(before: NDArray[np.uint8], now: NDArray[np.uint8], shares: Floats) -> Floats:
    if len(shares) < _AGREEING:
        return np.zeros(2)
    points = (shares * now.shape[::-1]).astype(np.float32)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before, now, points, None, winSize=(_WINDOW_PX, _WINDOW_PX), maxLevel=2, minEigThreshold=1e-3
    )
    shifts = (moved - points)[found[:, 0] > 0]
    if len(shifts) < _AGREEING:
        return np.zeros(2)
    shift: Floats = np.median(shifts, axis=0)
    agreeing = (np.abs(shifts - shift).max(1) < _AGREEMENT_PX).sum()
    return shift if agreeing >= max(_AGREEING, len(shifts) / 2) else np.zeros(2)
