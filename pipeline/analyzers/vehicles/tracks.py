"""Follows vehicles from frame to frame, by their motion in real time, their size and their colours."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from models_onnx.vehicles import LABELS, PERSON, Detections

Floats = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Settings:
    """Lengths are in sizes of the vehicle's box, so that near and far vehicles are treated alike."""

    confirm_hits: int = 3
    confirm_s: float = 0.1
    doubt_s: float = 0.25  # an unconfirmed track may go unseen for this long
    memory_s: float = 1.5  # a moving track may be hidden for this long
    standing_memory_s: float = 6.0  # a queue hides its vehicles for longer
    standing_speed: float = 0.15  # a second
    growth_s: float = 0.4  # an unseen box grows or shrinks for this long
    box_noise: float = 0.05
    acceleration: float = 1.2  # a second, each second
    first_speed: float = 5.0  # a second: how unsure a new track's speed is
    least_iou: float = 0.2
    least_weak_iou: float = 0.35  # for a detection that scores too low to start a track
    gate_sigmas: float = 3.0
    furthest: float = 2.5
    most_growth: float = 1.7
    colour_weight: float = 2.0
    colour_gate: float = 0.13  # for a match by distance alone
    twin_iou: float = 0.5  # no new track starts on a vehicle that has one


SETTINGS = Settings()


def box_ious(a: NDArray, b: NDArray) -> Floats:
    shared = (np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])).clip(0).prod(2)
    areas = (a[:, 2:] - a[:, :2]).prod(1)[:, None] + (b[:, 2:] - b[:, :2]).prod(1)
    return shared / np.maximum(areas - shared, 1e-9)


def _sizes(xyxy: Floats) -> Floats:
    return np.sqrt((xyxy[:, 2:] - xyxy[:, :2]).clip(1).prod(1))


def _colours(rgb: NDArray[np.uint8], xyxy: NDArray) -> Floats:
    """Each box's middle as 3×3 mean colours, from a grid of 12×12 points."""
    steps = np.linspace(0.15, 0.85, 12)
    x, y = (
        (xyxy[:, k, None] + steps * (xyxy[:, k + 2] - xyxy[:, k])[:, None])
        .astype(int)
        .clip(0, rgb.shape[1 - k] - 1)
        for k in (0, 1)
    )
    return rgb[y[:, :, None], x[:, None, :]].reshape(-1, 3, 4, 3, 4, 3).mean((2, 4)).reshape(-1, 27) / 255


class Track:
    """A Kalman filter of constant speed on the box's four edges, which share one covariance."""

    def __init__(self, xyxy: NDArray, colours: Floats, time_s: float, labels: Sequence[str]) -> None:
        self.id: int | None = None
        self.xyxy: Floats = xyxy.astype(float)
        self.velocity: Floats = np.zeros(4)
        self.colours = colours
        self.hits = 1
        self.born_s = self.seen_s = time_s
        self._labels, self._votes = labels, np.zeros(len(labels))
        self._covariance = SETTINGS.box_noise**2, 0.0, SETTINGS.first_speed**2  # place, both, speed

    @property
    def label(self) -> str:
        return self._labels[self._votes.argmax()]

    @property
    def size(self) -> float:
        left, top, right, bottom = self.xyxy.tolist()
        return max((right - left) * (bottom - top), 1.0) ** 0.5

    def expected(self, time_s: float) -> Floats:
        """Hidden for long, the box moves on but soon stops growing or shrinking."""
        elapsed_s = (time_s - self.seen_s) * self._nearing(time_s)
        drift = (self.velocity + self.velocity[[2, 3, 0, 1]]) / 2
        return self.xyxy + drift * elapsed_s + (self.velocity - drift) * min(elapsed_s, SETTINGS.growth_s)

    def spread(self, time_s: float) -> float:
        return (self._covariance_at(time_s)[0] + SETTINGS.box_noise**2) ** 0.5

    def update(self, xyxy: NDArray, colours: Floats, time_s: float) -> None:
        place, both, speed = self._covariance_at(time_s)
        total, expected = place + SETTINGS.box_noise**2, self.expected(time_s)
        self.xyxy = expected + place / total * (xyxy - expected)
        self.velocity = self.velocity * self._nearing(time_s) ** 2 + both / total * (xyxy - expected)
        self._covariance = place * (1 - place / total), both * (1 - place / total), speed - both**2 / total
        self.colours = self.colours + 0.2 * (colours - self.colours)
        self.hits, self.seen_s = self.hits + 1, time_s

    def vote(self, class_odds: NDArray, score: float) -> None:
        """A near, clear view counts for more than a far one."""
        self._votes += class_odds * score * self.size

    def lost(self, time_s: float) -> bool:
        if self.id is None:
            return time_s - self.seen_s > SETTINGS.doubt_s
        speed = np.hypot(*(self.velocity[:2] + self.velocity[2:]) / 2) / self.size
        standing = speed < SETTINGS.standing_speed and self.seen_s - self.born_s > 1
        return time_s - self.seen_s > (SETTINGS.standing_memory_s if standing else SETTINGS.memory_s)

    def _nearing(self, time_s: float) -> float:
        """By how much perspective will have enlarged the vehicle, and so its steps across the picture."""
        (left, top, right, bottom), (vl, vt, vr, vb) = self.xyxy.tolist(), self.velocity.tolist()
        # Only growth that both sides share is perspective; a box that enters the picture grows one way.
        rate = sorted([(vr - vl) / max(right - left, 1), (vb - vt) / max(bottom - top, 1), 0.0])[1]
        return 1 / max(1 - rate * min(time_s - self.seen_s, SETTINGS.growth_s), 0.6)

    def _covariance_at(self, time_s: float) -> tuple[float, float, float]:
        (place, both, speed), dt, noise = self._covariance, time_s - self.seen_s, SETTINGS.acceleration**2
        return (
            place + 2 * both * dt + speed * dt**2 + noise * dt**3 / 3,
            both + speed * dt + noise * dt**2 / 2,
            speed + noise * dt,
        )


