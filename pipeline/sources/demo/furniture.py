"""What stands in the demo's room, as rounded solids."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Vector = tuple[float, float, float]
Finish = Literal["plain", "boards", "rug", "painting", "glow"]

BACK_WALL_Z = 4.9
LAMP_XYZ = (2.02, 1.56, 4.5)
_WHITE, _OAK, _BLACK = "f4f1ea", "b98a58", "2b2b30"


@dataclass(frozen=True, slots=True)
class Solid:
    """A box with rounded edges. With ``corner`` as large as its width it is a cylinder, or a cone."""

    center: Vector
    half: Vector
    color: str
    edge: float = 0.006
    corner: float = 0.0
    taper: float = 0.0
    turn_deg: Vector = (0.0, 0.0, 0.0)
    stretch: float = 1.0  # Along its own z, which makes a disc a leaf.
    finish: Finish = "plain"


def _box(
    x: tuple[float, float],
    y: tuple[float, float],
    z: tuple[float, float],
    color: str,
    edge: float = 0.004,
    finish: Finish = "plain",
) -> Solid:
    center = (sum(x) / 2, sum(y) / 2, sum(z) / 2)
    half = ((x[1] - x[0]) / 2, (y[1] - y[0]) / 2, (z[1] - z[0]) / 2)
    return Solid(center, half, color, edge, finish=finish)


def _round(
    center: Vector,
    radius: float,
    half_height: float,
    color: str,
    taper: float = 0.0,
    finish: Finish = "plain",
) -> Solid:
    return Solid(center, (radius, half_height, radius), color, corner=radius, taper=taper, finish=finish)


def _shell() -> list[Solid]:
    wall, z = "dfe3dc", (BACK_WALL_Z, BACK_WALL_Z + 0.14)
    left, right, sill, top = -2.2, -0.75, 0.8, 2.35
    solids = [
        _box((-4, 4), (-0.2, 0), (-1, 5.04), _OAK, finish="boards"),
        _box((-4, left), (-0.1, 5), z, wall, 0),
        _box((right, 4), (-0.1, 5), z, wall, 0),
        _box((-4, 4), (-0.1, sill), z, wall, 0),
        _box((-4, 4), (top, 5), z, wall, 0),
        _box((-4, -2.65), (-0.1, 5), (-1, 5), "ebe6dc"),
        _box((2.5, 4), (-0.1, 5), (-1, 5), "ebe6dc"),
        _box((-0.3, 2.6), (0, 5), (4.89, 4.95), "6f98a0"),
        _box((-2.7, 2.6), (0, 0.11), (4.87, 4.95), _WHITE),
        _box((-2.7, -2.63), (0, 0.11), (0, 4.9), _WHITE),
        _box((2.48, 2.6), (0, 0.11), (0, 4.9), _WHITE),
        _box((left - 0.08, right + 0.08), (sill - 0.04, sill + 0.01), (4.8, 5.0), _WHITE),
        Solid((0.15, 0.0, 3.1), (1.6, 0.008, 1.0), "e6dcc8", corner=0.06, finish="rug"),
    ]
    for x in np.linspace(left, right, 4):
        solids.append(_box((x - 0.022, x + 0.022), (sill, top), (4.93, 4.98), _WHITE))
    solids += [
        _box((left, right), (y - 0.02, y + 0.02), (4.93, 4.98), _WHITE) for y in (sill + 0.02, 1.8, top)
    ]
    for start in (left - 0.3, right - 0.02):
        solids += [_round((start + 0.075 * i, 1.4, 4.76), 0.045, 1.34, "e9dcc3") for i in range(5)]
    return solids


def _sofa() -> list[Solid]:
    cloth = "c9c3b8"
    solids = [
        _box((-0.1, 1.75), (0.12, 0.32), (4.05, 4.82), cloth, 0.04),
        _box((-0.1, 1.75), (0.2, 0.8), (4.65, 4.85), cloth, 0.06),
    ]
    for x in (-0.2, 1.66):
        solids.append(_box((x, x + 0.19), (0.12, 0.62), (4.02, 4.84), cloth, 0.07))
        solids.append(_round((x + 0.1, 0.06, 4.1), 0.022, 0.07, "6b4a2c", -0.1))
    for x in (0.41, 1.24):
        solids.append(Solid((x, 0.39, 4.35), (0.41, 0.08, 0.33), cloth, 0.06))
        solids.append(Solid((x, 0.67, 4.62), (0.41, 0.23, 0.09), cloth, 0.08, turn_deg=(10, 0, 0)))
    for x, color, roll in ((0.38, "e0a53c", -8), (0.74, "34566b", 6), (1.48, "c8644a", 10)):
        solids.append(Solid((x, 0.64, 4.44), (0.18, 0.18, 0.06), color, 0.058, turn_deg=(20, 0, roll)))
    return solids


def _decor() -> list[Solid]:
    x, y, z = LAMP_XYZ
    solids = [
        _round((x, y, z), 0.17, 0.14, "ffe9bd", 0.28, "glow"),
        _round((x, 0.72, z), 0.011, 0.72, _BLACK),
        _round((x, 0.012, z), 0.15, 0.012, _BLACK),
        _box((0.36, 1.51), (1.18, 2.02), (4.85, 4.9), _OAK),
        _box((0.385, 1.485), (1.205, 1.995), (4.845, 4.9), _WHITE),
        _box((0.45, 1.42), (1.27, 1.93), (4.841, 4.9), _WHITE, 0, "painting"),
    ]
    solids += [_box((-1.95, -0.55), (y, y + 0.03), (4.38, 4.72), _OAK) for y in (0.08, 0.52)]
    solids += [_box((x, x + 0.03), (0, 0.54), (4.38, 4.72), _OAK) for x in (-1.95, -1.27, -0.58)]
    rng = np.random.default_rng(3)
    spines = ("34566b", "c8644a", "e0a53c", "efe8da", "5d8068", "7b4b5a")
    for start, count in ((-1.9, 8), (-0.98, 8)):
        for i in range(count):
            x, height = start + 0.05 * i, rng.uniform(0.22, 0.34)
            solids.append(_box((x, x + 0.044), (0.11, 0.11 + height), (4.42, 4.62), spines[rng.integers(6)]))
    return solids


def _plant(x: float, y: float, z: float, size: float, leaves: int, pot: str) -> list[Solid]:
    rng = np.random.default_rng(leaves)
    solids = [
        _round((x, y + 0.17 * size, z), 0.15 * size, 0.17 * size, pot, -0.15),
        _round((x, y + 0.75 * size, z), 0.011 * size, 0.55 * size, "5a4630"),
    ]
    for i in range(leaves):
        heading, rise = 137.5 * i, 25 + 40 * i / leaves + rng.uniform(-12, 12)
        out = 0.2 * size * np.cos(np.radians(rise))
        height = y + size * (0.58 + 0.85 * i / leaves)
        center = (x + out * np.sin(np.radians(heading)), height, z + out * np.cos(np.radians(heading)))
        green, half = ("3f7d4a", "2f6840", "5b9655")[i % 3], (0.075 * size, 0.005, 0.075 * size)
        solids.append(Solid(center, half, green, 0.004, half[0], 0, (-rise, heading, 0), stretch=2.4))
    return solids


def furnish() -> list[Solid]:
    """Every solid of the room."""
    plants = _plant(-2.15, 0, 4.05, 1.05, 22, "c8744f") + _plant(-0.78, 0.55, 4.52, 0.36, 11, _WHITE)
    return _shell() + _sofa() + _decor() + plants
