"""Reads any frame of a session's colour or depth, also from a video whose index was never written."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from pipeline.sessions.encoding import LARGE_PIXELS
from pipeline.sessions.format import COLOR
from pipeline.sessions.held_folder import HeldFolder

_CLUSTER = bytes.fromhex("1f43b675")  # Matroska's mark at the start of a group of frames
_HEADER_BYTES = 1 << 16
_IO_BYTES = 1 << 18
_NO_PROBE = {"probesize": "32", "analyzeduration": "1", "fpsprobesize": "0"}


def video_files(folder: Path, kind: str) -> dict[int, str]:
    """The names of one video's files, in order, by the millisecond from which each holds the pictures."""
    found = {path: re.fullmatch(rf"{kind}(?:-(\d+))?\.mkv", path.name) for path in folder.iterdir()}
    return dict(sorted((int(match[1] or 0), path.name) for path, match in found.items() if match))


class _Spliced:
    """A video's header followed by its frames from some byte on: to FFmpeg, a stream that starts there."""

    def __init__(self, header: bytes, file: BinaryIO) -> None:
        self._header, self._file = header, file

    def read(self, size: int) -> bytes:
        chunk, self._header = self._header[:size], self._header[size:]
        return chunk or self._file.read(size)


class VideoReader:
    """Frames are named by their time, and by the byte that the frame table gives for them."""

    def __init__(self, kind: str, folder: HeldFolder, files: dict[int, str]) -> None:
        self._folder = folder
        self._format = "rgb24" if kind == COLOR else "gray16le"
        self._starts_ms, self._names = list(files), list(files.values())
        self._reformatter = VideoReformatter()
        self._open = ExitStack()
        self._pictures: Iterator[av.VideoFrame] = iter(())
        self._picture: av.VideoFrame | None = None
        self._place: tuple[int, int] | None = None  # the file and byte that were last asked for
        self._asked_ms = 0

    def read(self, time_ms: int, at: int, follows: bool) -> NDArray[Any] | None:
        """The picture, or None if it is lost. `follows` says that the one before it was read last."""
        part = bisect_right(self._starts_ms, time_ms) - 1
        if part < 0:
            return None
        on_the_way = self._place is not None and self._place[0] == part and time_ms > self._asked_ms
        if not (on_the_way and (follows or (at > 0 and self._place == (part, at)))):
            self._pictures, self._picture = _decode(self._packets(self._names[part], time_ms, at)), None
        self._place, self._asked_ms = (part, at), time_ms
        while self._picture is None or (self._picture.pts or 0) < time_ms:
            self._picture = next(self._pictures, None)
            if self._picture is None:
                return None
        if self._picture.pts != time_ms:
            return None
        picture = self._reformatter.reformat(self._picture, format=self._format, threads=1)
        pixels = np.ascontiguousarray(picture.to_ndarray())
        # The decoder may write to its own memory again.
        return pixels.copy() if picture is self._picture else pixels

    def times_from(self, time_ms: int, at: int) -> Iterator[int]:
        """The time of each whole frame that is in the files, from about that one on. It decodes nothing."""
        for name in self._names[max(0, bisect_right(self._starts_ms, time_ms) - 1) :]:
            packets = self._packets(name, time_ms, at)
            yield from (packet.pts for packet in packets if packet.pts is not None and not packet.is_corrupt)
            time_ms = at = 0

    def holds(self, times_ms: NDArray[np.int64], at: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Which of these frames start within a file."""
        folder = self._folder.locate()
        sizes = np.array([0, *((folder / name).stat().st_size for name in self._names)])
        return (at >= 0) & (at < sizes[np.searchsorted(self._starts_ms, times_ms, side="right")])

    def close(self) -> None:
        self._pictures, self._picture, self._place = iter(()), None, None
        self._open.close()

    def _packets(self, name: str, time_ms: int, at: int) -> Iterator[av.Packet]:
        """The packets from the keyframe before that time, until the file ends or cannot be read."""
        self._open.close()
        file = self._open.enter_context((self._folder.locate() / name).open("rb"))
        header, first_cluster, _ = file.read(_HEADER_BYTES).partition(_CLUSTER)
        file.seek(at)
        # The table's bytes are wrong for a video that another program has rewritten, but that has an index.
        spliced = bool(first_cluster) and file.read(len(_CLUSTER)) == _CLUSTER
        file.seek(at if spliced else 0)
        with suppress(av.FFmpegError):
            content: Any = _Spliced(header, file) if spliced else file
            container = av.open(content, "r", "matroska", _NO_PROBE, buffer_size=_IO_BYTES)
            self._open.enter_context(container)
            for stream in container.streams.video[:1]:
                context = stream.cctx
                context.thread_type = "SLICE"
                context.thread_count = 0 if context.width * context.height > LARGE_PIXELS else 1
                if time_ms and not spliced:
                    container.seek(time_ms, stream=stream)
                yield from container.demux(stream)


def _decode(packets: Iterator[av.Packet]) -> Iterator[av.VideoFrame]:
    for packet in packets:
        with suppress(av.FFmpegError):  # the reader finds the frame missing
            yield from (picture for picture in packet.decode() if isinstance(picture, av.VideoFrame))
