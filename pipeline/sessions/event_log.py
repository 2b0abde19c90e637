"""A session's events. Only where each one lies is held in memory; they are read when they are wanted."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from operator import or_
from pathlib import Path
from typing import BinaryIO

import msgspec
import numpy as np
from numpy.typing import NDArray

from pipeline.events import Event
from pipeline.model import registry
from pipeline.sessions.format import EVENTS, LAST_S, read_lines
from pipeline.sessions.held_folder import HeldFolder


class _Typed(msgspec.Struct):
    type: str


@dataclass(frozen=True, slots=True)
class Series:
    """The events of one type, in order of time."""

    kind: type[Event]
    times_ms: NDArray[np.int64]
    at: NDArray[np.int64]  # the byte where each starts
    present: NDArray[np.bool_]  # each one's `Event.present`

    def between(self, first_ms: int, last_ms: int) -> slice:
        return slice(
            int(self.times_ms.searchsorted(first_ms)), int(self.times_ms.searchsorted(last_ms, "right"))
        )


class EventLog:
    def __init__(self, folder: HeldFolder, problems: list[str]) -> None:
        self._folder = folder
        path = self.path
        self.series: dict[str, Series] = {}  # by type
        self._kinds = registry.event_types()
        self._decode = msgspec.json.Decoder(reduce(or_, self._kinds.values()), strict=False).decode
        if not path.is_file():
            problems.append(f"{path.name} is missing, so there are no stored results.")
            return
        numbers: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))
        for at, event in read_lines(path, self._decode_known, problems):
            if event is not None:
                numbers[event.type_name()].extend((round(event.time * 1000), at, event.present))
        for name, flat in numbers.items():
            rows = np.frombuffer(flat, np.int64).reshape(-1, 3)
            rows = rows[np.argsort(rows[:, 0], kind="stable")]
            # A paused frame may be analysed again, and then its last result stands.
            if not self._kinds[name].occurrence:
                rows = rows[np.append(np.diff(rows[:, 0]) > 0, True)]
            self.series[name] = Series(
                self._kinds[name], rows[:, 0].copy(), rows[:, 1].copy(), rows[:, 2].astype(bool)
            )

    @property
    def path(self) -> Path:
        return self._folder.locate() / EVENTS

    def events(self, *types: str, first_ms: int = 0, last_ms: int = 2**62) -> Iterator[Event]:
        """The events of these types, or of all, in order of time and then of writing."""
        chosen = [
            (series, series.between(first_ms, last_ms))
            for name, series in self.series.items()
            if name in types or not types
        ]
        if chosen:
            times_ms = np.concatenate([series.times_ms[span] for series, span in chosen])
            at = np.concatenate([series.at[span] for series, span in chosen])
            with self.path.open("rb") as file:
                yield from self.read(file, at[np.lexsort((at, times_ms))])

    def read(self, file: BinaryIO, starts: Iterable[int]) -> Iterator[Event]:
        """The events that start at these bytes of the open log."""
        for at in starts:
            file.seek(at)
            with suppress(
                msgspec.DecodeError, UnicodeDecodeError
            ):  # the file has changed since it was opened
                yield self._decode(file.readline())

    def _decode_known(self, line: bytes) -> Event | None:
        """None for a type of event that a later release added."""
        try:
            event: Event = self._decode(line)
        except msgspec.ValidationError:
            if msgspec.json.decode(line, type=_Typed).type in self._kinds:
                raise
            return None
        if not 0 <= event.time <= LAST_S:
            raise msgspec.ValidationError(f"{event.time:g} is no time in a session")
        return event
