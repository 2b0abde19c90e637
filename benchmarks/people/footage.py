"""The clips, and the events that the models give for them."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pipeline.analyzers.gesturer.analyzer import GesturerAnalyzer
from pipeline.analyzers.gesturer.events import GesturerEvent
from pipeline.analyzers.people.analyzer import PeopleAnalyzer
from pipeline.analyzers.people.events import PeopleEvent
from pipeline.frame import Frame
from pipeline.opening import open_source
from pipeline.options import Options
from pipeline.sources.base import SourceInfo

ONE_PERSON = {
    "seated": ("webcam/seated/*/*.mp4", "webcam/quick_gestures.mp4"),
    "standing": ("webcam/standing/*.mp4",),
    "lsa64": ("signs/lsa64/*/*.mp4",),
    "utd_gestures": ("signs/utd_gestures/*/*.mp4",),
}
HANDS_ALONE = {
    "hand_signs": ("webcam/hand_signs/*/*.mp4",),
    "isl_emergency": ("signs/isl_emergency/*/*.mp4",),
}
NOBODY_SIGNS = ("webcam/nobody_signs/*.mp4",)
_MIRRORED = "utd_gestures"


@dataclass(frozen=True, slots=True, eq=False)
class Clip:
    name: str
    rgb: Sequence[NDArray[np.uint8]]
    times_s: Sequence[float]

    @classmethod
    def read(cls, path: Path) -> Self:
        """Unmirrored, as a camera gives it."""
        with open_source(str(path)) as source:
            frames = [(frame.color_rgb, frame.time_s) for frame in source if frame.color_rgb is not None]
        clip = cls("-".join(path.parts[-3:]), [rgb for rgb, _ in frames], [time_s for _, time_s in frames])
        return clip.mirrored() if _MIRRORED in path.parts else clip

    def mirrored(self) -> Self:
        return replace(self, rgb=[np.ascontiguousarray(rgb[:, ::-1]) for rgb in self.rgb])


class Seen(NamedTuple):
    people: PeopleEvent
    gesturer: GesturerEvent
    cpu_s: float  # of the people model


def paths(data: Path, patterns: Iterable[str], most: int | None = None) -> list[Path]:
    """Evenly spread over the set."""
    found = [path for pattern in patterns for path in sorted(data.glob(pattern))]
    count = min(most or len(found), len(found))
    return [found[i] for i in np.linspace(0, len(found) - 1, count).round().astype(int)]


class Models:
    """The two analyzers as `kinesight run` chains them, at their default settings."""

    def __init__(self, photos: bool = False) -> None:
        info = SourceInfo("clips", "clips", (640, 480), 30.0, photos=photos)
        self._people, self._gesturer = PeopleAnalyzer(info, Options()), GesturerAnalyzer(info, Options())
        self._people.load()
        self._gesturer.load()

    def watch(self, rgb: Iterable[NDArray[np.uint8]], times_s: Iterable[float]) -> Iterator[Seen]:
        self._people.reset()
        self._gesturer.reset()
        for index, (picture, time_s) in enumerate(zip(rgb, times_s, strict=True)):
            frame, started = Frame(index, time_s, picture), time.process_time()
            result = self._people.process(frame, {})
            cpu_s = time.process_time() - started
            people = result.event(PeopleEvent)
            gesturer = self._gesturer.process(frame, {"people": result}).event(GesturerEvent)
            assert people is not None and gesturer is not None
            yield Seen(people, gesturer, cpu_s)
