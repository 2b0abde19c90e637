"""Writes the files of a session as things happen."""

import threading
from contextlib import ExitStack, closing, suppress
from datetime import datetime, timedelta
from importlib.metadata import version
from pathlib import Path

import msgspec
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
    SourceFacts,
)
from pipeline.sessions.held_folder import FolderGone, HeldFolder
from pipeline.sessions.late_file import LateFile
from pipeline.sessions.video_writer import VideoWriter
from pipeline.sources.base import SourceInfo
from pipeline.storage import json_bytes, write_json

_CLOCK_SLACK_S = 0.1


class SessionWriter:
    """One thread writes, and nothing waits for the end.

    A video holds a frame back until the next one comes. So the folder is made only at the second frame,
    or on closing, and never holds a session without a frame to show.
    """

    def __init__(self, folder: Path, info: SourceInfo) -> None:
        self.folder = HeldFolder(folder)
        self.clock = SessionClock(info.fps, info.live)
        self.frames = 0
        self._landed = False
        self._info = info
        self._first_s = 0.0  # the source's time of the first frame
        self._files: list[LateFile] = []
        self._open = ExitStack()
        self._table = self._open.enter_context(closing(self._create(FRAMES)))
        self._events = self._open.enter_context(closing(self._create(EVENTS)))
        self._color = self._open.enter_context(
            closing(VideoWriter(COLOR, info.fps, self._create, info.pixel_aspect))
        )
        self._depth = self._open.enter_context(closing(VideoWriter(DEPTH, info.fps, self._create)))
        self._saving = threading.Lock()
        self._saved: Header | None = None
        self._header = Header(
            kinesight=version("kinesight"),
            source=SourceFacts(**{name: getattr(info, name) for name in SourceFacts.__struct_fields__}),
            calibration=msgspec.to_builtins(info.calibration),
        )

    @property
    def on_disk(self) -> bool:
        """Whether the session can be opened from `folder.path`."""
        try:
            self.check_folder()
        except FolderGone:
            return False
        return self._landed

    @property
    def duration_s(self) -> float:
        return self.clock.times_ms[self.frames - 1] / 1000 + 1 / self._info.fps if self.frames else 0.0

    def write_frame(self, frame: Frame, dropped: int = 0) -> None:
        if not self.frames:
            self._first_s = frame.time_s
            filmed_at = self._info.started_at and self._info.started_at + timedelta(seconds=frame.time_s)
            self._header = replace(
                self._header, recorded_at=datetime.now().astimezone(), started_at=filmed_at
            )
        time_ms = self.clock.advance(frame)
        if self._header.started_at and abs(frame.time_s - self._first_s - time_ms / 1000) > _CLOCK_SLACK_S:
            # After a seek or a loop, the session's times no longer tell the time of day.
            self._header = replace(self._header, started_at=None)
        color_at = self._color.write(frame.color_rgb, time_ms)
        depth_at = self._depth.write(frame.depth_mm, time_ms)
        row = FrameRow(self.frames, time_ms / 1000, self.clock.shot, dropped, color_at, depth_at, frame.file)
        self._table.write(msgspec.json.encode(row) + b"\n")
        self.frames += 1
        if self.frames == 2:
            self._land()

    def write_result(self, result: Result) -> None:
        """Its frame, or a later one, must be written already."""
        self._events.write(b"".join(map(encode_line, self.clock.restamp(result))))

    def note_models(self, models: dict[str, ModelFacts]) -> None:
        """Keeps the header up with the models that have run."""
        if self._header.models != models:
            self._header = replace(self._header, models=models)

    def check_folder(self) -> None:
        """Raises FolderGone. Writing to a deleted file succeeds, so nothing else tells."""
        # It looks twice, since the folder may be renamed between being found and being looked into.
        if self._landed and not any((self.folder.locate() / FRAMES).exists() for _ in range(2)):
            raise FolderGone(f"the files in {self.folder.path} were moved or deleted.")

    def sync(self) -> None:
        """Makes what is written outlast a power cut. It may be slow, so another thread may call it."""
        for file in self._files:
            file.sync()
        with suppress(OSError, FolderGone):  # the writing thread meets the same fault, and reports it
            self._save_header()

    def close(self, dropped: int = 0, failure: str | None = None) -> None:
        self._open.close()
        if self.frames == 1:
            self._land()
        self._header = replace(
            self._header, ended=Ending(self.frames, dropped, round(self.duration_s, 3), failure)
        )
        self._save_header()

    def _create(self, name: str) -> LateFile:
        file = LateFile(name)
        if self._landed:
            file.land(self.folder.locate())
            self._files = [other for other in self._files if not other.closed]
        self._files = [*self._files, file]
        return file

    def _land(self) -> None:
        """All at once: nothing here waits for the disk."""
        header = LateFile(HEADER)
        header.write(json_bytes(self._header))
        header.close()
        folder = self.folder.create()
        for file in (header, *self._files):  # of two recorders with one folder, the second fails here
            file.land(folder)
        self._landed = True

    def _save_header(self) -> None:
        with self._saving:
            self.check_folder()
            if self._landed and (header := self._header) != self._saved:
                write_json(self.folder.path / HEADER, header)
                self._saved = header
