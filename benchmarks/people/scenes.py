"""Several people at once: clips joined side by side, and the demo."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from benchmarks.common import print_table
from benchmarks.people.footage import NOBODY_SIGNS, ONE_PERSON, Clip, Models, Seen, paths
from benchmarks.people.peer import Answer, Peer
from pipeline.analyzers.people.person import HIPS, SHOULDERS, WRISTS
from pipeline.sources.demo.script import DURATION_S, FPS
from pipeline.sources.demo.stage import Stage

_HEIGHT_PX = 360
_SCENES_A_CLIP = 2
_IN_TIME_S = 0.5
_RAISED_FOR_S = 0.2
_WATCHED_S = 1.0  # after the hand is raised


def joined(
    clips: Sequence[Clip], starts_s: Sequence[float], times_s: Sequence[float]
) -> Iterator[NDArray[np.uint8]]:
    """The clips side by side at one height. One that is too short plays to and fro."""
    for time_s in times_s:
        parts = []
        for clip, start_s in zip(clips, starts_s, strict=True):
            length_s = clip.times_s[-1]
            at_s = length_s - abs((start_s + time_s) % (2 * length_s) - length_s)
            rgb = clip.rgb[int(np.abs(np.subtract(clip.times_s, at_s)).argmin())]
            parts.append(cv2.resize(rgb, (_width(clip), _HEIGHT_PX), interpolation=cv2.INTER_AREA))
        yield np.hstack(parts)


def _width(clip: Clip) -> int:
    return round(clip.rgb[0].shape[1] * _HEIGHT_PX / clip.rgb[0].shape[0])


def raised_at_s(clip: Clip, holistic: Answer) -> float | None:
    """When MediaPipe first has a wrist above the middle of the trunk, where it then stays for a moment."""
    since_s = None
    for time_s, body, hands in zip(clip.times_s, holistic.bodies, holistic.hands, strict=True):
        heights = [hand[0][1] for hand in hands] + [body[i][1] for i in WRISTS if body and body[i][2] > 0.5]
        if body is None or min(heights, default=np.inf) > np.mean([body[i][1] for i in (*SHOULDERS, *HIPS)]):
            since_s = None
        elif since_s is None:
            since_s = time_s
        elif time_s - since_s >= _RAISED_FOR_S:
            return since_s
    return None


def gesturer_table(data: Path, peer: Peer, most: int | None, seed: int) -> None:
    models, rng, rows, every = Models(), np.random.default_rng(seed), [], []
    bystanders = [Clip.read(path) for path in paths(data, NOBODY_SIGNS)]
    for name, patterns in ONE_PERSON.items():
        delays_s = []
        for path in paths(data, patterns, most):
            clip = Clip.read(path)
            if (
                path.parent.name == "no_gesture"
                or (raised_s := raised_at_s(clip, peer.ask(clip, "holistic"))) is None
            ):
                continue
            delays_s += [_delay_s(clip, raised_s, bystanders, models, rng) for _ in range(_SCENES_A_CLIP)]
        rows.append(_delay_row(name, delays_s))
        every += delays_s
    print_table(
        ["Gesturer from", "Scenes", "Marked within 0.5 s", "Median, s"], [*rows, _delay_row("**All**", every)]
    )


def _delay_s(
    clip: Clip, raised_s: float, bystanders: Sequence[Clip], models: Models, rng: np.random.Generator
) -> float:
    """From the raising of the hand to its owner's mark, in a scene with one to three other clips."""
    clips = [bystanders[i] for i in rng.choice(len(bystanders), rng.integers(1, 4), replace=False)]
    starts_s = [rng.uniform(0, other.times_s[-1]) for other in clips]
    place = int(rng.integers(len(clips) + 1))
    clips.insert(place, clip)
    starts_s.insert(place, 0.0)
    left = sum(map(_width, clips[:place]))
    times_s = [time_s for time_s in clip.times_s if time_s <= raised_s + _WATCHED_S]
    for time_s, seen in zip(times_s, models.watch(joined(clips, starts_s, times_s), times_s), strict=True):
        if time_s >= raised_s and seen.gesturer.xy and 0 <= seen.gesturer.xy[0] - left < _width(clip):
            return time_s - raised_s
    print(
        f"Not marked: {clip.name}, beside {[other.name for other in clips if other is not clip]}",
        file=sys.stderr,
    )
    return np.inf


def _delay_row(name: str, delays_s: Sequence[float]) -> list[object]:
    return [
        name,
        len(delays_s),
        float(np.mean(np.less_equal(delays_s, _IN_TIME_S + 1e-3))),
        float(np.median(delays_s)),
    ]


def nobody_table(data: Path) -> None:
    models, rows, every = Models(), [], []
    for path in paths(data, NOBODY_SIGNS):
        clip = Clip.read(path)
        marked = [seen.gesturer.active for seen in models.watch(clip.rgb, clip.times_s)]
        rows += [[path.stem, len(marked), sum(marked), float(np.mean(marked))]] if any(marked) else []
        every += marked
    rows.append(["**All clips**", len(every), sum(every), float(np.mean(every))])
    print_table(["Nobody signs", "Frames", "Mark somebody", "Share"], rows)


def three_people_table(data: Path) -> None:
    models, stage = Models(), Stage()
    demo_s = np.arange(0, DURATION_S, 1 / FPS).tolist()
    signers = [Clip.read(path) for path in paths(data, ONE_PERSON["standing"], 3)]
    signing_s = demo_s[: len(demo_s) // 4]
    runs = {
        "The demo": models.watch((stage.render(time_s)[0] for time_s in demo_s), demo_s),
        "Three who all sign": models.watch(joined(signers, [0, 0, 0], signing_s), signing_s),
    }
    header = ["Three people", "People a frame", "ms a frame", "99th percentile", "fps on one core"]
    print_table(header, (_speed_row(name, list(run)) for name, run in runs.items()))


def _speed_row(name: str, run: Sequence[Seen]) -> list[object]:
    ms = [1000 * seen.cpu_s for seen in run]
    people = np.mean([len(seen.people.people) for seen in run])
    return [
        name,
        *(f"{value:.1f}" for value in (people, np.mean(ms), np.percentile(ms, 99), 1000 / np.mean(ms))),
    ]