class Tracker:
    """Detections that score `start_score` may start a track; weaker ones only carry one on (as ByteTrack)."""

    def __init__(self, start_score: float, labels: Sequence[str] = LABELS) -> None:
        self.tracks: list[Track] = []
        self._start_score, self._labels = start_score, labels
        self._numbers = count(1)

    def reset(self) -> None:
        """Numbers go on rising, so that none names two vehicles."""
        self.tracks = []

    def update(self, found: Detections, rgb: NDArray[np.uint8], time_s: float) -> list[Track | None]:
        """The track of each detection."""
        xyxy = found.xyxy.clip(0, rgb.shape[1::-1] * 2).astype(float)
        scores, colours = found.scores, _colours(rgb, xyxy)
        strong = scores >= self._start_score
        person = np.take(self._labels, found.class_odds.argmax(1)) == PERSON
        owners: list[Track | None] = [None] * len(found)
        for track, index in self._match(xyxy, colours, strong, person, time_s, rgb.shape[1::-1]):
            track.update(xyxy[index], colours[index], time_s)
            owners[index] = track
        self.tracks = [track for track in self.tracks if not track.lost(time_s)]

        taken = np.array([owner is not None for owner in owners], bool)
        twins = ((box_ious(xyxy, xyxy[taken]) > SETTINGS.twin_iou) & (person[:, None] == person[taken])).any(
            1
        )
        for index in np.flatnonzero(strong & ~taken & ~twins).tolist():
            owners[index] = born = Track(xyxy[index], colours[index], time_s, self._labels)
            self.tracks.append(born)
        for owner, odds, score in zip(owners, found.class_odds, scores, strict=True):
            if owner is not None:
                owner.vote(odds, score)
                proven = owner.hits >= SETTINGS.confirm_hits and time_s - owner.born_s >= SETTINGS.confirm_s
                if owner.id is None and proven:
                    owner.id = next(self._numbers)
        return owners

    def _match(
        self,
        xyxy: Floats,
        colours: Floats,
        strong: NDArray[np.bool_],
        person: NDArray[np.bool_],
        time_s: float,
        size_wh: tuple[int, ...],
    ) -> list[tuple[Track, int]]:
        tracks, s = self.tracks, SETTINGS
        if not tracks or not len(xyxy):
            return []
        expected = np.array([track.expected(time_s) for track in tracks])
        sizes, spreads, unseen_s, confirmed = np.array(
            [(t.size, t.spread(time_s), time_s - t.seen_s, t.id is not None) for t in tracks]
        ).T[:, :, None]
        ious = box_ious(expected.clip(0, size_wh * 2), xyxy)
        centres = (expected[:, :2] + expected[:, 2:]) / 2
        distances = np.linalg.norm(centres[:, None] - (xyxy[:, :2] + xyxy[:, 2:]) / 2, axis=2) / sizes
        growth = np.abs(np.log(_sizes(xyxy) / _sizes(expected.clip(0, size_wh * 2))[:, None]))
        unlike = np.abs(np.array([track.colours for track in tracks])[:, None] - colours).mean(2)

        # A track that has left the picture, or has been hidden, must not take over the next vehicle.
        in_view = ((centres >= 0) & (centres <= size_wh)).all(1, keepdims=True)
        alike = (growth < np.log(s.most_growth)) & (unlike < s.colour_gate)
        recent = unseen_s <= unseen_s.min() + s.doubt_s
        overlapping = (ious > s.least_iou) & (recent | (alike & in_view))
        near = (distances < np.minimum(s.gate_sigmas * spreads, np.where(recent, s.furthest, 0.8))) & alike
        allowed = np.where(
            strong, overlapping | (near & in_view), (ious > s.least_weak_iou) & (confirmed > 0) & overlapping
        )
        allowed &= np.array([[track.label == PERSON] for track in tracks]) == person  # riders have their own
        costs = 1 - ious + 0.3 * distances + 0.5 * growth + s.colour_weight * unlike
        costs += 0.3 * unseen_s.clip(0, 1) + 0.25 * (1 - confirmed) + 0.15 * ~strong
        # Leaving a pair apart has a price too, or two poor matches would beat one good one.
        pairs = zip(
            *linear_sum_assignment(np.where(allowed, np.minimum(costs, 2.0) + costs / 100, 2.1)), strict=True
        )
        return [(tracks[row], int(column)) for row, column in pairs if allowed[row, column]]
