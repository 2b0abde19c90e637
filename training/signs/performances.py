"""Strings acts together, and spoils the paths as a webcam and the people model do."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import PchipInterpolator

from pipeline.analyzers.signs.paths import Paths
from pipeline.analyzers.signs.track import HANGING_M, length
from training.signs.acts import ACTS, Key, Rng
from training.signs.augment import mirrored_label

FRAMES = 80
LABELS = ("clap", "swipe_left", "swipe_right", "throw", "wave")
NONE = len(LABELS)
_REST = Key(0, -0.22, 0.55, 0.6, 3.0)
_MIRROR = np.array([-1, 1, 1, -1, 1])
_ODDS = np.array(list(ACTS.values())) / sum(ACTS.values())
_DUE_S, _OVER_S = (0.2, 0.45), 0.75  # after a gesture: when it must be named, and until when it may be

Array = NDArray[Any]


@dataclass(frozen=True, slots=True, eq=False)
class Performance:
    paths: Paths
    allowed: NDArray[np.bool_]  # [frames, labels and none]: what each frame may be called
    somewhere: int = NONE  # a label that some frame must get


def made_up(rng: Rng) -> Performance:
    framing = rng.choice(["seated", "standing", "hand"], p=[0.55, 0.27, 0.18])
    fps = rng.choice([15, 15, 15, 12, 10])
    steps = rng.choice([0.75, 1.5], FRAMES, p=[2 / 3, 1 / 3]) if rng.random() < 0.3 else np.ones(FRAMES)
    clock = np.cumsum(steps) / fps
    hands, strokes = _act(clock + rng.uniform(0, 1.2), rng)
    if rng.random() < 0.4:
        hands, strokes = hands * _MIRROR, [(mirrored_label(each[0]), *each[1:]) for each in strokes]
    hands[..., :2] = hands[..., :2] * rng.uniform(0.85, 1.2) + rng.normal(0, 0.03, 2)
    lowest = rng.uniform(0.08, 0.4) if framing == "seated" else 0.9 if framing == "standing" else 0.42
    idle = rng.random() < 0.06  # Only the body moves, or somebody behind it.
    if idle:
        hands[:], strokes = np.array(_REST[1:]), []
    paths = _observed(clock, hands, lowest, framing != "hand", rng)
    allowed = np.zeros((FRAMES, NONE + 1), bool)
    allowed[:, NONE] = True
    for label, begun, _, last in strokes:
        allowed[(begun > 0) & (last < _OVER_S), LABELS.index(label)] = True
    for label, begun, done, last in strokes:
        within = (begun > -0.3) & (last < 0.1)
        witnessed = begun[0] < -0.15 and within.any() and (hands[within, 0, 1] < lowest).mean() > 0.7
        if witnessed and np.isfinite(paths.palms_m[within, :, 0]).any():
            due = (done > _DUE_S[0]) & (last < _DUE_S[1])
            allowed[due] = np.arange(NONE + 1) == LABELS.index(label)
    return Performance(paths, allowed)


def restaged(paths: Paths, label: str, rng: Rng) -> Performance:
    """A recorded gesture by another build, hand and pace, and perhaps with the picture cut at the chest."""
    kept = np.flatnonzero(rng.random(len(paths.times_s)) > rng.choice([0, 0.15, 0.3]))[:FRAMES]
    kept = np.pad(kept, (0, FRAMES - len(kept)), "edge")
    palms, grips, blur = paths.palms_m[kept], paths.grips[kept], paths.blur_m[kept]
    scale, shift = rng.uniform(0.8, 1.2, 2), rng.normal(0, 0.03, 2)
    if rng.random() < 0.5:
        scale[0], label = -scale[0], mirrored_label(label)
        grips[..., 1] *= -1
    palms[:], blur[:, :2] = palms * scale + shift, blur[:, :2] * scale + shift
    blur[:, 2:] *= rng.uniform(0.8, 1.6)
    blur[1:][np.diff(kept) == 0] = np.nan
    if rng.random() < 0.4:
        palms[palms[..., 1] > rng.uniform(0.3, 0.45)] = np.nan
    grips[np.isnan(palms[..., 0]) | (rng.random(grips.shape[:2]) < rng.choice([0, 0.3]))] = np.nan
    allowed = np.zeros((FRAMES, NONE + 1), bool)
    allowed[:, NONE] = True
    raised = np.flatnonzero((palms[..., 1] < HANGING_M).any(axis=1))
    allowed[raised[0] + 4 if len(raised) else 0 :, LABELS.index(label)] = True
    clock = np.arange(FRAMES) / rng.choice([15, 15, 12])
    return Performance(Paths(clock, paths.bodied, palms, grips, blur), allowed, LABELS.index(label))


def _act(clock: Array, rng: Rng) -> tuple[Array, list[tuple[str, Array, Array, Array]]]:
    """[frames, hands, a key's values], and each gesture with the seconds since its three marks."""
    rest = np.array(_REST[1:])
    idle = (
        rest
        if rng.random() < 0.85
        else np.array([-rng.uniform(0.05, 0.3), rng.uniform(-0.1, 0.35), 0.3, 1, 0])
    )
    times, right, left, strokes = [0.0, rng.uniform(0.3, 1.3)], [rest, rest], [idle, idle], []

    def go(seconds: float, to: Array, other: Array) -> None:
        times.append(times[-1] + seconds)
        right.append(to)
        left.append(other)

    while times[-1] < clock[-1]:
        act = list(ACTS)[rng.choice(len(ACTS), p=_ODDS)](rng)
        keys = np.array(act.keys)
        keys[:, 1:3] += rng.normal(0, 0.004, (len(keys), 2))
        keys[0, 0] = rng.uniform(0.25, 0.8)
        if right[-1] is not rest:  # A hand that is up already moves to its next place at leisure.
            keys[0, 0] += abs(keys[0, 1] - right[-1][0]) * 4
        first = len(times)
        for seconds, *key in keys:
            go(seconds, np.array(key), np.array(key) if act.both else idle)
        for stroke in act.strokes:
            begun, done, last = (clock - times[first + at] for at in stroke[1:])
            strokes.append((stroke.label, begun, done, last))
        if rng.random() < 0.8:
            rest = rest.copy()
            rest[0] = rng.uniform(-0.35, -0.05)
            go(rng.uniform(0.25, 0.8), rest, idle)
            go(0.02 + rng.exponential(0.35), rest, idle)
        else:
            go(rng.uniform(0.3, 1.2), right[-1].copy(), left[-1])
    return PchipInterpolator(times, np.stack([right, left * _MIRROR], axis=1))(clock), strokes


def _observed(clock: Array, hands: Array, lowest: float, bodied: bool, rng: Rng) -> Paths:
    true = hands[..., :2]
    steps = length(np.diff(true, axis=0, prepend=true[:1]))
    in_view = true[..., 1] < lowest
    # A hand is lost when it is quick, and takes a while to be found. Its arm is measured late and roughly.
    blurs_at, finds, loses = rng.uniform(0.04, 0.3), rng.uniform(0.3, 1), rng.choice([0, 0.02, 0.12])
    blind, armed = bodied and rng.random() < 0.15, bodied * rng.choice([0.3, 0.7, 1, 1])
    measures = rng.uniform(0.2, 0.6)
    touching = length(true[:, 0] - true[:, 1]) < 0.1
    chances, errors = rng.random((FRAMES, 2, 4)), rng.normal(0, rng.uniform(0.005, 0.08), (FRAMES, 2, 2))
    chances[touching, 1, 0] *= rng.uniform(0.01, 1)
    palms, found = np.full_like(true, np.nan), np.zeros((FRAMES, 2), bool)
    for hand in np.flatnonzero(in_view.any(axis=0)):
        held, arm = not blind, None
        for at in range(FRAMES):
            lost, regained, measured, shown = chances[at, hand]
            sharp = in_view[at, hand] and not blind and lost > loses + (steps[at, hand] / blurs_at) ** 2 / 2
            coasts, held = held and in_view[at, hand] and shown < 0.4, sharp and (held or regained < finds)
            if held or coasts:
                found[at, hand] = True
                palms[at, hand] = arm = (
                    true[at, hand] if held else true[max(at - 1, 0), hand] + errors[at, hand]
                )
            elif measured < measures:
                arm = true[at, hand] + errors[at, hand] if in_view[at, hand] and shown < armed else None
            if arm is not None and armed:
                palms[at, hand] = arm
    noise = rng.uniform(0.001, 0.012)
    palms += rng.normal(0, noise, palms.shape)
    if bodied and rng.random() < 0.3:  # The body's network imagines an arm.
        start = rng.integers(FRAMES)
        phantom = palms[start : start + rng.integers(2, 25), 1]
        places = rng.uniform([-0.3, -0.05], [0.3, 0.3]) + rng.normal(0, 0.05, (9, 2)).repeat(3, axis=0)
        phantom[:] = np.where(np.isnan(phantom), places[: len(phantom)], phantom)
    opened, tilt, nearness = np.moveaxis(hands[..., 2:] + rng.normal(0, noise * 12, (FRAMES, 2, 3)), 2, 0)
    size = nearness + bodied * rng.uniform(-0.2, 0.7)
    grips = np.dstack([opened.clip(0, 1), np.sin(tilt), -np.cos(tilt), size])
    grips[~found | (bodied & (true[..., 1] > HANGING_M))] = np.nan
    blur: Array = _blur(true, steps, lowest, rng) if bodied else np.full((FRAMES, 4), np.nan)
    order = rng.permutation(2)
    return Paths(clock, bodied, palms[:, order], grips[:, order], blur)


def _blur(true: Array, steps: Array, lowest: float, rng: Rng) -> Array:
    """Each moving forearm changes a patch between its hand and its elbow, and so do other things."""
    between = (true + np.concatenate([true[:1], true[:-1]])) / 2
    elbows = between * [0.5, 0] + np.sign(true[:1, :, :1].mean(axis=0)) * [0.1, 0] + [0, 0.25]
    places = between + rng.uniform(0, 0.45) * (elbows - between) - [0, rng.uniform(0, 0.05)]
    places[..., 1] = np.minimum(places[..., 1], lowest - 0.02)
    showing = np.clip((lowest + 0.1 - between[..., 1]) / 0.25, 0, 1)
    areas = np.clip(steps - 0.004, 0, 0.08) * showing * np.exp(rng.uniform(np.log(0.15), np.log(1.4)))
    other = np.zeros((FRAMES, 1, 2))
    other_area: Array = np.zeros((FRAMES, 1))
    kind, ticks = rng.random(), np.arange(FRAMES)[:, None]
    if kind < 0.45:  # The head and trunk,
        other[:] = rng.normal([0, -0.05], [0.07, 0.1], (FRAMES, 1, 2))
        other_area = np.maximum(np.sin(ticks * rng.uniform(0.1, 0.6)), 0) * rng.uniform(0, 0.12) ** 2
    elif kind < 0.55:  # a camera that shakes,
        other[:] = rng.normal(0, 0.08, (FRAMES, 1, 2))
        other_area = rng.uniform(0, rng.uniform(0.2, 0.6), (FRAMES, 1)) ** 2
    elif kind < 0.67:  # or somebody who passes behind.
        other[..., 0] = (ticks - rng.integers(FRAMES)) * rng.uniform(0.02, 0.1) * rng.choice([-1, 1])
        other[..., 1] = rng.uniform(-0.3, 0.1)
        other_area = (np.abs(other[..., 0]) < rng.uniform(0.4, 0.9)) * rng.uniform(0.1, 0.4) ** 2
    places, areas = np.concatenate([places, other], axis=1), np.hstack([areas, other_area])
    total = areas.sum(axis=1, keepdims=True) + 1e-9
    centre = (places * areas[..., None]).sum(axis=1) / total
    spread = (length(places - centre[:, None]) ** 2 * areas).sum(axis=1, keepdims=True) / total
    blur = np.hstack([centre, total**0.5, (spread + rng.uniform(0.07, 0.18) ** 2) ** 0.5])
    blur += rng.normal(0, rng.uniform(0.004, 0.03), blur.shape)
    blur[total[:, 0] < 0.02**2] = np.nan
    return blur
