"""Composes half-second depth sequences: people stood on a room's floor, as a depth sensor would see them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from models_onnx.gesturer import DEPTH_WH, MAP_WH, WINDOW, WINDOW_FPS, window_indices
from pipeline.errors import KinesightError
from training.gesturer.clips import Role, Take, floor_axes
from training.gesturer.kernels import sense, shares_seen, splat
from training.gesturer.rooms import Room

BYSTANDER_LEVEL = 0.3
_NOISE_FRAMES = 64
_TRIES = 24


@dataclass(frozen=True, slots=True)
class Recipe:
    """What goes into scenes. The defaults are the paper's mix."""

    #: Gesturers, bystanders, and the share of scenes that have them.
    mix: tuple[tuple[int, int, float], ...] = (
        (0, 0, 0.1),
        (1, 0, 0.2),
        (0, 1, 0.2),
        (1, 1, 0.3),
        (1, 2, 0.2),
    )
    moving_share: float = 0.0  # Of bystanders.
    frozen_share: float = 0.0  # Of still bystanders: those who hold a pose from a gesture.
    synthetic_share: float = 0.0  # Of people who stand or gesture; doubled for those who move.
    rates_fps: tuple[float, ...] = (30.0,)
    distance_m: tuple[float, float] = (1.0, 5.0)
    shaken_share: float = 0.0  # Of scenes: those from a camera that is knocked or held.
    size_spread: float = 0.0
    pace_spread: float = 0.0
    onset_frames: int = WINDOW - 1  # A gesture has lasted this long when the window ends.
    gesturer_seen: float = 0.7  # Of the upper body, and of the moving arm.


PAPER_MIX = Recipe()
HALF_MOVING = Recipe(moving_share=0.5)
TRAINING = Recipe(
    mix=(
        (0, 0, 0.03),
        (1, 0, 0.12),
        (0, 1, 0.1),
        (0, 2, 0.1),
        (0, 3, 0.08),
        (1, 1, 0.27),
        (1, 2, 0.22),
        (1, 3, 0.08),
    ),
    moving_share=0.6,
    frozen_share=0.2,
    synthetic_share=0.22,
    rates_fps=(4, 4, 5, 7.5, 10, 15, 15, 25, 30, 30, 30, 30, 30, 30, 30, 60),
    shaken_share=0.03,
    size_spread=0.15,
    pace_spread=0.25,
    onset_frames=8,
    gesturer_seen=0.6,
)


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    depth_mm: NDArray[np.uint16]  # (WINDOW, rows, columns)
    maps: NDArray[np.float32]  # The share of each cell that a gesturer, any person and any head cover.
    gesture: str | None
    bystanders: tuple[str, ...]  # What each is doing.

    @property
    def paper_target(self) -> NDArray[np.float32]:
        """The gesturer at 1, bystanders at 0.3 and the room at 0."""
        target: NDArray[np.float32] = self.maps[0] + BYSTANDER_LEVEL * (self.maps[1] - self.maps[0])
        return target


class _Set:
    """One scene while people are being added to it."""

    def __init__(self, room: Room, times_s: NDArray[np.float64]) -> None:
        self.times_s = times_s  # Up to 0.
        empty = (room.depth_mm > 0) * np.float32(1000) / np.maximum(room.depth_mm, 1)
        self.scene = np.repeat(empty[None].astype(np.float32), len(times_s), axis=0)
        self.owners = np.zeros(empty.shape, np.uint8)
        self.taken_xz: list[tuple[float, float]] = []
        self.focal_px = room.floor.camera.focal_xy[0] * DEPTH_WH[0] / room.floor.camera.size_wh[0]
        lens = [
            [self.focal_px, 0, (DEPTH_WH[0] - 1) / 2],
            [0, self.focal_px, (DEPTH_WH[1] - 1) / 2],
            [0, 0, 1],
        ]
        self.view = np.array(lens) @ floor_axes(room.floor)
        self.height_m = room.floor.height_m


