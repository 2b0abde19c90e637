"""The vehicle Mask R-CNN: a picture in; boxes, classes, scores and masks out."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as rle

from models_onnx.errors import ModelError
from models_onnx.runtime import WEIGHTS, Inputs, Model

SHIPPED = WEIGHTS / "vehicles.onnx"
PERSON = "person"
LABELS = ("car", "bus", "truck", "motorcycle", "bicycle", PERSON)  # of the shipped model
MAX_MASKS = 300
TYPICAL_MASK_IOU = 0.8
MAX_ENLARGEMENT = 2.0  # a small frame gains nothing from more
COARSEST_STRIDE = 32

Network = Callable[..., Sequence[NDArray[np.float32]]]


@dataclass(frozen=True, slots=True)
class Detections:
    """The vehicles in one picture, in its pixels."""

    xyxy: NDArray[np.float32]
    class_odds: NDArray[np.float32]  # (N, K), each row summing to 1, in the order of the model's labels
    class_scores: NDArray[np.float32]
    mask_ious: NDArray[np.float32]  # the network's own estimate of each mask's IoU with the truth
    masks: NDArray[np.float32]  # (N, 28, 28) probabilities, stretched over each box

    @property
    def scores(self) -> NDArray[np.float32]:
        return self.class_scores * self.mask_ious

    def __len__(self) -> int:
        return len(self.xyxy)

    def select(self, which: NDArray) -> "Detections":
        each = (self.xyxy, self.class_odds, self.class_scores, self.mask_ious, self.masks)
        return Detections(*(values[which] for values in each))


def prepare(rgb: NDArray[np.uint8], long_side: int) -> NDArray[np.uint8]:
    """Resize to the network's input. Sides are stretched a little to fit its stride, which beats padding."""
    height, width = rgb.shape[:2]
    scale = min(long_side / max(height, width), MAX_ENLARGEMENT)
    size_wh = [max(2, round(side * scale / COARSEST_STRIDE)) * COARSEST_STRIDE for side in (width, height)]
    while scale <= 0.5 and min(rgb.shape[:2]) >= 2:  # halving is many times faster than any other area resize
        even = rgb[: rgb.shape[0] & ~1, : rgb.shape[1] & ~1]
        rgb, scale = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), scale * 2
    return cv2.resize(rgb, size_wh, interpolation=cv2.INTER_LINEAR)[None]


def network_inputs(
    rgb: NDArray[np.uint8], long_side: int, min_score: float, wanted: Sequence[bool], masks: bool = True
) -> dict[str, NDArray]:
    return {
        "image": prepare(rgb, long_side),
        "min_score": np.array(min_score, np.float32),
        "wanted": np.array(wanted, np.float32),
        "max_masks": np.array(MAX_MASKS if masks else 1, np.int64),  # not every runtime takes an empty batch
    }


def detect(
    network: Network,
    labels: Sequence[str],
    rgb: NDArray[np.uint8],
    long_side: int,
    min_score: float,
    classes: Collection[str] | None = None,
    masks: bool = True,
) -> Detections:
    """Run a network, in ONNX Runtime or in PyTorch, and keep what is of `classes` and scores `min_score`.

    Without `masks`, which is quicker, each mask fills its box and is scored as a typical one.
    """
    wanted = [classes is None or label in classes for label in labels]
    inputs = network_inputs(rgb, long_side, min_score, wanted, masks)
    xyxy, odds, scores, mask_ious, pixels = network(**inputs)[:5]
    if not masks:
        mask_ious, pixels = np.full_like(scores, TYPICAL_MASK_IOU), np.ones((len(scores), 1, 1), np.float32)
    size = np.array(rgb.shape[1::-1] * 2, np.float32)
    xyxy = xyxy * size / np.array(inputs["image"].shape[2:0:-1] * 2, np.float32)
    found = Detections(xyxy, odds, scores, mask_ious, pixels)
    whole = (xyxy[:, 2:] - xyxy[:, :2] >= 1).all(1)
    found = found.select((found.scores >= min_score) & whole & np.take(wanted, odds.argmax(1)))
    return found.select(np.argsort(-found.scores, kind="stable"))


