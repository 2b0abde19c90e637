"""Depth stored as a 16-bit video or 16-bit images, alone or beside a colour source."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np

from calibration.model import same_shape
from pipeline.frame import Frame
from pipeline.sources.base import Damaged, Source, SourceError
from pipeline.sources.depth_pairing import Follower
from pipeline.sources.images import IMAGE_SUFFIXES, ImageSource, image_files, read_image
from pipeline.sources.video import VideoSource

_DEPTH_FORMATS = ("gray16le", "gray16be")
_DEPTH_SUFFIXES = {".png", ".pgm", ".tif", ".tiff"}
_MAX_LENGTH_GAP = 0.05
_MAX_GAP_S = 0.1  # or one frame of depth, if that is longer


def _is_images(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES


def _may_be_depth(file: Path) -> bool:
    return file.suffix.lower() in _DEPTH_SUFFIXES


def is_depth_file(path: Path) -> bool:
    """Whether a video, an image, or a folder's middle image has one 16-bit channel."""
    if not _is_images(path):
        try:
            with av.open(str(path.resolve())) as container:
                contexts = [stream.cctx for stream in container.streams.video[:1]]
                return any(c and c.format and c.format.name in _DEPTH_FORMATS for c in contexts)
        except av.FFmpegError:
            return False
    files = image_files(path) if path.is_dir() else [path]
    for file in (
        files[len(files) // 2 :] + files[: len(files) // 2]
    ):  # a stray file tends to sort first or last
        try:
            pixels = read_image(file, cv2.IMREAD_UNCHANGED) if _may_be_depth(file) else None
        except (Damaged, OSError):
            continue
        return pixels is not None and pixels.dtype == np.uint16 and pixels.ndim == 2
    return False


def _not_depth(name: str, found: str) -> str:
    return f"{name} is not depth: it has {found}. Depth is one 16-bit channel, in millimetres."


class _DepthVideo(VideoSource):
    def open(self) -> None:
        super().open()
        found = self._ahead[0].format
        if found.name not in _DEPTH_FORMATS:
            self.close()
            raise SourceError(_not_depth(self.name, f"{found.components[0].bits}-bit {found.name} pixels"))
        self.info = replace(self.info, has_color=False, has_depth=True)

    def _frame(self, picture: av.VideoFrame, index: int, time_s: float) -> Frame:
        return Frame(index, time_s, depth_mm=self._upright(picture.to_ndarray()))


class _DepthImages(ImageSource):
    def open(self) -> None:
        super().open()
        self.info = replace(self.info, has_color=False, has_depth=True, photos=False)

    def _frame(self, file: Path, index: int, time_s: float) -> Frame:
        pixels = read_image(file, cv2.IMREAD_UNCHANGED)
        if pixels.dtype != np.uint16 or pixels.ndim != 2:
            channels = "one channel" if pixels.ndim == 2 else f"{pixels.shape[2]} channels"
            raise Damaged(_not_depth(file.name, f"{channels} of {pixels.itemsize * 8}-bit pixels"))
        return Frame(index, time_s, depth_mm=pixels, file=file.name)


def DepthFileSource(path: Path, fps: float | None = None) -> Source:
    """A 16-bit video, or 16-bit images that play at ``fps``."""
    if not path.exists():
        raise SourceError(f"{path} does not exist.")
    return _DepthImages(path, fps) if _is_images(path) else _DepthVideo(path)


class PairedSource(Source):
    """Each colour frame with the depth frame nearest in time. Both start at time 0.

    Depth images have no times, so without a frame rate the nth goes with the nth colour frame.
    Depth of the colour picture's shape is taken to line up with it, unless a calibration says otherwise.
    Where no depth frame is near, as after the depth ends, the depth picture is all holes.
    """

    def __init__(self, color: Source, depth: Source) -> None:
        self._color, self._depth = color, depth
        self._damage: list[Damaged] = []
        self._by_index = isinstance(depth, _DepthImages) and depth._fps is None

    def open(self) -> None:
        try:
            self._color.open()
            self._depth.open()
            color, depth = self._color.info, self._depth.info
            if color.live:
                raise SourceError(f"{color.name} is live, so a depth file cannot play beside it.")
            if not color.has_color:
                raise SourceError(
                    f"{color.name} is depth itself. Give the colour as the source, or leave out --depth."
                )
        except SourceError:
            self.close()
            raise
        self.info = replace(
            color, has_depth=True, depth_registered=same_shape(color.size_wh, depth.size_wh), photos=False
        )
        self._holes = np.zeros(depth.size_wh[::-1], np.uint16)
        self._follower, self._damage = Follower(self._read_depth), []
        self.info = replace(self.info, warnings=(*color.warnings, *depth.warnings, *self._doubts()))

    def _doubts(self) -> Iterator[str]:
        color, depth = self._color.info, self._depth.info
        a, b, unit = color.duration_s, depth.duration_s, "s"
        if self._by_index:
            a, b, unit = color.frame_count, depth.frame_count, "frames"
        if a and b and abs(a - b) > _MAX_LENGTH_GAP * a + 0.2:
            yield (
                f"{color.name} has {round(a, 1):g} {unit} and {depth.name} has {round(b, 1):g}: "
                "they may not belong together."
            )

    def read(self) -> Frame | None:
        if self._damage:
            raise self._damage.pop(0)
        frame = self._color.read()
        if frame is None:
            return None
        depth = self._at_index(frame.index) if self._by_index else self._at_time(frame.time_s)
        return replace(frame, depth_mm=self._holes if depth is None else depth.depth_mm)

    def seek(self, time_s: float) -> None:
        self._color.seek(time_s)
        # The colour frame found may lie up to a frame before that time, or at the colour's end.
        end_s = self.info.duration_s or time_s
        self._depth.seek(max(0.0, min(time_s, end_s) - 2 / self.info.fps))
        self._follower = Follower(self._read_depth)

    def close(self) -> None:
        self._color.close()
        self._depth.close()

    def _at_index(self, index: int) -> Frame | None:
        if index >= (self._depth.info.frame_count or 0):
            return None
        self._depth.seek(index / self._depth.info.fps)
        try:
            return self._depth.read()
        except Damaged as damage:
            self._damage.append(damage)
            return None

    def _at_time(self, time_s: float) -> Frame | None:
        depth = self._follower.nearest(time_s)
        reach_s = max(_MAX_GAP_S, 1 / self._depth.info.fps)
        return depth if depth and abs(depth.time_s - time_s) <= reach_s else None

    def _read_depth(self) -> Frame | None:
        while True:
            try:
                return self._depth.read()
            except Damaged as damage:
                self._damage.append(damage)  # reported before the next frame, so that this one is not lost
