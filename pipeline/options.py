"""The choices that a run is made with, from the command line or the window."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Device = Literal["auto", "cpu", "cuda"]
TrackerKind = Literal["default", "paper"]
Line = tuple[float, float, float, float]  # x1, y1, x2, y2

MAX_FPS = 1000.0


@dataclass(frozen=True, slots=True)
class Options:
    # For sources.
    depth: Path | None = None
    calibration: Path | None = None
    fps: float | None = None  # of an image folder, or asked of a webcam
    size_wh: tuple[int, int] | None = None  # asked of a webcam
    # For analyzers.
    track: tuple[float, float, float, float] | None = None  # xyxy
    track_at_s: float = 0.0
    tracker: TrackerKind = "default"
    follow_gesturer: bool = False
    signs: str | None = None  # a shipped vocabulary's name, or a file
    lines: tuple[Line, ...] = ()
    min_score: float | None = None
    vehicle_weights: Path | None = None
    gesturer_weights: Path | None = None
    device: Device = "auto"
    threads: int = 1  # set by the engine: this analyzer's share of the thread budget
    offline: bool = False  # set by the engine: every frame will come, and `Analyzer.foresee` is called
