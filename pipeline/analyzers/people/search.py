"""Runs the detectors in their windows, and hands what they find to the landmark networks."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models_onnx.people import BodyDetector, Crop, FaceDetector, PalmDetector
from pipeline.analyzers.people.bodies import Bodies
from pipeline.analyzers.people.hands import Hands
from pipeline.analyzers.people.person import Box, box_of
from pipeline.analyzers.people.picture import Picture
from pipeline.analyzers.people.schedule import (
    BODY_MS,
    BODY_SEARCH_MS,
    FACE_MS,
    FACE_SEARCH_MS,
    HAND_MS,
    PALM_SEARCH_MS,
    Job,
)
from pipeline.analyzers.people.settings import SETTINGS
from pipeline.analyzers.people.window import Window, fine_tiles, tiles

_LEAD_URGENCY = 6.0  # a detection goes stale at once, so it comes before most else
_HAND_LEAD_S, _BODY_LEAD_S = 0.15, 0.5
_BODY_MARGIN_M = 0.15


class Detectors(NamedTuple):
    faces: FaceDetector
    palms: PalmDetector


class _Lead(NamedTuple):
    """A detection that waits for a landmark network."""

    time_s: float
    at: Crop  # the head or the palm
    cost_ms: float
    follow: Callable[[Picture], None]


class Search:
    def __init__(self, detectors: Detectors, bodies: Bodies, hands: Hands, size_wh: tuple[int, int]) -> None:
        self._detectors, self._bodies, self._hands = detectors, bodies, hands
        whole = tiles(size_wh)
        self._body_windows = [
            *(Window(tile, SETTINGS.body_search_s, BODY_SEARCH_MS, self._find_bodies) for tile in whole),
            *(Window(tile, SETTINGS.face_search_s, FACE_SEARCH_MS, self._find_faces) for tile in whole),
            *(Window(tile, math.inf, FACE_SEARCH_MS, self._find_faces) for tile in fine_tiles(size_wh)),
        ]
        self._hand_windows = [
            Window(t, SETTINGS.palm_search_s, PALM_SEARCH_MS, self._find_palms) for t in whole
        ]
        self._body_leads: list[_Lead] = []
        self._hand_leads: list[_Lead] = []

    def jobs(self, picture: Picture, no_hand: NDArray[np.bool_]) -> Iterator[Job]:
        """`no_hand` has the thumbnail's cells that no followed hand covers."""
        no_body, no_face = no_hand.copy(), no_hand.copy()
        for body in self._bodies.tracks:
            x1, y1, x2, y2 = box_of(body.outline)
            margin = _BODY_MARGIN_M * body.px_per_m
            no_body[picture.cells((x1 - margin, y1 - margin, x2 + margin, y2 + margin))] = False
            no_face[picture.cells(body.head.xyxy)] &= not body.showed_face
        yield from (window.job(picture, no_body) for window in self._body_windows)
        if self._body_leads:
            heads = [body.head.xyxy for body in self._bodies.tracks]
            leads = _open(self._body_leads, picture.time_s - _BODY_LEAD_S, heads)
            self._body_leads = [lead for lead in leads if self._bodies.has_room_for(lead.at)]
        if self._body_leads:
            yield _job(self._body_leads, picture)
        if len(self._hands.tracks) < 2 * SETTINGS.max_people:
            yield from (window.job(picture, no_face) for window in self._hand_windows)
            if self._hand_leads:
                hands = [box_of(hand.points) for hand in self._hands.held]
                self._hand_leads = _open(self._hand_leads, picture.time_s - _HAND_LEAD_S, hands)
            if self._hand_leads:
                yield _job(self._hand_leads, picture)

    def _find_faces(self, picture: Picture, crop: Crop) -> None:
        for face in self._detectors.faces(picture.rgb, crop, SETTINGS.face_search_score):
            at = Crop.around(face.xyxy)
            for known in self._bodies.tracks:
                known.showed_face |= _holds(known.head.xyxy, at)
            follow = partial(self._bodies.look_below, face=at)
            self._body_leads.append(_Lead(picture.time_s, at, BODY_SEARCH_MS + BODY_MS + FACE_MS, follow))

    def _find_bodies(self, picture: Picture, crop: Crop) -> None:
        for found in self._bodies.detect(picture, crop, SETTINGS.body_detection_score):
            follow = partial(self._bodies.look, crop=BodyDetector.body_crop(found))
            self._body_leads.append(_Lead(picture.time_s, Crop.around(found.xyxy), BODY_MS + FACE_MS, follow))

    def _find_palms(self, picture: Picture, crop: Crop) -> None:
        for palm in self._detectors.palms(picture.rgb, crop):
            at, hand = Crop.around(palm.xyxy), PalmDetector.hand_crop(palm)
            if not any(body.may_pass_for(hand) for body in self._bodies.tracks):
                follow = partial(self._hands.look, crop=hand, min_score=SETTINGS.hand_sure_score)
                self._hand_leads.append(_Lead(picture.time_s, at, HAND_MS, follow))


def _job(leads: list[_Lead], picture: Picture) -> Job:
    return Job(_LEAD_URGENCY, leads[0].cost_ms, lambda: leads.pop(0).follow(picture))


def _open(leads: list[_Lead], oldest_s: float, followed: list[Box]) -> list[_Lead]:
    """The leads that are fresh, and on nothing that is followed already."""
    return [one for one in leads if one.time_s >= oldest_s and not any(_holds(b, one.at) for b in followed)]


def _holds(xyxy: Box, at: Crop) -> bool:
    return xyxy[0] <= at.x <= xyxy[2] and xyxy[1] <= at.y <= xyxy[3]
