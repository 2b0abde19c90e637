"""The compositor's inner loops. Pictures hold nearness: 1 / metres, and 0 for nothing."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from training.gesturer.clips import HEAD, STIRRING

Floats = NDArray[np.float32]
_NEAREST_M = 0.4
_DISPARITY_STEPS = 348.0  # A Kinect v1's steps in 1 / metres.
_UPPER_BODY_MM = 750


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _place(points: NDArray[np.int16], i: int, move: Floats) -> tuple[np.float32, np.float32, np.float32]:
    """A point's column, row and depth; `move` is a 3×4 projection."""
    x, y, z = np.float32(points[i, 0]), np.float32(points[i, 1]), np.float32(points[i, 2])
    depth = max(move[2, 0] * x + move[2, 1] * y + move[2, 2] * z + move[2, 3], np.float32(0.01))
    column = (move[0, 0] * x + move[0, 1] * y + move[0, 2] * z + move[0, 3]) / depth
    row = (move[1, 0] * x + move[1, 1] * y + move[1, 2] * z + move[1, 3]) / depth
    return column, row, depth


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def shares_seen(
    points: NDArray[np.int16],
    starts: NDArray[np.int64],
    frames: NDArray[np.int64],
    moves: Floats,
    scene: Floats,
) -> tuple[float, float]:
    """The shares of the upper body, and of the points that stir, that the scene leaves in view."""
    counts = np.zeros((2, 2))
    stride = 1 + (starts[1] - starts[0]) // 400
    for t in range(len(frames) - 1, -1, -3):
        move = moves[t]
        for i in range(starts[frames[t]], starts[frames[t] + 1], stride):
            if points[i, 1] < _UPPER_BODY_MM:
                continue
            column, row, depth = _place(points, i, move)
            inside = 0 <= column < scene.shape[2] - 1 and 0 <= row < scene.shape[1] - 1 and depth > _NEAREST_M
            seen = int(inside and scene[t, int(row + 0.5), int(column + 0.5)] * (depth + 0.05) < 1)
            counts[0, seen] += 1
            counts[1, seen] += (points[i, 4] & STIRRING) > 0
    return counts[0, 1] / max(counts[0].sum(), 1), (counts[1, 1] + 1) / (counts[1].sum() + 1)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def splat(
    points: NDArray[np.int16],
    starts: NDArray[np.int64],
    frames: NDArray[np.int64],
    moves: Floats,
    px_m_per_mm: float,
    solid: bool,
    scene: Floats,
    owners: NDArray[np.uint8],
    owner: int,
) -> None:
    """Draw a person. `owners` receives, for the last frame, `2 * owner` and 1 more on the head."""
    count, height, width = scene.shape
    for t in range(count):
        move = moves[t]
        for i in range(starts[frames[t]], starts[frames[t] + 1]):
            column, row, depth = _place(points, i, move)
            if depth < _NEAREST_M:
                continue
            near = 1 / depth
            radius = points[i, 3] * px_m_per_mm * near
            for y in range(max(int(np.ceil(row - radius)), 0), min(int(np.floor(row + radius)) + 1, height)):
                for x in range(
                    max(int(np.ceil(column - radius)), 0), min(int(np.floor(column + radius)) + 1, width)
                ):
                    if solid:
                        bulge = 1 - ((x - column) ** 2 + (y - row) ** 2) / radius**2
                        if bulge < 0:
                            continue
                        near = 1 / (depth - np.sqrt(bulge) * points[i, 3] / 1000)
                    if near > scene[t, y, x]:
                        scene[t, y, x] = near
                        if t == count - 1:
                            owners[y, x] = 2 * owner + (points[i, 4] & HEAD)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def sense(
    scene: Floats,
    noise: Floats,
    offsets: NDArray[np.int64],
    ragged_above: float,
    hole_above: float,
    grain: float,
    shadow_px_m: float,
) -> NDArray[np.uint16]:
    """Millimetres as a structured-light sensor gives them: shadows, ragged edges, flicker and coarse steps.

    `noise` is a long strip of smooth unit noise, and `offsets` has four starts in it for each frame.
    """
    count, height, width = scene.shape
    size = height * width
    depth_mm = np.empty((count, size), np.uint16)
    lit, ragged = np.empty(size, np.float32), np.empty(size, np.float32)
    above, hole, sigma = np.float32(ragged_above), np.float32(hole_above), np.float32(grain)
    shift, steps = np.float32(shadow_px_m), np.float32(_DISPARITY_STEPS)
    weak = noise[offsets[0, 3] :]  # Dark or shiny places, which flicker more than others.
    for t in range(count):
        flat = scene[t].ravel()
        lit[:] = flat
        if shift > 0:
            for gap in range(1, 7):  # The projector is to the right: a near thing shades what is to its left.
                right, reach = flat[gap:], np.float32(gap - 0.3) / shift
                for i in range(size - gap):
                    lit[i] = np.float32(0) if right[i] - flat[i] > reach else lit[i]
        across, down, spots = noise[offsets[t, 0] :], noise[offsets[t, 1] :], noise[offsets[t, 2] :]
        ragged[:] = lit
        here, left, right, lower, out = (
            lit[width:],
            lit[width - 1 :],
            lit[width + 1 :],
            lit[2 * width :],
            ragged[width:],
        )
        for i in range(size - 2 * width):
            a, b, c, d, e = here[i], left[i], right[i], lit[i], lower[i]
            a = b if across[i] > above else a
            a = c if across[i] < -above else a
            a = d if down[i] > above else a
            out[i] = e if down[i] < -above else a
        sensed = depth_mm[t]
        for i in range(size):
            step = max(np.rint(ragged[i] * steps + sigma * down[i]), np.float32(6))
            value = np.int32(np.float32(1000) * steps / step)
            sensed[i] = value * ((ragged[i] > 0) & (spots[i] + weak[i] < hole))
    return depth_mm.reshape(scene.shape)
