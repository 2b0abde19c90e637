"""The five shipped gestures, and movements that are none of them, as a puppet makes them.

The recorded people all stand far off and wave in one way. The puppet adds other styles, and close cameras.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.interpolate import PchipInterpolator

from pipeline.analyzers.signs.clip import Clip
from pipeline.analyzers.signs.examples import Example
from pipeline.analyzers.signs.movement import FPS
from training.signs.augment import mirrored_label
from training.signs.puppet import Points, Puppet

Keys = list[tuple[float, Points]]  # The seconds that the right wrist takes to reach each place.
Rng = np.random.Generator

_REST = np.array([0.24, -0.56, 0.08])
_MIRROR = np.array([-1, 1, 1])


def _wave(rng: Rng) -> Keys:
    out = rng.uniform(0.15, 0.62)  # From in front of the face to arm's length.
    centre = np.array([out, rng.uniform(-0.08, 0.42 - 0.35 * out), rng.uniform(0, 0.4 - 0.4 * out)])
    swing = rng.uniform(0.04, 0.19) * np.array([1, rng.uniform(-0.6, 0.1), 0])
    half_s, first = rng.uniform(0.15, 0.4), rng.integers(2)
    return [(half_s, centre + (-1) ** at * swing) for at in range(first, first + rng.integers(5, 14))]


def _swipe_left(rng: Rng) -> Keys:
    start = rng.uniform([0.35, -0.15, 0.1], [0.7, 0.2, 0.35])
    end = np.array([rng.uniform(-0.3, 0.02), start[1] + rng.normal(0, 0.04), rng.uniform(0.2, 0.35)])
    sweep_s = rng.uniform(0.15, 0.45)
    return [(sweep_s, start), (sweep_s, (start + end) / 2 + [0, 0.02, 0.1]), (sweep_s, end)]


def _clap(rng: Rng) -> Keys:
    together, apart = (
        rng.uniform([0.02, -0.25, 0.22], [0.04, 0.05, 0.38]),
        np.array([rng.uniform(0.06, 0.22), 0, 0]),
    )
    half_s = rng.uniform(0.13, 0.25)
    return [(half_s, together + (1 - at % 2) * apart) for at in range(2 * rng.integers(1, 7))]


def _throw(rng: Rng) -> Keys:
    back, out = (
        rng.uniform([0.2, 0.15, -0.15], [0.38, 0.35, 0.1]),
        rng.uniform([0.05, -0.1, 0.45], [0.25, 0.1, 0.58]),
    )
    return [
        (0, back),
        (rng.uniform(0.1, 0.4), back + 0.01),
        (0.15, (back + out) / 2 + [0, 0.12, 0]),
        (0.15, out),
    ]


def _circle(rng: Rng) -> Keys:
    centre, radius = rng.uniform([0.1, -0.1, 0.05], [0.55, 0.15, 0.35]), rng.uniform(0.12, 0.22)
    angles = rng.choice([-1, 1]) * np.arange(rng.integers(8, 22)) * np.pi / 4 + rng.uniform(0, 7)
    step_s = rng.uniform(0.09, 0.16)
    return [(step_s, centre + radius * np.array([np.cos(angle), np.sin(angle), 0])) for angle in angles]


def _hold(low: list[float], high: list[float], rng: Rng) -> Keys:
    place = rng.uniform(low, high)
    return [(rng.uniform(0.1, 0.3), place + rng.normal(0, 0.012, 3)) for _ in range(rng.integers(1, 5))]


def _pump(rng: Rng) -> Keys:
    centre, lift = (
        rng.uniform([0.15, -0.15, 0.2], [0.45, 0.15, 0.35]),
        np.array([0, rng.uniform(0.08, 0.2), 0]),
    )
    return [(0.3, centre + (-1) ** at * lift) for at in range(rng.integers(3, 8))]


GESTURES: dict[str, Callable[[Rng], Keys]] = {
    "clap": _clap,
    "swipe_left": _swipe_left,
    "swipe_right": lambda rng: _swipe_left(rng)[::-1],
    "throw": _throw,
    "wave": _wave,
}
_OTHERS: list[Callable[[Rng], Keys]] = [
    _circle,
    _pump,
    partial(_hold, [0, -0.05, 0.12], [0.12, 0.15, 0.2]),  # A hand to the face.
    partial(_hold, [0.45, -0.35, 0], [0.75, 0.1, 0.3]),  # Reaching aside.
    lambda rng: [(0.5, _REST)] * int(rng.integers(1, 4)),  # Only the body moves.
]


def mimed_examples(count: int) -> list[Example]:
    """Waves come in the most styles, so there are more of them. An empty label means no sign."""
    labels = [*GESTURES, "wave", "", ""]
    return [
        Example(labels[at % 8], f"puppet {at}", partial(_mime, labels[at % 8], at)) for at in range(count)
    ]


def _mime(label: str, seed: int) -> Clip:
    rng = np.random.default_rng(seed)
    left_handed = rng.random() < 0.35
    make = (
        GESTURES[mirrored_label(label) if left_handed else label]
        if label
        else _OTHERS[rng.integers(len(_OTHERS))]
    )
    keys = make(rng)
    times = np.cumsum(
        [0, rng.uniform(0.35, 0.7), *(seconds for seconds, _ in keys[1:]), rng.uniform(0.4, 0.8)]
    )
    places = np.array([_REST, *(place + rng.normal(0, 0.01, 3) for _, place in keys), _REST])
    # Sometimes the hand is up already, and stays up. A throw without its rise and fall is hardly one.
    first, last = (
        times[[1, -2]] if len(keys) > 2 and label != "throw" and rng.random() < 0.25 else times[[0, -1]]
    )
    clock = np.arange(first, last + 1 / FPS, 1 / FPS).clip(max=last)
    right = PchipInterpolator(times, places)(clock)
    # A hand rises in an arc: in front of the body, or beside it if it is bound far out.
    arc = np.exp(-(((right[:, 1] + 0.27) / 0.25) ** 2))
    if places[[1, -2], 0].min() > 0.3 and rng.random() < 0.6:
        right[:, 0] = np.maximum(right[:, 0], rng.uniform(0.45, 0.65) * arc - 0.05)
    else:
        right[:, 2] = np.maximum(right[:, 2], 0.32 * arc - 0.02)
    both = label == "clap" or (not label and rng.random() < 0.15)
    left = _MIRROR * (right if both else np.broadcast_to(_REST, right.shape))
    idle = np.ptp(places, axis=0).max() < 0.1
    sway = rng.normal(0, [0.08, 0.03, 0.08] if idle else [0.008, 0.003, 0.008])
    clip = Puppet(rng).perform(
        right, left, np.sin(clock * rng.uniform(1, 5) + rng.uniform(0, 7))[:, None] * sway
    )
    return clip.mirrored() if left_handed else clip
