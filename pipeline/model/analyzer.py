"""The interface between the engine and a model's algorithm."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Protocol

from pipeline.frame import Frame, Result
from pipeline.options import Options
from pipeline.sources.base import SourceInfo


class Network(Protocol):
    def set_threads(self, threads: int) -> None: ...


class Analyzer(ABC):
    """Turns frames into results. Only its own thread touches it, so what a panel shows travels in those."""

    # Set by `load`:
    version: str = ""  # of its weights, kept in sessions
    provider: str = "CPU"  # what runs it, as shown to users
    notes: Sequence[str] = ()  # what the user is told once it has loaded
    networks: Sequence[Network] = ()  # those that run on `options.threads`, which may change

    def __init__(self, source: SourceInfo, options: Options) -> None:
        """Must be instant: slow work belongs in `load`."""
        self.source = source
        self.options = options

    @abstractmethod
    def load(self) -> None:
        """Import, compile and load whatever is slow."""

    def reconfigure(self, options: Options) -> None:
        """Between two frames, the user has changed an option or the engine this model's threads."""
        self.options = options
        for network in self.networks:
            network.set_threads(options.threads)

    def prefetch(self, frames: Sequence[Frame]) -> None:  # noqa: B027
        """Offline, these are the next frames that `process` will get, so work on them may begin."""

    @abstractmethod
    def process(self, frame: Frame, upstream: Mapping[str, Result]) -> Result | None:
        """Take the next frame; live, frames may have been skipped. None leaves the last result standing.

        `upstream` has the results of the models that the spec `requires` or `uses`.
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

    def close(self) -> None:  # noqa: B027
        """Stop its own threads. It is called last, also after a `load` that failed."""
