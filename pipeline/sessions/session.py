"""A session on disk, opened as far as its files allow."""

from functools import lru_cache
from pathlib import Path

import msgspec

from calibration.model import FORMAT_VERSION as CALIBRATION_VERSION
from calibration.model import Calibration
from pipeline.sessions.event_log import EventLog
from pipeline.sessions.format import (
    COLOR,
    DEPTH,
    HEADER,
    LABELS,
    Header,
    SessionError,
    TooNew,
    is_session,
    read_json,
    video_name,
)
from pipeline.sessions.frame_table import FrameTable
from pipeline.sessions.held_folder import HeldFolder
from pipeline.sessions.video_reader import video_files
from pipeline.text import typed_path


class Session:
    """It never changes, holds no file open and alters none, so threads share it. Use `open_session`."""

    def __init__(self, folder: Path) -> None:
        self.held = HeldFolder(folder)
        self.problems: list[str] = []  # what is missing or damaged, in words for the user
        self.header = self._read_header()
        self.calibration = self._read_calibration()
        found = {kind: video_files(folder, kind) for kind in (COLOR, DEPTH)}
        self.videos = {kind: files for kind, files in found.items() if files}
        for kind, recorded in ((COLOR, self.header.source.has_color), (DEPTH, self.header.source.has_depth)):
            if recorded and 0 not in found[kind]:
                self.problems.append(f"{video_name(kind, 0)} is missing.")
        self.frames = FrameTable(self.held, self.videos, self.problems)
        self.log = EventLog(self.held, self.problems)
        self.fps = self.header.source.fps
        self.duration_s = int(self.frames.times_ms[-1]) / 1000 + 1 / self.fps if len(self.frames) else 0.0

    @property
    def folder(self) -> Path:
        """Where it is now, also after a change of name. Raises FolderGone."""
        return self.held.locate()

    @property
    def dropped(self) -> int:
        return self.header.ended.dropped if self.header.ended else int(self.frames.dropped.sum())

    def _read_header(self) -> Header:
        try:
            return read_json(self.folder / HEADER, Header)
        except TooNew:
            raise
        except FileNotFoundError:
            cause = f"{HEADER} is missing."
        except SessionError as error:
            cause = str(error)
        self.problems.append(f"{cause} The source and its calibration are unknown.")
        return Header()

    def _read_calibration(self) -> Calibration | None:
        try:
            calibration = msgspec.convert(self.header.calibration, Calibration | None, strict=False)
        except msgspec.ValidationError as error:
            self.problems.append(f"The calibration in {HEADER} is left out: {error}.")
            return None
        if calibration is not None and calibration.version > CALIBRATION_VERSION:
            self.problems.append(f"The calibration in {HEADER} is left out: it needs a later release.")
            return None
        return calibration


def session_folder(path: Path | str) -> Path:
    """The folder of a session that is named by its folder or by its `session.json`."""
    path = typed_path(path)
    if not is_session(path):
        cause = f"is not a session: it is no folder with a {HEADER}" if path.exists() else "does not exist"
        raise SessionError(f"{path} {cause}.")
    return (path if path.is_dir() else path.parent).resolve()


def open_session(path: Path | str) -> Session:
    """The replay, its timeline and an export share one reading, for as long as the files stay the same."""
    folder = session_folder(path)
    states = {
        file.name: file.stat() for file in folder.glob("[!.]*") if file.is_file() and file.name != LABELS
    }
    return _open(folder, frozenset((name, s.st_size, s.st_mtime_ns) for name, s in states.items()))


@lru_cache(maxsize=1)
def _open(folder: Path, _state: object) -> Session:
    return Session(folder)
