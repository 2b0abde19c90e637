"""The boxes that the models found on each frame, with track numbers that are unique in the session."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from pipeline.events import ActionEvent, FaceEvent, GesturerEvent, VehiclesEvent
from pipeline.events.base import Event
from pipeline.events.vehicles import Mask
from pipeline.frame import XYXY
from pipeline.sessions.export.job import Job

CLASSES = {"car": 1, "bus": 2, "truck": 3, "face": 4, "gesturer": 5}


@dataclass(frozen=True, slots=True)
class Box:
    label: str
    class_id: int
    track: int | None
    xyxy: XYXY
    score: float
    mask: Mask | None = None

    @property
    def xywh(self) -> XYXY:
        x1, y1, x2, y2 = self.xyxy
        return x1, y1, x2 - x1, y2 - y1


class Boxes:
    """A vehicle keeps its number. Faces, and numbers that come again after a restart, get higher ones."""

    def __init__(self, job: Job) -> None:
        self.classes = dict(CLASSES)  # a model of the user's own may add to them
        self._job = job
        self._runs = {"face": 0, "vehicles": 0}  # how often each was started anew
        self._tracks: dict[tuple[int, int, int | None], int] = {}
        self._used: set[int] = set()
        self._highest: int | None = None

    def by_frame(self) -> Iterator[tuple[int, set[type[Event]], list[Box]]]:
        """Each frame that has results: its number, the kinds of result, and its boxes."""
        table = self._job.session.frames
        events = self._job.events("vehicles", "face", "gesturer", "action")
        for time_s, group in groupby(events, lambda event: event.time):
            index, of_frame = table.nearest(time_s), list(group)
            for event in of_frame:
                if isinstance(event, ActionEvent) and event.action in ("choose_face", "start_model"):
                    model = event.model or "face"
                    self._runs[model] = self._runs.get(model, 0) + 1
            if table.times_ms[index] == round(time_s * 1000):  # or else the recording dropped that frame
                boxes = [box for event in of_frame for box in self._boxes(event, int(table.shots[index]))]
                yield index, set(map(type, of_frame)), boxes

    def _boxes(self, event: Event, shot: int) -> Iterator[Box]:
        if isinstance(event, VehiclesEvent):
            for found in event.objects:
                class_id = self.classes.setdefault(found.label, len(self.classes) + 1)
                track = None if found.id is None else self._track(shot, self._runs["vehicles"], found.id)
                yield Box(found.label, class_id, track, found.xyxy, found.score, found.mask)
        elif isinstance(event, FaceEvent) and event.xyxy is not None:
            track = self._track(shot, self._runs["face"], None)
            yield Box("face", CLASSES["face"], track, event.xyxy, event.confidence or 0.0)
        elif isinstance(event, GesturerEvent) and event.xyxy is not None:
            yield Box("gesturer", CLASSES["gesturer"], None, event.xyxy, event.confidence or 0.0)

    def _track(self, shot: int, run: int, own: int | None) -> int:
        if (shot, run, own) not in self._tracks:
            number = self._unused() if own is None or own in self._used else own
            self._used.add(number)
            self._tracks[shot, run, own] = number
        return self._tracks[shot, run, own]

    def _unused(self) -> int:
        if self._highest is None:
            self._highest = 0
            for event in self._job.session.log.events("vehicles"):
                if isinstance(event, VehiclesEvent):
                    self._highest = max([self._highest, *(found.id or 0 for found in event.objects)])
        self._highest += 1
        return self._highest
