"""Follows bodies: by the landmark network a few times a second, and by flow in between."""

import math
from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from models_onnx.people import BodyDetector, BodyLandmarker, BodyLandmarks, Crop, Detection, FaceDetector
from pipeline.analyzers.people.appearance import Histogram, histogram
from pipeline.analyzers.people.flow import flow, median
from pipeline.analyzers.people.person import (
    ELBOWS,
    HEAD,
    HIPS,
    NOSE,
    SHOULDERS,
    WRISTS,
    Box,
    box_of,
    px_per_m,
)
from pipeline.analyzers.people.picture import Picture
from pipeline.analyzers.people.schedule import BODY_MS, BODY_SEARCH_MS, FACE_MS, Job
from pipeline.analyzers.people.settings import SETTINGS
from pipeline.analyzers.people.smoothing import OneEuro

# Flow follows these joints. Every other landmark moves with the joint that it hangs from, or with the trunk.
_JOINTS = [NOSE, 2, 5, *SHOULDERS, *HIPS, *ELBOWS, *WRISTS, 25, 26, 27, 28]
_TRUNK_JOINTS = 7
_FOLLOWS = [0] * 11 + [3, 4, 7, 8] + [9, 10] * 4 + [5, 6, 11, 12] + [13, 14] * 3
_TRUNK = [NOSE, *SHOULDERS, *HIPS]
_HEAD_M, _ARM_M = 0.3, 0.75
_HIPS_BELOW_FACE, _CROP_IN_FACES = 3.3, 11.0  # in sides of the face's box
_MASK_STEP = 2
_GREY = (128, 128, 128)


class BodyTrack:
    def __init__(self, found: BodyLandmarks, picture: Picture, showed_face: bool) -> None:
        self.number: int | None = None  # of the person who had it in the last frame
        self.smooth = OneEuro()
        self.detected_s = picture.time_s  # when the body detector was last asked about it
        self.face_s = -math.inf  # when its face was last seen
        self.showed_face = showed_face
        self.wrists_tried: dict[
            int, tuple[float, NDArray[np.float32]]
        ] = {}  # by arm: when, and the patch seen
        self.face: NDArray[np.float32] | None = None  # its box, from the nose
        self.px_per_m = px_per_m(found.points[_TRUNK], found.world_m[_TRUNK])
        self.take(found, picture)

    def take(self, found: BodyLandmarks, picture: Picture) -> None:
        self.points = found.points
        self.visibility = found.visibility * picture.holds(found.points[:-2])
        self.px_per_m += (px_per_m(found.points[_TRUNK], found.world_m[_TRUNK]) - self.px_per_m) / 2
        self.measured_s, self.measured_in = picture.time_s, picture
        mask = _mask(found, picture)
        self.look: Histogram = histogram(found.crop.cut(picture.rgb, len(mask)), mask)
        self._outline = _outline(mask, found.crop, found.points) - self.xy

    def carry(self, before: Picture, picture: Picture) -> None:
        seen = self.visibility[_JOINTS] > SETTINGS.visible
        if not seen.any() or not picture.changed_since(before)[picture.cells(self.reach.xyxy)].any():
            return
        joints = self.points[_JOINTS]
        crop = Crop.around(box_of(joints[seen]))
        shifts, sure = flow(before, picture, Crop(crop.x, crop.y, crop.side + 0.4 * self.px_per_m), joints)
        sure &= seen
        on_trunk = shifts[:_TRUNK_JOINTS][sure[:_TRUNK_JOINTS]]
        trunk = median(on_trunk) if len(on_trunk) else np.zeros(2, np.float32)
        shifts[~sure] = shifts[:_TRUNK_JOINTS] = trunk
        self.points = self.points + np.vstack([shifts[_FOLLOWS], trunk, trunk])

    @property
    def xy(self) -> NDArray[np.float32]:
        """Between the shoulders."""
        centre: NDArray[np.float32] = (self.points[SHOULDERS[0]] + self.points[SHOULDERS[1]]) / 2
        return centre

    @property
    def outline(self) -> NDArray[np.float32]:
        return self._outline + self.xy

    @property
    def face_xyxy(self) -> Box | None:
        return None if self.face is None else box_of(self.face + self.points[NOSE])

    @property
    def head(self) -> Crop:
        x, y = self.points[HEAD].mean(axis=0).tolist()
        return Crop(x, y, _HEAD_M * self.px_per_m)

    @property
    def reach(self) -> Crop:
        x, y = self.xy.tolist()
        return Crop(x, y, 2 * _ARM_M * self.px_per_m)

    def may_pass_for(self, hand: Crop) -> bool:
        """Whether a hand has the place and size of its face or neck, which the networks can take for one."""
        head = self.head
        beside, below = abs(hand.x - head.x) / head.side, (hand.y - head.y) / head.side
        neck = (self.xy[1] - head.y) / head.side
        # With a wrist out of sight, a large one may well be real, and held out before the face.
        largest = 2.5 if self.visibility[WRISTS].min() > SETTINGS.visible else 1.5
        is_there = beside < 0.3 and -0.3 < below < neck + 0.2
        return bool(self.showed_face and is_there and hand.side < largest * head.side)

    def matches(self, points: NDArray[np.float32]) -> bool:
        """Whether these landmarks lie on this body."""
        noses = np.linalg.norm(self.points[NOSE] - points[NOSE])
        necks = np.linalg.norm(self.xy - points[SHOULDERS].mean(axis=0))
        return bool(min(noses, necks) < SETTINGS.same_body_m * self.px_per_m)


