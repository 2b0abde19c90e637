"""Finds the one person who is gesturing, from the people model's landmarks."""

import numpy as np

from pipeline.analyzers.gesturer.choice import PersonChooser
from pipeline.analyzers.gesturer.detail import GesturerDetail
from pipeline.analyzers.gesturer.events import GesturerEvent
from pipeline.analyzers.gesturer.raised_hands import RaisedHands
from pipeline.analyzers.people.analyzer import PeopleDetail
from pipeline.analyzers.people.events import PeopleEvent, Person
from pipeline.analyzers.people.person import HIPS, SHOULDERS
from pipeline.frame import Frame, Result

_CHEST = 0.3  # of the way from the shoulders to the hips


class ColorGesturer:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._hands, self._chooser = RaisedHands(), PersonChooser()

    def process(self, frame: Frame, seen: Result | None) -> tuple[GesturerEvent, GesturerDetail]:
        people = found.people if seen and (found := seen.event(PeopleEvent)) else ()
        person, confidence = self._chooser.update(
            people, self._hands.scores(people, frame.time_s), frame.time_s
        )
        if person is None:
            return GesturerEvent(
                **frame.stamp(), active=False, confidence=round(confidence, 2)
            ), GesturerDetail()
        event = GesturerEvent(
            **frame.stamp(),
            active=True,
            person=person.id,
            xy=_on_trunk(person),
            xyxy=person.xyxy,
            head_xyxy=person.face_xyxy,
            confidence=round(confidence, 2),
        )
        tracked = seen.detail.people if seen and isinstance(seen.detail, PeopleDetail) else ()
        return event, GesturerDetail(outline=next((p.outline for p in tracked if p.id == person.id), None))


def _on_trunk(person: Person) -> tuple[int, int]:
    """Their chest, or as near to it as the picture goes. A lone hand has only its palm."""
    if person.body is None:
        xy = np.array(person.hands[0].xy)
    else:
        body = np.array(person.body)[:, :2]
        xy = (1 - _CHEST) * body[SHOULDERS].mean(axis=0) + _CHEST * body[HIPS].mean(axis=0)
    x, y = np.rint(xy).clip(person.xyxy[:2], person.xyxy[2:]).astype(int).tolist()
    return x, y
