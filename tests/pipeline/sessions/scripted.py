"""Sources and analyzers whose every value is known beforehand, and sessions recorded from them."""

import time

import numpy as np
from pycocotools import mask as rle

from pipeline.analyzers.face.events import FaceEvent
from pipeline.analyzers.signs.events import SignEvent
from pipeline.analyzers.vehicles.events import Vehicle, VehiclesEvent
from pipeline.engine.engine import Engine
from pipeline.events import Mask
from pipeline.frame import Frame, Result
from pipeline.model.analyzer import Analyzer
from pipeline.options import Options
from pipeline.sessions.recorder import Recorder
from pipeline.sessions.source import SessionSource
from pipeline.sources.base import Source, SourceInfo
from pipeline.traffic.events import CrossingEvent
from tests.media import numbered_picture, picture_number
from tests.models import spec_of


def depth_of(number, size_wh=(40, 30)):
    """Noise over all sixteen bits."""
    return np.random.default_rng(number).integers(0, 65536, size_wh[::-1], np.uint16)


def steady(count, fps=30):
    return [index / fps for index in range(count)]


class Scripted(Source):
    """Frame n spells n in colour, and has `depth_of(n)`. When live, it gives each frame at its time."""

    def __init__(self, times_s, size_of=lambda number: (160, 120), depth_of=depth_of, **info):
        self.times_s, self.size_of, self.depth_of = times_s, size_of, depth_of
        facts = {"has_depth": True, "duration_s": times_s[-1] + 1 / 30, "frame_count": len(times_s)}
        self.info = SourceInfo("scripted", "scripted", size_of(0), 30.0, **facts | info)
        self.open()

    def open(self):
        self.next, self.started = 0, None

    def read(self):
        number = self.next
        if number == len(self.times_s):
            return None
        self.next += 1
        self.started = self.started or time.monotonic()
        if self.info.live:
            time.sleep(max(0, self.started + self.times_s[number] - time.monotonic()))
        color = numbered_picture(number, self.size_of(number)) if self.info.has_color else None
        return Frame(
            number, self.times_s[number], color, self.depth_of(number) if self.info.has_depth else None
        )

    def seek(self, time_s):
        self.next = int(np.abs(np.subtract(self.times_s, time_s)).argmin())

    def close(self):
        pass


class Reader(Analyzer):
    """Reports `events(number, frame)` for the number that each frame spells."""

    def load(self):
        self.version = "test-1"

    def process(self, frame, upstream):
        events = self.events(picture_number(frame.color_rgb), frame)
        return Result.of(frame, *events) if events else None

    def reset(self):
        pass


class Faces(Reader):
    """A face whose left edge is the frame's number, and which is lost from frame 10 to 14."""

    name, every_frame = "face", True

    def events(self, number, frame):
        if 10 <= number < 15:
            return [FaceEvent(**frame.stamp(), state="lost")]
        return [
            FaceEvent(**frame.stamp(), state="tracked", xyxy=(number, 40, number + 30, 80), confidence=0.9)
        ]


class Traffic(Reader):
    """On every third frame, a bus and a car that is not yet confirmed. The bus crosses at frame 6."""

    name = "vehicles"

    def events(self, number, frame):
        if number % 3:
            return []
        boxes = {(7, "bus"): (number, 10, number + 40, 30), (None, "car"): (100, 90, 110, 100)}
        found = tuple(Vehicle(*who, box, 0.75, box_mask(box, frame.size_wh)) for who, box in boxes.items())
        crossing = CrossingEvent(**frame.stamp(), line=0, id=7, label="bus", direction="in")
        return [VehiclesEvent(**frame.stamp(), objects=found), *[crossing] * (number == 6)]


class Signs(Reader):
    name = "signs"

    def events(self, number, frame):
        span = {"start": round(frame.time_s - 0.4, 3), "end": round(frame.time_s - 0.1, 3)}
        return [SignEvent(**frame.stamp(), **span, label="=1+1", confidence=0.8)] * (number == 18)


def box_mask(xyxy, size_wh):
    pixels = np.zeros(size_wh[::-1], np.uint8, order="F")
    pixels[xyxy[1] : xyxy[3], xyxy[0] : xyxy[2]] = 1
    return Mask(pixels.shape, rle.encode(pixels)["counts"].decode())


def record(folder, source, *analyzers):
    """Records the whole source, and returns the events that the engine published."""
    published = []
    with Engine(source, Options()) as engine:
        engine.enable(*map(spec_of, analyzers))
        engine.results.subscribe("test", lambda item: published.extend(item.result.events))
        recorder = Recorder(engine, folder)
        recorder.start()
        engine.start()
        assert engine.ended.wait(60)
        recorder.stop()
    assert recorder.failure is None, recorder.failure
    return published


def record_everything(folder):
    """One second, with every kind of result."""
    return record(folder, Scripted(steady(30)), Faces, Traffic, Signs)


def opened(folder):
    source = SessionSource(folder)
    source.open()
    return source


def replay(folder):
    with opened(folder) as source:
        return list(source)


def numbers(frames):
    return [picture_number(frame.color_rgb) for frame in frames]
