"""Video files, decoded by PyAV."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from pipeline.frame import Frame
from pipeline.memory import content_key
from pipeline.options import MAX_FPS
from pipeline.sources.base import Damaged, Source, SourceError, SourceInfo, check_size

_MISSING_S = 0.5  # a file whose frames end this long before its header says was cut short
_THREADED_PIXELS = 1280 * 720  # smaller frames decode faster on one thread
_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
_NOT_VIDEO = {"tty", "bin", "xbin", "adf", "idf"}  # FFmpeg would draw these text formats as pictures


class VideoSource(Source):
    """A video file. `cameras.stream` builds on it to read a URL."""

    _pictures: Iterator[av.VideoFrame]
    _ahead: list[av.VideoFrame]  # decoded, and not yet read
    _start_pts: int | None
    _index: int  # of the last frame read
    _end_reported: bool

    def __init__(self, path: Path) -> None:
        self._path = path
        self.name = path.name
        self._container: av.container.InputContainer | None = None
        self._reformatter = VideoReformatter()

    def open(self) -> None:
        try:
            self._open()
        except av.FFmpegError as error:
            self.close()
            # Not chained: FFmpeg's error holds the whole URL.
            raise SourceError(self._explain(error)) from None
        except SourceError:
            self.close()
            raise

    def read(self) -> Frame | None:
        picture = self._ahead.pop(0) if self._ahead else next(self._pictures, None)
        if picture is None:
            self._report_end()
            return None
        self._time_s = self._time_of(picture)
        self._index += 1
        return self._frame(picture, self._index, self._time_s)

    def seek(self, time_s: float) -> None:
        # MPEG-TS and some others land after the time asked for, so step back until one lands before it.
        for margin_s in (0.0, 1.0, 4.0, 16.0):
            if time_s <= margin_s or self._start_pts is None:
                break
            if self._jump(time_s - margin_s) and self._time_of(self._ahead[0]) <= time_s:
                return self._skip_to(time_s, round(self._time_of(self._ahead[0]) * self.info.fps))
        reported = self._end_reported
        self.close()
        self.open()
        self._end_reported = reported
        self._skip_to(time_s, 0)

    def close(self) -> None:
        if self._container is not None:
            self._container.close()
            self._container = None

    def _frame(self, picture: av.VideoFrame, index: int, time_s: float) -> Frame:
        rgb = self._reformatter.reformat(picture, format="rgb24", threads=1).to_ndarray()
        return Frame(index, time_s, color_rgb=self._upright(rgb))

    def _upright(self, pixels: NDArray[Any]) -> NDArray[Any]:
        pixels = cv2.flip(pixels, 0) if self._flipped else pixels
        turn = _TURNS.get(self._quarter_turns)
        return np.ascontiguousarray(pixels) if turn is None else cv2.rotate(pixels, turn)

    def _open_container(self) -> tuple[av.container.InputContainer, str]:
        """The container, and the key of its `SourceInfo`."""
        if self._path.stat().st_size == 0:
            raise SourceError(f"{self.name} is empty.")
        key = content_key(self._path)
        return av.open(str(self._path.resolve())), key

    def _wants_threads(self) -> bool:
        return self._stream.cctx.width * self._stream.cctx.height > _THREADED_PIXELS

    def _packets(self, container: av.container.InputContainer) -> Iterator[av.Packet[Any]]:
        return container.demux(self._stream)

    def _open(self) -> None:
        container, key = self._open_container()
        self._container = container
        cover = av.stream.Disposition.attached_pic
        streams = [stream for stream in container.streams.video if not stream.disposition & cover]
        if not streams or container.format.name in _NOT_VIDEO:
            raise SourceError(f"{self.name} holds no video.")
        self._stream = stream = streams[0]
        if stream.cctx is None:
            raise SourceError(f"{self.name} is in a video format that cannot be decoded.")
        check_size(self.name, stream.cctx.width, stream.cctx.height)
        duration_s = self._stated_duration_s(container)
        if self._wants_threads():
            stream.cctx.thread_type = "AUTO"
        else:
            stream.cctx.thread_count = 1
        self._damaged, self._end_reported = False, False
        self._pictures = self._decode(container)
        first = next(self._pictures, None)
        if first is None:
            raise SourceError(f"{self.name} has no frame that can be decoded.")
        check_size(self.name, first.width, first.height)
        self._ahead = [first]
        self._start_pts, self._index, self._time_s = first.pts, -1, 0.0
        self._quarter_turns = round(first.rotation / 90) % 4
        self._flipped = _is_flipped(first)
        fps = float(stream.average_rate or stream.guessed_rate or 30)
        fps = fps if fps <= MAX_FPS else 30.0  # a clock rate, stated in place of a frame rate
        self.info = SourceInfo(
            name=self.name,
            key=key,
            path=self._path.resolve() if self._path.is_file() else None,
            size_wh=(first.height, first.width) if self._quarter_turns % 2 else (first.width, first.height),
            fps=fps,
            duration_s=duration_s,
            frame_count=None if duration_s is None else stream.frames or round(duration_s * fps),
            started_at=_creation_time(container.metadata),
        )

    def _stated_duration_s(self, container: av.container.InputContainer) -> float | None:
        stream = self._stream
        if stream.duration and stream.time_base:
            return float(stream.duration * stream.time_base)
        return container.duration / av.time_base if container.duration else None

    def _decode(self, container: av.container.InputContainer) -> Iterator[av.VideoFrame]:
        """Every frame that decodes. What does not is noted, and reported at the end."""
        try:
            for packet in self._packets(container):
                self._damaged |= packet.is_corrupt
                try:
                    yield from packet.decode()
                except av.FFmpegError:  # decoders differ in what they call a bad packet
                    self._damaged = True
        except (av.FFmpegError, IndexError):  # PyAV raises IndexError for a stream that appears midway
            self._damaged = True
            with suppress(av.FFmpegError):
                yield from self._stream.decode(None)

    def _time_of(self, picture: av.VideoFrame) -> float:
        stated = None
        if picture.pts is not None and self._start_pts is not None and self._stream.time_base:
            stated = float((picture.pts - self._start_pts) * self._stream.time_base)
        if self._index < 0:
            return stated or 0.0
        if stated is None or stated <= self._time_s:
            return self._time_s + 1 / self.info.fps  # a raw stream, or files that were joined
        return stated

    def _jump(self, time_s: float) -> bool:
        """Goes to a keyframe near that time. False if no frame is there."""
        assert self._container is not None and self._stream.time_base and self._start_pts is not None
        try:
            self._container.seek(self._start_pts + int(time_s / self._stream.time_base), stream=self._stream)
        except av.FFmpegError:
            return False
        self._pictures, self._index = self._decode(self._container), -1
        first = next(self._pictures, None)
        self._ahead = [] if first is None else [first]
        return first is not None

    def _skip_to(self, time_s: float, index: int) -> None:
        """Decodes from the frame ahead, which has that index, up to the frame nearest to the time."""
        picture = self._ahead[0]
        picture_s, before_s = self._time_of(picture), -1.0
        self._ahead = []
        while picture_s < time_s and (following := next(self._pictures, None)) is not None:
            self._index, self._time_s = index, picture_s
            following_s = self._time_of(following)
            if following_s - time_s > time_s - picture_s:
                self._ahead = [following]
                break
            picture, before_s, picture_s, index = following, picture_s, following_s, index + 1
        self._ahead.insert(0, picture)
        self._index, self._time_s = index - 1, before_s

    def _report_end(self) -> None:
        if self._end_reported:
            return
        self._end_reported = True
        stated_s = self.info.duration_s
        # Without a duration of its own, the video may simply be shorter than the sound.
        assert self._container is not None
        trusted = self._stream.duration or len(self._container.streams) == 1 or self._damaged
        missing_s = (stated_s or 0.0) - self._time_s - 2 / self.info.fps
        whole = self._index + 1 >= self._stream.frames > 0
        if stated_s and trusted and not whole and missing_s > _MISSING_S:
            raise Damaged(
                f"{self.name} is cut short: its frames end at {self._time_s:.1f} s of {stated_s:.1f} s."
            )
        if self._damaged:
            raise Damaged(f"{self.name} is damaged or cut short: some frames could not be decoded.")

    def _explain(self, error: av.FFmpegError) -> str:
        if isinstance(error, OSError) and not isinstance(error, EOFError):
            return f"{self.name} cannot be read: {error.strerror}."
        if self._path.suffix.lower() in (".mp4", ".mov", ".m4v"):
            return f"{self.name} is not a video, or it was cut short before its index was written."
        return f"{self.name} is not a video or an image that can be read."


def _is_flipped(picture: av.VideoFrame) -> bool:
    """Whether it is to be shown mirrored, which PyAV's `rotation` takes for a half turn."""
    matrix: Any = picture.side_data.get("DISPLAYMATRIX")
    return matrix is not None and np.linalg.det(np.frombuffer(matrix, np.int32).reshape(3, 3)) < 0


def _creation_time(metadata: dict[str, str]) -> datetime | None:
    with suppress(KeyError, ValueError, OSError):
        created = datetime.fromisoformat(metadata["creation_time"]).astimezone()
        return created if created.year > 1990 else None  # cameras without a clock write their epoch
    return None
