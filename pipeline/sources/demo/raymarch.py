"""Render the demo's empty room: ``python -m pipeline.sources.demo.raymarch`` rewrites its two pictures.

It takes seconds, so the demo loads the pictures and never imports this module.
"""

from pathlib import Path

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from pipeline.sources.demo import camera
from pipeline.sources.demo.furniture import LAMP_XYZ, Solid, furnish
from pipeline.sources.demo.sprites import rgb

Floats = NDArray[np.float32]
_FAR_M = 6.5
_ZERO = np.float32(0)


@njit(fastmath=True, error_model="numpy")
def _distance(table: Floats, point: Floats, each: Floats) -> float:
    """The distance to the nearest solid; ``each`` receives the distance to every one."""
    px, py, pz = point[0], point[1], point[2]
    for i in range(table.shape[1]):
        dx, dy, dz = px - table[0, i], py - table[1, i], pz - table[2, i]
        x = abs(table[3, i] * dx + table[4, i] * dy + table[5, i] * dz) - table[12, i]
        y = table[6, i] * dx + table[7, i] * dy + table[8, i] * dz
        z = abs(table[9, i] * dx + table[10, i] * dy + table[11, i] * dz) - table[14, i]
        plan = np.sqrt(max(x, _ZERO) ** 2 + max(z, _ZERO) ** 2) + min(max(x, z), _ZERO)
        plan += table[17, i] * y - table[15, i]
        y = abs(y) - table[13, i]
        each[i] = (
            np.sqrt(max(plan, _ZERO) ** 2 + max(y, _ZERO) ** 2) + min(max(plan, y), _ZERO) - table[16, i]
        )
    nearest = each[0]
    for i in range(len(each)):
        nearest = min(nearest, each[i])
    return nearest


@njit(fastmath=True, error_model="numpy")
def _march(table: Floats, starts: Floats, rays: Floats, reach: float, sharpness: float) -> Floats:
    """For each ray: how far it goes, the last solid near it, and how freely it passes (0 to 1)."""
    found = np.empty((len(rays), 3), np.float32)
    each, point = np.empty(table.shape[1], np.float32), np.empty(3, np.float32)
    for i in range(len(rays)):
        travelled, free = 0.004, 1.0
        for _ in range(160):
            for axis in range(3):
                point[axis] = starts[i, axis] + travelled * rays[i, axis]
            gap = _distance(table, point, each)
            free = min(free, sharpness * gap / travelled + (travelled / reach) ** 4)
            if gap < 1e-4 or travelled > reach:
                break
            travelled += gap
        found[i] = travelled, float(each.argmin()), max(free, 0.0)
    return found


@njit(fastmath=True)
def _distances(table: Floats, points: Floats) -> Floats:
    each = np.empty(table.shape[1], np.float32)
    return np.array([_distance(table, point, each) for point in points], np.float32)


def _table(solids: list[Solid]) -> Floats:
    columns = []
    for solid in solids:
        axes = Rotation.from_euler("zxy", np.roll(solid.turn_deg, 1), degrees=True).as_matrix().T
        axes[2] /= solid.stretch
        corner = max(solid.corner, solid.edge)
        inner = np.subtract(solid.half, (corner, solid.edge, corner))
        columns.append([*solid.center, *axes.ravel(), *inner, corner - solid.edge, solid.edge, solid.taper])
    return np.ascontiguousarray(np.array(columns, np.float32).T)


def _linear(color: str) -> Floats:
    return np.power(rgb(color) / 255, 2.2, dtype=np.float32)


def _landscape(x: Floats, y: Floats, colors: tuple[str, ...]) -> Floats:
    """A sky (the first two colours) over ranges of hills, for ``y`` from 0 to 1."""
    height = np.clip(y, 0, 1)[:, None]
    picture = _linear(colors[0]) * height + _linear(colors[1]) * (1 - height)
    for i, color in enumerate(colors[2:]):
        ridge = 0.5 - 0.13 * i + 0.07 * np.sin(x * (4 + i) + 2.4 * i) + 0.025 * np.sin(x * 11 + i)
        picture[y < ridge] = _linear(color)
    return picture


