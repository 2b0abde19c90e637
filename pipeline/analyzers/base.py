"""The interface between the engine and a model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from pipeline.frame import Frame, Result
from pipeline.options import Options
from pipeline.sources.base import SourceInfo


class Analyzer(ABC):
    """Turns frames into results. After `__init__`, only its own thread touches it."""

    name: ClassVar[str]
    reads: ClassVar[tuple[str, ...]] = ()  # analyzers whose results it wants, when they are on
    every_frame: ClassVar[bool] = False  # fast enough that each frame waits for it before it is shown

    version: str = ""  # of its weights, kept in sessions; set by `load`
    provider: str = "CPU"  # what runs it, as shown to users; set by `load`

    def __init__(self, source: SourceInfo, options: Options) -> None:
        """Must be instant: slow work belongs in `load`."""
        self.source = source
        self.options = options

    @classmethod
    def refusal(cls, source: SourceInfo, options: Options) -> str | None:
        """Why this source cannot feed the model and what to do about it, or None if it can."""
        return None

    @abstractmethod
    def load(self) -> None:
        """Import, compile and load whatever is slow."""

    def foresee(self, frames: Sequence[Frame]) -> None:  # noqa: B027
        """Offline, these are the next frames that `process` will get, so work on them may begin."""

    @abstractmethod
    def process(self, frame: Frame, upstream: Mapping[str, Result]) -> Result | None:
        """Take the next frame; live, frames may have been skipped. None leaves the last result standing.

        `upstream` has the results of the analyzers in `reads`: offline for this frame, live the latest.
        """

    @abstractmethod
    def reset(self) -> None:
        """A break in time (a seek, a loop, a reconnection, a new frame size) comes before the next frame."""

    def finish(self, last: Frame) -> Result | None:
        """The source has ended: report whatever was still open."""
        return None

    def summary(self) -> str | None:
        """A line for the end of `kinesight run`."""
        return None
