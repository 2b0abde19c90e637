"""Joins the tracks of a camera's pieces into one journey for each road user."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from pipeline.traffic.crossings import middle_of
from pipeline.traffic.findings import PEDESTRIAN, Floats, box_ious, is_road_user
from pipeline.traffic.spans import Span, merged, within
from pipeline.traffic.study import Camera, StoredPiece, StoredTrack, Study

_ABUTTING_S = 0.5
_SEAM = 1 / 3  # of a piece's lead, before its start: both pieces have seen some time on either side of it
_SAME_IOU = 0.4


@dataclass(eq=False)
class Journey:
    """Times are on the camera's timeline, and boxes in its pixels."""

    points: Floats  # rows of `findings.Point`
    label: str
    class_share: float  # of the votes
    tracks: tuple[tuple[int, int], ...]  # by piece and number
    size_wh: tuple[int, int]
    memo: dict[Any, Any] = field(default_factory=dict)  # what counting has worked out for it

    @cached_property
    def path(self) -> list[tuple[float, float, float, float]]:
        """Time, x and y of the middle, and size."""
        return [middle_of(point, self.size_wh) for point in self.points.tolist()]

    @cached_property
    def bounds(self) -> tuple[float, float, float, float]:
        """Of its middle."""
        _, xs, ys, _ = zip(*self.path, strict=True)
        return min(xs), min(ys), max(xs), max(ys)

    def box_at(self, time_s: float) -> Floats:
        return _boxes_at(self.points, np.array([time_s]))[0]


@dataclass(frozen=True, slots=True)
class Footage:
    """All that a camera has seen."""

    journeys: list[Journey]  # in order of appearance
    seen: list[Span]
    blind: list[Span]
    problems: list[str]


@dataclass(eq=False)
class _Placed:
    """A piece on the camera's timeline."""

    stored: StoredPiece
    offset_s: float
    tracks: dict[int, StoredTrack]  # in the camera's times and pixels
    links: "tuple[_Placed, dict[int, int]] | None" = None  # the piece before, and each track's number in it

    @property
    def start_s(self) -> float:
        return self.offset_s + self.stored.about.start_s

    def follows(self, before: "_Placed") -> bool:
        return abs(before.offset_s + before.stored.about.end_s - self.start_s) < _ABUTTING_S


