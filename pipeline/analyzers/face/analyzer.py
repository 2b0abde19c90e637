"""Follows the one face that the user, the gesturer model or the face detector has chosen."""

import math
from collections.abc import Callable, Mapping
from pkgutil import resolve_name

from pipeline.analyzers.face.events import FaceEvent
from pipeline.analyzers.face.spec import AUTO, FOLLOW_GESTURER, TRACK, TRACKER, Target
from pipeline.analyzers.face.tracker.contract import Depth, FaceDetail, Match, Tracker
from pipeline.analyzers.face.tracker.pose import Bytes, Pose
from pipeline.analyzers.face.tracker.ranging import distance_m
from pipeline.analyzers.face.tracker.settings import MIN_FACE_PX
from pipeline.analyzers.face.tracker.snap import most_prominent_face
from pipeline.analyzers.gesturer.events import GesturerEvent
from pipeline.errors import KinesightError
from pipeline.events import XYXY
from pipeline.frame import Frame, Result
from pipeline.model.analyzer import Analyzer
from pipeline.options import Options
from pipeline.sources.base import SourceInfo

_TRACKERS = {
    "default": "pipeline.analyzers.face.tracker.hybrid:HybridTracker",
    "paper": "pipeline.analyzers.face.tracker.paper:PaperTracker",
}
_DETAIL_EVERY_S = 0.1
_LATE_START_S = 0.5  # After a seek further past the chosen time than this, the box no longer holds the face.
_HANDOVER_S = 0.2  # How long somebody else must gesture before the tracker moves to them.
_OTHER_PERSON_BOXES = 1.0
_MOVE_ON_S = 2.0  # Hands-free, how long a face may be gone before another is taken.
_LOOK_EVERY_S = 0.25


