"""Holds hands and bodies against each other: a bare wrist is searched, and a doubtful hand needs one."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from models_onnx.people import Crop, HandLandmarker
from pipeline.analyzers.people.bodies import Bodies, BodyTrack
from pipeline.analyzers.people.grouping import group
from pipeline.analyzers.people.hands import Hands, HandTrack
from pipeline.analyzers.people.person import INDEX_FINGERS, LITTLE_FINGERS, NOSE, SIDES, WRIST, WRISTS
from pipeline.analyzers.people.picture import Picture, patch_change
from pipeline.analyzers.people.schedule import HAND_MS, RECROP_MS, Job
from pipeline.analyzers.people.settings import SETTINGS

_MAX_URGENCY = 3.0


def wrist_jobs(bodies: Bodies, hands: Hands, picture: Picture) -> Iterator[Job]:
    """Look for a hand at each wrist that lacks one, unless the same was seen there a moment ago."""
    for person in group(bodies.tracks, hands.held):
        body = person.body
        for arm, side in enumerate(SIDES):
            if not body or not _is_bare(body, arm, person.hands.get(side), picture):
                continue
            tried_s, tried = body.wrists_tried.get(arm, (-math.inf, None))
            if tried_s >= picture.time_s and tried_s > body.measured_s:
                continue
            rough = HandLandmarker.rough_crop(
                *body.points[[WRISTS[arm], LITTLE_FINGERS[arm], INDEX_FINGERS[arm]]]
            )
            patch = picture.patch(rough)
            change = math.inf if tried is None else patch_change(tried, patch) / SETTINGS.wrist_change
            waited = min((body.measured_s - tried_s) / SETTINGS.wrist_retry_s, 1)
            run = partial(_search, hands, body, arm, rough, patch, picture)
            yield Job(min(max(change, waited), _MAX_URGENCY), RECROP_MS + HAND_MS, run)


def drop_phantoms(bodies: Bodies, hands: Hands) -> None:
    """Both landmark networks can hold on to what is no hand or body, if nothing else is asked."""
    sure = [hand for hand in hands.tracks if hand.measured_s - hand.sure_s <= SETTINGS.hand_unsure_s]
    bodies.tracks = [b for b in bodies.tracks if b.showed_face or not any(_covers(h, b) for h in sure)]
    whole = [hand for hand in hands.tracks if not any(_is_part(hand, other) for other in sure)]
    hands.tracks = [
        hand
        for hand in whole
        if any(_at_a_wrist(hand, body) for body in bodies.tracks)
        or (hand in sure and not any(_is_face(hand, body) for body in bodies.tracks))
    ]


def _is_bare(body: BodyTrack, arm: int, hand: HandTrack | None, picture: Picture) -> bool:
    if body.visibility[WRISTS[arm]] < (SETTINGS.wrist_visibility if hand is None else SETTINGS.visible):
        return False
    return hand is None or (body.measured_s == picture.time_s and not _at_a_wrist(hand, body))


def _search(
    hands: Hands, body: BodyTrack, arm: int, rough: Crop, patch: NDArray[np.float32], picture: Picture
) -> None:
    body.wrists_tried[arm] = picture.time_s, patch
    hands.look_near(picture, rough, SETTINGS.hand_wrist_score)


def _covers(hand: HandTrack, body: BodyTrack) -> bool:
    """A raised fist looks like a head on a trunk, but one of a body too small for the hand."""
    return hand.px_per_m > 2 * body.px_per_m and math.dist(hand.xy, body.points[NOSE]) < hand.crop.side / 2


def _is_part(hand: HandTrack, other: HandTrack) -> bool:
    """Seen closely enough, two fingers look like a hand."""
    return hand.crop.side < other.crop.side / 3 and math.dist(hand.xy, other.crop.xy) < other.crop.side / 2


def _at_a_wrist(hand: HandTrack, body: BodyTrack) -> bool:
    apart_px = min(math.dist(hand.points[WRIST, :2], body.points[wrist]) for wrist in WRISTS)
    return apart_px < SETTINGS.at_wrist_m * max(body.px_per_m, hand.px_per_m)


def _is_face(hand: HandTrack, body: BodyTrack) -> bool:
    """A hand that is really before a face has a wrist there, once the body has been measured again."""
    return body.measured_s >= hand.moved_s and body.may_pass_for(hand.crop)