class Compositor:
    """An endless, seeded supply of samples."""

    def __init__(
        self,
        takes: Sequence[Take],
        rooms: Sequence[Room],
        recipe: Recipe,
        seed: int | Sequence[int],
        synthetic: Sequence[Take] = (),
    ) -> None:
        self._rooms, self._recipe, self._rng = rooms, recipe, np.random.default_rng(seed)
        roles: tuple[Role, ...] = ("gesture", "still", "moving")
        # Short stretches of stillness are played to and fro, which only training may do.
        shortest = {
            "gesture": recipe.onset_frames,
            "still": 3 if recipe.pace_spread else WINDOW - 1,
            "moving": WINDOW - 1,
        }
        self._real = {
            role: [t for t in takes if t.role == role and t.last - t.first >= shortest[role]]
            for role in roles
        }
        self._synthetic = {role: [take for take in synthetic if take.role == role] for role in roles}
        white = self._rng.standard_normal((_NOISE_FRAMES * DEPTH_WH[1], DEPTH_WH[0]), np.float32)
        blurred = [cv2.GaussianBlur(white, (0, 0), blur_px).ravel() for blur_px in (0.6, 0.9, 1.4, 2.5)]
        self._noises = [noise / noise.std() for noise in blurred]

    def sample(self) -> Sample:
        rng, mix = self._rng, self._recipe.mix
        gesturers, bystanders, _ = mix[rng.choice(len(mix), p=[row[2] for row in mix])]
        times_s = np.arange(-2 * WINDOW, 1) / rng.choice(self._recipe.rates_fps)
        used, repeats = np.unique(window_indices(times_s), return_inverse=True)
        roles: list[Role] = [
            "moving" if rng.random() < self._recipe.moving_share else "still" for _ in range(bystanders)
        ]
        roles += ["gesture"] * gesturers
        takes = [self._pick(role) for role in roles]
        for _ in range(200):
            stage = _Set(self._rooms[int(rng.integers(len(self._rooms)))], times_s[used])
            if all(self._stand(stage, take, role) for take, role in zip(takes, roles, strict=True)):
                break
        else:
            raise KinesightError(
                "the rooms leave no space to stand in. Record a room that is 2 m deep or more."
            )
        masks = np.dstack([stage.owners >= 4, stage.owners > 0, stage.owners & 1]).astype(np.float32)
        maps = cv2.resize(masks, MAP_WH, interpolation=cv2.INTER_AREA).transpose(2, 0, 1)
        depth_mm = self._sense(stage.scene)[repeats]
        if rng.random() < 0.5:
            depth_mm, maps = (
                cv2.flip(depth_mm.reshape(-1, DEPTH_WH[0]), 1).reshape(depth_mm.shape),
                maps[..., ::-1],
            )
        doings = tuple(
            t.name if role == "moving" else role for t, role in zip(takes[:bystanders], roles, strict=False)
        )
        return Sample(depth_mm, maps, takes[-1].name if gesturers else None, doings)

    def _pick(self, role: Role) -> Take:
        rng, recipe = self._rng, self._recipe
        if role == "still" and rng.random() < recipe.frozen_share:
            role = "gesture"
        synthetic = rng.random() < recipe.synthetic_share * (2 if role == "moving" else 1)
        takes = self._synthetic[role] if synthetic or not self._real[role] else self._real[role]
        return takes[rng.integers(len(takes))]

    def _frames(self, take: Take, role: Role, times_s: NDArray[np.float64]) -> NDArray[np.int64]:
        """The clip's frame for each instant."""
        rng, recipe = self._rng, self._recipe
        steps = np.rint(times_s * WINDOW_FPS * (1 + recipe.pace_spread * rng.uniform(-1, 1))).astype(np.int64)
        length = take.last - take.first
        if role != take.role:
            return np.full(len(steps), rng.integers(take.first, take.last + 1))
        if role == "still" and length < WINDOW - 1:
            return take.first + abs((steps + rng.integers(length)) % (2 * length) - length)
        lead = recipe.onset_frames if role == "gesture" else WINDOW - 1
        return np.maximum(rng.integers(take.first + lead, take.last + 1) + steps, 0)

    def _stand(self, stage: _Set, take: Take, role: Role) -> bool:
        """Find a free place where enough of the person shows, and draw them there."""
        rng, recipe, clip = self._rng, self._recipe, take.clip
        frames = self._frames(take, role, stage.times_s)
        size = 1 + recipe.size_spread * rng.uniform(-1.2, 0.8)
        scale = size * np.array([1 + recipe.size_spread * rng.uniform(-1.3, 1.3), 1, 1]) / 1000
        for _ in range(_TRIES):
            z_m = rng.uniform(*recipe.distance_m)
            x_m = rng.uniform(-0.55, 0.55) * DEPTH_WH[0] / stage.focal_px * z_m
            if any(math.dist((x_m, z_m), other) < 0.55 for other in stage.taken_xz):
                continue
            moves = self._moves(stage, take, role, (x_m, z_m), scale)
            body, arm = shares_seen(clip.points, clip.starts, frames, moves, stage.scene)
            if min(body, arm) >= recipe.gesturer_seen if role == "gesture" else body >= 0.3:
                px_m_per_mm, owner = stage.focal_px * scale.max(), 2 if role == "gesture" else 1
                splat(
                    clip.points,
                    clip.starts,
                    frames,
                    moves,
                    px_m_per_mm,
                    clip.solid,
                    stage.scene,
                    stage.owners,
                    owner,
                )
                stage.taken_xz.append((x_m, z_m))
                return True
        return False

    def _moves(
        self, stage: _Set, take: Take, role: Role, at_xz: tuple[float, float], scale: NDArray[np.float64]
    ) -> NDArray[np.float32]:
        """For each instant, the projection from the clip's millimetres to the picture."""
        rng, solid, times_s = self._rng, take.clip.solid, stage.times_s
        turned = rng.uniform(-1, 1) * (0.45 if not solid else 1.1 if role == "gesture" else math.pi)
        yaw = turned - math.atan2(*at_xz) + times_s * (rng.normal(0, 0.5) if role == "moving" else 0)
        sin, cos = np.sin(yaw), np.cos(yaw)
        speed_m_s = take.speed_m_s if solid else take.speed_m_s * rng.uniform(0, 1.6)
        heading = yaw[-1] if solid else rng.uniform(0, 2 * math.pi)
        moves = np.zeros((len(times_s), 3, 4))
        moves[:, 0, 0], moves[:, 0, 2], moves[:, 2, 0], moves[:, 2, 2], moves[:, 1, 1] = (
            cos,
            -sin,
            sin,
            cos,
            1,
        )
        moves[..., :3] *= scale
        moves[:, 0, 3] = at_xz[0] + speed_m_s * math.sin(heading) * times_s
        moves[:, 1, 3] = -stage.height_m
        moves[:, 2, 3] = at_xz[1] - speed_m_s * math.cos(heading) * times_s
        projections: NDArray[np.float32] = (stage.view @ moves).astype(np.float32)
        return projections

    def _sense(self, scene: NDArray[np.float32]) -> NDArray[np.uint16]:
        rng = self._rng
        if rng.random() < self._recipe.shaken_share:
            for frame, shift in zip(
                scene[:-1], rng.integers(-1, 2, (len(scene), 2)).cumsum(axis=0), strict=False
            ):
                frame[:] = np.roll(frame, shift, (0, 1))
        noise = self._noises[rng.integers(len(self._noises))]
        offsets = rng.integers(len(noise) - scene[0].size, size=(len(scene), 4))
        if rng.random() < 0.1:  # A clean source: rendered, or filtered by its driver.
            return sense(scene, noise, offsets, 9.0, 99.0, 0.0, 0.0)
        shadow_px_m = rng.uniform(3, 11) * (rng.random() < 0.75)
        return sense(
            scene,
            noise,
            offsets,
            rng.uniform(1.1, 2.6),
            rng.uniform(2.6, 6),
            rng.uniform(0.1, 0.9),
            shadow_px_m,
        )
