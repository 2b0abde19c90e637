"""Makes the face leave and return, in four ways, since no face clip has labelled absences."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from benchmarks.tracker.clips import Clip, moved
from benchmarks.tracker.runs import Run, overlaps
from pipeline.analyzers.face.tracker.pose import Bytes, Pose
from pipeline.analyzers.face.tracker.snap import snap_to_face
from pipeline.frame import Frame

# Seconds of an episode: the face is in view, leaves, is away, comes back, and is in view again.
_BEFORE_S, _MOVING_S, _AWAY_S, _AFTER_S = 1.5, 0.3, 0.8, 0.7
_FOUND_IOU = 0.3


@dataclass(frozen=True, slots=True)
class Moment:
    rgb: Bytes
    face: Pose
    visible: float  # The share of the face that can be seen.


@dataclass(frozen=True, slots=True)
class _Scene:
    rgb: Bytes
    face: Pose
    stranger_rgb: Bytes
    stranger: Pose
    gone: float  # From 0, in view, to 1, away.
    returning: bool

    @property
    def size_wh(self) -> tuple[int, ...]:
        return self.rgb.shape[1::-1]


@dataclass(frozen=True, slots=True)
class Outcome:
    lost: np.ndarray  # For each frame with a tenth of the face or less in view, whether it was reported lost.
    found: bool  # Within half a second of nine tenths being in view again.
    facing: bool  # A face detector sees a face there in that time: it is not hidden, or the back of a head.


def judge(moments: list[Moment], result: Run, fps: float) -> Outcome:
    visible = np.array([moment.visible for moment in moments])
    absent = np.flatnonzero(visible <= 0.1)
    back = absent[-1] + int(np.argmax(visible[absent[-1] :] >= 0.9))
    soon = slice(back, back + int(fps / 2) + 1)
    truth = np.array([moment.face.xyxy for moment in moments])
    found = (overlaps(result.xyxy, truth)[soon] > _FOUND_IOU).any()
    facing = any(snap_to_face(Frame(0, 0, moment.rgb), moment.face[:2]) for moment in moments[soon][::5])
    return Outcome(result.lost[absent], bool(found), facing)


def strangers_for(clip: Clip) -> list[str]:
    """Clips of other people with a clear face. Grey ones would be too easy to tell from a colour clip."""
    names = ["david", "girl", "ytf_aishwarya0", "ytf_alexandre3", "ytf_alek1"]
    names += ["faceocc2", "dudek_half"] if clip.is_grey else []
    return [name for name in names if name not in clip.name]


def episode(clip: Clip, stranger: Clip, way: str, start: int, *, paused: bool = False) -> Iterator[Moment]:
    """From frame `start`. Unless `paused`, the clip plays on while the face is away, so its pose changes."""
    times = np.cumsum([_BEFORE_S, _MOVING_S, _AWAY_S, _MOVING_S, _AFTER_S])
    for step in range(round(times[-1] * clip.fps)):
        time_s = step / clip.fps
        gone = float(np.interp(time_s, times[:4], [0, 1, 1, 0]))
        skipped_s = paused * np.clip(time_s - times[0], 0, times[3] - times[0])
        rgb, face = clip.bounced(start + step - round(skipped_s * clip.fps))
        stranger_rgb, stranger_face = stranger.bounced(step)
        if clip.is_grey and gone:
            stranger_rgb = cv2.cvtColor(cv2.cvtColor(stranger_rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        yield WAYS[way](_Scene(rgb, face, stranger_rgb, stranger_face, gone, time_s > times[2]))


def _pan(scene: _Scene) -> Moment:
    """The camera pans until the face is past the nearer side."""
    face, columns = scene.face, scene.rgb.shape[1]
    outside = -face.width if face.x < columns / 2 else columns + face.width
    shifted = face._replace(x=face.x + scene.gone * (outside - face.x))
    return Moment(
        moved(scene.rgb, face, shifted, scene.size_wh), shifted, shifted.share_inside(scene.rgb.shape)
    )


def _cover(scene: _Scene) -> Moment:
    """A card, cut from a corner of the other clip, rises over the face."""
    face = scene.face
    card = face.scaled(1.5)._replace(y=face.y + (1 - scene.gone) * 1.25 * face.height)
    if not scene.gone:
        return Moment(scene.rgb, face, 1)
    rows, columns = scene.stranger_rgb.shape[:2]
    corner = Pose(
        columns * (0.15 if scene.stranger.x > columns / 2 else 0.85), rows * 0.8, columns / 4, rows / 3
    )
    mask = np.zeros(scene.rgb.shape[:2], np.uint8)
    left, top, right, bottom = map(round, card.xyxy)
    cv2.rectangle(mask, (left, top), (right, bottom), 1, cv2.FILLED)
    rgb = cv2.copyTo(moved(scene.stranger_rgb, corner, card, scene.size_wh), mask, scene.rgb.copy())
    return Moment(rgb, face, float(np.clip((card.xyxy[1] - face.xyxy[1]) / face.height, 0, 1)))


def _cut(scene: _Scene) -> Moment:
    """A cut to a stranger whose face has the same place and size, and back with the face somewhere else."""
    face = scene.face
    if scene.gone > 0.5:
        return Moment(_stranger_in_place(scene), face, 0)
    if not scene.returning:
        return Moment(scene.rgb, face, 1)
    columns = scene.rgb.shape[1]
    shifted = face._replace(x=face.x + columns * (0.3 if face.x < columns / 2 else -0.3))
    return Moment(moved(scene.rgb, face, shifted, scene.size_wh), shifted, 1)


def _swap(scene: _Scene) -> Moment:
    """A stranger's head replaces the target's, and nothing else changes."""
    face = scene.face
    if scene.gone <= 0.5:
        return Moment(scene.rgb, face, 1)
    mask = np.zeros(scene.rgb.shape[:2], np.float32)
    cv2.ellipse(mask, ((face.x, face.y), (1.5 * face.width, 1.5 * face.height), 0), 1, cv2.FILLED)
    mask = cv2.blur(mask, (round(face.width / 6) | 1,) * 2)
    return Moment(cv2.blendLinear(_stranger_in_place(scene), scene.rgb, mask, 1 - mask), face, 0)


def _stranger_in_place(scene: _Scene) -> Bytes:
    place = scene.stranger.scaled(scene.face.size / scene.stranger.size)._replace(
        x=scene.face.x, y=scene.face.y
    )
    return moved(scene.stranger_rgb, scene.stranger, place, scene.size_wh)


WAYS: dict[str, Callable[[_Scene], Moment]] = {"pan": _pan, "cover": _cover, "cut": _cut, "swap": _swap}
