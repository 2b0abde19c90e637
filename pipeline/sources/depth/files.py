"""Depth stored as a 16-bit video or 16-bit images."""

from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np

from pipeline.frame import Frame
from pipeline.sources.base import Damaged, Source, SourceError
from pipeline.sources.files.images import ImageSource, image_files, is_images, read_image
from pipeline.sources.files.video import VideoSource

_DEPTH_FORMATS = ("gray16le", "gray16be")
_DEPTH_SUFFIXES = {".png", ".pgm", ".tif", ".tiff"}


def _may_be_depth(file: Path) -> bool:
    return file.suffix.lower() in _DEPTH_SUFFIXES


def is_depth_file(path: Path) -> bool:
    """Whether a video, an image, or a folder's middle image has one 16-bit channel."""
    if not is_images(path):
        try:
            with av.open(str(path.resolve())) as container:
                contexts = [stream.cctx for stream in container.streams.video[:1]]
                return any(c and c.format and c.format.name in _DEPTH_FORMATS for c in contexts)
        except av.FFmpegError:
            return False
    files = image_files(path) if path.is_dir() else [path]
    middle = len(files) // 2  # a stray file tends to sort first or last
    for file in files[middle:] + files[:middle]:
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


class DepthImages(ImageSource):
    def open(self) -> None:
        super().open()
        self.info = replace(self.info, has_color=False, has_depth=True, photos=False)

    def _frame(self, file: Path, index: int, time_s: float) -> Frame:
        pixels = self._pixels(file, index, cv2.IMREAD_UNCHANGED)
        if pixels.dtype != np.uint16 or pixels.ndim != 2:
            channels = "one channel" if pixels.ndim == 2 else f"{pixels.shape[2]} channels"
            raise Damaged(_not_depth(file.name, f"{channels} of {pixels.itemsize * 8}-bit pixels"))
        return Frame(index, time_s, depth_mm=pixels, file=file.name)


def depth_file_source(path: Path, fps: float | None = None) -> Source:
    """A 16-bit video, or 16-bit images, which play at ``fps`` if that is given."""
    if not path.exists():
        raise SourceError(f"{path} does not exist.")
    return DepthImages(path, fps) if is_images(path) else _DepthVideo(path, fps)
