"""Follows vehicles from frame to frame, by their motion in real time, their shape and their colours."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from models_onnx.vehicles import PERSON, Detections
from pipeline.analyzers.vehicles.motion import Flow, View, correct, noise, predict
from pipeline.traffic.findings import Floats, Point, box_ious

Flags = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class Settings:
    """Lengths are in sizes of the vehicle's box. Costs are negative logarithms of likelihoods."""

    confirm_s: tuple[float, float] = (0.3, 0.1)  # that two sightings must span, and that three or more must
    doubt_s: float = 0.25  # an unconfirmed track may go unseen for this long
    memory_s: float = 2.0  # a moving track may be hidden for this long
    standing_memory_s: float = 6.0  # a queue hides its vehicles for longer
    standing_speed: float = 0.3  # a second
    edge: float = 0.006  # of the picture: a box this near its edge is cut off
    cut_noise: float = 2.0  # times that of a whole box
    tails: float = 6.0  # the degrees of freedom of the errors' t-distribution
    vague_cost: float = 0.6  # for each e-fold of the room in which a track may be
    colour_cost: float = 25.0  # for a mean difference of the whole range
    aspect_cost: float = 3.0
    class_cost: float = 1.5
    hidden_cost: float = 1.0
    unconfirmed_cost: float = 1.0
    weak_cost: float = 3.0  # for a detection that scores too low to start a track
    apart_cost: float = 10.5  # of leaving a track and a detection unmatched
    twin_iou: float = 0.5  # no new track starts on a vehicle that has one
    foreseen_iou: float = 0.4
    flow_step_s: float = 0.4  # between a track's contributions to the flow
    leaving_s: float = 1.1  # a track that has been unseen for longer is not taken to have left the picture


SETTINGS = Settings()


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


def _aspects(xyxy: Floats) -> Floats:
    sides = (xyxy[..., 2:] - xyxy[..., :2]).clip(1)
    return sides[..., 0] / sides[..., 1]


@dataclass(eq=False, slots=True)
class Track:
    labels: Sequence[str]
    state: Floats  # place and velocity, as `motion` has them
    covariance: Floats
    aspect: float
    colours: Floats
    votes: Floats
    born_s: float
    seen_s: float
    absent_s: float | None  # of the frame before its first, if there was one
    points: list[Point]  # those that nobody has taken yet
    id: int | None = None
    hits: int = 0
    misses: int = 0  # frames since it was last seen
    taught_s: float = -np.inf  # when the flow last learned from it

    @property
    def label(self) -> str:
        return self.labels[int(self.votes.argmax())]

    @property
    def speed(self) -> float:
        """Across the line of sight, where it is certain."""
        x, y, z, vx, vy, vz = self.state.tolist()
        return float(np.hypot(vx - vz * x / max(z, 0.05), vy - vz * y / max(z, 0.05)))

    def is_lost(self, time_s: float) -> bool:
        if self.id is None:
            return time_s - self.seen_s > SETTINGS.doubt_s
        standing = self.speed < SETTINGS.standing_speed and self.seen_s - self.born_s > 1
        return time_s - self.seen_s > (SETTINGS.standing_memory_s if standing else SETTINGS.memory_s)


@dataclass(slots=True)
class Look:
    """One frame's detections, and how they would be matched to the tracks as those stand."""

    time_s: float
    found: Detections
    xyxy: Floats  # in the tracker's pixels
    cut: Flags  # for each edge of each box
    colours: Floats
    strong: Flags
    person: Flags
    states: Floats  # of the tracks, at this time
    covariances: Floats
    rows: NDArray[np.intp]  # the matched tracks,
    columns: NDArray[np.intp]  # their detections,
    whole: Floats  # and those boxes with what the picture's edge cuts off
    new: Flags  # the detections that would start a track
    foreseen: Flags  # those that are where their track was expected


