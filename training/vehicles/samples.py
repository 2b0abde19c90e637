"""Training samples: mosaics of scenes at many scales, with vehicles pasted in and a poor camera's faults."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from models_onnx.vehicles import PERSON
from training.vehicles.scenes import Scene

CACHED_SCENES = 6000  # decoded, about 1 MB each
MAX_INSTANCES = 255  # masks in one image: each pixel names its vehicle in a byte
SMALLEST_SIDE = 5  # pixels; a thinner vehicle is ignored
SMALLEST_TILE = 40
LEAST_FILL = 0.25  # of its box; a sparser mask is usually of a windscreen or of something in front
EMPTY_SHARE = 0.27  # of tiles, from images with no vehicle in them
LEAST_SOURCE_SHARE = 0.012  # of tiles, so that a few frames from one more camera are not drowned
TURNED_SHARE = 0.03  # of tiles, turned by any angle as a camera straight above sees them


@dataclass(slots=True)
class Sample:
    rgb: NDArray[np.uint8]
    instances: NDArray[np.uint8]  # the mask id of the vehicle at each pixel, or 0
    xyxy: NDArray[np.float32]
    classes: NDArray[np.int64]
    mask_ids: NDArray[np.int64]  # 0 for a vehicle without a mask
    ignored_xyxy: NDArray[np.float32]

    @classmethod
    def blank(cls, width: int, height: int) -> "Sample":
        boxes, numbers = np.zeros((0, 4), np.float32), np.zeros(0, np.int64)
        rgb = np.full((height, width, 3), 114, np.uint8)
        return cls(rgb, np.zeros((height, width), np.uint8), boxes, numbers, numbers, boxes)

    def add(self, xyxy: NDArray, classes: NDArray, mask_ids: NDArray) -> None:
        self.xyxy = np.concatenate([self.xyxy, xyxy], dtype=np.float32)
        self.classes = np.concatenate([self.classes, classes])
        self.mask_ids = np.concatenate([self.mask_ids, mask_ids])

    def ignore(self, xyxy: NDArray) -> None:
        self.ignored_xyxy = np.concatenate([self.ignored_xyxy, xyxy], dtype=np.float32)

    def drop(self, which: NDArray[np.bool_]) -> None:
        self.ignore(self.xyxy[which])
        self.xyxy, self.classes, self.mask_ids = (
            self.xyxy[~which],
            self.classes[~which],
            self.mask_ids[~which],
        )


def _sides(xyxy: NDArray) -> NDArray:
    return xyxy[..., 2:] - xyxy[..., :2]


def _covered(xyxy: NDArray, box: NDArray) -> NDArray:
    """The share of each of `xyxy` that lies in `box`."""
    inside = np.clip(xyxy, box[[0, 1, 0, 1]], box[[2, 3, 2, 3]])
    return _sides(inside).prod(1) / _sides(xyxy).prod(1).clip(min=1)


def _cumulative_odds(odds: NDArray, sources: NDArray) -> NDArray:
    """Scenes with odds of 0 have no vehicle, and get EMPTY_SHARE between them."""
    empty, least = odds == 0, LEAST_SOURCE_SHARE * odds.sum()
    for source in np.unique(sources[~empty]):
        odds[sources == source] *= max(1.0, least / odds[sources == source].sum())
    odds = (1 - EMPTY_SHARE) * odds / odds.sum() + EMPTY_SHARE * empty / max(empty.sum(), 50)
    return np.cumsum(odds / odds.sum())


def _decode(scene: Scene, long_side: int) -> Sample:
    """A whole scene, shrunk if it is much larger than the network will see it."""
    rgb = scene.rgb()
    scale = min(1.0, 1.5 * long_side / max(rgb.shape))
    rgb = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    sample = Sample.blank(0, 0)
    sample.rgb, sample.instances = rgb, np.zeros(rgb.shape[:2], np.uint8)
    # Smaller vehicles are painted last: where two masks claim a pixel, the larger has usually spilled over.
    for vehicle in sorted(scene.vehicles, key=lambda v: -np.prod(_sides(np.array(v.xyxy)))):
        xyxy = np.array([vehicle.xyxy]) * scale
        if vehicle.ignored:
            sample.ignore(xyxy)
            continue
        mask_id = len(sample.xyxy) + 1 if vehicle.mask and len(sample.xyxy) < MAX_INSTANCES else 0
        if mask_id:
            mask = cv2.resize(vehicle.pixels(), rgb.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
            mask_id *= bool(np.count_nonzero(mask) > LEAST_FILL * _sides(xyxy).prod())
            sample.instances[mask > 0] = mask_id
        sample.add(xyxy, np.array([vehicle.class_index]), np.array([mask_id]))
    return sample


def _moved(xyxy: NDArray, matrix: NDArray) -> NDArray:
    corners = xyxy[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2) @ matrix[:, :2].T + matrix[:, 2]
    return np.concatenate([corners.min(1), corners.max(1)], 1)


def _warp(source: Sample, matrix: NDArray, size_wh: tuple[int, int]) -> tuple[NDArray, NDArray]:
    """The picture and the instances under a matrix that maps pixel corners, as boxes do."""

    def warp(image: NDArray, shrunk: int, flags: int) -> NDArray:
        linear = matrix[:, :2] * shrunk
        on_centres = np.column_stack([linear, matrix[:, 2] + linear.sum(1) / 2 - 0.5])
        border = (114, 114, 114) if image.ndim == 3 else 0
        return cv2.warpAffine(image, on_centres, size_wh, flags=flags, borderValue=border)

    rgb, shrunk = source.rgb, 1
    while math.sqrt(abs(np.linalg.det(matrix[:, :2]))) * shrunk < 0.55 and min(rgb.shape[:2]) > 4:
        rgb, shrunk = cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), shrunk * 2
    return warp(rgb, shrunk, cv2.INTER_LINEAR), warp(source.instances, 1, cv2.INTER_NEAREST)


class Sampler:
    """Draws samples without end. `gentle` turns off the distortions that real frames do not have."""

    def __init__(
        self, scenes: Sequence[Scene], labels: Sequence[str], side: int, long_side: int, seed: int
    ) -> None:
        self.gentle = False
        self._side, self._long_side = side, long_side
        self._random = np.random.default_rng(seed)
        self._scene = lru_cache(CACHED_SCENES)(lambda index: _decode(scenes[index], long_side))
        self._is_person = np.array(labels) == PERSON
        counts = np.zeros((len(scenes), len(labels)))
        for row, scene in zip(counts, scenes, strict=True):
            np.add.at(row, [v.class_index for v in scene.vehicles if not v.ignored], 1)
        # Repeat sampling: what is of a rare class is drawn, centred and pasted more often.
        self.rarity = np.sqrt(counts.sum(0).max() / counts.sum(0).clip(min=1)).clip(max=4)
        vehicles = counts @ (self.rarity * ~self._is_person)
        sources = np.array([scene.source for scene in scenes])
        self._crowded = _cumulative_odds(vehicles**0.75, sources)
        self._varied = _cumulative_odds((counts > 0) @ (self.rarity * ~self._is_person), sources)

    def whole(self) -> Sample:
        """One scene at about its size in use, where a near vehicle is larger than a mosaic has room for."""
        width, height = (round(self._side * share / 32) * 32 for share in (1.5, 1.1))
        sample = Sample.blank(width, height)
        self._fill(sample, [(0, 0, width, height)], whole=True)
        return sample

    def mosaic(self) -> Sample:
        """Parts of several scenes, with their vehicles small enough to show whole."""
        side = self._side
        sample = Sample.blank(side, side)
        x, y = (int(v * side) for v in self._random.uniform(0.35, 0.65, 2))
        layouts = [
            [(0, 0, side, side)],
            [(0, 0, side, y), (0, y, side, side)],
            [(0, 0, x, y), (x, 0, side, y), (0, y, x, side), (x, y, side, side)],
        ]
        self._fill(sample, layouts[self._random.choice(3, p=[0.2, 0.35, 0.45])], whole=False)
        return sample

    def _fill(self, sample: Sample, free: list[tuple[int, int, int, int]], whole: bool) -> None:
        while free:
            left, top, right, bottom = free.pop()
            if min(right - left, bottom - top) >= SMALLEST_TILE:
                width, height = self._place_scene(sample, left, top, right - left, bottom - top, whole)
                free += [(left + width, top, right, top + height), (left, top + height, right, bottom)]
                whole = False
        if not self.gentle and sample.rgb.shape[1] == self._side and self._chance(0.4):
            for _ in range(self._random.integers(1, 5)):
                self._paste_vehicle(sample)
        sample.rgb = self._degrade(sample.rgb)

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    def _between(self, low: float, high: float) -> float:
        return math.exp(self._random.uniform(math.log(low), math.log(high)))

    def _any_scene(self, cumulative_odds: NDArray) -> Sample:
        return self._scene(int(np.searchsorted(cumulative_odds[:-1], self._random.random())))

    def _any_of(self, source: Sample, indices: NDArray) -> int:
        odds = self.rarity[source.classes[indices]] ** 1.5
        return int(self._random.choice(indices, p=odds / odds.sum()))

    def _linear_map(self, scale: float, degrees: float) -> NDArray:
        stretch = self._between(0.87, 1.15)
        mirror = -1 if self._chance(0.5) else 1
        return cv2.getRotationMatrix2D((0, 0), degrees, scale)[:, :2] * [mirror * stretch, 1 / stretch]

    def _place_scene(
        self, sample: Sample, left: int, top: int, width: int, height: int, whole: bool
    ) -> tuple[int, int]:
        """Fill a free rectangle from its corner with part of a scene. Returns the size that it took."""
        source = self._any_scene(self._varied if whole or self._chance(0.25) else self._crowded)
        frame = np.array([[0, 0, *source.rgb.shape[1::-1]]], np.float32)
        zoom = self._between(0.75, 1.1) if whole else self._between(0.6, 1.5)
        scale = self._long_side / float(frame.max()) * zoom
        focus, degrees = self._random.random(2) * frame[0, 2:], 0.0
        if len(source.xyxy):
            box = source.xyxy[self._any_of(source, np.arange(len(source.xyxy)))]
            size = math.sqrt(max(_sides(box).prod(), 1))
            turned = not whole and self._chance(TURNED_SHARE)
            if whole:
                focus = (box[:2] + box[2:]) / 2
            elif size * scale > 0.6 * min(width, height) and self._chance(0.85):
                scale = max(0.1, self._between(0.3, 0.85) * min(width, height) / size)
            elif self._chance(0.5 if turned else 0.08):
                scale = max(scale, min(3.5, self._between(0.2, 0.7) * min(width, height) / size))
            if turned:
                degrees = 90 * self._random.integers(4) + self._random.normal(0, 15)
            if self._chance(0.85):
                focus = (box[:2] + box[2:]) / 2
        elif not whole:
            scale *= self._between(0.35, 1.0)

        matrix = np.column_stack([self._linear_map(scale, degrees), [0, 0]])
        extent = _moved(frame, matrix)[0]
        size_wh = np.clip(_sides(extent), 8, [width, height]).astype(int)
        corner = matrix[:, :2] @ focus - self._random.uniform(0.25, 0.75, 2) * size_wh
        matrix[:, 2] = -np.clip(corner, extent[:2], extent[2:] - size_wh)
        width, height = size_wh.tolist()
        rgb, instances = _warp(source, matrix, (width, height))
        if self._chance(0.04 if len(source.xyxy) else 0.15):  # in a dark room, lamps look like headlights
            dusk = 255 * np.linspace(0, 1, 256) ** self._between(1.5, 5) * self._between(0.3, 1.0)
            rgb = cv2.LUT(rgb, dusk.astype(np.uint8))

        full = _moved(source.xyxy, matrix)
        xyxy = np.clip(full, 0, [width, height] * 2)
        shown = _sides(xyxy).prod(1) / np.maximum(_sides(full).prod(1), 1e-6)
        if degrees:  # a turned box is too loose, so the mask gives the new one
            shown *= source.mask_ids > 0
            for i in np.flatnonzero(shown):
                x, y, w, h = cv2.boundingRect((instances == source.mask_ids[i]).view(np.uint8))
                xyxy[i] = x, y, x + w, y + h
        good = (shown > 0.25) & (_sides(xyxy).min(1) >= SMALLEST_SIDE)
        ignored = np.clip(_moved(source.ignored_xyxy, matrix), 0, [width, height] * 2)
        ignored = np.concatenate([ignored, xyxy[~good]])
        offset = np.array([left, top] * 2)
        sample.ignore(ignored[_sides(ignored).min(1) > 0] + offset)

        new_ids = np.zeros(MAX_INSTANCES + 1, np.int64)
        new_ids[source.mask_ids[good]] = len(sample.xyxy) + 1 + np.arange(good.sum())
        new_ids[0] = new_ids[new_ids > MAX_INSTANCES] = 0
        sample.add(xyxy[good] + offset, source.classes[good], new_ids[source.mask_ids[good]])
        sample.rgb[top : top + height, left : left + width] = self._recolour(rgb)
        sample.instances[top : top + height, left : left + width] = cv2.LUT(
            instances, new_ids.astype(np.uint8)
        )
        return width, height

    def _paste_vehicle(self, sample: Sample) -> None:
        """Cut a whole vehicle out of another scene, with its riders, and put it by one of the sample's."""
        source, mask_id = self._any_scene(self._varied), int(sample.mask_ids.max(initial=0)) + 1
        margins = np.minimum(source.xyxy[:, :2], source.rgb.shape[1::-1] - source.xyxy[:, 2:]).min(1)
        masked, person = source.mask_ids > 0, self._is_person[source.classes]
        usable = np.flatnonzero((margins > 2) & (_sides(source.xyxy).min(1) > 28) & masked & ~person)
        if not len(usable) or mask_id + len(source.xyxy) > MAX_INSTANCES:
            return
        index = self._any_of(source, usable)
        box = source.xyxy[index]
        group = np.array([index, *np.flatnonzero(masked & person & (_covered(source.xyxy, box) > 0.35))])
        size, centre = self._between(20, 120), self._random.uniform(0, self._side, 2)
        if len(sample.xyxy) and self._chance(0.8):
            other = sample.xyxy[self._random.integers(len(sample.xyxy))]
            size = np.clip(math.sqrt(_sides(other).prod()) * self._between(0.55, 1.3), 14, 150)
            shift = self._random.uniform([-1.0, 0.1], [1.0, 0.9])  # nearer vehicles are lower in the picture
            centre = (other[:2] + other[2:]) / 2 + shift * _sides(other)
        linear = self._linear_map(min(1.6, size / math.sqrt(_sides(box).prod())), 0)
        xyxy = _moved(source.xyxy[group], np.column_stack([linear, [0, 0]]))
        extent = np.concatenate([xyxy[:, :2].min(0), xyxy[:, 2:].max(0)])
        width, height = np.ceil(_sides(extent)).astype(int).tolist()
        if max(width, height) >= self._side or _sides(xyxy).min() < SMALLEST_SIDE:
            return
        left, top = np.clip(centre - _sides(extent) / 2, 0, self._side - np.array([width, height])).astype(
            int
        )
        rgb, instances = _warp(source, np.column_stack([linear, -extent[:2]]), (width, height))
        mask = np.isin(instances, source.mask_ids[group])
        if mask.mean() < (0.55 if len(group) == 1 else 0.35):  # itself hidden, or badly masked
            return

        window = np.s_[top : top + height, left : left + width]
        alpha = cv2.blur(mask.astype(np.float32), (3, 3))
        sample.rgb[window] = cv2.blendLinear(self._recolour(rgb), sample.rgb[window], alpha, 1 - alpha)
        mask_ids = mask_id + np.arange(len(group))
        for old, new in zip(source.mask_ids[group], mask_ids, strict=True):
            sample.instances[window][instances == old] = new
        sample.drop(_covered(sample.xyxy, np.array([left, top, left + width, top + height])) > 0.7)
        sample.add(xyxy + np.tile([left, top] - extent[:2], 2), source.classes[group], mask_ids)

    def _recolour(self, rgb: NDArray) -> NDArray:
        saturation = 0.0 if self._chance(0.06) else self._between(0.55, 1.45)
        mix = saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11])
        if self._chance(0.12):
            mix = mix[self._random.permutation(3)]  # a vehicle's colour says nothing of its kind
        rgb = cv2.transform(rgb, mix * self._random.uniform(0.93, 1.07, (3, 1)))
        curve = np.linspace(0, 1, 256) ** self._between(0.65, 1.55) * self._between(0.7, 1.25)
        haze = self._random.uniform(0, 0.3) * self._chance(0.3)
        return cv2.LUT(rgb, np.clip(255 * (curve * (1 - haze) + 0.7 * haze), 0, 255).astype(np.uint8))

    def _degrade(self, rgb: NDArray) -> NDArray:
        """Low resolution, motion blur and compression, as traffic cameras have."""
        size_wh = rgb.shape[1::-1]
        if self._chance(0.25):
            scale = self._between(0.5, 0.9)
            rgb = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_LINEAR)
        elif self._chance(0.1):
            rgb = cv2.blur(rgb, self._random.permutation([1, self._random.choice([3, 5])]).tolist())
        if self._chance(0.3):
            quality = [cv2.IMWRITE_JPEG_QUALITY, int(self._random.integers(25, 80))]
            rgb = cv2.imdecode(cv2.imencode(".jpg", rgb, quality)[1], cv2.IMREAD_COLOR)
        return cv2.resize(rgb, size_wh)
