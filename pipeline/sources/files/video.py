"""Video files, decoded by PyAV."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from pipeline.frame import MAX_PIXEL_ASPECT, Frame
from pipeline.memory import content_key
from pipeline.sources.base import Damaged, Source, SourceError, SourceInfo, check_size
from pipeline.sources.files.deinterlacing import deinterlaced
from pipeline.sources.files.hdr import HDR_CURVES, tone_map
from pipeline.sources.files.header import Header
from pipeline.sources.files.timestamps import Survey, Timeline, in_shown_order, survey

_MISSING_S = 0.5  # a file whose frames end this long before its header says was cut short
_FIRST_PACKETS = 24  # which the header is weighed against
_THREADED_PIXELS = 1280 * 720  # smaller frames decode faster on one thread
_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
_NOT_VIDEO = {"tty", "bin", "xbin", "adf", "idf"}  # FFmpeg would draw these text formats as pictures
_MAX_INDEX_BYTES = 16 << 20  # what may follow the last frame of an MP4
_END_AT_A_JOIN = ("mov", "flv", "matroska")  # Matroska only after a seek; FFmpeg reads on in the others


class VideoSource(Source):
    """A video file, at its own times or evenly at `fps`. `cameras.stream` builds on it to read a URL."""

    _pictures: Iterator[av.VideoFrame]
    _ahead: list[av.VideoFrame]  # decoded, and not yet read
    _start_pts: int | None
    _index: int  # of the last frame read
    _end_reported: bool
    _live = False  # then nothing is read ahead, and timestamps stay as they come

    def __init__(self, path: Path, fps: float | None = None) -> None:
        self._path, self._given_fps = path, fps
        self.name = path.name
        self._container: av.container.InputContainer | None = None
        self._reformatter = VideoReformatter()
        self._surveys: dict[str, Survey | None] = {}  # by key, since a seek may open the file again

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
        self._index += 1
        self._time_s = self._time_of(picture, self._index)
        return self._frame(picture, self._index, self._time_s)

    def seek(self, time_s: float) -> None:
        own_s = time_s * self.info.fps / self._own_fps
        # MPEG-TS and some others land after the time asked for, so step back until one lands before it.
        for margin_s in (0.0, 1.0, 4.0, 16.0):
            index = self._jump(own_s - margin_s) if own_s > margin_s else None
            if index is not None and self._time_of(self._ahead[0], index) <= time_s:
                return self._skip_to(time_s, index)
        reported, joins = self._end_reported, self._timeline.joins
        self.close()
        self.open()
        self._end_reported, self._timeline.joins = reported, joins
        self._skip_to(time_s, 0)

    def close(self) -> None:
        if self._container is not None:
            self._container.close()
            self._container = None

    def _frame(self, picture: av.VideoFrame, index: int, time_s: float) -> Frame:
        is_hdr = picture.color_trc in HDR_CURVES
        rgb: Any = self._reformatter.reformat(
            picture, format="rgb48le" if is_hdr else "rgb24", threads=1
        ).to_ndarray()
        if is_hdr:
            rgb = tone_map(rgb, picture.color_trc, picture.color_primaries)
        return Frame(index, time_s, color_rgb=self._upright(rgb), pixel_aspect=self.info.pixel_aspect)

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
        if self._wants_threads():
            stream.cctx.thread_type = "AUTO"
        else:
            stream.cctx.thread_count = 1
        self._damaged = self._end_reported = False
        self._broken_packets = self._last_byte = 0
        packets = self._demux(container)
        header = Header(container, stream, [] if self._live else list(islice(packets, _FIRST_PACKETS)))
        self._time_base, self._own_fps = float(stream.time_base or 1), header.fps
        self._stamped_as_decoded = header.stamped_as_decoded
        self._timeline = Timeline(self._time_base, self._own_fps)
        if not self._start(chain(header.packets, packets)):
            raise SourceError(f"{self.name} has no frame that can be decoded.")
        first = self._ahead[0]
        check_size(self.name, first.width, first.height)
        self._start_pts, self._index, self._time_s = first.pts, -1, 0.0
        self._quarter_turns = round(first.rotation / 90) % 4
        self._flipped = _is_flipped(first)
        self._even_fps = None if self._live else self._given_fps or header.truer_fps
        self.info = self._describe(header, key, first, len(streams))

    def _describe(self, header: Header, key: str, first: av.VideoFrame, tracks: int) -> SourceInfo:
        path = self._path.resolve() if self._path.is_file() else None
        if path and key not in self._surveys:
            self._surveys[key] = survey(path, self._stream.index, Timeline(self._time_base, self._own_fps))
        duration_s, frames = header.duration_s, header.frame_count
        if found := self._surveys.get(key):
            duration_s, frames = found.duration * self._time_base + 1 / self._own_fps, found.frames
        if self._even_fps and frames:
            duration_s = frames / self._even_fps
        size_wh, aspect = (first.width, first.height), float(self._stream.sample_aspect_ratio or 1)
        if self._quarter_turns % 2:
            size_wh, aspect = (first.height, first.width), 1 / aspect
        warnings = [] if self._live or self._given_fps else [header.doubt_about_rate(self.name)]
        if path and tracks > 1:
            warnings.append(f"{self.name} has {tracks} video tracks, and only the first is read.")
        return SourceInfo(
            name=self.name,
            key=key,
            path=path,
            size_wh=size_wh,
            pixel_aspect=aspect if 1 / MAX_PIXEL_ASPECT <= aspect <= MAX_PIXEL_ASPECT else 1.0,
            fps=self._even_fps or self._own_fps,
            duration_s=duration_s,
            frame_count=frames,
            started_at=header.started_at,
            warnings=tuple(filter(None, warnings)),
        )

    def _start(self, packets: Iterable[av.Packet[Any]], pts: int | None = None) -> bool:
        """Decodes these packets from now on, with the first picture at `pts`. False if none comes."""
        self._pictures = deinterlaced(self._decode(packets))
        if self._stamped_as_decoded:
            self._pictures = in_shown_order(self._pictures)
        if not self._live:
            self._pictures = self._timeline.rising(self._pictures, pts)
        self._ahead = list(islice(self._pictures, 1))
        return bool(self._ahead)

    def _demux(self, container: av.container.InputContainer) -> Iterator[av.Packet[Any]]:
        # An AVI has no times of showing, and FFmpeg guesses them wrongly for these codecs.
        guessed_pts = container.format.name == "avi" and self._stream.cctx.name in ("h264", "hevc")
        try:
            for packet in self._packets(container):
                self._broken_packets += packet.is_corrupt
                self._last_byte = packet.pos or self._last_byte
                if guessed_pts:
                    packet.pts = packet.dts
                yield packet
        except (av.FFmpegError, IndexError):  # PyAV raises IndexError for a stream that appears midway
            self._damaged = True

    def _decode(self, packets: Iterable[av.Packet[Any]]) -> Iterator[av.VideoFrame]:
        """Every frame that decodes. What does not is noted, and reported at the end."""
        for packet in packets:
            try:
                yield from packet.decode()
            except av.FFmpegError:  # decoders differ in what they call a bad packet
                self._damaged = True
        with suppress(av.FFmpegError):  # what the decoder still holds, if the packets broke off
            yield from self._stream.decode(None)

    def _time_of(self, picture: av.VideoFrame, index: int) -> float:
        return index / self._even_fps if self._even_fps else self._own_time_of(picture)

    def _own_time_of(self, picture: av.VideoFrame) -> float:
        assert picture.pts is not None and self._start_pts is not None
        return float((picture.pts - self._start_pts) * (self._stream.time_base or 1))

    def _jump(self, own_s: float) -> int | None:
        """Goes to a keyframe near that time of the file's own, and gives its index. None if it cannot."""
        container, ticks = self._container, int(own_s / self._time_base)
        assert container is not None and self._start_pts is not None
        found = self._surveys.get(self.info.key)
        with suppress(av.FFmpegError):
            if found and (before := bisect_right(found.keyframes, ticks, key=lambda each: each.pts)):
                keyframe = found.keyframes[before - 1]
                container.seek(keyframe.byte, unsupported_byte_offset=True)
                if self._start(self._demux(container), self._start_pts + keyframe.pts):
                    return keyframe.frame
            elif not (found or self._timeline.joins):  # after a join, a timestamp names two places
                container.seek(self._start_pts + ticks, stream=self._stream)
                if self._start(self._demux(container)):
                    return round(self._own_time_of(self._ahead[0]) * self._own_fps)
        return None

    def _skip_to(self, time_s: float, index: int) -> None:
        """Decodes from the frame ahead, which has that index, up to the frame nearest to the time."""
        while (early_s := time_s - self._time_of(self._ahead[0], index)) > 0:
            if (following := next(self._pictures, None)) is None:
                break
            if self._time_of(following, index + 1) - time_s > early_s:
                self._ahead.append(following)
                break
            self._ahead, index = [following], index + 1
        self._index = index - 1

    def _report_end(self) -> None:
        if self._end_reported:
            return
        self._end_reported = True
        self._damaged |= self._broken_packets > self._timeline.joins  # MPEG-TS takes a join for a lost packet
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
        stops_at_joins = self._container.format.name.startswith(_END_AT_A_JOIN)
        if stops_at_joins and self.info.path and _begins_again(self.info.path, self._last_byte):
            raise Damaged(
                f"{self.name} is several files joined end to end, and only the first can be read. "
                "Give the parts themselves."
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


def _begins_again(path: Path, after: int) -> bool:
    """Whether the file's opening bytes come again after that one. A file that has gone holds no more."""
    with suppress(OSError), path.open("rb") as file:
        opening = file.read(8)
        file.seek(after + 1)
        return opening in file.read(_MAX_INDEX_BYTES)
    return False
