"""Where the picture changes within a person's reach. A quick hand is a blur that no network finds."""

from collections.abc import Sequence

import cv2
import numpy as np

from pipeline.analyzers.people.person import SHOULDERS, TrackedPerson
from pipeline.analyzers.signs.movement import Floats, Image, change, thumbnail

_REACH_M = (0.9, 0.7, 0.45)  # from the neck: to each side, up and down
_CHANGED = 20
_SPECKLE = np.ones((3, 3), np.uint8)


class Blur:
    def __init__(self) -> None:
        self._before: Image | None = None

    def __call__(self, color_rgb: Image, people: Sequence[TrackedPerson]) -> Floats:
        """For each person, the `blur` of a track's row."""
        found = np.full((len(people), 4), np.nan, np.float32)
        picture = thumbnail(color_rgb) if any(person.body is not None for person in people) else None
        before, self._before = self._before, picture
        if picture is None or before is None or before.shape != picture.shape:
            return found
        # A head that sways changes in thin lines, and an arm in an area.
        changed = cv2.morphologyEx(
            cv2.inRange(change(before, picture), _CHANGED, 255), cv2.MORPH_OPEN, _SPECKLE
        )
        cell_px = color_rgb.shape[1] / picture.shape[1]
        places = (np.argwhere(changed)[:, ::-1] + 0.5) * cell_px
        for at, person in enumerate(people):
            if person.body is None:
                continue
            x, y = ((places - person.body[SHOULDERS, :2].mean(axis=0)) / person.px_per_m).T
            own = (np.abs(x) < _REACH_M[0]) & (y > -_REACH_M[1]) & (y < _REACH_M[2])
            for other in people:
                if other is not person and other.body is not None:
                    own &= ~_inside(places, other) | _inside(places, person)
            if own.any():
                mine = places[own]
                found[at] = *mine.mean(axis=0), cell_px * len(mine) ** 0.5, mine.var(axis=0).sum() ** 0.5
        return found


def _inside(places: np.ndarray, person: TrackedPerson) -> np.ndarray:
    within = (places >= person.xyxy[:2]) & (places <= person.xyxy[2:])
    return within[:, 0] & within[:, 1]
