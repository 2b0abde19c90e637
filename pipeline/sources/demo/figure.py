"""One figure: its parts as sprites, hung on a skeleton and drawn from far to near."""

import math
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline.events import XYXY
from pipeline.sources.demo import camera
from pipeline.sources.demo.looks import Look, paint_face, paint_forearm, paint_hair, paint_torso
from pipeline.sources.demo.skeleton import Joint, Pose, joints
from pipeline.sources.demo.sprites import Outline, Painting, Sprite, lay, solid

_YAW_STEP = math.radians(6)
_HEAD_HALF_WH = (0.175, 0.24)
_HEAD_TURN = 0.55  # A walker's head stays partly toward the camera.
_TORSO = (
    (0.35, 0.045, 0.045, 0), (0.28, 0.048, 0.048, 0), (0.262, 0.075, 0.06, 0), (0.228, 0.168, 0.08, 0),
    (0.19, 0.185, 0.1, 0), (0.1, 0.17, 0.115, 0.008), (-0.08, 0.15, 0.102, 0.005), (-0.2, 0.162, 0.11, 0),
    (-0.27, 0.16, 0.105, -0.005), (-0.31, 0.12, 0.085, 0), (-0.345, 0.02, 0.03, 0),
)  # fmt: skip


def _egg(
    top: float,
    middle: float,
    bottom: float,
    wide: float,
    thick: float,
    forward: float = 0.0,
    fullness: float = 0.85,
) -> Outline:
    """Widest at the height ``middle``, and round at both ends."""
    return [
        (
            middle + math.cos(a) * (top - middle if a < math.pi / 2 else middle - bottom),
            wide * math.sin(a) ** fullness,
            thick * math.sin(a) ** fullness,
            forward,
        )
        for a in np.linspace(0, math.pi, 25)
    ]


def _limb(
    length: float,
    upper: float,
    lower: float,
    skin: str | tuple[Painting, Painting],
    side_light: float = 0.0,
    cuffed: bool = False,
) -> Sprite:
    """A tapering tube with round ends, which reaches ``upper`` past both of its joints."""
    cap = np.linspace(0, math.pi / 2, 7)
    rows = [(length / 2 + upper * math.cos(a), upper * math.sin(a)) for a in cap]
    rows += [
        (-length / 2 - lower * math.cos(a) * (0.3 if cuffed else 1), lower * math.sin(a)) for a in cap[::-1]
    ]
    outline = [(y, radius, radius, 0.0) for y, radius in rows]
    return solid(
        outline, (upper + 0.004, length / 2 + upper), skin, side_light=side_light, tube=(upper, lower)
    )


def _hand(look: Look, side: int, spread: bool) -> Sprite:
    hand = Painting(0.12)
    hand.oval(0, 0.06, 0.025, 0.035, look.skin)
    hand.oval(0, 0.015, 0.039 if spread else 0.033, 0.046, look.skin)
    fan = 1.0 if spread else 0.25
    fingers = [
        (-0.026, -0.3, 0.06),
        (-0.009, -0.1, 0.076),
        (0.009, 0.08, 0.08),
        (0.025, 0.26, 0.072),
        (0.024, 1.0, 0.06),
    ]
    for i, (x, angle, length) in enumerate(fingers):
        sin, cos, around = math.sin(angle * fan), math.cos(angle * fan), np.linspace(0, 2 * np.pi, 20)
        along, across = (
            length * (0.35 + 0.65 * np.sign(np.cos(around)) * abs(np.cos(around)) ** 0.5),
            0.0085 * np.sin(around),
        )
        x, y = (x if spread or i == 4 else 0.8 * x), (0.03 if i == 4 else -0.008)
        hand.shape(np.c_[-side * (x + along * sin + across * cos), y - along * cos + across * sin], look.skin)
    hand.oval(0, 0.012, 0.014, 0.016, look.shade, 0.2, 0.006)
    return solid([(0.11, 0.09, 0.02, 0), (-0.11, 0.09, 0.02, 0)], (0.09, 0.105), (hand, hand), side_light=0)


