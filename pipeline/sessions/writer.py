"""Writes the files of a session as things happen."""

import os
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from datetime import datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from typing import BinaryIO

import msgspec
import platformdirs
from msgspec.structs import replace

from pipeline.events import encode_line
from pipeline.frame import Frame, Result
from pipeline.sessions.clock import SessionClock
from pipeline.sessions.format import (
    COLOR,
    DEPTH,
    EVENTS,
    FRAMES,
    HEADER,
    Ending,
    FrameRow,
    Header,
    ModelFacts,
    SessionError,
    SourceFacts,
    write_json,
)
from pipeline.sessions.video_writer import VideoWriter
from pipeline.sources.base import SourceInfo


def default_home() -> Path:
    return platformdirs.user_videos_path() / "Kinesight"


def dated_folder(home: Path) -> Path:
    """A name for a new session in that folder."""
    name = datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    folder, attempt = home / name, 1
    while folder.exists():
        attempt += 1
        folder = home / f"{name}_{attempt}"
    return folder


def nearest_existing(path: Path) -> Path:
    return next(place for place in (path, *path.absolute().parents) if place.exists())


def check_new_folder(folder: Path) -> None:
    """Raises unless the folder is missing or empty, and can be written."""
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
            raise SessionError(f"{folder} already exists, and is never overwritten. Name a new folder.")
        tempfile.TemporaryFile(dir=nearest_existing(folder)).close()
    except OSError as error:
        raise SessionError(f"cannot write to {folder}: {error.strerror}.") from error


class SessionWriter:
    """One thread writes. Nothing is on disk before the first frame, and nothing waits for the last."""

    def __init__(self, folder: Path, info: SourceInfo) -> None:
        self.folder = folder
        self.clock = SessionClock(info.fps, info.live)
        self.frames = 0
        self._info = info
        self._files: list[BinaryIO] = []
        self._open = ExitStack()
        self._header: Header | None = None

    @property
    def duration_s(self) -> float:
        return self.clock.times_ms[self.frames - 1] / 1000 + 1 / self._info.fps if self.frames else 0.0

    def write_frame(self, frame: Frame, dropped: int = 0) -> None:
        if self._header is None:
            self._begin(frame)
        time_ms = self.clock.advance(frame)
        color_at = self._color.write(frame.color_rgb, time_ms)
        depth_at = self._depth.write(frame.depth_mm, time_ms)
        row = FrameRow(self.frames, time_ms / 1000, self.clock.shot, dropped, color_at, depth_at, frame.file)
        self._table.write(msgspec.json.encode(row) + b"\n")
        self._table.flush()
        self.frames += 1

    def write_result(self, result: Result) -> None:
        """Its frame, or a later one, must be written already."""
        self._events.write(b"".join(map(encode_line, self.clock.restamp(result))))
        self._events.flush()

    def note(self, info: SourceInfo, models: Mapping[str, ModelFacts]) -> None:
        """Keeps the header up with the calibration, and with the models that have run."""
        if header := self._header:
            calibration = msgspec.to_builtins(info.calibration)
            self._save(replace(header, calibration=calibration, models={**header.models, **models}))

    def sync(self) -> None:
        """Makes what is written outlast a power cut. It may be slow, so another thread may call it."""
        for file in self._files:
            with suppress(OSError, ValueError):  # it was closed meanwhile, or the file system cannot
                os.fsync(file.fileno())

    def close(self, dropped: int = 0, failure: str | None = None) -> None:
        self._open.close()
        if self._header is not None:
            ending = Ending(self.frames, dropped, round(self.duration_s, 3), failure)
            self._save(replace(self._header, ended=ending))

    def _begin(self, first: Frame) -> None:
        info = self._info
        self.folder.mkdir(parents=True, exist_ok=True)
        # Created exclusively, so two recorders that were given one folder cannot both have it.
        self._table = self._open.enter_context(self._create(FRAMES))
        self._events = self._open.enter_context(self._create(EVENTS))
        self._color = VideoWriter(COLOR, info.fps, self._create)
        self._depth = VideoWriter(DEPTH, info.fps, self._create)
        self._open.callback(self._color.close)
        self._open.callback(self._depth.close)
        header = Header(
            kinesight=version("kinesight"),
            recorded_at=datetime.now().astimezone(),
            started_at=info.started_at and info.started_at + timedelta(seconds=first.time_s),
            source=SourceFacts(**{name: getattr(info, name) for name in SourceFacts.__struct_fields__}),
            calibration=msgspec.to_builtins(info.calibration),
        )
        self._save(header)

    def _create(self, name: str) -> BinaryIO:
        file = (self.folder / name).open("xb")
        self._files = [*(other for other in self._files if not other.closed), file]
        return file

    def _save(self, header: Header) -> None:
        if header != self._header:
            write_json(self.folder / HEADER, header)
            self._header = header
