"""Runs one tracker, ours or OpenCV's, over frames, and scores its boxes."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from pipeline.analyzers.face.tracker.contract import Match, Tracker
from pipeline.analyzers.face.tracker.hybrid import HybridTracker
from pipeline.analyzers.face.tracker.paper import PaperTracker
from pipeline.analyzers.face.tracker.pose import Bytes, Pose
from pipeline.analyzers.face.tracker.settings import HybridSettings, PaperSettings

THRESHOLDS = np.linspace(0, 1, 21)
_NO_BOX = (np.nan,) * 4


class OpenCvTracker:
    def __init__(self, create: Callable[[], "cv2.Tracker"], bgr: Bytes, pose: Pose) -> None:
        self._tracker = create()
        self._tracker.init(bgr, tuple(round(value) for value in (*pose.xyxy[:2], pose.width, pose.height)))

    def update(self, bgr: Bytes, elapsed_s: float) -> Match | None:
        found, (left, top, width, height) = self._tracker.update(bgr)
        return Match(Pose.from_xyxy((left, top, left + width, top + height)), 1) if found else None


Start = Callable[[Bytes, Pose], Tracker | OpenCvTracker]

DEFAULTS: dict[str, Start] = {
    "default": HybridTracker,
    "default, no forest": partial(HybridTracker, settings=HybridSettings(forest=False)),
}
PAPERS: dict[str, Start] = {
    "paper": PaperTracker,
    "paper, no P-N": partial(PaperTracker, settings=PaperSettings(pn_learning=False)),
    "paper, no NCC": partial(PaperTracker, settings=PaperSettings(ncc=False)),
    "paper, no ratios": partial(PaperTracker, settings=PaperSettings(ratios=((1, 1),))),
    "paper, whole frame": partial(PaperTracker, settings=PaperSettings(skin_search=False)),
}
PEERS: dict[str, Start] = {
    "CSRT": partial(OpenCvTracker, cv2.TrackerCSRT.create),
    "KCF": partial(OpenCvTracker, cv2.TrackerKCF.create),
    "MOSSE": partial(OpenCvTracker, cv2.legacy.TrackerMOSSE.create),
    "MedianFlow": partial(OpenCvTracker, cv2.legacy.TrackerMedianFlow.create),
    "TLD": partial(OpenCvTracker, cv2.legacy.TrackerTLD.create),
}


@dataclass(frozen=True, slots=True)
class Run:
    xyxy: np.ndarray  # NaN on frames reported lost.
    update_ms: np.ndarray  # CPU time, from the second frame on.
    start_ms: float

    @property
    def lost(self) -> np.ndarray:
        return np.isnan(self.xyxy[:, 0])


def run(start: Start, frames: Iterable[Bytes], first: Pose, fps: float) -> Run:
    """One pass from the first box."""
    pictures = iter(frames)
    picture = next(pictures)
    began = time.thread_time()
    tracker = start(picture, first)
    start_ms = 1000 * (time.thread_time() - began)
    boxes, update_ms = [first.xyxy], []
    for picture in pictures:
        began = time.thread_time()
        match = tracker.update(picture, 1 / fps)
        update_ms.append(1000 * (time.thread_time() - began))
        boxes.append(match.pose.xyxy if match else _NO_BOX)
    return Run(np.array(boxes), np.array(update_ms), start_ms)


def overlaps(xyxy: np.ndarray, truth_xyxy: np.ndarray) -> np.ndarray:
    """The IoU on each frame; 0 where either box is missing."""
    sides = np.minimum(xyxy[:, 2:], truth_xyxy[:, 2:]) - np.maximum(xyxy[:, :2], truth_xyxy[:, :2])
    shared = sides.clip(0).prod(axis=1)
    areas = sum((boxes[:, 2:] - boxes[:, :2]).prod(axis=1) for boxes in (xyxy, truth_xyxy))
    return np.nan_to_num(shared / (areas - shared))


def success(xyxy: np.ndarray, truth_xyxy: np.ndarray) -> np.ndarray:
    """The share of the frames with a target whose IoU is above each threshold. Its mean is the AUC."""
    present = ~np.isnan(truth_xyxy[:, 0])
    return (overlaps(xyxy, truth_xyxy)[present, None] > THRESHOLDS).mean(axis=0)
