"""A session's own time, which starts at zero and only rises, whatever the source does."""

from array import array
from bisect import bisect_right
from dataclasses import dataclass

from msgspec.structs import replace

from pipeline.events import Event
from pipeline.frame import Frame, Position, Result
from pipeline.sessions.format import to_ms


@dataclass(slots=True)
class _Shot:
    """The frames between two breaks in time."""

    shift_s: float  # added to the source's times
    first_ms: int
    end_ms: int | None = None  # the last time that belongs to it, once the next shot has begun


class SessionClock:
    """After a seek or a loop it goes on by one frame. A camera's stalls and absences keep their length."""

    def __init__(self, fps: float, live: bool) -> None:
        self.times_ms = array("q")
        self.reached: Position | None = None
        self._interval_s, self._live = 1 / fps, live
        self._shots: dict[int, _Shot] = {}  # by the engine's epoch

    @property
    def shot(self) -> int:
        return len(self._shots) - 1

    def advance(self, frame: Frame) -> int:
        """Takes the next frame, and returns its time in the session."""
        earliest_ms = self.times_ms[-1] + 1 if self.times_ms else 0
        if frame.epoch not in self._shots:
            self._begin_shot(frame, earliest_ms)
        self.times_ms.append(max(earliest_ms, to_ms(frame.time_s + self._shots[frame.epoch].shift_s)))
        self.reached = frame.position
        return self.times_ms[-1]

    def time_of(self, frame: Frame) -> float:
        """Where a frame of the run lies in the session. Any thread may ask."""
        if shot := self._shots.get(frame.epoch):
            return max(0, to_ms(frame.time_s + shot.shift_s)) / 1000
        return self.times_ms[-1] / 1000 if self.times_ms else 0.0

    def restamp(self, result: Result) -> list[Event]:
        """The events with the session's frame numbers and times; none if they are older than the session.

        An event of a frame that was dropped keeps its time, and takes the number of the frame before.
        """
        shot = self._shots.get(result.position.epoch)
        if shot is None or (time_ms := to_ms(result.time_s + shot.shift_s)) < 0:
            return []
        time_ms = max(shot.first_ms, time_ms if shot.end_ms is None else min(time_ms, shot.end_ms))
        number = bisect_right(self.times_ms, time_ms) - 1

        def convert(time_s: float) -> float:
            return max(shot.first_ms, to_ms(time_s + shot.shift_s)) / 1000

        return [replace(event.retimed(convert), frame=number, time=time_ms / 1000) for event in result.events]

    def _begin_shot(self, frame: Frame, earliest_ms: int) -> None:
        shift_s = -frame.time_s
        if self.reached is not None:
            before = self._shots[self.reached.epoch]
            goes_on = self._live or frame.index == self.reached.frame + 1  # as at a change of size
            shift_s = before.shift_s if goes_on else shift_s + self.times_ms[-1] / 1000 + self._interval_s
            before.end_ms = max(earliest_ms, to_ms(frame.time_s + shift_s)) - 1
        self._shots[frame.epoch] = _Shot(shift_s, max(earliest_ms, to_ms(frame.time_s + shift_s)))
