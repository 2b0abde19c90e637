"""A person as the event has them."""

import numpy as np
from numpy.typing import NDArray

from pipeline.analyzers.people.events import Hand, Person, Triple
from pipeline.analyzers.people.person import Box, TrackedPerson

_TENTHS, _HUNDREDTHS = 10, 100


def report(person: TrackedPerson) -> Person:
    return Person(
        id=person.id,
        xyxy=_whole(person.xyxy),
        face_xyxy=person.face_xyxy and _whole(person.face_xyxy),
        distance_m=person.distance_m and round(person.distance_m, 2),
        body=None if person.body is None else _rows(person.body, _HUNDREDTHS),
        hands=tuple(
            Hand(
                side=hand.side, points=_rows(hand.points, _TENTHS), pose=hand.pose, pinch=round(hand.pinch, 2)
            )
            for hand in person.hands
        ),
    )


def _whole(xyxy: Box) -> tuple[int, int, int, int]:
    x1, y1, x2, y2 = map(round, xyxy)
    return x1, y1, x2, y2


def _rows(points: NDArray[np.float32], third_steps: int) -> tuple[Triple, ...]:
    steps = np.array([_TENTHS, _TENTHS, third_steps], float)
    return tuple(map(tuple, (np.rint(points * steps) / steps).tolist()))
