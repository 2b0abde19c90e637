"""Reports the people in each frame."""

from collections.abc import Mapping
from dataclasses import dataclass

from pipeline.analyzers.people.distance import with_distances
from pipeline.analyzers.people.events import PeopleEvent
from pipeline.analyzers.people.person import TrackedPerson
from pipeline.analyzers.people.report import report
from pipeline.frame import Frame, Result
from pipeline.model.analyzer import Analyzer
from pipeline.options import Options
from pipeline.sources.base import SourceInfo


@dataclass(frozen=True, slots=True, eq=False)
class PeopleDetail:
    people: tuple[TrackedPerson, ...]  # in the event's order, with outlines and the hands' shapes in metres


class PeopleAnalyzer(Analyzer):
    def __init__(self, source: SourceInfo, options: Options) -> None:
        super().__init__(source, options)
        self._frames = self._with_people = self._with_hands = 0

    def load(self) -> None:
        from pipeline.analyzers.people.tracker import PeopleTracker

        self._tracker = PeopleTracker()
        self.version = self._tracker.version

    def reset(self) -> None:
        self._tracker.reset()

    def process(self, frame: Frame, upstream: Mapping[str, Result]) -> Result:
        if self.source.photos:
            self._tracker.reset(strangers=True)
        people = [] if frame.color_rgb is None else self._tracker.update(frame.color_rgb, frame.time_s)
        if frame.depth_mm is not None and self.source.depth_registered:
            people = with_distances(people, frame.depth_mm, frame.size_wh)
        self._frames += 1
        self._with_people += bool(people)
        self._with_hands += any(person.hands for person in people)
        event = PeopleEvent(**frame.stamp(), people=tuple(map(report, people)))
        return Result.of(frame, event, detail=PeopleDetail(tuple(people)))

    def summary(self) -> str:
        return (
            f"People: seen in {self._with_people} of {self._frames} frames, and hands in {self._with_hands}."
        )
