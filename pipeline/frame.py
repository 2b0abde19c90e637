"""The values that travel through the engine: frames in, results out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Self, TypedDict, TypeVar

from pipeline.events import Event
from pipeline.text import printable

if TYPE_CHECKING:  # specs import this module, and `--help` imports them
    import numpy as np
    from numpy.typing import NDArray

E = TypeVar("E", bound=Event)

MAX_PIXEL_ASPECT = 8.0


def in_square_pixels(size_wh: tuple[int, int], pixel_aspect: float) -> tuple[int, int]:
    """The size at which a picture looks right, with neither side made smaller."""
    return round(size_wh[0] * max(1, pixel_aspect)), round(size_wh[1] / min(1, pixel_aspect))


class Position(NamedTuple):
    """Where a frame stands in a run. Later frames compare greater, also after a seek backwards."""

    epoch: int
    frame: int


class Stamp(TypedDict):
    frame: int
    time: float
    file: str | None


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """One instant from a source, upright and unmirrored. Its arrays are read-only, so threads share them."""

    index: int
    time_s: float
    color_rgb: "NDArray[np.uint8] | None" = None
    depth_mm: "NDArray[np.uint16] | None" = None  # 0 where the sensor saw nothing
    file: str | None = None  # the image that it came from
    stored: Mapping[str, "Result"] = field(default_factory=dict)  # a session's own results, by analyzer
    epoch: int = 0  # set by the engine: rises at each break in time
    captured_at: float = 0.0  # set by the engine: time.perf_counter() when the frame arrived
    pixel_aspect: float = 1.0  # a pixel's width over its height; it changes the look, and no coordinate

    def __post_init__(self) -> None:
        for array in (self.color_rgb, self.depth_mm):
            if array is not None:
                array.flags.writeable = False

    @property
    def size_wh(self) -> tuple[int, int]:
        """The size that event coordinates refer to: the colour picture's, or else the depth map's."""
        picture = self.color_rgb if self.color_rgb is not None else self.depth_mm
        assert picture is not None, "a frame has colour, depth or both"
        return picture.shape[1], picture.shape[0]

    @property
    def shown_wh(self) -> tuple[int, int]:
        return in_square_pixels(self.size_wh, self.pixel_aspect)

    @property
    def position(self) -> Position:
        return Position(self.epoch, self.index)

    def stamp(self) -> Stamp:
        """The fields that every event has: `FaceEvent(**frame.stamp(), ...)`."""
        return {
            "frame": self.index,
            "time": round(self.time_s, 3),
            "file": self.file and printable(self.file),
        }


@dataclass(frozen=True, slots=True, eq=False)
class Result:
    """What one analyzer made of one frame."""

    position: Position
    time_s: float
    events: tuple[Event, ...]  # printed, sent and recorded
    detail: object = None  # for the analyzer's panel and overlay alone; a replay has none
    warning: str | None = None  # shown to the user, each time that it is given
    size_wh: tuple[int, int] | None = None  # of the frame; a replay has none

    @classmethod
    def of(cls, frame: Frame, *events: Event, detail: object = None, warning: str | None = None) -> Self:
        size_wh = None if frame.color_rgb is None and frame.depth_mm is None else frame.size_wh
        return cls(frame.position, frame.time_s, events, detail, warning, size_wh)

    def event(self, kind: type[E]) -> E | None:
        """Its first event of that kind."""
        return next((event for event in self.events if isinstance(event, kind)), None)


class Published(NamedTuple):
    """A result as consumers get it."""

    model: str  # or "user", for an action
    result: Result


@dataclass(frozen=True, slots=True, eq=False)
class Scene:
    """A frame to show, with the last result of each analyzer."""

    frame: Frame
    results: Mapping[str, Result]
