"""The single-shot detectors of faces, palms and bodies, which share one decoding."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from models_onnx.people.crop import Crop
from models_onnx.people.litert import Network, sigmoid

_SAME_ABOVE_IOU = 0.3


@dataclass(frozen=True, slots=True, eq=False)
class Detection:
    xyxy: tuple[float, float, float, float]  # a square; it may reach beyond the picture
    keypoints: NDArray[np.float32]  # a row of x and y for each
    score: float


class _Detector:
    def __init__(self, name: str, black: float, anchors_by_stride: Mapping[int, int]) -> None:
        self._network = Network(name, black)
        self.version = self._network.version
        self._anchors = np.concatenate(
            [_grid(self._network.size_px // stride, count) for stride, count in anchors_by_stride.items()]
        )

    def __call__(
        self, picture_rgb: NDArray[np.uint8], crop: Crop | None = None, min_score: float = 0.5
    ) -> list[Detection]:
        """What is in a crop of the picture, or in all of it, the surest first."""
        crop = crop or Crop.whole(picture_rgb)
        offsets, logits = self._network.run(picture_rgb, crop, replicate=False)
        scores = sigmoid(logits[:, 0])
        kept = np.flatnonzero(scores >= min_score)
        # The rows of each are its centre, its size, and then the keypoints.
        rows = offsets[kept].reshape(len(kept), offsets.shape[1] // 2, 2) / np.float32(self._network.size_px)
        rows[:, 0] += self._anchors[kept]
        rows[:, 2:] += self._anchors[kept, None]
        found = []
        for merged, score in _weighted_nms(rows, scores[kept]):
            (x, y), half = crop.to_picture(merged[0]).tolist(), float(merged[1].max()) * crop.side / 2
            found.append(
                Detection((x - half, y - half, x + half, y + half), crop.to_picture(merged[2:]), score)
            )
        return found


class FaceDetector(_Detector):
    """A box runs from brow to chin. Keypoints: the person's right and left eye, nose, mouth, and two ears.

    The short range finds faces from about an eighth of the crop's side. The full range, at three times the
    cost, finds them from about a twentieth. For smaller or tilted faces, give a smaller or turned crop.
    """

    def __init__(self, full_range: bool = False) -> None:
        if full_range:
            super().__init__("face_detection_full_range_sparse", -1.0, {4: 1})
        else:
            super().__init__("face_detection_short_range", -1.0, {8: 2, 16: 6})


class PalmDetector(_Detector):
    """Keypoints: the wrist, the four knuckles from the index finger's, and the thumb's first two joints."""

    def __init__(self) -> None:
        super().__init__("palm_detection_full", 0.0, {8: 2, 16: 6})

    @staticmethod
    def hand_crop(palm: Detection) -> Crop:
        """What the hand's landmark network expects to see."""
        angle = Crop.towards(palm.keypoints[0], palm.keypoints[2]).angle
        return replace(Crop.around(palm.xyxy), angle=angle).scaled(2.6, raised=0.5)


class BodyDetector(_Detector):
    """A box is the head's. Keypoints: mid-hip and the top of its circle, then the same for mid-shoulder."""

    def __init__(self) -> None:
        super().__init__("pose_detection", -1.0, {8: 2, 16: 2, 32: 6})

    @staticmethod
    def body_crop(body: Detection) -> Crop:
        """What the body's landmark network expects to see."""
        return Crop.towards(body.keypoints[0], body.keypoints[1]).scaled(1.25)


def _grid(cells: int, anchors_a_cell: int) -> NDArray[np.float32]:
    centres = (np.arange(cells, dtype=np.float32) + 0.5) / cells
    return np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2).repeat(anchors_a_cell, axis=0)


def _weighted_nms(
    rows: NDArray[np.float32], scores: NDArray[np.float32]
) -> list[tuple[NDArray[np.float32], float]]:
    """Each group of overlapping detections, as its mean by score and its best score."""
    low, high = rows[:, 0] - rows[:, 1] / 2, rows[:, 0] + rows[:, 1] / 2
    areas = rows[:, 1].prod(axis=1)
    left = np.argsort(-scores)
    groups = []
    while left.size:
        best = left[0]
        shared = (np.minimum(high[left], high[best]) - np.maximum(low[left], low[best])).clip(0).prod(axis=1)
        same = shared > _SAME_ABOVE_IOU * (areas[left] + areas[best] - shared)
        same[0] = True
        if math.isfinite(areas[best]) and areas[best] > 0:
            groups.append((np.average(rows[left[same]], 0, scores[left[same]]), float(scores[best])))
        left = left[~same]
    return groups
