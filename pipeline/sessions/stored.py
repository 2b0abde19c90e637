"""The stored results that belong on a frame."""

from collections import defaultdict
from typing import BinaryIO

from pipeline.events import ActionEvent
from pipeline.frame import Position, Result
from pipeline.model import registry
from pipeline.sessions.event_log import EventLog, Series


class StoredResults:
    """The last result of each analyzer, unless a break in time or the user has ended it since."""

    def __init__(self, log: EventLog) -> None:
        self._log = log
        self._series: defaultdict[str, list[Series]] = defaultdict(list)
        for name, spec in registry.event_models().items():
            if name in log.series:
                self._series[spec.name].append(log.series[name])
        self._stops_ms: defaultdict[str, list[int]] = defaultdict(list)
        for event in log.events("action"):
            if isinstance(event, ActionEvent) and (model := registry.model_stopped(event)):
                self._stops_ms[model].append(round(event.time * 1000))
        self._file: BinaryIO | None = log.path.open("rb") if self._series else None
        self._last: dict[str, tuple[int, Result | None]] = {}

    def at(self, time_ms: int, shot: int, shot_start_ms: int) -> dict[str, Result]:
        results = {}
        for name, all_series in self._series.items():
            made_ms = max(_last_ms(series, time_ms) for series in all_series)
            if made_ms < shot_start_ms or any(made_ms <= stop < time_ms for stop in self._stops_ms[name]):
                continue
            if name not in self._last or self._last[name][0] != made_ms:
                self._last[name] = made_ms, self._read(all_series, made_ms, shot)
            if result := self._last[name][1]:
                results[name] = result
        return results

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def _read(self, all_series: list[Series], time_ms: int, shot: int) -> Result | None:
        assert self._file is not None
        starts = sorted(at for series in all_series for at in series.at[series.between(time_ms, time_ms)])
        events = tuple(self._log.read(self._file, starts))
        return Result(Position(shot, events[0].frame), time_ms / 1000, events) if events else None


def _last_ms(series: Series, time_ms: int) -> int:
    count = series.times_ms.searchsorted(time_ms, "right")
    return int(series.times_ms[count - 1]) if count else -1
