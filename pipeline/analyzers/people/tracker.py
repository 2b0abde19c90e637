"""Finds and follows people in a stream of RGB pictures."""

import hashlib
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from models_onnx.people import BodyDetector, BodyLandmarker, FaceDetector, HandLandmarker, PalmDetector
from pipeline.analyzers.people.bodies import Bodies
from pipeline.analyzers.people.describe import describe
from pipeline.analyzers.people.grouping import group
from pipeline.analyzers.people.hands import Hands
from pipeline.analyzers.people.identities import Identities
from pipeline.analyzers.people.person import TrackedPerson
from pipeline.analyzers.people.picture import Picture
from pipeline.analyzers.people.schedule import Job, Scheduler
from pipeline.analyzers.people.search import Detectors, Search
from pipeline.analyzers.people.settings import SETTINGS
from pipeline.analyzers.people.wrists import drop_phantoms, wrist_jobs

_HAND_COVERS = 1.2  # of its crop, so that where it has just been is covered too


class PeopleTracker:
    """The same pictures and times always give the same people."""

    def __init__(self) -> None:
        self._hand_landmarker, self._body_landmarker = HandLandmarker(), BodyLandmarker()
        self._near_faces, self._body_detector = FaceDetector(), BodyDetector()
        self._detectors = Detectors(FaceDetector(full_range=True), PalmDetector())
        versions = [self._hand_landmarker.version, self._body_landmarker.version, self._near_faces.version]
        versions += [
            self._body_detector.version,
            self._detectors.faces.version,
            self._detectors.palms.version,
        ]
        self.version = hashlib.sha256("".join(versions).encode()).hexdigest()[:12]
        self._identities = Identities()
        self._before: Picture | None = None

    def reset(self, strangers: bool = False) -> None:
        """The next picture does not follow the last, and is searched in full. `strangers` are all new."""
        self._before = None
        if strangers:
            self._identities.forget()

    def update(self, rgb: NDArray[np.uint8], time_s: float) -> list[TrackedPerson]:
        """The people in the next picture, nearest first."""
        picture, before = Picture.of(rgb, time_s), self._before
        self._before = picture
        if before is None or before.size_wh != picture.size_wh or time_s < before.time_s:
            self._start(picture)
        else:
            self._bodies.carry(before, picture)
            self._hands.carry(before, picture)
            self._scheduler.run(partial(self._jobs, picture), len(self._bodies.tracks))
        self._hands.drop_missed(picture)
        drop_phantoms(self._bodies, self._hands)
        groups = group(self._bodies.tracks, self._hands.tracks)
        groups = sorted(groups, key=lambda one: -one.px_per_m)[: SETTINGS.max_people]
        numbers = self._identities.number(groups, time_s)
        return [describe(number, one, picture) for number, one in zip(numbers, groups, strict=True)]

    def _start(self, picture: Picture) -> None:
        self._identities.resume(picture.time_s)
        self._hands = Hands(self._hand_landmarker)
        self._bodies = Bodies(self._body_landmarker, self._body_detector, self._near_faces)
        self._search = Search(self._detectors, self._bodies, self._hands, picture.size_wh)
        self._scheduler = Scheduler()
        self._scheduler.run_all(partial(self._jobs, picture))
        self._hands.settle(picture)

    def _jobs(self, picture: Picture) -> Iterator[Job]:
        no_hand = np.ones(picture.thumbnail.shape[:2], bool)
        for hand in self._hands.held:
            no_hand[picture.cells(hand.crop.scaled(_HAND_COVERS).xyxy)] = False
        yield from self._hands.jobs(picture)
        yield from self._bodies.jobs(picture, no_hand)
        yield from wrist_jobs(self._bodies, self._hands, picture)
        yield from self._search.jobs(picture, no_hand)
