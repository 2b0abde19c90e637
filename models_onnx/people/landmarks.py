"""The networks that place a hand's 21 landmarks and a body's 33 in a crop."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from models_onnx.people.crop import Crop
from models_onnx.people.litert import Network, sigmoid

BODY_POINTS = 33
_HAND_Z_SCALE = 0.4  # the network's z is in units of its own
_PALM_AND_FIRST_JOINTS = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]
_HEAT_RADIUS = 3


@dataclass(frozen=True, slots=True, eq=False)
class HandLandmarks:
    points: NDArray[
        np.float32
    ]  # 21 rows of x, y and z, in pixels; z is 0 at the wrist, and grows with distance
    world_m: NDArray[np.float32]  # the same in metres, about the hand's centre, along the picture's axes
    score: float  # that the crop holds a hand
    right: float  # that it is a right hand, in an unmirrored picture


@dataclass(frozen=True, slots=True, eq=False)
class BodyLandmarks:
    points: NDArray[np.float32]  # 35 rows of x and y: the 33, then mid-hip and the top of the next crop
    visibility: NDArray[np.float32]  # of the 33
    world_m: NDArray[np.float32]  # 33 rows of x, y and z, about the hips, along the picture's axes
    score: float  # that the crop holds a person
    crop: Crop
    mask_logits: NDArray[np.float32]  # over `crop`; above 0 on the person


class HandLandmarker:
    def __init__(self) -> None:
        self._network, self._recrop = Network("hand_landmark_full"), Network("hand_recrop")
        self.version = self._network.version

    def __call__(self, picture_rgb: NDArray[np.uint8], crop: Crop) -> HandLandmarks:
        raw, score, right, world = self._network.run(picture_rgb, crop, replicate=True)
        shares = raw.reshape(-1, 3) / self._network.size_px
        points = np.column_stack([crop.to_picture(shares[:, :2]), shares[:, 2] * (crop.side / _HAND_Z_SCALE)])
        return HandLandmarks(points, _upright(world, crop), float(score[0]), float(right[0]))

    def recrop(self, picture_rgb: NDArray[np.uint8], rough: Crop) -> Crop:
        """A better crop for a hand that is somewhere in a rough one, at a tenth of the landmarks' cost."""
        (raw,) = self._recrop.run(picture_rgb, rough, replicate=True)
        centre, bottom = rough.to_picture(raw.reshape(2, 2) / self._recrop.size_px)
        return Crop.towards(centre, 2 * centre - bottom).scaled(1.0, raised=0.1)

    @staticmethod
    def next_crop(points: NDArray[np.float32]) -> Crop:
        """The crop that suits a hand with these landmarks."""
        knuckles = (points[5, :2] + points[13, :2]) / 4 + points[9, :2] / 2
        axes = replace(Crop.towards(points[0], knuckles), side=1.0)
        turned = axes.to_shares(points[_PALM_AND_FIRST_JOINTS, :2])
        low, high = turned.min(axis=0), turned.max(axis=0)
        x, y = axes.to_picture((low + high) / 2).tolist()
        width, height = (high - low).tolist()
        box = Crop(x, y, height, axes.angle).scaled(1.0, raised=0.1)
        return replace(box, side=2 * max(width, height, 1.0))

    @staticmethod
    def rough_crop(
        wrist: NDArray[np.float32], little: NDArray[np.float32], index: NDArray[np.float32]
    ) -> Crop:
        """The crop for `recrop`, from a body's landmarks of one hand."""
        knuckles = (2 * index + little) / 3
        return Crop.towards(knuckles, 2 * knuckles - wrist).scaled(2.7, raised=0.1)


class BodyLandmarker:
    def __init__(self) -> None:
        self._network = Network("pose_landmark_full")
        self.version = self._network.version

    def __call__(self, picture_rgb: NDArray[np.uint8], crop: Crop) -> BodyLandmarks:
        raw, score, mask, heat, world = self._network.run(picture_rgb, crop, replicate=True)
        rows = raw.reshape(-1, 5)[: BODY_POINTS + 2]  # x, y, z, visibility and presence
        points = crop.to_picture(_refined(rows[:, :2] / np.float32(self._network.size_px), heat))
        visibility = sigmoid(rows[:BODY_POINTS, 3])
        world_m = _upright(world, crop)[:BODY_POINTS]
        return BodyLandmarks(points, visibility, world_m, float(score[0]), crop, mask[..., 0])

    @staticmethod
    def next_crop(points: NDArray[np.float32]) -> Crop:
        """The crop that suits a body with these landmarks."""
        return Crop.towards(points[BODY_POINTS], points[BODY_POINTS + 1]).scaled(1.25)


def _upright(world: NDArray[np.float32], crop: Crop) -> NDArray[np.float32]:
    cos, sin = math.cos(crop.angle), math.sin(crop.angle)
    return world.reshape(-1, 3) @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]], np.float32)


def _refined(shares: NDArray[np.float32], heat_logits: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each landmark moved to the centre of its heat map's nearby mass, where that map is sure."""
    cells = heat_logits.shape[0]
    steps = np.arange(-_HEAT_RADIUS, _HEAT_RADIUS + 1)
    at = np.floor(shares * cells).astype(int)
    xs, ys = at[:, 0, None, None] + steps, at[:, 1, None, None] + steps[:, None]
    inside = (xs >= 0) & (xs < cells) & (ys >= 0) & (ys < cells)
    maps = np.arange(len(shares))[:, None, None]
    heat = sigmoid(heat_logits[ys.clip(0, cells - 1), xs.clip(0, cells - 1), maps]) * inside
    sure = (heat.max(axis=(1, 2)) >= 0.5) & inside[:, _HEAT_RADIUS, _HEAT_RADIUS]
    moments = np.column_stack([(heat * xs).sum(axis=(1, 2)), (heat * ys).sum(axis=(1, 2))])
    centres = moments / np.maximum(heat.sum(axis=(1, 2)), 1e-6)[:, None] / cells
    return np.where(sure[:, None], centres, shares).astype(np.float32)
