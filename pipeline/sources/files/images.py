"""One image, or a folder of images in natural order."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline.frame import Frame
from pipeline.memory import content_key
from pipeline.sources.base import Damaged, Source, SourceError, SourceInfo, check_size
from pipeline.text import natural_key

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".avif", ".pgm", ".ppm"}
DEFAULT_FPS = 30.0


def is_images(path: Path) -> bool:
    """Whether this is a folder, or has an image's ending."""
    return path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES


def image_files(folder: Path) -> list[Path]:
    """The folder's images in natural order, without hidden files such as macOS's `._` twins."""
    files = (p for p in folder.iterdir() if p.suffix.lower() in IMAGE_SUFFIXES and not p.name.startswith("."))
    return sorted((p for p in files if p.is_file()), key=lambda p: natural_key(p.name))


def read_image(path: Path, flags: int = cv2.IMREAD_COLOR_RGB) -> NDArray[Any]:
    """The image, upright by its EXIF data. OpenCV gets the bytes, since it cannot open every path."""
    content = np.fromfile(path, np.uint8)
    try:
        image = cv2.imdecode(content, flags) if content.size else None
    except cv2.error:
        image = None
    if image is None:
        raise Damaged(f"{path.name} is {'not an image that can be read' if content.size else 'empty'}.")
    try:
        check_size(path.name, image.shape[1], image.shape[0])
    except SourceError as error:
        raise Damaged(str(error)) from None
    return np.asarray(image)


class ImageSource(Source):
    """With `fps` the images are the frames of one shot; without it, unrelated photos."""

    def __init__(self, path: Path, fps: float | None = None) -> None:
        self._path, self.fps = path, fps
        self._files: list[Path] = []
        self._next = 0

    def open(self) -> None:
        name = self._path.resolve().name
        self._files = image_files(self._path) if self._path.is_dir() else [self._path]
        self._next = 0
        if not self._files:
            raise SourceError(f"{name} holds no images. Give a video, one session, or a folder of images.")
        fps = self.fps or DEFAULT_FPS
        first, size_wh = self._first_readable()
        self.info = SourceInfo(
            name=name,
            key=content_key(first),  # a folder stays the same source as it grows
            path=self._path.resolve(),
            size_wh=size_wh,
            fps=fps,
            duration_s=len(self._files) / fps,
            frame_count=len(self._files),
            photos=self.fps is None,
        )

    def read(self) -> Frame | None:
        if self._next >= len(self._files):
            return None
        index, self._next = self._next, self._next + 1
        try:
            return self._frame(self._files[index], index, index / self.info.fps)
        except OSError as error:
            raise Damaged(f"{self._files[index].name} cannot be read: {error.strerror}.") from error

    def seek(self, time_s: float) -> None:
        self._next = min(round(time_s * self.info.fps), len(self._files) - 1)

    def close(self) -> None:
        self._files = []

    def _frame(self, file: Path, index: int, time_s: float) -> Frame:
        return Frame(index, time_s, color_rgb=read_image(file), file=file.name)

    def _first_readable(self) -> tuple[Path, tuple[int, int]]:
        failures = []
        for file in self._files:
            try:
                return file, self._frame(file, 0, 0.0).size_wh
            except Damaged as damage:
                failures.append(damage)
        raise SourceError(str(failures[0]))
