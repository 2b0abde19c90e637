"""Cuts a recording into pieces, each of which gives the same tracks wherever and whenever it is analysed."""

import hashlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import cv2
import msgspec

from models_onnx.vehicles import VehicleModel
from pipeline.analyzers.vehicles.spec import WEAK_SCORE
from pipeline.counting.recordings import next_frame
from pipeline.counting.scan import scan
from pipeline.errors import KinesightError, describe
from pipeline.frame import Frame
from pipeline.opening import open_source
from pipeline.options import Device, Options
from pipeline.traffic.findings import Findings
from pipeline.traffic.study import Camera, Clip, Piece, Study

_PIECE_S = 60.0
_LEAD_S = 3.0
_TRACKER_VERSION = 1  # raise it when studies would gain from being analysed again
_TOUCHING_S = 0.01


@dataclass(frozen=True, slots=True)
class Detector:
    """Names a model, for a process that has yet to load it."""

    weights: Path | None
    device: Device
    version: str
    labels: tuple[str, ...]

    @classmethod
    def load(cls, weights: Path | None, device: Device) -> "Detector":
        weights = weights and weights.resolve()
        model = _model(weights, device, _stamp(weights))
        return cls(weights, device, model.model.version, model.labels)

    def model(self) -> VehicleModel:
        model = _model(self.weights, self.device, _stamp(self.weights))
        if model.model.version != self.version:
            raise KinesightError("a worker has another vehicle model. Install the same Kinesight on all.")
        return model


@dataclass(frozen=True, slots=True)
class Stretch:
    clip: Clip
    start_s: float  # in that clip
    end_s: float
    shift_s: float  # from its times to the piece's


@dataclass(frozen=True, slots=True, eq=False)
class Task:
    piece: Piece
    stretches: tuple[Stretch, ...]  # the piece's lead, and then itself
    size_wh: tuple[int, int]
    detector: Detector
    source: Path | str | None
    fps: float | None

    @property
    def duration_s(self) -> float:
        return self.piece.end_s - self.piece.start_s


@dataclass(frozen=True, slots=True)
class Outcome:
    piece: Piece
    findings: Findings | None = None
    failure: str | None = None


class Stopped(Exception):
    """Raised by a `pulse`, to give a piece up."""


def _stamp(weights: Path | None) -> int:
    return weights.stat().st_mtime_ns if weights else 0


@lru_cache(maxsize=1)
def _model(weights: Path | None, device: Device, _stamp: int) -> VehicleModel:
    return VehicleModel(weights, device)


def tasks_left(
    study: Study,
    camera: Camera,
    detector: Detector,
    source: Path | str | None = None,
    fps: float | None = None,
) -> list[Task]:
    """The pieces that the study lacks, of the files that are still there.

    `source` opens a camera's only clip where that is no video file. The study holds no address.
    """
    tasks = []
    for index, clip in enumerate(camera.clips):
        if clip.duration_s is None or not (source or (clip.path and clip.path.exists())):
            continue
        done = {stored.about.number: stored.about.recipe for stored in study.pieces(clip.key)}
        number_of = max(1, round(clip.duration_s / _PIECE_S))
        for number in range(number_of):
            start_s = max(number * _PIECE_S, clip.skip_s)
            last = number == number_of - 1  # it is read to the file's end, whatever length that states
            end_s = clip.duration_s if last else (number + 1) * _PIECE_S
            if end_s <= start_s:
                continue
            lead = _lead(camera.clips[: index + 1], start_s)
            stretches = (*lead, Stretch(clip, start_s, math.inf if last else end_s, 0.0))
            facts = [(s.clip.key, round(s.start_s, 3), round(s.end_s, 3)) for s in stretches]
            recipe = hashlib.sha256(
                repr((_TRACKER_VERSION, detector.version, fps, facts)).encode()
            ).hexdigest()[:16]
            if done.get(number) != recipe:
                lead_s = sum(stretch.end_s - stretch.start_s for stretch in lead)
                piece = Piece(clip.key, number, start_s, end_s, lead_s, recipe)
                tasks.append(Task(piece, stretches, camera.size_wh, detector, source, fps))
    return tasks


def _lead(clips: tuple[Clip, ...], start_s: float) -> list[Stretch]:
    """The unbroken footage just before that time in the last of these clips."""
    stretches: list[Stretch] = []
    until_s = clips[-1].start_s + start_s
    from_s = until_s - _LEAD_S
    for clip in reversed(clips):
        first_s = max(from_s, clip.start_s + clip.skip_s)
        if until_s - from_s < _TOUCHING_S or clip.start_s + (clip.duration_s or 0) < until_s - _TOUCHING_S:
            break
        if first_s < until_s - _TOUCHING_S:
            if clip is not clips[-1] and not (clip.path and clip.path.exists()):
                break
            shift_s = clip.start_s - clips[-1].start_s
            stretches.insert(0, Stretch(clip, first_s - clip.start_s, until_s - clip.start_s, shift_s))
            until_s = first_s
    return stretches


def analyse(task: Task, pulse: Callable[[float], object] | None = None) -> Outcome:
    """Runs in any thread or process. `pulse` is told at each frame how many seconds are done."""
    cv2.setNumThreads(1)
    problems: list[str] = []
    last_step = [0.0, 0.0]  # how long the last frame stands for

    def frames() -> Iterator[Frame]:
        for stretch in task.stretches:
            for frame, fps in _read(
                task, stretch, (problems if stretch is task.stretches[-1] else []).append
            ):
                last_step[:] = frame.time_s, frame.time_s + 1 / fps
                if pulse is not None:
                    pulse(max(0.0, frame.time_s - task.piece.start_s))
                yield frame

    try:
        model = task.detector.model()
        detect = partial(model.detect, min_score=WEAK_SCORE, masks=False)
        findings = scan(frames(), detect, model.labels, task.size_wh)
    except Stopped:
        return Outcome(task.piece)
    except Exception as error:  # the worker's boundary: one bad file leaves the rest running
        name, cause = task.stretches[-1].clip.name, describe(error)
        return Outcome(task.piece, failure=cause if name in cause else f"{name}: {cause}")
    if findings.seen and not (findings.blind and findings.blind[-1][1] == findings.seen[-1][1]):
        findings.seen.append((last_step[0], last_step[1]))
    return Outcome(msgspec.structs.replace(task.piece, problems=tuple(problems)), findings)


def _read(task: Task, stretch: Stretch, note: Callable[[str], object]) -> Iterator[tuple[Frame, float]]:
    with open_source(task.source or stretch.clip.path or "", Options(fps=task.fps)) as source:
        if source.info.key != stretch.clip.key:
            raise KinesightError(f"{source.info.name} has changed since the count began.")
        if stretch.start_s > 0:
            source.seek(stretch.start_s)
        while (frame := next_frame(source, note)) is not None and frame.time_s < stretch.end_s:
            if frame.time_s >= stretch.start_s and frame.color_rgb is not None:
                yield replace(frame, time_s=frame.time_s + stretch.shift_s), source.info.fps
