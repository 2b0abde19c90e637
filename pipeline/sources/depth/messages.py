"""What passes between a depth source and the process that runs its driver."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from numpy.typing import NDArray

from pipeline.sources.base import SourceInfo


@dataclass(frozen=True, slots=True)
class Request:
    driver: Literal["openni", "kinect", "survey"]  # "kinect" tries both drivers
    uri: str = ""  # an OpenNI2 device or recording; empty for the first device
    recording: bool = False
    start_s: float = 0.0  # frames of a recording before this time are skipped


@dataclass(frozen=True, slots=True)
class Description:
    """The first answer to a request."""

    info: SourceInfo
    raw_disparity: bool = False  # depth comes as a Kinect v1's 11-bit values


@dataclass(frozen=True, slots=True)
class Picture:
    index: int
    time_s: float
    pixels: NDArray[Any]


@dataclass(frozen=True, slots=True)
class Shot:
    """Unmirrored pictures of one instant."""

    index: int
    time_s: float
    color: NDArray[Any] | None
    depth: NDArray[Any] | None


@dataclass(frozen=True, slots=True)
class DriverStatus:
    """The answer to a survey, for one driver."""

    library: str | None  # its name and place; None where it is missing
    problem: str = ""
    devices: tuple[tuple[str, str], ...] = ()  # URI and name


class Driver(Protocol):
    """Opens its device when it is made. Raises ``SourceError``."""

    description: Description

    def shots(self) -> Iterator[Shot]: ...

    def close(self) -> None: ...
