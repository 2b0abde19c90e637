"""The study file: cameras, the tracks found in their footage, and the user's corrections. It holds no count.

Tracks belong to a piece of a clip, and their times run from that clip's start. So a clip keeps its analysis
when it is renamed, moved in time, or given other neighbours.
"""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Self

import msgspec
import numpy as np
from msgspec import Struct

from calibration.model import Size
from pipeline.errors import KinesightError
from pipeline.events import XYXY
from pipeline.storage import atomic_write
from pipeline.traffic.crossings import Direction
from pipeline.traffic.findings import Findings, Floats
from pipeline.traffic.site import Site
from pipeline.traffic.spans import Span, merged

SUFFIX = ".study"
FORMAT_VERSION = 1
_APPLICATION_ID = 0x4B535459
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS cameras (key TEXT PRIMARY KEY, about TEXT NOT NULL, picture BLOB);
CREATE TABLE IF NOT EXISTS pieces (
    id INTEGER PRIMARY KEY AUTOINCREMENT, clip TEXT NOT NULL, number INTEGER NOT NULL, about TEXT NOT NULL,
    revision INTEGER NOT NULL DEFAULT 0, seen TEXT NOT NULL DEFAULT '[]', blind TEXT NOT NULL DEFAULT '[]',
    UNIQUE (clip, number));
CREATE TABLE IF NOT EXISTS tracks (
    piece INTEGER NOT NULL REFERENCES pieces ON DELETE CASCADE, number INTEGER NOT NULL, votes TEXT NOT NULL,
    travel REAL NOT NULL, carried REAL NOT NULL, points BLOB NOT NULL, thumbnail BLOB,
    PRIMARY KEY (piece, number));
