"""Follows hands: by flow while their look holds, and by the landmark network when it changes."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from models_onnx.people import Crop, HandLandmarker, HandLandmarks
from pipeline.analyzers.people.colour_search import arrival, colour_at
from pipeline.analyzers.people.events import PALM
from pipeline.analyzers.people.flow import flow, median
from pipeline.analyzers.people.person import Side, px_per_m
from pipeline.analyzers.people.picture import Picture, patch_change
from pipeline.analyzers.people.poses import pinch_of, pose_of
from pipeline.analyzers.people.schedule import HAND_MS, RECROP_MS, Job
from pipeline.analyzers.people.settings import SETTINGS
from pipeline.analyzers.people.smoothing import OneEuro

# As shares of the landmark network's crop:
_PALM_SIDE, _HAND_SIDE, _RECROP_SIDE, _FLOW_SIDE = 0.45, 0.7, 1.4, 1.6
_HANGING_COSINE = -0.7
_STILL_STEP = 0.1
_MIN_FLOW_POINTS = 5
_MAX_URGENCY = 4.0  # from change alone; waiting adds to it
_WAIT_S = 0.05


class HandTrack:
    def __init__(self, found: HandLandmarks, picture: Picture) -> None:
        self.number: int | None = None  # of the person who had it in the last frame
        self.side: Side | None = None
        self.had_body = False
        self.right = 0.0  # the network's votes: from -1 for a left hand to 1 for a right
        self.sure_s = picture.time_s  # when the network was last sure of it, or it was found
        self.moved_s = picture.time_s  # when it last moved by more than a finger's width
        self.smooth = OneEuro()
        self.px_per_m = px_per_m(found.points, found.world_m)
        self._step = np.zeros(2, np.float32)
        self.take(found, picture)

    def take(self, found: HandLandmarks, picture: Picture) -> None:
        self._place(found.points)
        self.world_m = found.world_m
        self.pose, self.pinch = None, pinch_of(found.points, found.world_m)
        if found.score >= SETTINGS.hand_sure_score:
            self.sure_s, self.pose = picture.time_s, pose_of(found.points, found.world_m)
        self.right += (1 - SETTINGS.handedness_memory) * (found.score * (2 * found.right - 1) - self.right)
        self.px_per_m += (px_per_m(found.points, found.world_m) - self.px_per_m) / 2
        self.measured_s = self.tried_s = picture.time_s
        self.missed, self.jumped, self.change = False, False, 0.0
        self._patch, self._colour = self._look(picture), colour_at(picture, self.points)

    def carry(self, before: Picture, picture: Picture) -> None:
        start = self.xy
        self.change = patch_change(self._patch, self._look(picture))
        if self.change > SETTINGS.hand_change / 2:
            shifts, sure = flow(before, picture, self.crop.scaled(_FLOW_SIDE), self.points[:, :2])
            if np.count_nonzero(sure) >= _MIN_FLOW_POINTS:
                shifts[~sure] = median(shifts[sure])
                self._shift(shifts)
                self.change = patch_change(self._patch, self._look(picture))
        if self.change > SETTINGS.hand_jump_change:
            palm_px = self.crop.side * _PALM_SIDE
            place = arrival(before, picture, start + self._step / np.float32(2), palm_px, self._colour)
            centre = self.points[:, :2].mean(axis=0)
            if place is not None and math.dist(place, centre) > palm_px / 2:
                self._shift(place - centre)
                self.jumped = True
        self._step = self.xy - start
        if math.hypot(*self._step) > _STILL_STEP * self.crop.side:
            self.moved_s = picture.time_s

    @property
    def hangs(self) -> bool:
        """Whether it points down at somebody's side, where its shape matters least."""
        return self.had_body and math.cos(self.crop.angle) < _HANGING_COSINE

    def matches(self, points: NDArray[np.float32]) -> bool:
        """Whether these landmarks lie on this hand."""
        apart = np.hypot(*(self.points - points).T[:2]).mean()
        return bool(apart < SETTINGS.same_hand * self.crop.side)

    def _shift(self, by_xy: NDArray[np.float32]) -> None:
        points = self.points.copy()
        points[:, :2] += by_xy
        self._place(points)

    def _place(self, points: NDArray[np.float32]) -> None:
        self.points, self.crop = points, HandLandmarker.next_crop(points)
        self.xy: NDArray[np.float32] = points[PALM, :2].mean(axis=0)

    def _look(self, picture: Picture) -> NDArray[np.float32]:
        return picture.patch(self.crop.scaled(_HAND_SIDE))


class Hands:
    def __init__(self, landmarker: HandLandmarker) -> None:
        self._landmarker = landmarker
        self.tracks: list[HandTrack] = []

    @property
    def held(self) -> list[HandTrack]:
        """Those that the network found when it last looked."""
        return [track for track in self.tracks if not track.missed]

    def carry(self, before: Picture, picture: Picture) -> None:
        for track in self.tracks:
            track.carry(before, picture)

    def jobs(self, picture: Picture) -> Iterator[Job]:
        for track in self.tracks:
            age_s = picture.time_s - track.measured_s
            weight = SETTINGS.hanging_weight if track.hangs else 1
            urgency, changed = age_s / SETTINGS.hand_still_s, weight * track.change / SETTINGS.hand_change
            if changed >= 1:
                urgency = max(1 + weight * min(changed, _MAX_URGENCY) * age_s / _WAIT_S, urgency)
            if track.tried_s < picture.time_s:
                yield Job(urgency, HAND_MS + RECROP_MS, partial(self._measure, track, picture))

    def settle(self, picture: Picture) -> None:
        """Measure each again, from its own crop, which is truer than a detector's."""
        for track in list(self.tracks):
            if track in self.tracks:
                self._measure(track, picture)

    def drop_missed(self, picture: Picture) -> None:
        oldest_s = picture.time_s - SETTINGS.hand_coast_s
        self.tracks = [track for track in self.tracks if not track.missed or track.measured_s >= oldest_s]

    def look(self, picture: Picture, crop: Crop, min_score: float) -> None:
        """Start on the hand in a crop, if there is one, or bring its track up to date."""
        found = self._landmarker(picture.rgb, crop)
        if found.score < min_score:
            return
        same = (track for track in self.tracks if track.matches(found.points))
        strayed = (t for t in self.tracks if t.missed and math.dist(t.xy, crop.xy) < 2 * t.crop.side)
        known = next(same, None) or next(strayed, None)
        if known is None:
            self.tracks.append(HandTrack(found, picture))
        elif known.measured_s < picture.time_s:
            known.take(found, picture)

    def look_near(self, picture: Picture, rough: Crop, min_score: float) -> None:
        self.look(picture, self._landmarker.recrop(picture.rgb, rough), min_score)

    def _measure(self, track: HandTrack, picture: Picture) -> None:
        track.tried_s, crop = picture.time_s, track.crop
        if track.missed or track.jumped:
            crop = self._landmarker.recrop(picture.rgb, crop.scaled(_RECROP_SIDE))
        found = self._landmarker(picture.rgb, crop)
        if found.score < SETTINGS.hand_kept_score:
            track.missed = True
            return
        track.take(found, picture)
        twins = [other for other in self.held if other.matches(track.points)]
        if len(twins) > 1:
            self.tracks.remove(twins[-1])
