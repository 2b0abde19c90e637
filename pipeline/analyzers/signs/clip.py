"""One performance of a sign, as a short run of small frames."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import cv2
from numpy.typing import NDArray

from pipeline.analyzers.signs.movement import FPS, downscale
from pipeline.analyzers.signs.track import Track, mirrored
from pipeline.errors import KinesightError
from pipeline.events import XYXY
from pipeline.frame import Frame
from pipeline.opening import open_source

Stream = Literal["color", "depth"]
STREAM_WORDS = {"color": "colour", "depth": "depth"}

MAX_CLIP_S = 20.0
COLOR_PIXELS = 640 * 360
DEPTH_PIXELS = 320 * 240
SMALLEST_SIDE = 16


class Pacer:
    """Picks the frames nearest to a steady FPS."""

    def __init__(self) -> None:
        self._due_s = -float("inf")

    def takes(self, time_s: float) -> bool:
        if time_s < self._due_s - 0.2 / FPS:
            return False
        self._due_s = max(self._due_s + 1 / FPS, time_s + 0.7 / FPS)
        return True


def reduced(frame: Frame) -> Frame:
    """The frame at the size at which signs are read."""
    color, depth = frame.color_rgb, frame.depth_mm
    return replace(
        frame,
        color_rgb=None if color is None else downscale(color, COLOR_PIXELS),
        depth_mm=None if depth is None else downscale(depth, DEPTH_PIXELS, blend=False),
    )


def within(picture: NDArray, region: XYXY | None) -> NDArray:
    """The part of a picture in a region that is given in shares of its width and height."""
    if region is None:
        return picture
    height, width = picture.shape[:2]
    left = max(0, min(int(region[0] * width), width - SMALLEST_SIDE))
    top = max(0, min(int(region[1] * height), height - SMALLEST_SIDE))
    right = max(left + SMALLEST_SIDE, round(region[2] * width))
    return picture[top : max(top + SMALLEST_SIDE, round(region[3] * height)), left:right]


@dataclass(frozen=True, slots=True, eq=False)
class Clip:
    """The streams need not be aligned, nor of one length: each is cropped and sampled by its own movement."""

    name: str
    streams: dict[Stream, list[NDArray]]
    start_s: float = 0.0
    end_s: float = 0.0
    last_frame: int = 0
    times_s: tuple[float, ...] = ()  # of the colour pictures
    track: Track | None = None  # the signer's hands, once they have been looked for

    @classmethod
    def of(cls, name: str, frames: Sequence[Frame], region: XYXY | None = None) -> "Clip":
        """From one or more frames that `reduced` gave."""
        found: dict[Stream, list[NDArray]] = {
            "color": [within(f.color_rgb, region) for f in frames if f.color_rgb is not None],
            "depth": [within(f.depth_mm, region) for f in frames if f.depth_mm is not None],
        }
        for pictures in found.values():
            if len({picture.shape for picture in pictures}) > 1:
                raise KinesightError(f"{name} changes its frame size midway. A clip must keep one size.")
            if pictures and min(pictures[0].shape[:2]) < SMALLEST_SIDE:
                raise KinesightError(
                    f"{name} is too small to show a sign: under {SMALLEST_SIDE} pixels a side."
                )
        streams = {stream: pictures for stream, pictures in found.items() if pictures}
        times_s = tuple(frame.time_s for frame in frames if frame.color_rgb is not None)
        return cls(name, streams, frames[0].time_s, frames[-1].time_s, frames[-1].index, times_s)

    @property
    def is_photo(self) -> bool:
        return len(self.times_s) == 1

    def mirrored(self) -> "Clip":
        streams = {stream: [cv2.flip(p, 1) for p in each] for stream, each in self.streams.items()}
        return replace(self, streams=streams, track=None if self.track is None else mirrored(self.track))


def gather(name: str, frames: Iterable[Frame]) -> Clip:
    pacer, kept = Pacer(), list[Frame]()
    last = None
    for last in frames:
        if kept and last.time_s - kept[0].time_s > MAX_CLIP_S:
            raise KinesightError(
                f"{name} is longer than {MAX_CLIP_S:.0f} s, and a clip must show one sign. Cut it up, "
                "or find the signs in it with: kinesight run VIDEO --models signs"
            )
        if pacer.takes(last.time_s):
            kept.append(reduced(last))
    if last is None:
        raise KinesightError(f"{name} has no frames.")
    return replace(Clip.of(name, kept), end_s=last.time_s, last_frame=last.index)


def read_clip(path: Path, depth: Path | None = None) -> Clip:
    """A video, a folder of frames, an .oni file or a session; `depth` is its separate depth recording."""
    with open_source(path) as source:
        clip = gather(str(path), source)
    if depth is None:
        return clip
    beside = read_clip(depth)
    if "depth" not in beside.streams:
        raise KinesightError(f"{depth} holds no depth. Give a 16-bit video or a folder of 16-bit PNG files.")
    return replace(clip, streams={**clip.streams, "depth": beside.streams["depth"]})