CREATE TABLE IF NOT EXISTS corrections (id INTEGER PRIMARY KEY AUTOINCREMENT, about TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS outputs (command TEXT NOT NULL, digest TEXT NOT NULL);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_POINT = np.dtype("<f8")
_KEPT_OUTPUTS = 50


class StudyError(KinesightError):
    """The study file cannot be read or written."""


class Clip(Struct, frozen=True):
    """A file, or one run of a live camera."""

    key: str  # a file is known by its content
    name: str
    location: bytes | None  # a file's path, which need not be UTF-8
    duration_s: float | None  # None for a live camera
    stated_at: datetime | None = None  # the clock time that it gives for its start
    start_s: float = 0.0  # on the camera's timeline
    skip_s: float = 0.0  # of its start, which the clip before it also shows

    @property
    def path(self) -> Path | None:
        return None if self.location is None else Path(os.fsdecode(self.location))


class Camera(Struct, frozen=True):
    key: str
    name: str
    size_wh: Size
    site: Site
    labels: tuple[str, ...]  # the classes that its tracks may have
    clips: tuple[Clip, ...] = ()  # in order of time
    started_at: datetime | None = None  # the clock time of 0 on its timeline
    edited: bool = False  # its site or start was set in the window, so no command replaces that


class Piece(Struct, frozen=True):
    """A stretch of a clip that is analysed in one go."""

    clip: str
    number: int
    start_s: float
    end_s: float
    lead_s: float = 0.0  # of the footage before it, through which its tracks are joined to the last piece's
    recipe: str = ""  # stands for all else that its tracks depend on
    problems: tuple[str, ...] = ()


class Correction(Struct, frozen=True, omit_defaults=True):
    """It names a vehicle by where that was at a moment, which stays true through any recount or analysis."""

    kind: Literal["delete", "reclassify", "add"]
    clip: str
    time_s: float  # in that clip
    xyxy: XYXY | None = None  # in shares of the picture; one that was added has none
    label: str | None = None
    line: str | None = None  # where one was added
    direction: Direction | None = None
    amends: int | None = None  # the addition that this deletes or reclassifies


@dataclass(frozen=True, slots=True)
class StoredPiece:
    id: int
    revision: int
    about: Piece
    seen: list[Span]
    blind: list[Span]


@dataclass(frozen=True, slots=True)
class StoredTrack:
    number: int
    votes: dict[str, float]
    travel: float
    carried: float
    points: Floats  # rows of `findings.Point`


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def is_study(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX and not path.is_dir()


class Study:
    """Any thread may use it. Each change is one transaction, so a crash leaves it whole."""

    def __init__(self, path: Path, create: bool = False) -> None:
        self.path, self._lock = path, threading.RLock()
        if create:
            path.parent.mkdir(parents=True, exist_ok=True)
        elif not path.is_file():
            raise StudyError(f"{path} does not exist.")
        with self._explained():
            self._db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
            try:
                self._set_up(create)
            except BaseException:
                self._db.close()
                raise

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def save_copy(self, path: Path) -> None:
        if path.exists() and path.samefile(self.path):
            return
        with self._explained(), atomic_write(path) as draft, closing(sqlite3.connect(draft)) as copy:
            self._db.backup(copy)

    def cameras(self) -> list[Camera]:
        return self._decoded(Camera, "SELECT about FROM cameras ORDER BY rowid")

    def camera(self, key: str) -> Camera | None:
        return next(iter(self._decoded(Camera, "SELECT about FROM cameras WHERE key = ?", key)), None)

    def keep_camera(self, camera: Camera, picture: bytes | None = None) -> None:
        self._run(
            "INSERT INTO cameras VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE "
            "SET about = excluded.about, picture = coalesce(excluded.picture, picture)",
            *(camera.key, _json(camera), picture),
        )

    def picture(self, camera: str) -> bytes | None:
        """A JPEG of the camera's view."""
        return next((row[0] for row in self._run("SELECT picture FROM cameras WHERE key = ?", camera)), None)

    def add(self, piece: Piece, findings: Findings, replacing: bool = False) -> None:
        """Adds findings to those that the piece has, or puts them in their place."""
        where = piece.clip, piece.number
        with self._transaction() as db:
            if replacing:
                db.execute("DELETE FROM pieces WHERE clip = ? AND number = ?", where)
            db.execute("INSERT OR IGNORE INTO pieces (clip, number, about) VALUES (?, ?, '')", where)
            key, *held = db.execute(
                "SELECT id, seen, blind FROM pieces WHERE clip = ? AND number = ?", where
            ).fetchone()
            seen, blind = (msgspec.json.decode(text, type=list[Span]) for text in held)
            db.execute(
                "UPDATE pieces SET about = ?, revision = revision + 1, seen = ?, blind = ? WHERE id = ?",
                (
                    _json(piece),
                    _json(merged(seen + findings.seen)),
                    _json(merged(blind + findings.blind)),
                    key,
                ),
            )
            for number, trace in findings.traces.items():
                points, thumbnail = db.execute(
                    "SELECT points, thumbnail FROM tracks WHERE piece = ? AND number = ?", (key, number)
                ).fetchone() or (b"", None)
                points += np.array(trace.points, _POINT).tobytes()
                facts = _json(trace.votes), trace.travel, trace.carried
                db.execute(
                    "INSERT OR REPLACE INTO tracks VALUES (?, ?, ?, ?, ?, ?, ?)",
                    (key, number, *facts, points, trace.thumbnail or thumbnail),
                )

    def pieces(self, clip: str) -> list[StoredPiece]:
        decode = msgspec.json.decode
        with self._explained():
            return [
                StoredPiece(
                    key, revision, decode(about, type=Piece), *(decode(s, type=list[Span]) for s in spans)
                )
                for key, revision, about, *spans in self._run(
                    "SELECT id, revision, about, seen, blind FROM pieces WHERE clip = ? ORDER BY number", clip
                )
            ]

    def tracks(self, piece: int) -> list[StoredTrack]:
        query = "SELECT number, votes, travel, carried, points FROM tracks WHERE piece = ? ORDER BY number"
        votes_of = msgspec.json.Decoder(dict[str, float]).decode
        with self._explained():
            return [
                StoredTrack(
                    number, votes_of(votes), travel, carried, np.frombuffer(data, _POINT).reshape(-1, 6)
                )
                for number, votes, travel, carried, data in self._run(query, piece)
            ]

    def thumbnail(self, tracks: Sequence[tuple[int, int]]) -> bytes | None:
        """The best picture of a vehicle, whose tracks are given by piece and number."""
        query = "SELECT thumbnail FROM tracks WHERE piece = ? AND number = ? AND thumbnail IS NOT NULL"
        return max((row[0] for track in tracks for row in self._run(query, *track)), key=len, default=None)

    def corrections(self, camera: Camera) -> dict[int, Correction]:
        """By number, in the order that they were made."""
        with self._explained():
            rows = self._run("SELECT id, about FROM corrections ORDER BY id")
            every = {key: msgspec.json.decode(about, type=Correction) for key, about in rows}
        clips = {clip.key for clip in camera.clips}
        return {key: correction for key, correction in every.items() if correction.clip in clips}

    def correct(self, correction: Correction, number: int | None = None) -> int:
        """Makes a correction, or rewrites the one with that number."""
        with self._transaction() as db:
            row = db.execute("INSERT OR REPLACE INTO corrections VALUES (?, ?)", (number, _json(correction)))
            return int(row.lastrowid or 0)

    def take_back(self, number: int) -> None:
        self._run("DELETE FROM corrections WHERE id = ?", number)

    def note_output(self, command: str, digest: str) -> None:
        """A command may replace a file that it wrote itself, for as long as nobody has changed that."""
        with self._transaction() as db:
            db.execute("INSERT INTO outputs VALUES (?, ?)", (command, digest))
            db.execute(
                "DELETE FROM outputs WHERE command = ?1 AND rowid NOT IN "
                "(SELECT rowid FROM outputs WHERE command = ?1 ORDER BY rowid DESC LIMIT ?2)",
                (command, _KEPT_OUTPUTS),
            )

    def wrote(self, command: str, digest: str) -> bool:
        return bool(self._run("SELECT 1 FROM outputs WHERE command = ? AND digest = ?", command, digest))

    def _set_up(self, create: bool) -> None:
        ((owner,),), ((version,),) = self._run("PRAGMA application_id"), self._run("PRAGMA user_version")
        if create and not owner and not self._run("SELECT 1 FROM sqlite_master"):
            self._db.executescript(_SCHEMA)
        elif owner != _APPLICATION_ID:
            raise StudyError(f"{self.path} is not a study, and is left alone.")
        elif version > FORMAT_VERSION:
            raise StudyError(f"{self.path} is a study from a later release. Upgrade Kinesight.")
        self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON;")

    def _run(self, query: str, *values: object) -> list[Any]:
        with self._explained():
            return self._db.execute(query, values).fetchall()

    def _decoded(self, kind: Any, query: str, *values: object) -> list[Any]:
        with self._explained():
            return [msgspec.json.decode(text, type=kind) for (text,) in self._run(query, *values)]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._explained(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield self._db

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, msgspec.DecodeError) as error:
            raise StudyError(f"the study {self.path} cannot be used: {error}.") from error