class Joiner:
    """Reads and joins again only what has changed, so that a study of days stays quick to keep current."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._placed: dict[object, _Placed] = {}
        self._journeys: dict[object, Journey | None] = {}

    def footage(self, camera: Camera) -> Footage:
        pieces = self._load(camera)
        seams = [piece.start_s if piece.stored.about.lead_s else -math.inf for piece in pieces]
        ends = [math.inf] * len(pieces)
        for index, (before, piece) in enumerate(pairwise(pieces)):
            if piece.stored.about.lead_s and piece.follows(before):
                ends[index] = seams[index + 1] = piece.start_s - _SEAM * piece.stored.about.lead_s

        chains: list[list[tuple[_Placed, int, float, float]]] = []
        open_chains: dict[int, list[tuple[_Placed, int, float, float]]] = {}
        seen, blind = list[Span](), list[Span]()
        for index, (piece, start_s, end_s) in enumerate(zip(pieces, seams, ends, strict=True)):
            links = _links(pieces[index - 1], piece) if index else {}
            earlier, open_chains = open_chains, {}
            for number in piece.tracks:
                if (chain := earlier.get(links.get(number, -1))) is None:
                    chains.append(chain := [])
                chain.append((piece, number, start_s, end_s))
                open_chains[number] = chain
            for spans, own in ((seen, piece.stored.seen), (blind, piece.stored.blind)):
                spans += within([(a + piece.offset_s, b + piece.offset_s) for a, b in own], start_s, end_s)

        known = self._journeys
        self._journeys = {
            key: known[key] if key in known else _journey(key, camera.size_wh) for key in map(tuple, chains)
        }
        journeys = sorted(filter(None, self._journeys.values()), key=lambda journey: journey.path[0])
        problems = dict.fromkeys(text for piece in pieces for text in piece.stored.about.problems)
        return Footage(journeys, merged(seen), merged(blind), list(problems))

    def _load(self, camera: Camera) -> list[_Placed]:
        known, self._placed = self._placed, {}
        scale = np.array([1, *camera.size_wh, *camera.size_wh, 1])
        for clip in camera.clips:
            shift = np.array([clip.start_s, 0, 0, 0, 0, 0])
            for stored in self._study.pieces(clip.key):
                key = stored.id, stored.revision, clip.start_s, camera.size_wh
                if (piece := known.get(key)) is None:
                    tracks = {
                        t.number: StoredTrack(
                            t.number, t.votes, t.travel, t.carried, t.points * scale + shift
                        )
                        for t in self._study.tracks(stored.id)
                    }
                    piece = _Placed(stored, clip.start_s, tracks)
                self._placed[key] = piece
        return list(self._placed.values())


def _boxes_at(points: Floats, times_s: Floats) -> Floats:
    return np.column_stack([np.interp(times_s, points[:, 0], points[:, edge]) for edge in range(1, 5)])


def _links(before: _Placed, piece: _Placed) -> dict[int, int]:
    if piece.links is None or piece.links[0] is not before:
        if not piece.stored.about.lead_s:  # one tracker ran through both, or else they are unrelated
            one_run = piece.stored.about.clip == before.stored.about.clip
            piece.links = before, {number: number for number in piece.tracks if one_run}
        else:
            piece.links = before, _match(before, piece) if piece.follows(before) else {}
    return piece.links[1]


def _match(before: _Placed, piece: _Placed) -> dict[int, int]:
    """Pairs the tracks that have the same boxes in the time that both pieces saw, most of all at the seam."""
    lead_s = piece.stored.about.lead_s
    times_s = piece.start_s - lead_s * np.linspace(1, 0, 25)
    weights = np.exp(-np.abs(times_s - piece.start_s + _SEAM * lead_s) / (_SEAM * lead_s))
    slack_s = (times_s[1] - times_s[0]) / 2

    def sampled(tracks: dict[int, StoredTrack]) -> tuple[list[StoredTrack], Floats]:
        there = [
            track
            for track in tracks.values()
            if len(track.points) and track.points[-1, 0] >= times_s[0] and track.points[0, 0] <= times_s[-1]
        ]
        boxes = np.zeros((len(times_s), len(there), 4))
        for column, track in enumerate(there):
            alive = (track.points[0, 0] - slack_s <= times_s) & (times_s <= track.points[-1, 0] + slack_s)
            boxes[alive, column] = _boxes_at(track.points, times_s[alive])
        return there, boxes

    (old, old_boxes), (new, new_boxes) = sampled(before.tracks), sampled(piece.tracks)
    ious = np.array([box_ious(a, b) for a, b in zip(old_boxes, new_boxes, strict=True)])
    likeness = np.tensordot(weights, np.where(ious > _SAME_IOU, ious**2, 0), 1)
    links: dict[int, int] = {}
    for row, column in sorted(np.argwhere(likeness).tolist(), key=lambda pair: -likeness[tuple(pair)]):
        a, b = old[row], new[column]
        if b.number not in links and a.number not in links.values() and _walks(a) == _walks(b):
            links[b.number] = a.number
    return links


def _walks(track: StoredTrack) -> bool:
    return max(track.votes, key=track.votes.__getitem__) == PEDESTRIAN


def _journey(chain: Sequence[tuple[_Placed, int, float, float]], size_wh: tuple[int, int]) -> Journey | None:
    """None for a track that is no road user, or that lies in time which another piece answers for."""
    votes: Counter[str] = Counter()
    parts, travel, carried = [], 0.0, 0.0
    for piece, number, start_s, end_s in chain:
        track = piece.tracks[number]
        first, last = track.points[:, 0].searchsorted((start_s, end_s))
        parts.append(track.points[first:last])
        if not piece.stored.about.lead_s:  # a tracker that ran on has its earlier figures in these
            votes, travel, carried = Counter(), 0.0, 0.0
        votes.update(track.votes)
        travel, carried = travel + track.travel, carried + track.carried
    points = parts[0] if len(parts) == 1 else np.concatenate(parts)
    label = max(votes, key=votes.__getitem__)
    if not len(points) or not is_road_user(label, travel, carried):
        return None
    tracks = tuple((piece.stored.id, number) for piece, number, *_ in chain)
    return Journey(points, label, votes[label] / votes.total(), tracks, size_wh)
