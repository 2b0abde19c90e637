"""Marks the one person who is gesturing: by the network where there is depth, or else by their hands."""

from collections.abc import Mapping

from msgspec.structs import replace

from pipeline.analyzers.gesturer.color import ColorGesturer
from pipeline.analyzers.gesturer.depth import DepthGesturer
from pipeline.analyzers.gesturer.events import GesturerEvent
from pipeline.analyzers.gesturer.spec import GESTURER_WEIGHTS
from pipeline.analyzers.people.events import PeopleEvent
from pipeline.frame import Frame, Result
from pipeline.model.analyzer import Analyzer
from pipeline.options import Options
from pipeline.sources.base import SourceInfo


class GesturerAnalyzer(Analyzer):
    def __init__(self, source: SourceInfo, options: Options) -> None:
        super().__init__(source, options)
        self._frames = self._active_frames = 0
        self._finder: DepthGesturer | ColorGesturer = ColorGesturer()

    def load(self) -> None:
        if not self.source.has_depth:
            self.version = "raised hands"
            return
        self._finder = DepthGesturer(self.source, self.options)
        model = self._finder.localizer.model
        self.version, self.provider, self.networks = model.version, model.provider, [model]

    def reset(self) -> None:
        self._finder.reset()

    def process(self, frame: Frame, upstream: Mapping[str, Result]) -> Result:
        people = upstream.get("people")
        if isinstance(self._finder, DepthGesturer):
            event, detail, warning = self._finder.process(frame)
            event = _numbered(event, people)
        else:
            event, detail = self._finder.process(frame, people)
            unused = self.options.given(GESTURER_WEIGHTS) and not self._frames
            warning = f"--gesturer-weights is for depth, and {self.source.name} has none." if unused else None
        self._frames += 1
        self._active_frames += event.active
        return Result.of(frame, event, detail=detail, warning=warning)

    def finish(self, last: Frame) -> None:
        if isinstance(self._finder, DepthGesturer):
            self._finder.check_had_depth()

    def summary(self) -> str:
        return f"Gesturer: found in {self._active_frames} of {self._frames} frames."


def _numbered(event: GesturerEvent, people: Result | None) -> GesturerEvent:
    """With the number of the nearest person whose box holds the mark, if the people model is on."""
    seen = people and people.event(PeopleEvent)
    if event.xy is None or not seen:
        return event
    x, y = event.xy
    under = (
        p.id for p in seen.people if p.body and p.xyxy[0] <= x <= p.xyxy[2] and p.xyxy[1] <= y <= p.xyxy[3]
    )
    return replace(event, person=next(under, None))