class Tracker:
    """Detections that score `start_score` may start a track; weaker ones only carry one on (as ByteTrack).

    It works in a picture of `size_wh`, whatever size the frames have.
    """

    def __init__(self, size_wh: tuple[int, int], start_score: float, labels: Sequence[str]) -> None:
        self.tracks: list[Track] = []
        self.view = View(size_wh)
        self._start_score, self._labels = start_score, labels
        self._numbers, self._flow = count(1), Flow()
        self._last_s: float | None = None

    def reset(self) -> None:
        """Numbers go on rising, so that none names two vehicles."""
        self.tracks, self._last_s = [], None

    def look(
        self, found: Detections, rgb: NDArray[np.uint8], time_s: float, shake: Sequence[float] = (0, 0)
    ) -> Look:
        """Changes nothing. `shake` is how far the camera has moved the picture, in shares of it."""
        shares = (found.xyxy / np.array(rgb.shape[1::-1] * 2, float)).clip(0, 1)
        cut = np.abs(shares - (0, 0, 1, 1)) < SETTINGS.edge
        xyxy = np.where(cut, shares, shares - np.tile(shake, 2)) * np.tile(self.view.size, 2)
        strong, person = found.scores >= self._start_score, np.take(self._labels, found.class_odds.argmax(1))
        states, covariances = predict(
            np.array([track.state for track in self.tracks]).reshape(-1, 6),
            np.array([track.covariance for track in self.tracks]).reshape(-1, 6, 6),
            np.array([time_s - track.seen_s for track in self.tracks]),
        )
        none, colours = np.zeros(0, np.intp), _colours(rgb, found.xyxy)
        look = Look(
            *(time_s, found, xyxy, cut, colours, strong, person == PERSON),
            *(states, covariances, none, none, xyxy[none], strong.copy(), np.zeros_like(strong)),
        )
        if self.tracks and len(found):
            self._match(look)
        twins = box_ious(xyxy, xyxy[look.columns]) > SETTINGS.twin_iou
        look.new &= ~(twins & (look.person[:, None] == look.person[look.columns])).any(1)
        look.new[look.columns] = False
        return look

    def update(self, look: Look) -> tuple[list[Track | None], list[Track]]:
        """The track of each detection, and the tracks that have left the picture."""
        owners: list[Track | None] = [None] * len(look.found)
        places = self.view.places(look.whole)
        states, covariances = correct(
            look.states[look.rows],
            look.covariances[look.rows],
            places,
            noise(places) * _noise_factors(look.cut[look.columns])[:, None, None],
        )
        for at, (row, column, aspect) in enumerate(
            zip(look.rows, look.columns, _aspects(look.whole), strict=True)
        ):
            owners[column] = track = self.tracks[row]
            track.state, track.covariance, track.seen_s = states[at], covariances[at], look.time_s
            track.aspect = (track.aspect * aspect) ** 0.5
            track.colours = track.colours + 0.3 * (look.colours[column] - track.colours)

        shown = self.view.shows(
            self.view.boxes(look.states[:, :3], np.array([t.aspect for t in self.tracks]))
        )
        gone = [
            t for t, inside in zip(self.tracks, shown, strict=True) if not inside and t.seen_s < look.time_s
        ]
        left = [t for t in gone if t.id and look.time_s - t.seen_s <= SETTINGS.leaving_s]
        for track in left:
            track.points += self._at_edge(track, track.seen_s, look.time_s)
        self.tracks = [t for t in self.tracks if t not in gone and not t.is_lost(look.time_s)]

        if (new := np.flatnonzero(look.new)).size:
            for column, track in zip(new, self._start(look, new), strict=True):
                owners[column] = track
                self.tracks.append(track)
        for owner, (x1, y1, x2, y2), odds, score in zip(
            owners, look.xyxy.tolist(), look.found.class_odds, look.found.scores.tolist(), strict=True
        ):
            if owner is not None:
                self._note(owner, (look.time_s, x1, y1, x2, y2, score), odds)
        for track in self.tracks:
            track.misses = 0 if track.seen_s == look.time_s else track.misses + 1
        self._last_s = look.time_s
        return owners, left

    def hand_over(self, old: Track, heir: Track) -> None:
        """The two are one vehicle, which goes on as the heir under the old one's number."""
        heir.id, heir.votes, heir.points = old.id, heir.votes + old.votes, heir.points[-1:]
        old.id, self.tracks = None, [track for track in self.tracks if track is not old]

    def _match(self, look: Look) -> None:
        tracks, s = self.tracks, SETTINGS
        aspects, unseen_s, unconfirmed, walking = np.array(
            [(t.aspect, look.time_s - t.seen_s, t.id is None, t.label == PERSON) for t in tracks]
        ).T
        expected = self.view.boxes(look.states[:, :3], aspects)
        whole = _completed(look.xyxy, look.cut, expected)
        errors = self.view.places(whole) - look.states[:, None, :3]

        # The likelihood of a miss this large, against that of a perfect match with a perfectly known track.
        own = noise(look.states[:, :3])
        costs = np.empty(errors.shape[:2])
        factors = _noise_factors(look.cut)
        for factor in np.unique(factors):
            spreads, which = look.covariances[:, :3, :3] + factor * own, factors == factor
            squares = ((errors[:, which] @ np.linalg.inv(spreads)) * errors[:, which]).sum(2)
            vagueness = (np.linalg.slogdet(spreads)[1] - np.linalg.slogdet(own)[1]) / 2
            costs[:, which] = (s.tails + 3) / 2 * np.log1p(squares / s.tails) + s.vague_cost * vagueness[
                :, None
            ]

        unlike = np.abs(np.array([track.colours for track in tracks])[:, None] - look.colours).mean(2)
        votes = np.array([track.votes for track in tracks])
        costs += s.colour_cost * unlike / np.sqrt(factors)
        costs += s.aspect_cost * np.abs(np.log(_aspects(whole) / aspects[:, None]))
        costs += s.class_cost * (
            1 - np.sqrt(votes / votes.sum(1, keepdims=True)) @ np.sqrt(look.found.class_odds.T)
        )
        costs += (s.hidden_cost * (unseen_s > unseen_s.min()) + s.unconfirmed_cost * unconfirmed)[:, None]
        costs += s.weak_cost * ~look.strong
        # Whatever its shape, a box that is where a vehicle was expected is that one sooner than a new one.
        ious = box_ious(expected, look.xyxy)
        there = (ious > s.foreseen_iou) & look.strong & (unseen_s <= s.doubt_s)[:, None]
        costs[there] = np.minimum(costs, s.apart_cost - ious)[there]
        costs[(walking[:, None] != look.person) | ((unconfirmed[:, None] > 0) & ~look.strong)] = np.inf
        rows, columns = linear_sum_assignment(np.minimum(costs, s.apart_cost))
        kept = costs[rows, columns] < s.apart_cost
        look.rows, look.columns = rows[kept], columns[kept]
        look.whole = whole[look.rows, look.columns]
        look.foreseen[look.columns] = box_ious(expected[look.rows], look.whole).diagonal() > s.foreseen_iou

    def _start(self, look: Look, new: NDArray[np.intp]) -> list[Track]:
        places = self.view.places(look.xyxy[new])
        covariances = np.zeros((len(new), 6, 6))
        covariances[:, :3, :3] = noise(places) * _noise_factors(look.cut[new])[:, None, None]
        velocities, covariances[:, 3:, 3:] = self._flow.expect(places)
        times = look.time_s, look.time_s, self._last_s
        return [
            Track(self._labels, state, covariance, aspect, colours, np.zeros(len(self._labels)), *times, [])
            for state, covariance, aspect, colours in zip(
                np.hstack([places, velocities]),
                covariances,
                _aspects(look.xyxy[new]),
                look.colours[new],
                strict=True,
            )
        ]

    def _note(self, track: Track, point: Point, class_odds: NDArray) -> None:
        time_s, left, top, right, bottom, score = point
        # A near, clear view counts for more than a far one.
        track.votes += class_odds * score * max((right - left) * (bottom - top), 1) ** 0.5 / self.view.focal
        track.points.append(point)
        track.hits += 1
        if track.id is None:
            if track.hits > 1 and time_s - track.born_s >= SETTINGS.confirm_s[track.hits > 2] - 1e-3:
                track.id = next(self._numbers)
                if track.absent_s is not None:
                    track.points[:0] = self._at_edge(track, track.born_s, track.absent_s)
        elif time_s - track.taught_s >= SETTINGS.flow_step_s and track.label != PERSON:
            track.taught_s = time_s
            self._flow.learn(track.state)

    def _at_edge(self, track: Track, inside_s: float, outside_s: float) -> list[Point]:
        """Where it was at the edge of the picture, if its motion took it there between these two frames."""
        times_s = np.linspace(inside_s, outside_s, 25)[1:]
        places = track.state[:3] + (times_s - track.seen_s)[:, None] * track.state[3:]
        boxes = self.view.boxes(places, np.full(len(places), track.aspect))
        shown = self.view.shows(boxes)
        if shown.all() or not shown[0]:
            return []
        last = shown.argmin() - 1
        left, top, right, bottom = boxes[last].tolist()
        return [(float(times_s[last]), left, top, right, bottom, 0.0)]


def _noise_factors(cut: Flags) -> Floats:
    return np.where(cut.any(1), SETTINGS.cut_noise**2, 1.0)


def _completed(xyxy: Floats, cut: Flags, expected: Floats) -> Floats:
    """For each expected box, each found one with what the picture's edge would cut off such a vehicle."""
    sides, shapes = xyxy[:, 2:] - xyxy[:, :2], (expected[:, 2:] - expected[:, :2])[:, None]
    short = cut[:, :2] | cut[:, 2:]
    scales = np.where(short[:, ::-1], 1.0, (sides / shapes)[..., ::-1])  # by the other side, if that is whole
    missing = (shapes * scales - sides).clip(0)
    return xyxy + np.concatenate([-missing, missing], 2) * cut