class Bodies:
    def __init__(self, landmarker: BodyLandmarker, detector: BodyDetector, faces: FaceDetector) -> None:
        self._landmarker, self._detector, self._faces = landmarker, detector, faces
        self.tracks: list[BodyTrack] = []

    def carry(self, before: Picture, picture: Picture) -> None:
        for track in self.tracks:
            track.carry(before, picture)

    def jobs(self, picture: Picture, unexplained: NDArray[np.bool_]) -> Iterator[Job]:
        """`unexplained` has the thumbnail's cells that no followed hand covers."""
        for track in self.tracks:
            age_s = picture.time_s - track.measured_s
            if age_s > 0:
                cells = picture.cells(track.reach.xyxy)
                changed = picture.changed_since(track.measured_in)[cells] & unexplained[cells]
                changed_m2 = np.count_nonzero(changed) * (picture.cell_px / track.px_per_m) ** 2
                moving = min(changed_m2 / SETTINGS.body_change_m2, 1)
                urgency = age_s * max(1 / SETTINGS.body_still_s, moving / SETTINGS.body_moving_s)
                yield Job(urgency**2, BODY_MS + FACE_MS, partial(self._measure, track, picture, None))
            doubt = (picture.time_s - track.detected_s) / SETTINGS.body_audit_s
            yield Job(doubt**2, BODY_SEARCH_MS + BODY_MS + FACE_MS, partial(self._audit, track, picture))

    def detect(
        self, picture: Picture, crop: Crop, min_score: float, spare: BodyTrack | None = None
    ) -> list[Detection]:
        """The detector reports only the most prominent person, so those who are followed are painted out."""
        outlines = [track.outline.astype(np.int32) for track in self.tracks if track is not spare]
        rgb = picture.rgb.copy() if outlines else picture.rgb
        for outline in outlines:
            cv2.fillPoly(rgb, [outline], _GREY)
        return self._detector(rgb, crop, min_score)

    def look_below(self, picture: Picture, face: Crop) -> None:
        """Start on the body that a face belongs to."""
        guess = face.scaled(_CROP_IN_FACES, raised=-_HIPS_BELOW_FACE)
        found = self.detect(picture, face.scaled(_CROP_IN_FACES * 0.8, raised=-2), SETTINGS.body_score)
        own = [body for body in found if math.dist(Crop.around(body.xyxy).xy, face.xy) < face.side]
        self.look(picture, BodyDetector.body_crop(own[0]) if own else guess, showed_face=True)

    def look(self, picture: Picture, crop: Crop, showed_face: bool = False) -> None:
        """Start on the body in a crop, if there is one and it is new."""
        found = self._landmarker(picture.rgb, crop)
        if found.score < SETTINGS.body_score or any(known.matches(found.points) for known in self.tracks):
            return
        if (track := BodyTrack(found, picture, showed_face)).px_per_m >= SETTINGS.min_px_per_m:
            self.tracks.append(track)
            self._find_face(track, picture)
        if len(self.tracks) > SETTINGS.max_people:
            self.tracks.remove(min(self.tracks, key=lambda known: known.px_per_m))

    def has_room_for(self, face: Crop) -> bool:
        """With no place free, only somebody who is clearly nearer than the farthest gets one."""
        return len(self.tracks) < SETTINGS.max_people or face.side > min(t.head.side for t in self.tracks)

    def _measure(self, track: BodyTrack, picture: Picture, crop: Crop | None) -> None:
        found = self._landmarker(picture.rgb, crop or BodyLandmarker.next_crop(track.points))
        others = (other for other in self.tracks if other is not track)
        gone = found.score < SETTINGS.body_score or not picture.holds(found.points[_TRUNK]).any()
        if gone or any(other.matches(found.points) for other in others):
            self.tracks.remove(track)
            return
        track.take(found, picture)
        self._find_face(track, picture)

    def _find_face(self, track: BodyTrack, picture: Picture) -> None:
        crop, nose = track.head.scaled(1.6), track.points[NOSE]
        track.face = None
        for face in self._faces(picture.rgb, crop, SETTINGS.face_score):
            corners = np.array(face.xyxy, np.float32).reshape(2, 2) - nose
            if (corners[0] < 0).all() and (corners[1] > 0).all():
                track.face, track.face_s = corners, picture.time_s
                track.showed_face |= face.score >= SETTINGS.face_sure_score

    def _audit(self, track: BodyTrack, picture: Picture) -> None:
        """The landmark network can settle on part of a body, or a chair, so it is restarted now and then."""
        track.detected_s = picture.time_s
        found = self.detect(picture, track.reach.scaled(1.3), SETTINGS.body_score, spare=track)
        own = [
            body for body in found if math.dist(Crop.around(body.xyxy).xy, track.head.xy) < track.head.side
        ]
        if own:
            self._measure(track, picture, BodyDetector.body_crop(own[0]))
        elif picture.time_s - track.face_s > SETTINGS.body_audit_s:
            self.tracks.remove(track)


def _mask(found: BodyLandmarks, picture: Picture) -> NDArray[np.uint8]:
    """The network's mask, less what it imagines beyond the picture."""
    logits = found.mask_logits[::_MASK_STEP, ::_MASK_STEP]
    corners = found.crop.to_shares(np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * picture.size_wh) * len(logits)
    inside: NDArray[np.uint8] = cv2.fillConvexPoly(
        np.zeros(logits.shape, np.uint8), corners.astype(np.int32), 1
    )
    return inside & (logits > 0)


def _outline(mask: NDArray[np.uint8], crop: Crop, points: NDArray[np.float32]) -> NDArray[np.float32]:
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not contours:
        hull: NDArray[np.float32] = cv2.convexHull(points[_TRUNK])[:, 0]
        return hull
    largest = cv2.approxPolyDP(max(contours, key=cv2.contourArea), 0.7, True)[:, 0]
    return crop.to_picture((largest + 0.5) / len(mask))
