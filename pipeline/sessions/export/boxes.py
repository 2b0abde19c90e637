"""The boxes that the models found on each frame, with track numbers that are unique in the session."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from pipeline.events import XYXY, ActionEvent, Box, Event
from pipeline.model import registry
from pipeline.sessions.export.job import Job


@dataclass(frozen=True, slots=True)
class NumberedBox:
    box: Box
    class_id: int
    track: int | None

    @property
    def xywh(self) -> XYXY:
        x1, y1, x2, y2 = self.box.xyxy
        return x1, y1, x2 - x1, y2 - y1


class Boxes:
    """A track keeps its model's number. One with none, or whose number is taken, gets a higher one."""

    def __init__(self, job: Job) -> None:
        known = {label: n for spec in registry.specs().values() for label, n in spec.classes.items()}
        self.classes = dict(sorted(known.items(), key=lambda item: item[1]))  # users' weights may add to them
        self._job = job
        self._models = registry.event_models()
        self._types = [name for name, kind in registry.event_types().items() if kind.boxes is not Event.boxes]
        self._runs = Counter[str | None]()  # how often each model was started anew
        self._tracks: dict[tuple[int, str, int, int | None, int | None], int] = {}
        self._used: set[int] = set()
        self._highest: int | None = None

    def by_frame(self) -> Iterator[tuple[int, bool, list[NumberedBox]]]:
        """Each frame that has results: its number, whether one of them is exhaustive, and its boxes."""
        table = self._job.session.frames
        events = self._job.events(*self._types, ActionEvent.type_name())
        for time_s, group in groupby(events, lambda event: event.time):
            index, of_frame = table.nearest(time_s), list(group)
            self._runs.update(registry.model_started(e) for e in of_frame if isinstance(e, ActionEvent))
            if table.times_ms[index] == round(time_s * 1000):  # or else the recording dropped that frame
                boxes = [box for event in of_frame for box in self._numbered(event, int(table.shots[index]))]
                yield index, any(event.exhaustive for event in of_frame), boxes

    def _numbered(self, event: Event, shot: int) -> Iterator[NumberedBox]:
        for box in event.boxes():
            class_id = self.classes.setdefault(box.label, max(self.classes.values(), default=0) + 1)
            model = self._models[event.type_name()].name
            yield NumberedBox(box, class_id, self._track(shot, model, box) if box.tracked else None)

    def _track(self, shot: int, model: str, box: Box) -> int:
        key, own = (shot, model, self._runs[model], box.id, box.subject), box.id
        if key not in self._tracks:
            self._tracks[key] = self._unused() if own is None or own in self._used else own
            self._used.add(self._tracks[key])
        return self._tracks[key]

    def _unused(self) -> int:
        if self._highest is None:
            events = self._job.session.log.events(*self._types)
            self._highest = max((box.id or 0 for event in events for box in event.boxes()), default=0)
        self._highest += 1
        return self._highest