def _albedo(solid: Solid, points: Floats) -> Floats:
    x, y, z = (points - solid.center).T
    color = np.tile(_linear(solid.color), (len(points), 1))
    if solid.finish == "boards":
        board, across = np.divmod(x / 0.16, 1)
        piece, along = np.divmod(z / 1.3 + board * 0.37, 1)
        tone = np.sin(board * 12.99 + piece * 78.23) * 437.585 % 1
        grain = np.sin(x * 190 + 3 * np.sin(z * 3 + tone * 20)) * np.sin(x * 67 + tone * 9)
        seam = (across < 0.03) | (along < 0.005)
        color *= ((0.85 + 0.3 * tone + 0.06 * grain) * np.where(seam, 0.6, 1))[:, None]
    elif solid.finish == "rug":
        inset = np.minimum(solid.half[0] - abs(x), solid.half[2] - abs(z))
        lattice = abs(abs(x / 0.4 % 1 - 0.5) + abs(z / 0.4 % 1 - 0.5) - 0.5) < 0.03
        color[lattice & (inset > 0.2)] = _linear("cdbfa6")
        color[((inset > 0.06) & (inset < 0.13)) | (abs(inset - 0.18) < 0.012)] = _linear("b9705a")
        color *= np.random.default_rng(0).uniform(0.9, 1.1, (len(points), 1))
    elif solid.finish == "painting":
        color = _landscape(x, y / 0.66 + 0.5, ("f3dfc0", "f0b184", "d9876a", "a85d58", "34566b"))
        color[(np.hypot(x + 0.2, y - 0.17) < 0.08)] = _linear("e39b35")
    return color


def _unit(vectors: NDArray[np.floating]) -> Floats:
    return (vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)).astype(np.float32)


def _light(table: Floats, points: Floats) -> Floats:
    """The light that reaches each point: ambient, a soft key, the sun through the window, and the lamp."""
    steps = np.eye(3, dtype=np.float32) * np.float32(0.001)
    slopes = [_distances(table, points + step) - _distances(table, points - step) for step in steps]
    normals = _unit(np.stack(slopes, 1))
    openness = np.ones(len(points), np.float32)
    for reach in (0.02, 0.05, 0.1, 0.2, 0.35, 0.6):
        openness *= 0.84 + 0.16 * np.clip(_distances(table, points + reach * normals) / reach, 0, 1)
    light = (openness * (0.62 + 0.08 * normals[:, 1]))[:, None] * _linear("fbf8fa")
    for toward, color, power, sharpness in (
        ((-0.3, 0.7, -0.65), "fff8ee", 0.5, 3.5),
        ((-0.42, 0.62, 0.75), "ffe9c4", 1.5, 70.0),
    ):
        direction = _unit(np.array(toward))
        facing = normals @ direction
        lit = facing > 0
        starts = (points + 0.004 * normals)[lit]
        reach = 1.2 if direction[2] < 0 else 7.0
        free = _march(table, starts, np.tile(direction, (len(starts), 1)), reach, sharpness)[:, 2]
        light[lit] += (power * facing[lit] * free)[:, None] * _linear(color)
    to_lamp = LAMP_XYZ - points
    glow = np.clip((normals * _unit(to_lamp)).sum(1), 0, 1) / (0.15 + (to_lamp**2).sum(1))
    return light + (0.42 * glow)[:, None] * _linear("ffc98a")


def render_room(scale: float = 2.5) -> tuple[NDArray[np.uint8], NDArray[np.uint16]]:
    """The room's colour and depth in millimetres, traced with ``scale`` rays across each pixel."""
    width, height = (round(side * scale) for side in camera.SIZE_WH)
    pixels = (
        np.stack(np.meshgrid(np.arange(width), np.arange(height)), -1).reshape(-1, 2) + 0.5
    ) / scale - 0.5
    rays = _unit(
        np.c_[(pixels - camera.CENTER_XY) / camera.FOCAL_PX, np.ones(len(pixels))] @ camera.CAMERA_AXES
    )
    solids = furnish()
    table, eye = _table(solids), np.tile(camera.POSITION.astype(np.float32), (len(rays), 1))
    travelled, hit, _ = _march(table, eye, rays, _FAR_M, 1.0).T
    points, outside = eye + travelled[:, None] * rays, travelled > _FAR_M
    color = _light(table, points)
    for i, solid in enumerate(solids):
        mine = hit == i
        albedo = _albedo(solid, points[mine])
        color[mine] = albedo * (1.5 if solid.finish == "glow" else color[mine])
    view = rays[outside] / rays[outside, 2:]
    outdoors = ("8cc4f5", "ffffff", "b9d3d6", "a3c79c", "7fb273")
    color[outside] = 1.2 * _landscape(view[:, 0] * 3, view[:, 1] * 3.2 + 0.45, outdoors)
    color = color / (1 + color**4) ** 0.25  # Highlights roll off instead of clipping.
    color = cv2.resize(color.reshape(height, width, 3), camera.SIZE_WH, interpolation=cv2.INTER_AREA)
    depth = np.where(outside, 0, camera.project(points.astype(np.float64))[:, 2] * 1000).reshape(
        height, width
    )
    depth = cv2.resize(depth.round().astype(np.uint16), camera.SIZE_WH, interpolation=cv2.INTER_NEAREST_EXACT)
    return (color ** (1 / 2.2) * 255).round().astype(np.uint8), depth


if __name__ == "__main__":
    color_rgb, depth_mm = render_room()
    cv2.imencode(".png", color_rgb[..., ::-1])[1].tofile(Path(__file__).with_name("room_color.png"))
    cv2.imencode(".png", depth_mm)[1].tofile(Path(__file__).with_name("room_depth.png"))
