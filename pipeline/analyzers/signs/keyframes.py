"""What the networks are shown of one stream: cropped keyframes, where they move, and coarse optical flow."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline.analyzers.signs.movement import Floats, Image, Movement

KEYFRAMES = 12
SIDE = 128
ATTENTION_SIDE = 8  # The backbone's output grid.
FLOW_SIDE = 48
FLOW_CELLS = 6
FLOW_CHANNELS = 8  # Directions.
_ANGLES = np.arange(FLOW_CHANNELS) * 2 * np.pi / FLOW_CHANNELS
_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)]).astype(np.float32)


@dataclass(frozen=True, slots=True)
class View:
    """A change of framing and timing, so that one take stands for several performances."""

    zoom: float = 1.0
    aspect: float = 1.0
    turn_rad: float = 0.0
    shift_xy: tuple[float, float] = (0.0, 0.0)  # In sides of the crop.
    span: tuple[float, float] = (0.0, 1.0)  # The part of the movement that is kept.
    pace: float = 1.0  # Above 1 dwells on the start; below 1, on the end.

    @classmethod
    def random(cls, rng: np.random.Generator) -> "View":
        return cls(
            zoom=float(np.exp(rng.uniform(-0.3, 0.3))),
            aspect=float(np.exp(rng.uniform(-0.12, 0.12))),
            turn_rad=rng.uniform(-0.2, 0.2),
            shift_xy=(rng.uniform(-0.1, 0.1), rng.uniform(-0.1, 0.1)),
            span=(rng.uniform(0, 0.1), rng.uniform(0.9, 1)),
            pace=float(np.exp(rng.uniform(-0.2, 0.2))),
        )


@dataclass(frozen=True, slots=True)
class Keyframes:
    images_rgb: Image  # [keyframes, SIDE, SIDE, 3]
    attention: Floats  # [keyframes, ATTENTION_SIDE, ATTENTION_SIDE]; each sums to 1
    flow: Floats  # [keyframes, FLOW_CELLS² × FLOW_CHANNELS]


def smoothing(source: int, target: int, sigma: float) -> Floats:
    """The [target, source] matrix that resamples an axis with a Gaussian `sigma` of its length wide."""
    offsets = (np.arange(target)[:, None] + 0.5) / target - (np.arange(source) + 0.5) / source
    weights = np.exp(-0.5 * (offsets / sigma) ** 2)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


_FLOW_POOL = smoothing(FLOW_SIDE // 2, FLOW_CELLS, 0.08)


def pick_keyframes(
    images: Sequence[Image], movement: Movement, view: View | None = None, count: int = KEYFRAMES
) -> Keyframes:
    """Crop to the movement, and space the keyframes so that as much moves between each two."""
    view = view or View()
    first, last = view.span
    shares = first + (last - first) * np.linspace(0, 1, 2 * count + 1) ** view.pace
    frames = movement.frames_at(shares)
    to_clip = _crop_matrix(movement, view)
    crops = {index: _crop(images[index], to_clip, SIDE) for index in sorted(set(frames.tolist()))}
    keys = frames[1::2]
    pictures = [crops[index] for index in keys]
    if pictures[0].ndim == 2:  # Colours bring out small differences of depth for an ImageNet network.
        pictures = [cv2.applyColorMap(picture, cv2.COLORMAP_JET) for picture in pictures]
    fine = 4 * ATTENTION_SIDE
    energy = np.stack([_crop(each, to_clip * movement.scale, fine) for each in movement.around(keys)])
    attention = energy.reshape(count, ATTENTION_SIDE, 4, ATTENTION_SIDE, 4).mean(axis=(2, 4)) ** 0.6 + 1e-6
    flow = _flow(list(crops.values()), movement.progress[list(crops)], shares[::2])
    return Keyframes(np.stack(pictures), attention / attention.sum(axis=(1, 2), keepdims=True), flow)


def _crop_matrix(movement: Movement, view: View) -> NDArray[np.float64]:
    """The affine map from the unit square to the clip's pixels."""
    cos, sin = np.cos(view.turn_rad), np.sin(view.turn_rad)
    linear = np.array([[cos, -sin], [sin, cos]]) * [view.aspect, 1 / view.aspect] * movement.side * view.zoom
    return np.column_stack([linear, movement.centre_xy + linear @ (np.array(view.shift_xy) - 0.5)])


def _crop(image: NDArray, to_image: NDArray[np.float64], side: int) -> NDArray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    # Sampling a large region sparsely would alias, so that is done at twice the size and halved.
    size = 2 * side if side == SIDE and np.hypot(*to_image[:, 0]) > 2 * side else side
    matrix = to_image / [size, size, 1]
    crop = cv2.warpAffine(image, matrix, (size, size), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return crop if size == side else cv2.resize(crop, (side, side))


def _flow(crops: list[Image], progress: NDArray[np.float64], edges: NDArray[np.float64]) -> Floats:
    """Histograms of flow by place and direction, shared out among the keyframes' spans."""
    steps = len(edges) - 1
    if len(crops) < 2:
        return np.zeros((steps, FLOW_CELLS**2 * FLOW_CHANNELS), np.float32)
    solver = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    solver.setFinestScale(0)
    solver.setGradientDescentIterations(6)
    grey = [_small_grey(crop) for crop in crops]
    half = (FLOW_SIDE // 2, FLOW_SIDE // 2)
    fields = []
    for before, after in pairwise(grey):
        # Flow is a guess where the picture did not change.
        trust = np.minimum(cv2.boxFilter(cv2.absdiff(before, after), cv2.CV_32F, (3, 3)) / 10, 1)
        fields.append(cv2.resize(solver.calc(before, after, None) * cv2.merge([trust, trust]), half))
    field = np.stack(fields)
    speed = np.sqrt(field[..., :1] ** 2 + field[..., 1:] ** 2) + 1e-6
    along = np.maximum((field / speed).reshape(-1, 2) @ _DIRECTIONS, 0)
    votes = (along * along * along * np.sqrt(speed).reshape(-1, 1)).reshape(len(field), half[0], -1)
    cells = _FLOW_POOL @ (_FLOW_POOL @ votes).reshape(len(field), FLOW_CELLS, half[0], FLOW_CHANNELS)
    overlap = np.minimum(edges[1:, None], progress[1:]) - np.maximum(edges[:-1, None], progress[:-1])
    shares = (np.maximum(overlap, 0) / np.diff(progress)).astype(np.float32)
    return shares @ cells.reshape(len(field), -1)


def _small_grey(crop: Image) -> Image:
    grey = crop if crop.ndim == 2 else cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
    doubled = cv2.resize(grey, (2 * FLOW_SIDE, 2 * FLOW_SIDE))
    return cv2.resize(doubled, (FLOW_SIDE, FLOW_SIDE))
