"""Made-up movements of a right hand: the five shipped gestures, and much else that hands do at a camera.

Places are in metres from the neck as a camera sees them: x to the performer's left, and y down.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Rng = np.random.Generator


class Key(NamedTuple):
    seconds: float  # from the key before; the first key's is chosen by the caller
    x: float
    y: float
    opened: float = 1.0
    tilt_rad: float = 0.0  # of the hand from upright, towards +x
    nearness: float = 0.0  # the log of its apparent size


class Stroke(NamedTuple):
    """A gesture among an act's keys. It may be named from `begun` on, and must be from `done` to `last`."""

    label: str
    begun: int
    done: int
    last: int


class Act(NamedTuple):
    keys: list[Key]
    strokes: tuple[Stroke, ...] = ()
    both: bool = False  # the left hand mirrors the right


def wave(rng: Rng) -> Act:
    x, y = rng.uniform(-0.55, -0.05), rng.uniform(-0.4, 0.15)
    swing = np.exp(rng.uniform(np.log(0.012), np.log(0.18)))
    tilt = rng.uniform(0.25 if swing < 0.04 else 0.05, 0.7)
    half_s, lean, slope = rng.uniform(0.14, 0.36) + swing, rng.normal(0, 0.25), rng.normal(0, 0.2)
    opened, first, count = rng.uniform(0.75, 1), rng.integers(2), rng.integers(5, 12)
    sides = (-1.0) ** np.arange(first, first + count) * rng.uniform(0.75, 1.2, count)
    keys = [
        Key(half_s * rng.uniform(0.85, 1.15), x + s * swing, y + s * swing * slope, opened, lean + s * tilt)
        for s in sides
    ]
    return Act(keys, (Stroke("wave", 2, 4, len(keys) - 1),))


def swipes(rng: Rng) -> Act:
    """One swipe, or several with the hand brought back in view: slower, or lower."""
    width, y = rng.uniform(0.32, 0.85), rng.uniform(-0.3, 0.2)
    inner = rng.uniform(max(-0.1, width - 0.7), min(0.45, width - 0.15))
    label, (start, end) = ("swipe_left", (inner - width, inner))
    if rng.random() < 0.5:
        label, (start, end) = "swipe_right", (end, start)
    tilt, opened = (
        np.sign(end - start) * rng.uniform(0, 0.9),
        rng.uniform(0.6, 1) if rng.random() < 0.9 else 0.3,
    )
    sweep_s, arch, slope = rng.uniform(0.2, 0.5) + width * rng.uniform(0, 0.7), rng.uniform(-0.02, 0.08), 0.04
    keys, strokes = list[Key](), list[Stroke]()
    back = rng.random() < 0.45
    for _ in range(rng.integers(1, 4) if back else 1):
        first, last = Key(0, start, y + rng.normal(0, slope), opened, -tilt), y + rng.normal(0, slope)
        back_s = keys[-1].seconds if keys else 0
        keys += [
            first._replace(seconds=back_s),
            first._replace(seconds=0.02 + rng.exponential(0.12 + back / 8)),
        ]
        keys += [
            Key(sweep_s / 2, (start + end) / 2, y - arch, opened),
            Key(sweep_s / 2, end, last, opened, tilt),
        ]
        strokes.append(Stroke(label, len(keys) - 2, len(keys) - 1, len(keys) - 1))
        keys.append(keys[-1]._replace(seconds=0.02 + rng.exponential(0.12)))
        if back:
            dip = rng.uniform(0, 0.25)
            seconds = sweep_s * rng.uniform(0.9 if dip > 0.1 else 1.2, 2) / 2
            keys.append(Key(seconds, (start + end) / 2, y + dip, rng.uniform(0.3, 1)))
    if back:
        keys.append(Key(keys[-1].seconds, start, y + rng.uniform(0, 0.15), opened))
    return Act(keys, tuple(strokes))


def clap(rng: Rng) -> Act:
    y, together, apart = rng.uniform(-0.12, 0.3), rng.uniform(0.01, 0.05), rng.uniform(0.04, 0.24)
    half_s, opened = rng.uniform(0.1, 0.2) + apart / 2, rng.uniform(0.7, 1)
    keys = [
        Key(half_s, -together - (1 - at % 2) * apart, y, opened, 0.3) for at in range(2 * rng.integers(2, 7))
    ]
    return Act(keys, (Stroke("clap", 1, 3, len(keys) - 1),), both=True)


def throw(rng: Rng) -> Act:
    back = Key(
        0, rng.uniform(-0.38, -0.15), rng.uniform(-0.35, -0.1), rng.uniform(0, 0.35), rng.normal(0.2, 0.4)
    )
    out = Key(0.16, back.x + rng.uniform(0, 0.25), rng.uniform(-0.08, 0.15), rng.uniform(0.4, 1), 1.0, 0.35)
    over = Key(0.16, (back.x + out.x) / 2, back.y - rng.uniform(-0.04, 0.08), 0.4, 0.3, 0.2)
    keys = [back, back._replace(seconds=rng.uniform(0.05, 0.4), nearness=-0.1), over, out]
    return Act(keys, (Stroke("throw", 2, 3, 3),))


