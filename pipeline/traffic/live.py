"""Writes a live camera's findings to a study as they come."""

import secrets
import threading
from datetime import datetime

from msgspec.structs import replace

from pipeline.traffic.findings import Collector, Findings
from pipeline.traffic.study import Camera, Clip, Piece, Study

COMMIT_S = 1.0
_PIECE_S = 300.0  # a recount reads the last piece again, so that must stay short


class LiveLog:
    """One run of a tracker, as a new clip of `camera`, which is to be kept in the study.

    `add` and `commit` may be on two threads.
    """

    def __init__(self, camera: Camera, study: Study, started_at: datetime | None) -> None:
        """`started_at` is the clock time of the source's time 0. Without it, this is the only clip."""
        origin = (camera.started_at or started_at) if started_at else None
        start_s = (started_at - origin).total_seconds() if started_at and origin else 0.0
        self._clip = Clip(secrets.token_hex(16), camera.name, None, None, started_at, start_s)
        self.camera = replace(
            camera, started_at=origin, clips=(*(camera.clips if origin else ()), self._clip)
        )
        self._study, self._collector, self._lock = study, Collector(), threading.Lock()

    def add(self, findings: Findings) -> None:
        with self._lock:
            self._collector.add(findings)

    def commit(self) -> bool:
        """Whether there was anything to write."""
        with self._lock:
            findings = self._collector.take()
        if not findings.seen:
            return False
        number = int(findings.seen[0][0] // _PIECE_S)
        self._study.add(Piece(self._clip.key, number, number * _PIECE_S, (number + 1) * _PIECE_S), findings)
        return True
