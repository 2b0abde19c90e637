"""How far each person is, from depth that is registered to the colour picture."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pipeline.analyzers.people.events import PALM
from pipeline.analyzers.people.person import HIPS, NOSE, SHOULDERS, TrackedPerson

_ACROSS, _DOWN = np.meshgrid(np.linspace(0.2, 0.8, 5), np.linspace(0.05, 0.8, 6))


def with_distances(
    people: Sequence[TrackedPerson], depth_mm: NDArray[np.uint16], size_wh: tuple[int, int]
) -> list[TrackedPerson]:
    """The same people, nearest first by depth if it has a reading for each."""
    ranged = [replace(person, distance_m=_distance_m(person, depth_mm, size_wh)) for person in people]
    if all(person.distance_m for person in ranged):
        ranged.sort(key=lambda person: person.distance_m or 0)
    return ranged


def _distance_m(
    person: TrackedPerson, depth_mm: NDArray[np.uint16], size_wh: tuple[int, int]
) -> float | None:
    """The median over the trunk, so that an arm before it counts for nothing; without one, over the palm."""
    if person.body is None:
        points = person.hands[0].points[PALM, :2]
        points = (points + points.mean(axis=0)) / 2
    else:
        (left, right), (left_hip, right_hip) = person.body[SHOULDERS, :2], person.body[HIPS, :2]
        across, down = _ACROSS.reshape(-1, 1), _DOWN.reshape(-1, 1)
        top, bottom = left + across * (right - left), left_hip + across * (right_hip - left_hip)
        points = np.vstack([top + down * (bottom - top), person.body[NOSE, :2]])
    shares = points / size_wh
    xs, ys = (shares[((shares >= 0) & (shares < 1)).all(axis=1)] * depth_mm.shape[::-1]).astype(int).T
    readings = depth_mm[ys, xs]
    return float(np.median(readings[readings > 0])) / 1000 if readings.any() else None
