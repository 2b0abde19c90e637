"""What an export is asked to do, and how it reports and is cancelled."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipeline.events import Event
from pipeline.frame import Scene
from pipeline.sessions.labels import Label
from pipeline.sessions.session import Session

# Gives the scene as RGB, with its overlay and these labels drawn in, at the size (width, height) asked for.
Paint = Callable[[Scene, Sequence[Label], tuple[int, int]], NDArray[np.uint8]]
# Is told how many frames are done, and of how many. It cancels the export by raising.
Progress = Callable[[int, int], None]


@dataclass(frozen=True, slots=True)
class Job:
    session: Session
    frames: range  # not empty
    labels: Sequence[Label]
    progress: Progress
    problems: list[str]  # the exporter adds what it had to leave out
    paint: Paint | None = None

    @property
    def first_ms(self) -> int:
        return int(self.session.frames.times_ms[self.frames[0]])

    @property
    def last_ms(self) -> int:
        """The last millisecond before the frame that follows the chosen ones."""
        times_ms = self.session.frames.times_ms
        return int(times_ms[self.frames.stop]) - 1 if self.frames.stop < len(times_ms) else 2**62

    def reach(self, index: int) -> None:
        self.progress(min(max(0, index - self.frames.start), len(self.frames)), len(self.frames))

    def events(self, *types: str) -> Iterator[Event]:
        """The events of the chosen frames. Reading them reports the progress."""
        for event in self.session.log.events(*types, first_ms=self.first_ms, last_ms=self.last_ms):
            self.reach(event.frame)
            yield event

    def note_lost(self, count: int) -> None:
        if count:
            self.problems.append(f"{count} frames cannot be decoded, and are left out.")
