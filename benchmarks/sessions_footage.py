"""What the session benchmarks record: real Kinect frames played to and fro, and a busy road's results."""

import os
import time
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

import av
import cv2
import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from pycocotools import mask as rle

from pipeline.analyzers.face.events import FaceEvent
from pipeline.analyzers.gesturer.events import GesturerEvent
from pipeline.analyzers.vehicles.events import Vehicle, VehiclesEvent
from pipeline.events import Event, Mask, encode_line
from pipeline.frame import Frame, Result
from pipeline.opening import open_source
from pipeline.sessions.format import COLOR, DEPTH, EVENTS, FRAMES, HEADER, FrameRow, to_ms, video_name
from pipeline.sessions.video_writer import MUXER_OPTIONS
from pipeline.sessions.writer import SessionWriter
from pipeline.sources.base import Source, SourceInfo

FPS = 30
_VEHICLES = 10


@cache
def _kinect_frames(data: Path) -> list[Frame]:
    with open_source(data / "depth/oni/kinect_test.oni") as source:
        frames = list(source)
    return frames + frames[-2:0:-1]


class Footage(Source):
    """Depth stays at 640×480 or below. When live, a frame comes at its time and is stamped on arrival."""

    def __init__(
        self, data: Path, count: int, live: bool = False, size_wh: tuple[int, int] = (640, 480)
    ) -> None:
        self.info = SourceInfo("footage", "footage", size_wh, FPS, has_depth=True, live=live)
        self.times_s: list[float] = []
        depth_wh = min(size_wh, (640, 480))
        self._pictures = [
            (
                cv2.resize(f.color_rgb, size_wh),
                cv2.resize(f.depth_mm, depth_wh, interpolation=cv2.INTER_NEAREST),
            )
            for f in _kinect_frames(data)
        ]
        self._count, self._started = count, 0.0

    def pictures(self, number: int) -> tuple[NDArray[np.uint8], NDArray[Any]]:
        return self._pictures[number % len(self._pictures)]

    def open(self) -> None:
        self.times_s = []

    def read(self) -> Frame | None:
        number = len(self.times_s)
        if number == self._count:
            return None
        time_s = number / FPS
        if number == 0:
            self._started = time.perf_counter()
        elif self.info.live:
            time.sleep(max(0.004, self._started + time_s - time.perf_counter()))
            time_s = time.perf_counter() - self._started
        self.times_s.append(time_s)
        return Frame(number, time_s, *self.pictures(number))

    def close(self) -> None:
        """It holds nothing open."""


@cache
def _vehicles(size_wh: tuple[int, int]) -> tuple[Vehicle, ...]:
    (width, height), found = size_wh, []
    for number in range(_VEHICLES):
        x, y, radius = width * (1 + 2 * (number % 5)) // 10, height * (1 + number // 5) // 3, width // 11
        pixels = cv2.circle(np.zeros((height, width), np.uint8), (x, y), radius, 1, -1)
        mask = Mask((height, width), rle.encode(np.asfortranarray(pixels))["counts"].decode())
        found.append(Vehicle(number + 1, "car", (x - radius, y - radius, x + radius, y + radius), 0.9, mask))
    return tuple(found)


def _events(index: int, time_s: float, size_wh: tuple[int, int]) -> list[Event]:
    """A face, a gesturer and ten vehicles with masks, on every frame."""
    return [
        FaceEvent(frame=index, time=time_s, state="tracked", xyxy=(100, 60, 180, 150), confidence=0.9),
        GesturerEvent(frame=index, time=time_s, active=True, xy=(140, 150), confidence=0.9),
        VehiclesEvent(frame=index, time=time_s, objects=_vehicles(size_wh)),
    ]


def record_offline(footage: Footage, folder: Path) -> None:
    writer = SessionWriter(folder, footage.info)
    for frame in footage:
        writer.write_frame(frame)
        writer.write_result(Result.of(frame, *_events(frame.index, frame.time_s, frame.size_wh)))
    writer.close()


def build_long_session(data: Path, folder: Path, count: int) -> None:
    """One recorded second, repeated without encoding it again. As after a crash, the videos get no index."""
    second = folder.with_name("second")
    record_offline(Footage(data, FPS), second)
    folder.mkdir()
    (folder / HEADER).write_bytes((second / HEADER).read_bytes())
    rows = [FrameRow(index, to_ms(index / FPS) / 1000) for index in range(count)]
    for kind in (COLOR, DEPTH):
        starts = _repeat(second / video_name(kind, 0), folder / video_name(kind, 0), count)
        rows = [replace(row, **{f"{kind}_at": at}) for row, at in zip(rows, starts, strict=True)]
    (folder / FRAMES).write_bytes(msgspec.json.Encoder().encode_lines(rows))
    with (folder / EVENTS).open("wb") as file:
        for row in rows:
            file.writelines(map(encode_line, _events(row.frame, row.time, (640, 480))))


def _repeat(original: Path, path: Path, count: int) -> list[int]:
    starts: list[int] = []
    with ExitStack() as stack:
        source = stack.enter_context(av.open(str(original)))
        packets = [(bytes(packet), packet.is_keyframe) for packet in source.demux() if packet.size]
        file = stack.enter_context(path.open("wb"))
        options = MUXER_OPTIONS | {"live": "1"}  # writes no index and no duration
        output = stack.enter_context(
            av.open(file, "w", "matroska", container_options=options, buffer_size=1 << 20)
        )
        stream = output.add_stream_from_template(source.streams.video[0])
        for index in range(count):
            content, keyframe = packets[index % len(packets)]
            packet = av.Packet(content)
            packet.stream, packet.is_keyframe = stream, keyframe
            packet.time_base = source.streams.video[0].time_base
            packet.pts = packet.dts = to_ms(index / FPS)
            output.mux(packet)
            starts.append(file.tell() if keyframe else starts[-1])
    return starts


def forget_cached(folder: Path) -> None:
    """Has the system drop the files from memory, where it can."""
    for path in folder.iterdir() if hasattr(os, "posix_fadvise") else ():
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
