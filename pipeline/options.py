"""The choices that a run is made with, from the command line or the window."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path
from typing import Any, Generic, Literal, Self, TypeVar

Device = Literal["auto", "cpu", "cuda"]
T = TypeVar("T")

MAX_FPS = 1000.0


class Scope(Enum):
    """How long an option's value stays true."""

    ALWAYS = auto()
    SOURCE = auto()  # such as a place in the picture: it is dropped when another source opens
    MOMENT = auto()  # such as a box on one frame: it is also dropped when its model starts later in a run


@dataclass(frozen=True, slots=True, eq=False)
class Option(Generic[T]):
    """An option of one model: its form on the command line, and the key to its value in `Options`."""

    flag: str
    default: T
    help: str
    metavar: str | None = None
    typed_as: Any = str  # str, float, int, bool, Path, a Literal, or list[str] if it may be repeated
    parse: Callable[[Any], T] | None = None  # from what was typed; raises ValueError with the cause
    bounds: tuple[float | None, float | None] = (None, None)
    scope: Scope = Scope.ALWAYS
    timeless: tuple[T, ...] = ()  # the values of a MOMENT option that hold at any moment
    needs: str | None = None  # `run` warns when the option is given and this model is off


@dataclass(frozen=True, slots=True)
class Options:
    """A model's own option is read as `options[OPTION]`, and changed with `options.set(OPTION, value)`."""

    # For sources.
    depth: Path | None = None
    calibration: Path | None = None
    fps: float | None = None  # of an image folder, or asked of a webcam
    size_wh: tuple[int, int] | None = None  # asked of a webcam

    # For analyzers.
    device: Device = "auto"
    threads: int = 1  # set by the engine: this analyzer's share of the thread budget
    offline: bool = False  # set by the engine: every frame will come, and `Analyzer.prefetch` is called
    values: Mapping[Option[Any], Any] = field(default_factory=dict)

    def __getitem__(self, option: Option[T]) -> T:
        value: T = self.values.get(option, option.default)
        return value

    def given(self, option: Option[Any]) -> bool:
        return bool(self[option] != option.default)

    def set(self, option: Option[T], value: T) -> Self:
        return replace(self, values={**self.values, option: value})

    def later(self) -> Self:
        """The options for the same source at a later moment."""
        lasting = {o: v for o, v in self.values.items() if o.scope is not Scope.MOMENT or v in o.timeless}
        return replace(self, values=lasting)

    def for_another_source(self) -> "Options":
        lasting = {option: value for option, value in self.values.items() if option.scope is Scope.ALWAYS}
        return Options(device=self.device, values=lasting)
