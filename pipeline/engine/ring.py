"""The ring buffer between the capture thread and everything that reads frames."""

import threading
from collections import deque
from enum import Enum, auto

from pipeline.frame import Frame


class Wake(Enum):
    """Why `Reader.get` came back without a frame."""

    IDLE = auto()  # it was poked, or its time ran out
    END = auto()  # the source has ended and every frame is read; a seek may bring more
    CLOSED = auto()


class Ring:
    """One writer, and a cursor for each reader. It holds only the frames that a reader still wants.

    A lossless ring makes the writer wait for its slowest reader. Otherwise the writer never waits,
    and a reader that falls too far behind skips ahead.
    """

    def __init__(self, lossless: bool) -> None:
        self.lossless = lossless
        self._changed = threading.Condition()
        self._frames: deque[Frame] = deque()
        self._written = 0
        self._ended_at: int | None = None  # `_written` when the source last ran out
        self._readers: list[Reader] = []
        self._closed = False

    @property
    def latest(self) -> Frame | None:
        with self._changed:
            return self._frames[-1] if self._frames else None

    def reader(self, backlog: int, from_latest: bool = False, urgent: bool = False) -> "Reader":
        """A cursor at the next frame, or at the last one written, that may fall `backlog` frames behind.

        While an urgent reader is falling behind, the readers that take only the newest frame get none.
        """
        with self._changed:
            reader = Reader(self, backlog, self._written - (from_latest and bool(self._frames)), urgent)
            self._readers.append(reader)
            return reader

    def put(self, frame: Frame) -> None:
        with self._changed:
            if self.lossless:
                self._changed.wait_for(
                    lambda: self._closed or all(r.waiting < r.backlog for r in self._readers)
                )
            if self._closed:
                return
            self._frames.append(frame)
            self._written += 1
            for reader in self._readers:
                if reader.waiting > reader.backlog:
                    reader._cursor += 1
                    reader.skipped += 1
            wanted = max((reader.waiting for reader in self._readers), default=1)
            while len(self._frames) > wanted:
                self._frames.popleft()
            self._changed.notify_all()

    def end(self) -> None:
        with self._changed:
            self._ended_at = self._written
            self._changed.notify_all()

    def close(self) -> None:
        """No more frames come. Readers may still take those that they have not read."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()


class Reader:
    def __init__(self, ring: Ring, backlog: int, cursor: int, urgent: bool) -> None:
        self.urgent = urgent
        self.backlog = backlog
        self.skipped = 0
        self._ring = ring
        self._cursor = cursor
        self._end_seen: int | None = None
        self._poked = False
        self._detached = False

    @property
    def waiting(self) -> int:
        """How many frames are there to read."""
        return self._ring._written - self._cursor

    def peek(self) -> list[Frame]:
        """The frames that are there to read, which stay so."""
        with self._ring._changed:
            waiting = 0 if self._detached else self.waiting
            return [self._ring._frames[-back] for back in range(waiting, 0, -1)]

    def get(self, timeout_s: float | None = None) -> Frame | Wake:
        ring = self._ring
        with ring._changed:
            ring._changed.wait_for(
                lambda: (
                    self._may_read() or self._poked or self._detached or ring._closed or self._at_new_end()
                ),
                timeout_s,
            )
            self._poked = False
            if self._detached:
                return Wake.CLOSED
            if self._may_read():
                frame = ring._frames[-self.waiting]
                self._cursor += 1
                if ring.lossless or (self.urgent and self.waiting):
                    ring._changed.notify_all()
                return frame
            if self._at_new_end():
                self._end_seen = self._cursor
                return Wake.END
            return Wake.CLOSED if ring._closed else Wake.IDLE

    def _may_read(self) -> bool:
        ring = self._ring
        if self.backlog > 1 or ring._closed or ring._ended_at == ring._written:
            return self.waiting > 0
        pressed = any(r.urgent and r.waiting > max(1, r.backlog // 4) for r in ring._readers)
        return self.waiting > 0 and not pressed

    def _at_new_end(self) -> bool:
        return self._ring._ended_at == self._cursor != self._end_seen

    def poke(self) -> None:
        """Make `get` return now, from another thread."""
        with self._ring._changed:
            self._poked = True
            self._ring._changed.notify_all()

    def close(self) -> None:
        """Give up the frames not yet read. The writer no longer waits for this reader."""
        with self._ring._changed:
            if not self._detached:
                self._detached = True
                self._ring._readers.remove(self)
                self._ring._changed.notify_all()