class Figure:
    """Draws one look in any pose. Sprites are made when first needed, and kept."""

    def __init__(self, look: Look) -> None:
        self._look = look
        sleeve = paint_forearm(look)
        self._upper_arm = _limb(0.26, 0.05, 0.043, look.top)
        self._forearm = _limb(0.23, 0.043, 0.031, (sleeve, sleeve), cuffed=True)
        self._thigh = _limb(0.40, 0.084, 0.062, look.trousers, 0.3)
        self._shin = _limb(0.38, 0.062, 0.047, look.trousers, 0.3, cuffed=True)
        self._shoe = _limb(0.12, 0.046, 0.046, look.shoes, 0.3)
        self._hair, self._cloth = paint_hair(look), paint_torso(look)
        self._hand = cache(lambda side, spread: _hand(look, side, spread))
        self._face = cache(lambda blink: (paint_face(look, blink), Painting(0.16, look.skin)))
        self._torso = cache(lambda step: solid(_TORSO, (0.19, 0.35), self._cloth, step * _YAW_STEP))
        self._head = cache(self._make_head)
        self._mane = cache(
            lambda step: solid(self._hair_outline(), _HEAD_HALF_WH, look.hair, step * _YAW_STEP)
        )

    def _hair_outline(self) -> Outline:
        if self._look.cut == "long":
            return _egg(0.165, 0.01, -0.235, 0.135, 0.135, -0.005, 0.7)
        if self._look.cut == "curls":
            return [
                (y, w * (1 + 0.025 * (-1) ** i), t, f)
                for i, (y, w, t, f) in enumerate(_egg(0.205, 0.06, -0.1, 0.155, 0.15, -0.01))
            ]
        return _egg(0.172, 0.06, -0.11, 0.119, 0.128, -0.003, 0.7)

    def _make_head(self, step: int, blink: bool) -> Sprite:
        yaw, skin = step * _YAW_STEP, self._look.skin
        ear = _egg(0.018, -0.005, -0.045, 0.016, 0.016)
        far, near = (
            solid(ear, _HEAD_HALF_WH, skin, yaw, side * math.copysign(0.108, yaw)) for side in (1, -1)
        )
        skull = solid(
            _egg(0.145, 0.0, -0.138, 0.108, 0.118), _HEAD_HALF_WH, self._face(blink), yaw, side_light=0.2
        )
        return far.under(near, skull, solid(self._hair_outline(), _HEAD_HALF_WH, self._hair, yaw))

    def skeleton(self, pose: Pose) -> NDArray[np.float64]:
        """The joints in the picture: column, row and depth in metres."""
        return camera.project(joints(pose, self._look.size))

    def face_xyxy(self, pose: Pose) -> XYXY:
        """The face from hairline to chin, which may lie off the picture."""
        x, y, depth_m = self.skeleton(pose)[Joint.HEAD].tolist()
        px_per_m = self._look.size * camera.FOCAL_PX / depth_m
        x += 0.03 * math.sin(pose.yaw * _HEAD_TURN) * px_per_m
        return x - 0.108 * px_per_m, y - 0.105 * px_per_m, x + 0.108 * px_per_m, y + 0.138 * px_per_m

    def draw_shadow(self, pose: Pose, rgba: NDArray[np.uint8]) -> None:
        """Darken the floor under the feet and behind the body."""
        feet = joints(pose, self._look.size)[Joint.ANKLE : Joint.ANKLE + 2] * (1, 0, 1)
        spots = camera.project(np.array([(pose.x_m + 0.08, 0, pose.z_m + 0.1), *feet]))
        left, top = round(spots[0, 0]) - 120, round(spots[0, 1]) - 48
        region = rgba[top : top + 112, max(left, 0) : max(left + 240, 0)]
        if not region.size:
            return
        x, y = np.arange(left, left + 240, 8) + 3.5, np.arange(top, top + 112, 4)[:, None] + 1.5
        light = np.full((len(y), len(x)), 255.0)
        for (column, row, depth_m), radius_m in zip(spots, (0.3, 0.12, 0.12), strict=True):
            reach = radius_m * camera.FOCAL_PX / depth_m
            light *= 1 - 0.3 * np.exp(-((x - column) ** 2 + (2.4 * (y - row - 2)) ** 2) / reach**2)
        shade = cv2.resize(cv2.merge([cv2.convertScaleAbs(light)] * 4), (240, 112))
        cv2.multiply(region, shade[: len(region), max(-left, 0) :][:, : region.shape[1]], region, 1 / 255)

    def draw(self, pose: Pose, blink: bool, rgba: NDArray[np.uint8], depth_mm: NDArray[np.uint16]) -> None:
        """Draw the figure over the colour and the depth."""
        seen = self.skeleton(pose).tolist()
        focal = self._look.size * camera.FOCAL_PX

        def hang(sprite: Sprite, upper: int, lower: int, past_m: float) -> None:
            (x0, y0, z0), (x1, y1, z1) = seen[upper], seen[lower]
            px_per_m = 2 * focal / (z0 + z1)
            grow = past_m * px_per_m / math.hypot(x1 - x0, y1 - y0)
            dx, dy = (x1 - x0) * grow, (y1 - y0) * grow
            lay(sprite, (x0 - dx, y0 - dy, z0), (x1 + dx, y1 + dy, z1), px_per_m, rgba, depth_mm)

        def head(sprite: Sprite) -> None:
            x, y, z = seen[Joint.HEAD]
            half = _HEAD_HALF_WH[1] * focal / z
            tip = 1.5 * pose.sway * half
            lay(sprite, (x - tip, y - half, z), (x + tip, y + half, z), focal / z, rgba, depth_mm)

        def arm(i: int) -> None:
            hang(self._upper_arm, Joint.SHOULDER + i, Joint.ELBOW + i, 0.05)
            hang(self._hand(2 * i - 1, pose.raised[i] > 0.4), Joint.WRIST + i, Joint.FINGERS + i, 0.03)
            hang(self._forearm, Joint.ELBOW + i, Joint.WRIST + i, 0.043)

        far, near = (1, 0) if pose.yaw > 0 else (0, 1)
        turned, head_step = abs(pose.yaw) > 0.2, round(pose.yaw * _HEAD_TURN / _YAW_STEP)
        if self._look.cut != "short":
            head(self._mane(head_step))
        if turned:
            arm(far)
        for i in (far, near):
            hang(self._shoe, Joint.HEEL + i, Joint.TOE + i, 0.046)
            hang(self._shin, Joint.KNEE + i, Joint.ANKLE + i, 0.062)
            hang(self._thigh, Joint.HIP + i, Joint.KNEE + i, 0.084)
        hang(self._torso(round(pose.yaw / _YAW_STEP)), Joint.NECK, Joint.PELVIS, 0.085)
        head(self._head(head_step, blink))
        for i in (near,) if turned else (far, near):
            arm(i)
