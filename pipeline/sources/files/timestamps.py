"""Makes a file's timestamps rise as its frames do, whatever its recorder wrote. Times are in ticks."""

import heapq
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

import av

MAX_OWN_FPS = 300  # a codec that states more is stating its clock
_REORDER_FRAMES = 8  # the most B-frames in a row that encoders' presets write
_PROBES = 32
_IDR = {"h264": rb"\0\0\x01[\x25\x45\x65]", "hevc": rb"\0\0\x01[\x26\x28]"}  # how such a picture starts


class Stamped(Protocol):
    pts: Any
    duration: Any


S = TypeVar("S", bound=Stamped)


class Timeline:
    """Gaps are real, and stay. Where the clock starts anew, as in joined files, time simply goes on."""

    def __init__(self, time_base: float, fps: float) -> None:
        self._frame = max(1, round(1 / fps / time_base))
        self._shortest = 1 / MAX_OWN_FPS / time_base
        self.joins = 0  # met so far

    def rising(self, items: Iterable[S], start: int | None = None) -> Iterator[S]:
        """The items, each with a later `pts` than the one before. The first gets `start`, if given."""
        believed = last = None  # the last timestamp that was in order, and the last one given
        shift = step = 0
        for item, following in pairwise(chain(items, [None])):
            assert item is not None
            stated, coming = item.pts, None if following is None else following.pts
            if last is None:
                believed, item.pts = stated, (stated or 0) if start is None else start
                shift = item.pts - (stated or 0)
            elif stated is None or _is_stray(believed, stated, coming):
                item.pts = last + step
            else:
                if believed is None or stated < believed:
                    shift = last + step - stated
                    self.joins += 1
                believed, item.pts = stated, stated + shift if stated + shift > last else last + step
            last, step = item.pts, item.duration if (item.duration or 0) >= self._shortest else self._frame
            yield item


def _is_stray(before: int | None, stated: int, after: int | None) -> bool:
    return before is not None and after is not None and before < after and not before <= stated <= after


def in_shown_order(pictures: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """For a file that stamps B-frames in the order of decoding, as AVI does: deals the stamps out anew."""
    held: deque[av.VideoFrame] = deque()
    stamps: list[int] = []
    given = None

    def release(keep: int) -> Iterator[av.VideoFrame]:
        nonlocal given
        while len(held) > keep:
            held[0].pts = given = heapq.heappop(stamps)
            yield held.popleft()

    for picture in pictures:
        if picture.pts is None or (given is not None and picture.pts <= given):
            yield from release(0)
            given = None
        if picture.pts is None:
            yield picture
        else:
            held.append(picture)
            heapq.heappush(stamps, picture.pts)
            yield from release(_REORDER_FRAMES)
    yield from release(0)


def even_step(stamps: Sequence[int]) -> float | None:
    """From one frame to the next, if these first packets of a file are evenly spaced."""
    shown = sorted(stamps)[:-_REORDER_FRAMES]  # among the last, B-frames may be still to come
    steps = [later - earlier for earlier, later in pairwise(shown)]
    return sum(steps) / len(steps) if len(steps) > 2 and max(steps) < 1.5 * min(steps) else None


class Keyframe(NamedTuple):
    pts: int
    frame: int
    byte: int


@dataclass(frozen=True, slots=True)
class Survey:
    """What a file that has no index holds, from reading all its packets. Times count from the first frame."""

    duration: int
    frames: int
    keyframes: list[Keyframe]


@dataclass(slots=True)
class _Packet:
    pts: Any
    duration: Any
    keyframe_byte: int | None


def survey(path: Path, index: int, timeline: Timeline) -> Survey | None:
    """Of that stream of a raw or joined file. None for any other, whose header and timestamps are enough."""
    with av.open(str(path)) as container:
        if not (is_raw(container) or _is_joined(container, index)):
            return None
    keyframes, frames, end = [], 0, 0
    with av.open(str(path)) as container:
        for packet in timeline.rising(_as_shown(_whole_packets(container, index)), start=0):
            if packet.keyframe_byte is not None:
                keyframes.append(Keyframe(packet.pts, frames, packet.keyframe_byte))
            frames, end = frames + 1, packet.pts
    return Survey(end, frames, keyframes)


def is_raw(container: av.container.InputContainer) -> bool:
    return bool(container.format.flags & av.format.Flags.no_timestamps.value)


def _is_joined(container: av.container.InputContainer, index: int) -> bool:
    """Whether the clock of an MPEG stream falls anywhere, as seen at a few places."""
    if not container.format.flags & av.format.Flags.ts_discont.value:
        return False
    stream, stamps = container.streams[index], []
    for probe in range(_PROBES):
        container.seek((container.size or 0) * probe // _PROBES, unsupported_byte_offset=True)
        stamps += [p.dts for p in islice(_whole_packets(container, index), 1) if p.dts is not None]
    stated_end = (stream.start_time or 0) + (stream.duration or 0)
    return stamps != sorted(stamps) or max(stamps, default=0) > stated_end


def _whole_packets(container: av.container.InputContainer, index: int) -> Iterator[av.Packet[Any]]:
    try:
        yield from (packet for packet in container.demux(container.streams[index]) if packet.size)
    except (av.FFmpegError, IndexError):
        return  # whoever decodes the file reports the damage


def _as_shown(packets: Iterable[av.Packet[Any]]) -> Iterator[_Packet]:
    """In the order of their pictures, from the first keyframe on."""
    group: list[_Packet] = []
    for packet in packets:
        if packet.is_keyframe:
            yield from sorted(group, key=lambda each: each.pts or 0)
            group = [_Packet(packet.pts, packet.duration, packet.pos if _can_be_timed(packet) else None)]
        elif group:
            group.append(_Packet(packet.pts, packet.duration, None))
    yield from sorted(group, key=lambda each: each.pts or 0)


def _can_be_timed(keyframe: Any) -> bool:
    """Without timestamps, only an IDR picture is sure to be shown in the place where it is stored."""
    idr = _IDR.get(keyframe.stream.cctx.name)
    return keyframe.pts is not None or (idr is not None and re.search(idr, bytes(keyframe)) is not None)
