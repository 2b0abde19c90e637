"""Synthetic people, for what the recordings lack: true strides, side and back views, and seated gestures."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from models_onnx.gesturer import WINDOW_FPS, downsample_depth
from pipeline.sources.demo import camera
from pipeline.sources.demo.figure import Figure
from pipeline.sources.demo.looks import LOOKS
from pipeline.sources.demo.skeleton import (
    STRIDE_M,
    ArmAngles,
    Gesture,
    Joint,
    Pose,
    ease,
    gesture_angles,
    joints,
)
from training.gesturer.clips import HEAD, STIRRING, Clip, Role, Take, clip_from_depth

_FRAMES = 42
_ONSET = 10  # The frame at which a gesture begins.
_TIMES_S = (np.arange(_FRAMES) - _ONSET) / WINDOW_FPS
#: Two joints, the radius at each, and the spheres between them.
_BONES = (
    (Joint.SHOULDER, Joint.ELBOW, 0.055, 0.045, 6),
    (Joint.ELBOW, Joint.WRIST, 0.043, 0.032, 7),
    (Joint.WRIST, Joint.FINGERS, 0.038, 0.03, 4),
    (Joint.HIP, Joint.KNEE, 0.095, 0.066, 6),
    (Joint.KNEE, Joint.ANKLE, 0.064, 0.048, 8),
    (Joint.HEEL, Joint.TOE, 0.05, 0.04, 3),
)


def _spheres(poses: list[Pose], rng: np.random.Generator) -> Clip:
    """Flesh a skeleton out, with a build of its own."""
    rows: list[tuple[NDArray[np.float64], float]] = []
    joint, build = np.eye(21), rng.uniform(0.9, 1.25)
    for side in (0, 1):
        for upper, lower, wide, narrow, count in _BONES:
            rows += [
                (
                    joint[upper + side] * (1 - s) + joint[lower + side] * s,
                    build * (wide + (narrow - wide) * s),
                )
                for s in np.linspace(0, 1, count)
            ]
        chest = 0.42 * joint[Joint.SHOULDER + side] + 0.4 * joint[Joint.NECK] + 0.18 * joint[Joint.PELVIS]
        rows += [(joint[Joint.HIP + side] * (1 - s) + chest * s, 0.11 * build) for s in np.linspace(0, 1, 7)]
    rows.append((joint[Joint.NECK], 0.06))
    rows += [
        (joint[Joint.HEAD] * s + joint[Joint.NECK] * (1 - s), rng.uniform(0.085, 0.105)) for s in (0.7, 1.0)
    ]
    size = rng.uniform(0.97, 1.08)
    centers = np.array([row[0] for row in rows]) @ np.array([joints(pose, size) for pose in poses])
    moved_m = np.linalg.norm(centers - centers[np.maximum(np.arange(len(poses)) - 3, 0)], axis=2)
    flags = STIRRING * (moved_m > 0.04)
    flags[:, -2:] |= HEAD
    radii = np.broadcast_to([row[1] for row in rows], flags.shape)
    return Clip.of(list(np.dstack([1000 * centers, 1000 * radii, flags])))


def _held_arm(rng: np.random.Generator) -> ArmAngles:
    """An arm that carries something, is folded, or rests on a hip."""
    return rng.uniform(0, 0.6), rng.uniform(-0.3, 0.6), rng.uniform(-1.6, 0.3), rng.uniform(0, 1.8)


def _stance(rng: np.random.Generator) -> list[Pose]:
    """Someone who stands or sits, and shifts a little."""
    held = (rng.random(2) < 0.3) * 0.9
    pose = Pose(0, 0, crouch=float(rng.random() < 0.2), arms=(_held_arm(rng), _held_arm(rng)))
    drift = np.sin(_TIMES_S[:, None] * rng.uniform(1, 4, 5) + rng.uniform(0, 7, 5)) * rng.uniform(0, 1, 5)
    return [
        replace(
            pose, x_m=0.03 * x, yaw=0.15 * y, sway=0.04 * s, lean=0.06 * n, raised=tuple(held + 0.06 * abs(f))
        )
        for x, y, s, n, f in drift
    ]


def _gesturing(poses: list[Pose], rng: np.random.Generator) -> list[Pose]:
    gesture, pace, lift_s = rng.choice(get_args(Gesture)), rng.uniform(0.7, 1.4), rng.uniform(0.3, 0.55)
    offset, arm = (
        rng.uniform((-0.5, -0.1, -0.3, -0.1), (1.1, 0.7, 0.3, 0.6)),
        rng.choice(3, p=(0.43, 0.43, 0.14)),
    )
    moved = []
    for pose, time_s in zip(poses, _TIMES_S, strict=True):
        a, b, c, d = gesture_angles(gesture, pace * time_s) + offset
        left, right = (
            ((a, b, c, d), ease(time_s / lift_s)) if arm != 1 - i else (pose.arms[i], pose.raised[i])
            for i in (0, 1)
        )
        moved.append(replace(pose, arms=(left[0], right[0]), raised=(left[1], right[1])))
    return moved


def _moving(poses: list[Pose], rng: np.random.Generator) -> tuple[list[Pose], float]:
    """A walk, a turn, a bow or sitting down, and its speed over the floor."""
    kind, reach = rng.choice(["walk", "turn", "bow", "sit"], p=(0.64, 0.16, 0.1, 0.1)), rng.uniform(0.3, 1.0)
    speed_m_s = rng.uniform(0.25, 1.6) if kind == "walk" else 0.0
    stride = min(0.35 + 0.6 * speed_m_s, 1.2)
    turn_rad_s = rng.choice((-3.0, 3.0)) * reach
    moved = []
    for pose, time_s in zip(poses, _TIMES_S - _TIMES_S[0], strict=True):
        done, phase = ease(time_s / 1.3), 2 * math.pi * time_s * max(speed_m_s / (STRIDE_M * stride), 0.6)
        if kind in ("walk", "turn"):
            pose = replace(
                pose, gait=stride, gait_phase=phase, crouch=0, yaw=turn_rad_s * time_s * (kind == "turn")
            )
        elif kind == "bow":
            pose = replace(pose, lean=1.2 * reach * done)
        else:
            pose = replace(pose, crouch=done, lean=0.7 * reach * math.sin(math.pi * done))
        moved.append(pose)
    return moved[:: -1 if kind != "walk" and rng.random() < 0.5 else 1], speed_m_s


def _take(clip: Clip, role: Role, speed_m_s: float = 0.0) -> Take:
    return Take(clip, _ONSET if role == "gesture" else 0, _FRAMES - 1, role, "synthetic", speed_m_s)


def _demo_figures() -> Iterator[Take]:
    def filmed(figure: Figure, poses: list[Pose]) -> Clip:
        frames, rgba = [], np.zeros((*camera.SIZE_WH[::-1], 4), np.uint8)
        for pose in poses:
            depth_mm = np.zeros(camera.SIZE_WH[::-1], np.uint16)
            figure.draw(pose, False, rgba, depth_mm)
            frames.append(downsample_depth(depth_mm))
        return clip_from_depth(np.array(frames), camera.FLOOR)

    for figure in map(Figure, LOOKS):
        rest = [Pose(0, 2.6, sway=0.02 * math.sin(2 * time_s)) for time_s in _TIMES_S]
        yield _take(filmed(figure, rest), "still")
        for yaw in (0.5, 1.25):
            walk = [Pose(0, 2.6, yaw, gait_phase=6 * time_s, gait=0.8 * yaw) for time_s in _TIMES_S]
            yield _take(filmed(figure, walk), "moving", 0.8)
        for gesture in get_args(Gesture):
            poses = [
                replace(pose, arms=(gesture_angles(gesture, time_s),) * 2, raised=(ease(time_s / 0.4), 0))
                for pose, time_s in zip(rest, _TIMES_S, strict=True)
            ]
            yield _take(filmed(figure, poses), "gesture")


def synthetic_takes(count: int, rng: np.random.Generator) -> list[Take]:
    """`count` mannequins each that stand and gesture, twice as many that move, and the demo's figures."""
    takes = list(_demo_figures())
    for _ in range(count):
        takes.append(_take(_spheres(_stance(rng), rng), "still"))
        takes.append(_take(_spheres(_gesturing(_stance(rng), rng), rng), "gesture"))
        for poses, speed_m_s in (_moving(_stance(rng), rng) for _ in range(2)):
            takes.append(_take(_spheres(poses, rng), "moving", speed_m_s))
    return takes
