"""From a person's tracks to what is reported of them: smoothed, joined up, and read for poses."""

import numpy as np
from numpy.typing import NDArray

from pipeline.analyzers.people.bodies import BodyTrack
from pipeline.analyzers.people.grouping import Group
from pipeline.analyzers.people.hands import HandTrack
from pipeline.analyzers.people.person import (
    INDEX_FINGERS,
    LITTLE_FINGERS,
    SIDES,
    THUMBS,
    WRISTS,
    Box,
    Side,
    TrackedHand,
    TrackedPerson,
    box_of,
)
from pipeline.analyzers.people.picture import Picture

_BODY_POINTS_ON_A_HAND = [0, 17, 5, 3]  # the wrist, little finger, index finger and thumb


def describe(number: int, group: Group, picture: Picture) -> TrackedPerson:
    hands = tuple(_hand(side, group.hands[side], picture.time_s) for side in SIDES if side in group.hands)
    extent = [hand.points[:, :2] for hand in hands]
    body = face_xyxy = outline = None
    if group.body:
        body, face_xyxy = _body(group.body, hands, picture), group.body.face_xyxy
        outline = group.body.outline.clip(0, picture.size_wh).astype(np.float32)
        extent.append(outline)
    xyxy = _clipped(box_of(np.concatenate(extent)), picture)
    return TrackedPerson(
        number, xyxy, face_xyxy and _clipped(face_xyxy, picture), body, hands, group.px_per_m, outline
    )


def _hand(side: Side, track: HandTrack, time_s: float) -> TrackedHand:
    points = track.smooth(track.points, time_s, track.px_per_m)
    return TrackedHand(side, points, track.world_m, track.pose, track.pinch)


def _body(track: BodyTrack, hands: tuple[TrackedHand, ...], picture: Picture) -> NDArray[np.float32]:
    """Its arms end at the hands, which are measured more often and more closely."""
    points = track.smooth(track.points[:-2], picture.time_s, track.px_per_m)
    body = np.column_stack([points, track.visibility])
    for hand in hands:
        rows = [pair[SIDES.index(hand.side)] for pair in (WRISTS, LITTLE_FINGERS, INDEX_FINGERS, THUMBS)]
        body[rows, :2], body[rows, 2] = hand.points[_BODY_POINTS_ON_A_HAND, :2], 1
    body[:, 2] *= picture.holds(body)
    return body


def _clipped(xyxy: Box, picture: Picture) -> Box:
    width, height = picture.size_wh
    x1, y1, x2, y2 = (min(max(edge, 0), limit) for edge, limit in zip(xyxy, (width, height) * 2, strict=True))
    return x1, y1, x2, y2