def _anywhere(rng: Rng, seconds: float = 0) -> Key:
    return Key(
        seconds, rng.uniform(-0.55, 0.15), rng.uniform(-0.35, 0.3), rng.random() ** 0.5, rng.normal(0, 0.7)
    )


def hold(rng: Rng) -> Act:
    """A pose, a hand on the face, or fingers that open and close."""
    key = _anywhere(rng)._replace(opened=rng.choice([0, 0.25, 0.5, 1]))
    fingers, count = rng.random() < 0.3, rng.integers(2, 6)
    keys = [key._replace(seconds=rng.uniform(0.1, 0.5), opened=rng.random() if fingers else key.opened)]
    keys += [keys[0]._replace(opened=rng.random() if fingers else key.opened) for _ in range(count)]
    return Act(keys, both=key.x < -0.08 and rng.random() < 0.25)


def push(rng: Rng) -> Act:
    key = _anywhere(rng)._replace(opened=1.0)
    near = key._replace(seconds=rng.uniform(0.2, 0.6), x=key.x * 1.2, nearness=rng.uniform(0.2, 0.6))
    return Act([key, near, near, key._replace(seconds=0.5)][: rng.integers(3, 5)])


def up_or_down(rng: Rng) -> Act:
    x, top, opened = rng.uniform(-0.4, 0.1), rng.uniform(-0.45, -0.05), rng.uniform(0.7, 1)
    ends = [
        Key(0, x, top, opened),
        Key(0, x + rng.normal(0, 0.05), top + rng.uniform(0.15, 0.5), opened, 1.2),
    ]
    first, seconds = rng.integers(2), rng.uniform(0.2, 0.6)
    keys = [ends[at % 2]._replace(seconds=seconds) for at in range(first, first + rng.choice([2, 2, 3, 6]))]
    return Act([keys[0], keys[0]._replace(seconds=rng.uniform(0.05, 0.4)), *keys[1:]])


def circle(rng: Rng) -> Act:
    centre, radius, step_s = _anywhere(rng), rng.uniform(0.05, 0.2), rng.uniform(0.08, 0.16)
    angles = rng.choice([-1, 1]) * np.arange(rng.integers(9, 22)) * np.pi / 4 + rng.uniform(0, 7)
    places = np.column_stack([centre.x + radius * np.cos(angles), centre.y + radius * np.sin(angles)])
    return Act([centre._replace(seconds=step_s, x=x, y=y) for x, y in places])


def twist(rng: Rng) -> Act:
    """An open hand turned once and perhaps back, or a closed one turned to and fro, as in scratching."""
    key, turn, seconds = _anywhere(rng), rng.uniform(0.3, 1.3) * rng.choice([-1, 1]), rng.uniform(0.2, 0.7)
    count = rng.integers(2, 4)
    if rng.random() < 0.4:
        key, count, seconds = (
            key._replace(opened=rng.uniform(0, 0.45)),
            rng.integers(4, 9),
            seconds / 2 + 0.05,
        )
    sides = (-1) ** np.arange(count) * turn / 2
    return Act([key._replace(seconds=seconds, x=key.x + 0.05 * s, tilt_rad=s) for s in sides])


def talk(rng: Rng) -> Act:
    """Short moves in any direction."""
    keys = [_anywhere(rng)._replace(y=rng.uniform(-0.05, 0.35))]
    for _ in range(rng.integers(3, 9)):
        x, y = np.clip(rng.uniform(-0.14, 0.14, 2) + keys[-1][1:3], [-0.55, -0.15], [0.05, 0.4])
        keys.append(Key(rng.uniform(0.2, 0.7), x, y, rng.uniform(0.3, 1), rng.normal(0.5, 0.6)))
    return Act(keys, both=max(key.x for key in keys) < -0.1 and rng.random() < 0.6)


def reach(rng: Rng) -> Act:
    """For something far to one side, or slowly across."""
    key = Key(
        0.3, rng.choice([-0.65, 0.25]) + rng.normal(0, 0.06), rng.uniform(-0.1, 0.35), rng.random(), 1.0
    )
    keys = [key, key._replace(seconds=rng.uniform(0.1, 0.8))]
    if rng.random() < 0.3:
        keys.append(key._replace(seconds=rng.uniform(2.2, 3), x=-0.4 - key.x))
    return Act(keys)


ACTS: dict[Callable[[Rng], Act], float] = {  # and how often each is made
    **{wave: 4, swipes: 7, clap: 2, throw: 1.2},
    **{hold: 4, push: 1, up_or_down: 2, circle: 1.2, twist: 2, talk: 2.5, reach: 1.5},
}
