"""Finds a hand that moved too fast for optical flow, as a blob of its colour that has just arrived."""

import cv2
import numpy as np
from numpy.typing import NDArray

from models_onnx.people import Crop
from pipeline.analyzers.people.picture import Picture
from pipeline.analyzers.people.settings import SETTINGS

_SIZE_PX = 48
_HAND_PX = 5  # so the search reaches over four palms each way
_CHANNEL_WEIGHTS = np.array([[0.15, 1, 1]], np.float32)  # of Y, Cr and Cb: blur and shade change Y the most
_STEPS = (np.arange(_SIZE_PX, dtype=np.float32) + 0.5) / _SIZE_PX - 0.5
_NEARNESS = np.exp(-(_STEPS[:, None] ** 2 + _STEPS**2) / (2 * 0.3**2))


def colour_at(picture: Picture, points: NDArray[np.float32]) -> NDArray[np.float32]:
    """The mean Y, Cr and Cb under some points."""
    xs, ys = points[:, :2].clip(0, np.subtract(picture.size_wh, 1)).astype(int).T
    colour: NDArray[np.float32] = cv2.cvtColor(picture.rgb[None, ys, xs], cv2.COLOR_RGB2YCrCb)[0].mean(
        0, np.float32
    )
    return colour


def arrival(
    before: Picture,
    picture: Picture,
    near_xy: NDArray[np.float32],
    hand_px: float,
    colour: NDArray[np.float32],
) -> NDArray[np.float32] | None:
    """Where the colour has newly appeared, if it has."""
    crop = Crop(float(near_xy[0]), float(near_xy[1]), hand_px * _SIZE_PX / _HAND_PX)
    was, now = (_likeness(crop.cut(one.rgb, _SIZE_PX), colour) for one in (before, picture))
    gained = cv2.GaussianBlur(now * np.maximum(now - was, 0), (0, 0), _HAND_PX / 3) * _NEARNESS
    _, best, _, at = cv2.minMaxLoc(gained)
    return crop.to_picture((np.array(at) + 0.5) / _SIZE_PX) if best > SETTINGS.min_arrival else None


def _likeness(rgb: NDArray[np.uint8], colour: NDArray[np.float32]) -> NDArray[np.float32]:
    apart = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb) - colour
    likeness: NDArray[np.float32] = np.exp(
        cv2.transform(apart * apart, _CHANNEL_WEIGHTS) / -(2 * SETTINGS.colour_levels**2)
    )
    return likeness