class FaceAnalyzer(Analyzer):
    _start_tracker: Callable[[Bytes, Pose], Tracker]  # set by `load`

    def __init__(self, source: SourceInfo, options: Options) -> None:
        super().__init__(source, options)
        target = options[TRACK]
        self._awaited = target if isinstance(target, Target) else None
        self._lost_since_s: float | None = None
        self._looked_at_s = -math.inf
        self._tracker: Tracker | None = None
        self._match: Match | None = None
        self._time_s = 0.0
        self._size_wh = source.size_wh
        self._has_jumped = False
        self._after_break = False
        self._offered_since_s: float | None = None
        self._detail: FaceDetail | None = None
        self._detail_at_s = 0.0
        self._frames = self._tracked = self._chosen = 0

    def load(self) -> None:
        self._start_tracker = resolve_name(_TRACKERS[self.options[TRACKER]])
        self.version = self.options[TRACKER]

    def select(self, frame: Frame, xyxy: XYXY) -> Result:
        """Start following that box. If it is refused, the face that was being followed stays."""
        if frame.color_rgb is None:
            raise KinesightError("this frame has no picture to choose a face in.")
        pose = _usable_part(xyxy, frame.size_wh)
        self._tracker = self._start_tracker(frame.color_rgb, pose)
        self._chosen += 1
        self._awaited = self._detail = self._offered_since_s = None
        self._after_break = False
        return self._report(frame, Match(pose, 1.0))

    def release(self) -> None:
        self._tracker = self._match = self._awaited = self._detail = self._offered_since_s = None

    def process(self, frame: Frame, upstream: Mapping[str, Result]) -> Result | None:
        if frame.color_rgb is None:
            return None if self._tracker is None else self._report(frame, None)
        if self._awaited is not None and self._is_due(frame, self._awaited):
            return self.select(frame, self._awaited.xyxy)
        if self.options[FOLLOW_GESTURER] and (head := self._new_gesturer(frame, upstream.get("gesturer"))):
            return self.select(frame, head)
        if self.options[TRACK] == AUTO and (face := self._next_face(frame.color_rgb, frame)):
            return self.select(frame, face)
        if self._tracker is None:
            return None
        if self._after_break or frame.size_wh != self._size_wh:
            self._tracker.interrupt(math.sqrt(math.prod(frame.size_wh) / math.prod(self._size_wh)))
            self._after_break = False
        elapsed_s = frame.time_s - self._time_s
        elapsed_s = elapsed_s if elapsed_s > 0 else 1 / self.source.fps
        return self._report(frame, self._tracker.update(frame.color_rgb, elapsed_s, self._depth(frame)))

    def reset(self) -> None:
        self._after_break = self._has_jumped = True
        self._lost_since_s, self._looked_at_s = None, -math.inf
        self._match = self._detail = self._offered_since_s = None

    def summary(self) -> str | None:
        if self._awaited is not None:
            return f"Face: none was followed, because no frame came at {self._awaited.time_s:g} s."
        if self.options[TRACK] == AUTO and not self._frames:
            return "Face: none was found."
        return f"Face: tracked in {self._tracked} of {self._frames} frames." if self._frames else None

    def _is_due(self, frame: Frame, target: Target) -> bool:
        late_s = frame.time_s - target.time_s
        return late_s >= -0.5 / self.source.fps and (late_s <= _LATE_START_S or not self._has_jumped)

    def _new_gesturer(self, frame: Frame, gesturer: Result | None) -> XYXY | None:
        """The head of whoever is gesturing, once it is clear that they are not the person being followed."""
        events = gesturer.events if gesturer else ()
        head = next((e.head_xyxy for e in events if isinstance(e, GesturerEvent) and e.head_xyxy), None)
        if head is None or (
            self._match and self._match.pose.boxes_from(Pose.from_xyxy(head)) < _OTHER_PERSON_BOXES
        ):
            self._offered_since_s = None
            return None
        if self._offered_since_s is None:
            self._offered_since_s = frame.time_s
        is_settled = self._tracker is None or frame.time_s - self._offered_since_s >= _HANDOVER_S
        return head if is_settled and _shows_enough(head, frame.size_wh) else None

    def _next_face(self, rgb: Bytes, frame: Frame) -> XYXY | None:
        """The most prominent face, if nobody is followed or they have been gone too long."""
        is_gone = self._lost_since_s is not None and frame.time_s - self._lost_since_s >= _MOVE_ON_S
        if (self._tracker is not None and not is_gone) or frame.time_s - self._looked_at_s < _LOOK_EVERY_S:
            return None
        self._looked_at_s = frame.time_s
        face = most_prominent_face(rgb)
        return face if face and _shows_enough(face, frame.size_wh) else None

    def _depth(self, frame: Frame) -> Depth | None:
        return frame.depth_mm if self.source.depth_registered else None

    def _report(self, frame: Frame, match: Match | None) -> Result:
        assert self._tracker is not None
        self._match, self._time_s, self._size_wh = match, frame.time_s, frame.size_wh
        self._frames += 1
        if match is not None:
            self._lost_since_s = None
        elif self._lost_since_s is None:
            self._lost_since_s = frame.time_s
        is_stale = self._detail is None or frame.time_s - self._detail_at_s >= _DETAIL_EVERY_S
        if is_stale and frame.color_rgb is not None:
            self._detail, self._detail_at_s = self._tracker.detail(frame.color_rgb), frame.time_s
        if match is None:
            return Result.of(frame, FaceEvent(**frame.stamp(), state="lost"), detail=self._detail)
        self._tracked += 1
        left, top, right, bottom = (round(edge) for edge in _clipped(match.pose.xyxy, frame.size_wh))
        event = FaceEvent(
            **frame.stamp(),
            state="tracked",
            xyxy=(left, top, right, bottom),
            confidence=round(match.confidence, 2),
            distance_m=distance_m(self._depth(frame), frame.size_wh[::-1], match.pose),
            id=self._chosen,
        )
        return Result.of(frame, event, detail=self._detail)


def _clipped(xyxy: XYXY, size_wh: tuple[int, int]) -> XYXY:
    left, top, right, bottom = (
        min(max(edge, 0), limit) for edge, limit in zip(xyxy, size_wh * 2, strict=True)
    )
    return left, top, right, bottom


def _shows_enough(xyxy: XYXY, size_wh: tuple[int, int]) -> bool:
    inside = Pose.from_xyxy(_clipped(xyxy, size_wh))
    return min(inside.width, inside.height) >= MIN_FACE_PX


def _usable_part(xyxy: XYXY, size_wh: tuple[int, int]) -> Pose:
    asked, inside = Pose.from_xyxy(xyxy), Pose.from_xyxy(_clipped(xyxy, size_wh))
    box = f"the box {xyxy[0]:.0f},{xyxy[1]:.0f},{asked.width:.0f},{asked.height:.0f}"
    if not (asked.width >= MIN_FACE_PX and asked.height >= MIN_FACE_PX):
        raise KinesightError(f"{box} is too small: a face needs at least {MIN_FACE_PX} pixels a side.")
    if not _shows_enough(xyxy, size_wh):
        raise KinesightError(f"{box} is off the frame, which is {size_wh[0]}×{size_wh[1]} pixels.")
    return inside