class VehicleModel:
    def __init__(self, weights: Path | bytes | None = None, device: str = "auto", threads: int = 1) -> None:
        trial: Inputs = {"image": np.zeros((1, 384, 704, 3), np.uint8), "min_score": np.array(0, np.float32)}
        self.model = Model(weights or SHIPPED, device, threads, trial)
        about = self.model.metadata
        if about.get("model") != "vehicles":
            name = weights.name if isinstance(weights, Path) else "this"
            raise ModelError(f"{name} is not a vehicle model. `kinesight train vehicles` makes one.")
        self._long_side = int(about["long_side"])
        # A file that names no labels has cars, buses and trucks.
        self.labels: tuple[str, ...] = tuple(json.loads(about["labels"])) if "labels" in about else LABELS[:3]

    def detect(
        self,
        rgb: NDArray[np.uint8],
        min_score: float,
        classes: Collection[str] | None = None,
        masks: bool = True,
    ) -> Detections:
        return detect(self._run, self.labels, rgb, self._long_side, min_score, classes, masks)

    def _run(self, **inputs: NDArray) -> list[NDArray[np.float32]]:
        return self.model.run(**{name: inputs[name] for name in self.model.input_names})


def paste_mask(mask: NDArray, xyxy: NDArray, size_wh: tuple[int, int]) -> tuple[NDArray[np.uint8], int, int]:
    """The mask's pixels (0 or 1) within its box and the picture, and their left and top edges."""
    x1, y1, x2, y2 = map(float, xyxy)
    left, top = min(max(round(x1), 0), size_wh[0] - 1), min(max(round(y1), 0), size_wh[1] - 1)
    width, height = max(min(round(x2), size_wh[0]) - left, 1), max(min(round(y2), size_wh[1]) - top, 1)
    sx, sy = mask.shape[1] / (x2 - x1), mask.shape[0] / (y2 - y1)
    to_mask = np.array([[sx, 0, (left + 0.5 - x1) * sx - 0.5], [0, sy, (top + 0.5 - y1) * sy - 0.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    pixels = cv2.warpAffine(mask, to_mask, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return (pixels > 0.5).view(np.uint8), left, top


def encode_mask(mask: NDArray, xyxy: NDArray, size_wh: tuple[int, int]) -> str:
    """COCO's run-length code of a mask in the whole picture, at a cost that grows only with its box."""
    pixels, left, top = paste_mask(mask, xyxy, size_wh)
    width, height = size_wh
    columns = np.zeros((pixels.shape[1], pixels.shape[0] + 2), np.uint8)
    columns[:, 1:-1] = pixels.T
    x, y = np.divmod(np.flatnonzero(columns[:, 1:] != columns[:, :-1]), pixels.shape[0] + 1)
    edges = (left + x) * height + top + y
    # A run that ends at the foot of one column and goes on at the head of the next is one run.
    joined = np.flatnonzero(edges[1:] == edges[:-1])
    edges = np.delete(edges, np.concatenate([joined, joined + 1]))
    runs = np.diff(edges[edges < width * height], prepend=0, append=width * height)
    return str(rle.frPyObjects({"size": [height, width], "counts": runs}, height, width)["counts"].decode())


def decode_mask(counts: str, height: int) -> tuple[NDArray[np.uint8], int, int]:
    """What `paste_mask` gives, from a run-length code. pycocotools would fill a whole frame for each mask."""
    digits = np.frombuffer(counts.encode(), np.uint8).astype(np.int64) - 48
    last = np.flatnonzero(digits & 32 == 0)  # five bits a digit; the sixth says that more follow
    if len(last) < 2:
        return np.zeros((0, 0), np.uint8), 0, 0
    first = np.concatenate([[0], last[:-1] + 1])
    shifts = 5 * (np.arange(len(digits)) - np.repeat(first, last - first + 1))
    runs = np.add.reduceat((digits & 31) << shifts, first) - ((digits[last] & 16) << (shifts[last] + 1))
    runs[1::2], runs[2::2] = np.cumsum(runs[1::2]), np.cumsum(runs[2::2])  # stored as differences
    edges = np.cumsum(runs)[: len(runs) & ~1]
    (start_x, start_y), (end_x, end_y) = np.divmod(edges[::2], height), np.divmod(edges[1::2] - 1, height)
    top, bottom = (start_y.min(), end_y.max() + 1) if (start_x == end_x).all() else (0, height)
    left, rows = start_x[0], bottom - top
    steps = np.zeros((end_x[-1] - left + 1) * rows + 1, np.int8)
    steps[(start_x - left) * rows + start_y - top] += 1
    steps[(end_x - left) * rows + end_y - top + 1] -= 1
    return np.cumsum(steps[:-1], dtype=np.int8).view(np.uint8).reshape(-1, rows).T, int(left), int(top)
