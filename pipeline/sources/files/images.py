"""One image, or a folder of images in natural order."""

from pathlib import Path
from typing import Any

import cv2
from numpy.typing import NDArray

from pipeline.frame import Frame
from pipeline.memory import content_key
from pipeline.sources.base import Damaged, Source, SourceError, SourceInfo, check_size
from pipeline.sources.files.stills import count_pages, decode
from pipeline.text import natural_key, printable

IMAGE_SUFFIXES = {
    ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm",
    ".avif", ".heic", ".heif", ".hif",
}  # fmt: skip
_SYSTEM_FILES = {"thumbs.db", "desktop.ini"}
_NAMED = 3  # of the files that are passed over
DEFAULT_FPS = 30.0


def is_images(path: Path) -> bool:
    """Whether this is a folder, or has an image's ending."""
    return path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES


def image_files(folder: Path) -> list[Path]:
    """The folder's images in natural order, without hidden files such as macOS's `._` twins."""
    files = (p for p in folder.iterdir() if p.suffix.lower() in IMAGE_SUFFIXES and not p.name.startswith("."))
    return sorted((p for p in files if p.is_file()), key=lambda p: natural_key(p.name))


def passed_over(folder: Path) -> str | None:
    """A warning that names what the folder holds besides images and the system's own files."""
    images = set(image_files(folder))
    names = [p.name for p in folder.iterdir() if p not in images and not p.name.startswith(".")]
    if not (names := sorted((n for n in names if n.lower() not in _SYSTEM_FILES), key=natural_key)):
        return None
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return printable(
        f"Only the images in {folder.resolve().name} are read, not {', '.join(names[:_NAMED])}{more}."
    )


def read_image(path: Path, flags: int = cv2.IMREAD_COLOR_RGB, page: int = 0) -> NDArray[Any]:
    """The image, upright by its EXIF data unless OpenCV's `flags` say otherwise."""
    content = path.read_bytes()  # OpenCV cannot open every path
    try:
        image = decode(content, flags, page) if content else None
        if image is None:
            raise SourceError(f"{path.name} is {'not an image that can be read' if content else 'empty'}.")
        check_size(path.name, image.shape[1], image.shape[0])
    except SourceError as error:
        raise Damaged(str(error)) from None
    return image


class ImageSource(Source):
    """With `fps` the images are the frames of one shot; without it, unrelated photos.

    A lone file that holds several pictures, as a TIFF may, gives them all.
    """

    def __init__(self, path: Path, fps: float | None = None) -> None:
        self._path, self.fps = path, fps
        self._files: list[Path] = []
        self._next = 0
        self._unread: str | None = None  # said after the frame that it is about

    def open(self) -> None:
        name = self._path.resolve().name
        self._is_folder = self._path.is_dir()
        self._files = image_files(self._path) if self._is_folder else [self._path] * count_pages(self._path)
        self._next, self._unread = 0, None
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
            warnings=(left,) if self._is_folder and (left := passed_over(self._path)) else (),
        )

    def read(self) -> Frame | None:
        if (unread := self._unread) is not None:
            self._unread = None
            raise Damaged(unread)
        if self._next >= len(self._files):
            return None
        index, self._next = self._next, self._next + 1
        file = self._files[index]
        try:
            frame = self._frame(file, index, index / self.info.fps)
        except OSError as error:
            raise Damaged(f"{file.name} cannot be read: {error.strerror}.") from error
        if self._is_folder and (pages := count_pages(file)) > 1:
            self._unread = (
                f"Only the first of the {pages} pictures in {file.name} is read. Open it alone for all."
            )
        return frame

    def seek(self, time_s: float) -> None:
        self._next, self._unread = min(round(time_s * self.info.fps), len(self._files) - 1), None

    def close(self) -> None:
        self._files = []

    def _frame(self, file: Path, index: int, time_s: float) -> Frame:
        return Frame(index, time_s, color_rgb=self._pixels(file, index, cv2.IMREAD_COLOR_RGB), file=file.name)

    def _pixels(self, file: Path, index: int, flags: int) -> NDArray[Any]:
        return read_image(file, flags, page=0 if self._is_folder else index)

    def _first_readable(self) -> tuple[Path, tuple[int, int]]:
        failures = []
        for file in self._files:
            try:
                return file, self._frame(file, 0, 0.0).size_wh
            except Damaged as damage:
                failures.append(damage)
        raise SourceError(str(failures[0]))
