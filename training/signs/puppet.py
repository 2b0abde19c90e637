"""A drawn figure, in colour and depth, whose hands follow given paths.

Places are metres from the middle of its shoulders: x to its own right, y up, z toward the camera.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline.analyzers.signs.clip import Clip
from training.signs.augment import clutter

Points = NDArray[np.float64]

SIZE_WH = (240, 180)
FOCAL_PX = 210
SHOULDER_M = 0.19
_BONE_M = 0.3


class Puppet:
    """One figure in one room, seen from anywhere between a laptop's distance and across the room."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._distance_m = float(np.exp(rng.uniform(np.log(0.7), np.log(2.6))))
        self._aim = rng.normal([0.08, 0.1], [0.08, 0.06])
        self._skin = np.array([1, 0.78, 0.65]) * rng.uniform(70, 250)
        self._shirt, self._hair = rng.uniform(10, 240, 3) * rng.uniform(0.3, 1), rng.uniform(10, 110, 3)
        self._forearm = self._skin if rng.random() < 0.4 else self._shirt * rng.uniform(0.8, 1.2)
        self._elbow_out, self._spread = rng.uniform(0.05, 0.8), rng.uniform(0.05, 0.3)
        self._wrist_up = rng.uniform(0, 1.2)
        self._room = cv2.blur(clutter(SIZE_WH, rng), (3, 3)) // 2 + np.uint8(rng.integers(0, 120))

    def perform(self, right: Points, left: Points, lean: Points) -> Clip:
        """Each is [frames, 3]: the wrists' places, and the shift of the head and shoulders."""
        colours, depths = [], []
        for *wrists, shift in zip(right, left, lean, strict=True):
            self._colour, self._depth = self._room.copy(), np.zeros(SIZE_WH[::-1], np.uint16)
            self._limb(np.array([0, -0.9, 0]), shift + np.array([0, -0.12, 0]), 0.18, self._shirt)
            self._limb(
                shift - [SHOULDER_M, 0.02, 0], shift + np.array([SHOULDER_M, -0.02, 0]), 0.06, self._shirt
            )
            head = 1.4 * shift + [0, 0.2, 0.02]
            self._limb(head + np.array([0, 0.04, 0]), head + np.array([0, 0.05, 0]), 0.09, self._hair)
            self._limb(head - [0, 0.04, 0], head, 0.078, self._skin)
            for x in (-0.03, 0.03):
                eye = head + np.array([x, 0.01, 0.03])
                self._limb(eye, eye, 0.012, self._hair)
            for side, wrist in zip((1, -1), wrists, strict=True):
                self._arm(side, shift + np.array([side * SHOULDER_M, 0, 0]), shift + wrist)
            colours.append(cv2.GaussianBlur(self._colour, (3, 3), 0))
            depths.append(self._depth)
        return Clip("puppet", {"color": colours, "depth": depths})

    def _arm(self, side: int, shoulder: Points, wrist: Points) -> None:
        reach = min(float(np.linalg.norm(wrist - shoulder)), 1.99 * _BONE_M)
        along = _unit(wrist - shoulder)
        wrist = shoulder + reach * along
        droop = np.array([side * self._elbow_out, -1, -0.5])
        elbow = (shoulder + wrist) / 2 + _unit(droop - droop @ along * along) * np.sqrt(
            _BONE_M**2 - reach**2 / 4
        )
        self._limb(shoulder, elbow, 0.048, 0.9 * self._shirt)
        self._limb(elbow, wrist, 0.037, self._forearm)
        raised = np.clip(3 * (wrist[1] + 0.45), 0, 1)
        hand = _unit(_unit(wrist - elbow) + np.array([0, self._wrist_up * raised, 0]))
        across = _unit(np.cross(hand, [0.1, 0, 1]))
        self._limb(wrist + 0.03 * hand, wrist + 0.06 * hand, 0.04, self._skin)
        for finger in (-2, -1, 0, 1, 2):
            root = wrist + 0.08 * hand + 0.014 * finger * across
            tip = root + (0.09 - 0.01 * abs(finger)) * _unit(hand + self._spread * finger * across)
            self._limb(root, tip, 0.009, self._skin)

    def _limb(self, start: Points, end: Points, radius_m: float, colour: Points) -> None:
        """A capsule with a lighter core, so that it shows against its own colour."""
        ends = np.array([start, end])
        away = np.maximum(self._distance_m - ends[:, 2:], 0.3)
        a, b = (
            np.rint(np.array(SIZE_WH) / 2 - FOCAL_PX * (ends[:, :2] - self._aim) / away).astype(int).tolist()
        )
        width = 2 * FOCAL_PX * radius_m / away.mean()
        for share, light in ((1, 0.75), (0.65, 1)):
            thickness = max(1, round(share * width))
            cv2.line(self._colour, a, b, np.clip(light * colour, 0, 255).tolist(), thickness)
            cv2.line(self._depth, a, b, 1000 * (away.mean() - light * min(radius_m, 0.06)), thickness)


def _unit(vector: Points) -> Points:
    return vector / (np.linalg.norm(vector) + 1e-9)
