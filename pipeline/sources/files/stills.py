"""Decodes image files: by OpenCV, or by Pillow for HEIC and AVIF, which OpenCV's wheels lack."""

import io
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline.sources.files.hdr import HDR_CURVES, tone_map

if TYPE_CHECKING:
    from PIL.Image import Image

_UNREADABLE = (OSError, EOFError, ValueError, SyntaxError, RuntimeError)  # as Pillow's decoders say it
_ORIENTATION = 0x0112
_PAGED_SUFFIXES = {".png", ".tif", ".tiff", ".webp", ".avif", ".heic", ".heif"}
# What each EXIF orientation does to the sensor's picture: quarter turns anticlockwise, and then a mirror.
_TURNS = {2: (0, True), 3: (2, False), 4: (2, True), 5: (3, True), 6: (3, False), 7: (1, True), 8: (1, False)}


def decode(content: bytes, flags: int, page: int = 0) -> NDArray[Any] | None:
    """None if it cannot be decoded. The content tells the format: phones' HEIC is often renamed to .jpg."""
    if page or content[4:8] == b"ftyp":
        return _decode_by_pillow(content, flags, page)
    with suppress(cv2.error):
        image: NDArray[Any] | None = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
        return image
    return None


def count_pages(path: Path) -> int:
    if path.suffix.lower() in _PAGED_SUFFIXES:
        with suppress(*_UNREADABLE), _open(path) as image:
            return getattr(image, "n_frames", 1)
    return 1


def orientation(path: Path) -> int:
    """EXIF's number for how the sensor's picture is turned to be shown; 1 if it is not."""
    with suppress(*_UNREADABLE), _open(path) as image:
        return _applied(image) or image.getexif().get(_ORIENTATION) or 1
    return 1


def _open(file: Path | io.BytesIO) -> "Image":
    import pi_heif
    from PIL import Image

    pi_heif.register_heif_opener()
    try:
        return Image.open(file)
    except Image.DecompressionBombError as error:
        raise ValueError(str(error)) from None


def _applied(image: "Image") -> int:
    """The orientation of a HEIC, which its decoder has applied already; else 0."""
    return image.info.get("original_orientation") or 0


def _decode_by_pillow(content: bytes, flags: int, page: int) -> NDArray[Any] | None:
    from PIL import ImageOps

    with suppress(*_UNREADABLE), _open(io.BytesIO(content)) as image:
        image.seek(page)
        if flags == cv2.IMREAD_UNCHANGED:
            return np.asarray(image, np.uint16 if image.mode.startswith("I;16") else None)
        if flags & cv2.IMREAD_IGNORE_ORIENTATION:
            turns, mirrored = _TURNS.get(_applied(image), (0, False))
            rgb = _rgb(image)
            rgb = np.ascontiguousarray(np.rot90(rgb[:, ::-1] if mirrored else rgb, -turns))
        else:
            rgb = _rgb(ImageOps.exif_transpose(image))
        return rgb if flags & cv2.IMREAD_COLOR_RGB else cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    return None


def _rgb(image: "Image") -> NDArray[np.uint8]:
    rgb, profile = np.asarray(image.convert("RGB")), image.info.get("nclx_profile") or {}
    if (curve := profile.get("transfer_characteristics")) in HDR_CURVES:
        return tone_map(rgb.astype(np.uint16) * 257, curve, profile["color_primaries"])
    return rgb
