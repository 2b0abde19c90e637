"""How a run ended."""

from dataclasses import dataclass
from enum import Enum


class Outcome(Enum):
    FINISHED = "finished"  # the source ran out, and nothing failed
    STOPPED = "stopped"  # it was ended before the source did
    FAILED = "failed"  # the source, a model or a consumer failed, even if the rest went on to the end


@dataclass(frozen=True, slots=True)
class Report:
    outcome: Outcome
    frames: int  # that went through the engine
    time_s: float  # the source's time of the last of them
    cause: str | None = None  # the first failure
