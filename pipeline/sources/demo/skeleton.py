"""A jointed body that stands, walks, crouches and gestures. The demo and the gesturer's training share it."""

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Gesture = Literal["wave", "circle", "swipe"]
#: Radians out to the side and forward from hanging: the upper arm's two, then the forearm's.
ArmAngles = tuple[float, float, float, float]
STRIDE_M = 1.15  # Two steps.
_THIGH_M, _SHIN_M, _ANKLE_M = 0.40, 0.38, 0.07


class Joint(IntEnum):
    """Rows of a skeleton. A limb's joint is followed by its twin on the other side."""

    PELVIS, NECK, HEAD = 0, 1, 2
    SHOULDER, ELBOW, WRIST, FINGERS = 3, 5, 7, 9
    HIP, KNEE, ANKLE, HEEL, TOE = 11, 13, 15, 17, 19


@dataclass(frozen=True, slots=True)
class Pose:
    """One instant of a body. At ``yaw`` 0 it faces the camera; at π/2, the right of the picture."""

    x_m: float
    z_m: float
    yaw: float = 0.0
    gait_phase: float = 0.0
    gait: float = 0.0  # 0 standing, 1 in full stride.
    sway: float = 0.0
    lean: float = 0.0
    crouch: float = 0.0  # 1 is seated.
    arms: tuple[ArmAngles, ArmAngles] = ((0.13, 0.0, 0.05, 0.2), (0.13, 0.0, 0.05, 0.2))
    raised: tuple[float, float] = (0.0, 0.0)  # How far each arm has gone from hanging to ``arms``.


def ease(share: float) -> float:
    """A smooth step from 0 to 1."""
    share = min(max(share, 0.0), 1.0)
    return share * share * (3 - 2 * share)


def gesture_angles(gesture: Gesture, time_s: float) -> ArmAngles:
    """The arm, ``time_s`` into a gesture."""
    if gesture == "wave":
        swing = math.sin(time_s * 10)
        return 1.05 + 0.08 * swing, 0.3, 2.95 + 0.42 * swing, 0.2
    if gesture == "circle":
        sin, cos = math.sin(time_s * 6.5), math.cos(time_s * 6.5)
        return 0.85 + 0.4 * sin, 0.5, 2.85 + 0.5 * cos, 0.3
    swing = math.sin(time_s * 6)
    return 0.65 - 0.25 * swing, 0.5, 2.95 + 0.75 * swing, 0.45


def joints(pose: Pose, size: float = 1.0) -> NDArray[np.float64]:
    """World positions of the joints, (21, 3), for a body about ``1.7 * size`` metres tall."""
    body = np.empty((21, 3))  # Sideways, up and forward, from the pelvis.

    def reach(start: int, end: int, length: float, out: float, forward: float) -> None:
        x, y, z = body[start].tolist()
        flat = length * math.cos(forward)
        body[end] = x + flat * math.sin(out), y - flat * math.cos(out), z + length * math.sin(forward)

    body[Joint.PELVIS] = 0
    bend = pose.lean + 0.04 * pose.gait
    reach(Joint.PELVIS, Joint.NECK, 0.53, math.pi - pose.sway, bend)
    reach(Joint.NECK, Joint.HEAD, 0.165, math.pi + pose.sway, bend)
    for i, side in enumerate((-1, 1)):
        phase = pose.gait_phase + i * math.pi
        swing = pose.gait * math.sin(phase)
        hanging = (0.15, -0.32 * swing, 0.06, 0.2 + 0.15 * pose.gait - 0.42 * swing)
        arm = [low + (high - low) * pose.raised[i] for low, high in zip(hanging, pose.arms[i], strict=True)]
        body[Joint.SHOULDER + i] = body[Joint.NECK] * 0.83 + (side * 0.158, 0, 0)
        reach(Joint.SHOULDER + i, Joint.ELBOW + i, 0.26, side * arm[0], arm[1])
        reach(Joint.ELBOW + i, Joint.WRIST + i, 0.23, side * arm[2], arm[3])
        reach(Joint.WRIST + i, Joint.FINGERS + i, 0.15, side * arm[2], arm[3])
        thigh = 0.36 * swing + 0.1 * pose.gait + 1.45 * pose.crouch
        knee = pose.gait * (0.1 + 0.85 * max(math.cos(phase + 0.5), 0) ** 2) + 1.6 * pose.crouch
        body[Joint.HIP + i] = side * 0.078, 0, 0
        reach(Joint.HIP + i, Joint.KNEE + i, _THIGH_M, side * 0.035, thigh)
        reach(Joint.KNEE + i, Joint.ANKLE + i, _SHIN_M, side * 0.015, thigh - knee)
        body[Joint.HEEL + i] = body[Joint.ANKLE + i] + (0, -0.02, -0.01)
        reach(Joint.HEEL + i, Joint.TOE + i, 0.12, side * 1.3, 1.25 + 0.6 * min(thigh - knee, 0) * pose.gait)
    body[:, 1] += _ANKLE_M - body[Joint.ANKLE : Joint.ANKLE + 2, 1].min()
    sin, cos = math.sin(pose.yaw), math.cos(pose.yaw)
    return size * body @ np.array([[cos, 0, sin], [0, 1, 0], [sin, 0, -cos]]) + (pose.x_m, 0, pose.z_m)
