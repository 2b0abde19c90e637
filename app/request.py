"""What the command line asked for, in the form that the window and `run` both take."""

from dataclasses import dataclass, field
from pathlib import Path

from pipeline.options import Options


@dataclass(frozen=True, slots=True)
class Request:
    source: str | None = None
    options: Options = field(default_factory=Options)
    models: tuple[str, ...] | None = None  # None: none for `run`, and the remembered ones in the window
    record: Path | None = None
    realtime: bool = False
    osc: tuple[str, int] | None = None
    full_screen: bool = False
