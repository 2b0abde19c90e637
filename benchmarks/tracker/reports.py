"""The benchmark's tables."""

import gc
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from types import FunctionType, ModuleType

import cv2
import numpy as np
from matplotlib.figure import Figure

from benchmarks.common import print_table
from benchmarks.tracker.absences import WAYS, Outcome, episode, judge, strangers_for
from benchmarks.tracker.clips import REAL_ABSENCES, TEN, YTF, Clip, moved
from benchmarks.tracker.conditions import CONDITIONS
from benchmarks.tracker.runs import DEFAULTS, PAPERS, PEERS, THRESHOLDS, Start, run, success
from pipeline.analyzers.face.tracker.hybrid import HybridTracker
from pipeline.analyzers.face.tracker.pose import Bytes, Pose

Clips = Mapping[str, Clip]

_EPISODE_STARTS = (0, 1 / 3, 2 / 3)
_LONG_RUN_FRAMES = 100_000
_LONG_RUN_PARTS = 5


def accuracy(clips: Clips, plot: Path, quick: bool) -> None:
    """Every tracker takes its turn on a clip before the next clip, so that all meet the same machine load."""
    trackers = DEFAULTS | ({"CSRT": PEERS["CSRT"]} if quick else PAPERS | PEERS)
    curves, times, tracked = {}, {}, {}
    for name in TEN + YTF:
        clip = clips[name]
        for label, start in trackers.items():
            frames = (cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR) if label in PEERS else rgb for rgb in clip.frames)
            result = run(start, frames, clip.first, clip.fps)
            curves[label, name] = success(result.xyxy, clip.truth_xyxy)
            times[label, name], tracked[label, name] = result.update_ms.mean(), 1 - result.lost.mean()

    def mean(table: Mapping[tuple[str, str], np.ndarray], label: str, names: tuple[str, ...] = TEN) -> float:
        return float(np.mean([table[label, name] for name in names]))

    print_table(
        ["tracker", "AUC, the ten", "AUC, ytf", "share tracked", "ms a frame", "time / CSRT's"],
        (
            [label, mean(curves, label), mean(curves, label, YTF), mean(tracked, label), mean(times, label),
             mean(times, label) / mean(times, "CSRT")]
            for label in trackers
        ),
    )  # fmt: skip
    shown = [label for label in (*DEFAULTS, "paper", "CSRT") if label in trackers]
    print_table(
        ["AUC", *shown], ([name, *(mean(curves, label, (name,)) for label in shown)] for name in TEN + YTF)
    )
    figure = Figure(figsize=(12, 5), layout="constrained")
    for axes, title, names in zip(
        figure.subplots(1, 2), ("The ten", "YouTube Faces"), (TEN, YTF), strict=True
    ):
        for label in trackers:
            axes.plot(
                THRESHOLDS,
                np.mean([curves[label, name] for name in names], axis=0),
                "-" if label in DEFAULTS else ":" if label in PAPERS else "--",
                label=f"{label} [{mean(curves, label, names):.3f}]",
            )
        axes.set(
            title=title, xlabel="IoU threshold", ylabel="share of frames above it", xlim=(0, 1), ylim=(0, 1)
        )
        axes.legend(fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
    figure.savefig(plot, dpi=90)


def absences(clips: Clips) -> None:
    for label, start in DEFAULTS.items():
        rows = []
        outcomes = {way: list(_episodes(clips, start, way)) for way in WAYS}
        outcomes["all four"] = [outcome for some in outcomes.values() for outcome in some]
        outcomes["cut, clip paused"] = list(_episodes(clips, start, "cut", paused=True))
        for way, some in outcomes.items():
            facing = [outcome.found for outcome in some if outcome.facing]
            lost = np.concatenate([outcome.lost for outcome in some]).mean()
            found = np.mean([outcome.found for outcome in some])
            rows.append([way, len(some), lost, found, f"{np.mean(facing):.3f} of {len(facing)}"])
        print_table([label, "episodes", "absent frames lost", "found in 0.5 s", "of those facing us"], rows)
    rows = []
    for clip in (clips[name] for name in REAL_ABSENCES):
        result = run(HybridTracker, clip.frames, clip.first, clip.fps)
        lost = result.lost[np.isnan(clip.truth_xyxy[:, 0])].mean()
        rows.append([clip.name, success(result.xyxy, clip.truth_xyxy).mean(), lost])
    print_table(["real absences", "AUC", "absent frames lost"], rows)


def _episodes(clips: Clips, start: Start, way: str, *, paused: bool = False) -> Iterator[Outcome]:
    for index, clip in enumerate(clips[name] for name in TEN + YTF):
        strangers = strangers_for(clip)
        for turn, share in enumerate(_EPISODE_STARTS):
            stranger = clips[strangers[(index + turn) % len(strangers)]]
            moments = list(episode(clip, stranger, way, round(share * len(clip.frames)), paused=paused))
            yield judge(moments, run(start, (m.rgb for m in moments), moments[0].face, clip.fps), clip.fps)


def conditions(clips: Clips) -> None:
    scores = {}
    for condition, change in CONDITIONS.items():
        changed = (change(clips[name]) for name in TEN + YTF)
        scores[condition] = np.array(
            [success(run(HybridTracker, c.frames, c.first, c.fps).xyxy, c.truth_xyxy).mean() for c in changed]
        )
    rows = []
    for condition, aucs in scores.items():
        change_by_clip = aucs - scores["as filmed"]
        worst = f"{(TEN + YTF)[change_by_clip.argmin()]} {change_by_clip.min():+.2f}"
        rows.append([condition, aucs.mean(), change_by_clip.mean(), worst])
    print_table(["condition", "AUC, all 14", "change", "worst clip"], rows)


def sizes(clips: Clips) -> None:
    """Each frame's time is the least of three passes, which removes what other programs cost it."""
    rows = []
    for label, size_wh, zoom in (
        ("640x480", (640, 480), 2),
        ("1920x1080", (1920, 1080), 6),
        ("1920x1080, face as small as at 640x480", (1920, 1080), 2),
    ):
        moments = list(episode(clips["david"], clips["ytf_aishwarya0"], "cut", 0))
        rows_px, columns_px = moments[0].rgb.shape[:2]
        whole = Pose.from_xyxy((0, 0, columns_px, rows_px))
        place = whole.scaled(zoom)._replace(x=size_wh[0] / 2, y=size_wh[1] / 2)
        frames = [moved(moment.rgb, whole, place, size_wh) for moment in moments]
        face = moments[0].face
        face = face.scaled(zoom)._replace(
            x=place.x + zoom * (face.x - whole.x), y=place.y + zoom * (face.y - whole.y)
        )
        passes = [run(HybridTracker, frames, face, 30) for _ in range(3)]
        best = replace(passes[0], update_ms=np.min([one.update_ms for one in passes], axis=0))
        times, lost = best.update_ms, best.lost[1:]
        start_ms = min(one.start_ms for one in passes)
        rows.append([label, times.mean(), times[~lost].mean(), times[lost].mean(), times.max(), start_ms])
    print_table(["frame", "mean ms", "tracked", "lost", "slowest frame", "choosing a face"], rows)


def endurance(clips: Clips) -> None:
    """One clip to and fro under fresh noise, with a stranger's clip cut in once a lap."""
    clip, stranger = clips["david"], clips["ytf_aishwarya0"]
    lap = [*clip.frames, *clip.frames[-2:0:-1], *stranger.frames[:60]]
    rng = np.random.default_rng(0)
    noises = cycle(rng.integers(0, 6, (7, *clip.frames.shape[1:]), np.uint8))
    frames = (cv2.add(rgb, noise) for rgb, noise in zip(cycle(lap), noises))
    tracker = HybridTracker(clip.frames[0], clip.first)

    def resume(_rgb: Bytes, _face: Pose) -> HybridTracker:
        return tracker

    rows, length = [], _LONG_RUN_FRAMES // _LONG_RUN_PARTS
    for part in range(1, _LONG_RUN_PARTS + 1):
        result = run(resume, islice(frames, length), clip.first, clip.fps)
        rows.append([part * length, result.update_ms.mean(), 1 - result.lost.mean(), _held_mb(tracker)])
    print_table(["frames", "ms a frame", "share tracked", "MB held"], rows)


def _held_mb(tracker: HybridTracker) -> float:
    """The size of everything that the tracker keeps."""
    seen: set[int] = set()
    waiting: list[object] = [tracker]
    total = 0
    while waiting:
        item = waiting.pop()
        if id(item) not in seen and not isinstance(item, type | ModuleType | FunctionType):
            seen.add(id(item))
            total += sys.getsizeof(item)
            waiting += [item.base] if isinstance(item, np.ndarray) else gc.get_referents(item)
    return total / 1e6
