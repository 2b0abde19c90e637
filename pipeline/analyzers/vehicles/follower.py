"""From a camera's detections to what a study keeps: tracks, thumbnails, and the time that was watched."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models_onnx.vehicles import PERSON, Detections
from pipeline.analyzers.vehicles.parts import carried, emerges
from pipeline.analyzers.vehicles.shake import Pose, pose_of
from pipeline.analyzers.vehicles.spec import DEFAULT_MIN_SCORE
from pipeline.analyzers.vehicles.tracks import SETTINGS, Look, Track, Tracker
from pipeline.traffic.findings import Findings, Floats, Trace
from pipeline.traffic.pictures import jpeg

_STEP_S = 0.18  # at least, between the frames that counting searches while its tracks hold: five a second
_LONGEST_STEP_S = 1.1  # a longer wait between two frames is not watched

_SURE_SCORE = 0.5
_MOSTLY = 0.5
# Tracks do not hold where that many of the recent frames are mostly unforeseen, and that share of them all.
_RECENT_LOOKS, _LOST_LOOKS, _LOST_SHARE = 16, 4, 0.3
_THUMBNAIL_PX, _MARGIN, _BETTER = 96, 0.15, 1.3
_WAKE_S, _EMERGING_S = 1.5, 3.0
_LEAST_SPEED = 0.01  # sizes a second, which a standing track is taken to travel


class Glance(NamedTuple):
    """A frame that has been matched to the tracks, and has changed nothing yet."""

    look: Look
    pose: Pose
    rgb: NDArray[np.uint8]

    def areas(self, cut: bool = True) -> tuple[float, float]:
        """Of the sure vehicles that no track foresaw, and of all. Those at the edge count only if `cut`."""
        look = self.look
        sure = (look.found.scores >= _SURE_SCORE) & ~look.person & (cut | ~look.cut.any(1))
        areas = (look.xyxy[:, 2:] - look.xyxy[:, :2]).prod(1) * sure
        return float(areas[~look.foreseen].sum()), float(areas.sum())

    @property
    def is_mostly_new(self) -> bool:
        new, whole = self.areas()
        return new > _MOSTLY * whole


@dataclass(slots=True)
class _Record:
    seen_s: float
    first: Floats  # its first box,
    last: Floats  # its latest,
    wake: Floats  # and where its middle has lately been
    emerged: bool  # it began inside the picture, and carries on no other track yet
    travel: float = 0.0
    carried: float = 0.0
    clearness: float = 0.0  # of its thumbnail

    def move(self, xyxy: Floats, time_s: float, speed: float, is_part: bool) -> None:
        elapsed_s, self.seen_s, self.last = time_s - self.seen_s, time_s, xyxy
        self.wake = self.wake + self.heading * min(elapsed_s / _WAKE_S, 0.5)
        # By distance, so that a long wait beside a bus says little.
        step = max(elapsed_s, 1e-3) * max(speed - SETTINGS.standing_speed, _LEAST_SPEED)
        self.travel, self.carried = self.travel + step, self.carried + step * is_part

    @property
    def heading(self) -> Floats:
        return (self.last[:2] + self.last[2:]) / 2 - self.wake


class Follower:
    def __init__(
        self, size_wh: tuple[int, int], labels: Sequence[str], start_score: float = DEFAULT_MIN_SCORE
    ) -> None:
        self.tracker = Tracker(size_wh, start_score, labels)
        self._shares = np.array([1, *size_wh, *size_wh, 1])
        self._pose: Pose | None = None
        self._blind = False
        self._records: dict[Track, _Record] = {}
        self._recent: deque[tuple[float, float, float]] = deque(maxlen=_RECENT_LOOKS)  # since when, and areas

    def reset(self) -> None:
        """There is a break in time."""
        self.tracker.reset()
        self._pose, self._blind = None, False
        self._recent.clear()

    def is_due(self, time_s: float) -> bool:
        """Whether a frame at this time is a whole step after the last, or the tracks need every one."""
        return self._pose is None or self._blind or time_s - self._pose.time_s >= _STEP_S

    def glance(self, found: Detections, rgb: NDArray[np.uint8], time_s: float) -> Glance:
        pose = pose_of(rgb, found.xyxy, time_s, self._pose)
        return Glance(self.tracker.look(found, rgb, time_s, pose.shake.tolist()), pose, rgb)

    def follow(self, glance: Glance) -> tuple[list[Track | None], Findings]:
        """The track of each detection, and what this frame adds to a study."""
        look, findings = glance.look, Findings()
        owners, left = self.tracker.update(look)
        self._watch(glance, findings)
        self._pose = glance.pose
        seen = {track: index for index, track in enumerate(owners) if track is not None}
        speeds = [track.speed for track in seen]
        parts = carried(look.xyxy[list(seen.values())], [track.label for track in seen], speeds)
        for (track, index), speed, is_part in zip(seen.items(), speeds, parts.tolist(), strict=True):
            xyxy = look.xyxy[index]
            if track not in self._records:
                emerged = track.absent_s is not None and not look.cut[index].any()
                self._records[track] = _Record(look.time_s, xyxy, xyxy, (xyxy[:2] + xyxy[2:]) / 2, emerged)
            self._records[track].move(xyxy, look.time_s, speed, is_part)
        self._rejoin(look.time_s, left, findings)
        for track in (*seen, *left):
            if track.id is not None:
                record = self._records[track]
                shares, track.points = np.reshape(track.points, (-1, 6)) / self._shares, []
                thumbnail = self._thumbnail(glance, seen[track], record) if track in seen else None
                points = list(map(tuple, shares.tolist()))
                findings.traces[track.id] = Trace(
                    points, _votes(track), record.travel, record.carried, thumbnail
                )
        self._records = {track: self._records[track] for track in self.tracker.tracks}
        return owners, findings

    def _rejoin(self, time_s: float, left: list[Track], findings: Findings) -> None:
        """A vehicle's front that has come out of hiding takes the number of its rear, once that is gone."""
        numbered = [track for track in self.tracker.tracks if track.id is not None]
        hidden = [track for track in numbered if track.misses > 1] + left
        for front in numbered if hidden else ():
            own = self._records[front]
            if not own.emerged or front.seen_s < time_s or time_s - front.born_s > _EMERGING_S:
                continue
            for rear in hidden:
                old = self._records[rear]
                fits = rear.born_s < front.born_s and (rear.label == PERSON) == (front.label == PERSON)
                if fits and front.id and emerges(old.last, old.heading, own.first, own.last):
                    findings.traces[front.id] = Trace(
                        [], _votes(front), 1.0, carried=1.0
                    )  # it was only a part
                    self.tracker.hand_over(rear, front)
                    own.travel, own.carried = own.travel + old.travel, own.carried + old.carried
                    own.emerged, own.clearness = False, old.clearness
                    hidden.remove(rear)
                    break

    def _watch(self, glance: Glance, findings: Findings) -> None:
        """Time is blind where much of the traffic turns up unforeseen, frame after frame."""
        if self._pose is None:
            return
        step = self._pose.time_s, glance.look.time_s
        findings.seen.append(step)
        self._recent.append((step[0], *glance.areas(cut=False)))
        starts_s, lost, whole = zip(*self._recent, strict=True)
        frames = sum(part > _MOSTLY * total for part, total in zip(lost, whole, strict=True))
        self._blind = (
            frames > 0 if self._blind else frames >= _LOST_LOOKS and sum(lost) > _LOST_SHARE * sum(whole)
        )
        if self._blind:
            findings.blind.append((starts_s[0], step[1]))
        elif step[1] - step[0] > _LONGEST_STEP_S:
            findings.blind.append(step)

    def _thumbnail(self, glance: Glance, index: int, record: _Record) -> bytes | None:
        """A picture of that detection, if it is clearer than its track's last."""
        look = glance.look
        left, top, right, bottom = look.found.xyxy[index].tolist()
        side = max(right - left, bottom - top)
        clearness = side * float(look.found.scores[index]) * (0.3 if look.cut[index].any() else 1)
        if clearness <= _BETTER * record.clearness:
            return None
        record.clearness, margin = clearness, _MARGIN * side
        rows = slice(max(0, int(top - margin)), max(1, int(bottom + margin) + 1))
        crop = glance.rgb[rows, max(0, int(left - margin)) : max(1, int(right + margin) + 1)]
        return jpeg(crop, _THUMBNAIL_PX) if crop.size else None


def _votes(track: Track) -> dict[str, float]:
    return dict(zip(track.labels, track.votes.round(5).tolist(), strict=True))
