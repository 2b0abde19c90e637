"""What detection hands to a study: tracks, and the time that was watched. It knows no model and no line."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pipeline.traffic.spans import Span, merged

# Time, left, top, right, bottom and score. The score is 0 where a box is inferred, at the picture's edge.
Point = tuple[float, float, float, float, float, float]
Floats = NDArray[np.float64]

PEDESTRIAN = "person"
_CARRIED_SHARE, _RIDING_SHARE = 0.6, 0.25  # of a track's travel; a two-wheeler is often missed
_LEAST_STEP_S, _LONGEST_STEP_S = 0.09, 1.0  # between the points that are kept
_SMALL_MOVE, _LARGE_MOVE = 0.05, 0.25  # in sizes of the box


def box_ious(a: NDArray, b: NDArray) -> Floats:
    shared = box_overlaps(a, b)
    areas = (a[:, 2:] - a[:, :2]).prod(1)[:, None] + (b[:, 2:] - b[:, :2]).prod(1)
    return shared / np.maximum(areas - shared, 1e-12)


def box_overlaps(a: NDArray, b: NDArray) -> Floats:
    """The area that each box of `a` shares with each of `b`."""
    return (np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])).clip(0).prod(2)


def default_classes(labels: Sequence[str]) -> tuple[str, ...]:
    return tuple(label for label in labels if label != PEDESTRIAN)


def is_road_user(label: str, travel: float, carried: float) -> bool:
    """False for a track that is a part of another: a lorry's cab, a load, a driver or a rider."""
    return carried <= (_RIDING_SHARE if label == PEDESTRIAN else _CARRIED_SHARE) * travel


@dataclass(slots=True)
class Trace:
    """One track. Boxes are in shares of the picture, so they hold at any size."""

    points: list[Point]
    votes: Mapping[str, float]  # for its class, over the whole track so far
    travel: float  # in sizes of its box
    carried: float = 0.0  # of that, as a part of another
    thumbnail: bytes | None = None  # JPEG


@dataclass(slots=True)
class Findings:
    traces: dict[int, Trace] = field(default_factory=dict)  # by track number
    seen: list[Span] = field(default_factory=list)  # time that had frames
    blind: list[Span] = field(default_factory=list)  # of that, time in which tracks could not be followed


class Collector:
    """Gathers the findings of many frames, and keeps only the points that say something new."""

    def __init__(self) -> None:
        self._findings = Findings()
        self._kept: dict[int, Point] = {}  # the last of each recent track

    def add(self, step: Findings) -> None:
        findings = self._findings
        findings.seen = merged(findings.seen + step.seen)
        findings.blind = merged(findings.blind + step.blind)
        for number, new in step.traces.items():
            old = findings.traces.get(number) or Trace([], {}, 0)
            old.points += [point for point in new.points if self._keeps(number, point)]
            thumbnail = new.thumbnail or old.thumbnail
            findings.traces[number] = Trace(old.points, new.votes, new.travel, new.carried, thumbnail)

    def take(self) -> Findings:
        """What has come since the last call."""
        findings, self._findings = self._findings, Findings()
        now_s = max((point[0] for point in self._kept.values()), default=0.0)
        self._kept = {n: point for n, point in self._kept.items() if now_s - point[0] < _LONGEST_STEP_S}
        return findings

    def _keeps(self, number: int, point: Point) -> bool:
        if (last := self._kept.get(number)) is not None:
            width, height = point[3] - point[1], point[4] - point[2]
            moved = math.hypot(
                (point[1] + point[3] - last[1] - last[3]) / max(2 * width, 1e-6),
                (point[2] + point[4] - last[2] - last[4]) / max(2 * height, 1e-6),
            )
            step_s = point[0] - last[0]
            if step_s < _LONGEST_STEP_S and moved < (_LARGE_MOVE if step_s < _LEAST_STEP_S else _SMALL_MOVE):
                return False
        self._kept[number] = point
        return True
