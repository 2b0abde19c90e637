"""The labelled clips."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from pipeline.analyzers.face.tracker.palette import is_colourful
from pipeline.analyzers.face.tracker.pose import Bytes, Pose
from pipeline.opening import open_source

TEN = (
    "david",
    "dragonbaby",
    "man",
    "girl",
    "soccer",
    "kitesurf",
    "faceocc2",
    "dudek_half",
    "jumping",
    "tld_david",
)
YTF = ("ytf_aaron5", "ytf_aishwarya0", "ytf_alek1", "ytf_alexandre3")
REAL_ABSENCES = ("tld_car", "tld_pedestrian2")


@dataclass(frozen=True)
class Clip:
    name: str
    frames: Bytes
    truth_xyxy: np.ndarray  # NaN while the target is away.
    fps: float

    @cached_property
    def is_grey(self) -> bool:
        return not is_colourful(self.frames[0])

    def bounced(self, index: int) -> tuple[Bytes, Pose]:
        """A frame and its box, playing forwards, then backwards, for ever."""
        last = len(self.frames) - 1
        index = last - abs(index % (2 * last) - last)
        return self.frames[index], Pose.from_xyxy(self.truth_xyxy[index])

    @property
    def first(self) -> Pose:
        return Pose.from_xyxy(self.truth_xyxy[0])


def load_clip(data: Path, name: str) -> Clip:
    folder = data / "faces" / name
    with open_source(str(folder / "video.mp4")) as source:
        frames = np.stack([frame.color_rgb for frame in source if frame.color_rgb is not None])
        fps = source.info.fps
    truth = np.loadtxt(folder / "groundtruth.txt", delimiter=",")
    truth[:, 2:] += truth[:, :2]
    return Clip(name, frames, truth, fps)


def moved(rgb: Bytes, box: Pose, to: Pose, size_wh: tuple[int, ...]) -> Bytes:
    """The picture shifted and scaled so that one box lands on another."""
    across, down = to.width / box.width, to.height / box.height
    matrix = np.array([[across, 0, to.x - across * box.x], [0, down, to.y - down * box.y]])
    matrix[:, 2] += (across - 1) / 2, (down - 1) / 2  # OpenCV counts from the first pixel's centre.
    return cv2.warpAffine(rgb, matrix, size_wh, borderMode=cv2.BORDER_REPLICATE)
