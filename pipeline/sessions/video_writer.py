"""Writes a session's colour or depth as Matroska that can be read wherever it is cut off."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from fractions import Fraction
from typing import Any

import av
from numpy.typing import NDArray

from pipeline.sessions.encoding import LARGE_PIXELS, Encoder
from pipeline.sessions.format import COLOR, video_name
from pipeline.sessions.late_file import LateFile

# A cluster for each frame. It reaches the file when the next frame comes, and reading can start at it.
MUXER_OPTIONS = {"cluster_size_limit": "0", "flush_packets": "1"}
_IO_BYTES = 1 << 20  # a frame in one call: each call into Python waits for the interpreter lock


class VideoWriter:
    def __init__(
        self, kind: str, fps: float, create: Callable[[str], LateFile], pixel_aspect: float = 1.0
    ) -> None:
        self._pixel_aspect = Fraction(pixel_aspect).limit_denominator(1000)
        self._kind, self._fps, self._create = kind, fps, create
        self._open = ExitStack()
        self._shape: tuple[int, ...] | None = None
        self._keyframe_at = 0

    def write(self, pixels: NDArray[Any] | None, time_ms: int) -> int | None:
        """Returns the byte of the file from which this picture can be decoded."""
        if pixels is None:
            return None
        if pixels.shape != self._shape:
            self._begin_file(pixels.shape, time_ms)
        (packet,) = self._encoder.encode(pixels, time_ms)  # neither encoder holds a picture back
        keyframe = packet.is_keyframe
        self._container.mux(packet)
        if keyframe:
            self._keyframe_at = self._file.tell()
        return self._keyframe_at

    def close(self) -> None:
        """Writes the last frame, the duration and the index that players seek by."""
        self._open.close()

    def _begin_file(self, shape: tuple[int, ...], time_ms: int) -> None:
        self.close()
        name = video_name(self._kind, time_ms if self._shape else 0)
        self._shape, size_wh = shape, (shape[1], shape[0])
        self._file = self._open.enter_context(closing(self._create(name)))
        self._container = self._open.enter_context(
            av.open(self._file, "w", "matroska", container_options=MUXER_OPTIONS, buffer_size=_IO_BYTES)
        )
        codec, pixel_format, options = (_color_settings if self._kind == COLOR else _depth_settings)(*size_wh)
        self._encoder = Encoder(self._container, codec, pixel_format, size_wh, self._fps, options)
        self._encoder.stream.cctx.sample_aspect_ratio = self._pixel_aspect


def _color_settings(width: int, height: int) -> tuple[str, str, dict[str, str]]:
    large = width * height > LARGE_PIXELS
    options = {
        "preset": "ultrafast" if large else "superfast",
        "tune": "zerolatency",
        "crf": "20",
        "g": "10" if large else "30",  # a seek decodes up to this many frames
        "threads": "0" if large else "1",
    }
    return "libx264", "yuv444p" if width % 2 or height % 2 else "yuv420p", options  # 4:2:0 needs even sides


def _depth_settings(width: int, height: int) -> tuple[str, str, dict[str, str]]:
    # Version 3 has a checksum in every slice, but cannot slice a picture of a few pixels.
    level = "3" if min(width, height) >= 16 else "1"
    return (
        "ffv1",
        "gray16le",
        {"level": level, "g": "1", "threads": "0" if width * height > 640 * 480 else "1"},
    )
