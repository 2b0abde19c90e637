"""Histograms of oriented gradients: what the correlation filters see."""

import math

import numpy as np

from pipeline.analyzers.face.tracker.kernel import kernel
from pipeline.analyzers.face.tracker.pose import Floats

CELL = 4
_LINES = 6  # Orientations in half a turn.
SIGNED = 2 * _LINES
CHANNELS = 3 * _LINES  # Each line with either sign, and without one.


def gradient_histograms(grey: Floats, noise: float) -> Floats:
    """(images, rows, columns) to (images, CHANNELS, rows / CELL, columns / CELL), free of contrast.

    Gradients weaker than `noise` grey levels are damped.
    """
    images, rows, columns = grey.shape
    # The images lie side by side, so that the inner loops are long enough to vectorise.
    strips = np.zeros((rows // CELL + 2, 2 * _LINES, images * columns), np.float32)
    _bin_rows(grey, np.zeros((3, images * columns), np.float32), strips)
    out = np.empty((images, CHANNELS, rows // CELL, columns // CELL), np.float32)
    _pool_cells(strips, np.empty(out.shape[2:], np.float32), np.empty(out.shape[2:], np.float32), noise, out)
    return out


@kernel("void(f4[:, :, ::1], f4[:, ::1], f4[:, :, ::1])")
def _bin_rows(grey: Floats, scratch: Floats, strips: Floats) -> None:
    """Share each gradient between its two nearest directions and its two nearest rows of cells."""
    images, rows, columns = grey.shape
    across, down, floor = scratch[0], scratch[1], scratch[2]
    zero, reach = np.float32(0), np.float32(math.cos(math.pi / _LINES))
    for row in range(rows):
        for image in range(images):
            above, here = grey[image, max(row - 1, 0)], grey[image, row]
            below = grey[image, min(row + 1, rows - 1)]
            image_across, image_down = across[image * columns + 1 :], down[image * columns + 1 :]
            for x in range(columns - 2):
                image_across[x] = here[x + 2] - here[x]
                image_down[x] = below[x + 1] - above[x + 1]
        for x in range(len(floor)):
            floor[x] = reach * math.sqrt(across[x] * across[x] + down[x] * down[x])
        cell = (row + CELL // 2) // CELL
        lower = np.float32(((row + CELL // 2) % CELL + 0.5) / CELL)
        upper = np.float32(1) - lower
        for direction in range(2 * _LINES):
            cos = np.float32(math.cos(direction * math.pi / _LINES))
            sin = np.float32(math.sin(direction * math.pi / _LINES))
            first, second = strips[cell, direction], strips[cell + 1, direction]
            for x in range(len(floor)):
                vote = max(across[x] * cos + down[x] * sin - floor[x], zero)
                first[x] += upper * vote
                second[x] += lower * vote


@kernel("void(f4[:, :, ::1], f4[:, ::1], f4[:, ::1], f4, f4[:, :, :, ::1])")
def _pool_cells(strips: Floats, energy: Floats, gain: Floats, noise: float, out: Floats) -> None:
    """Pool the strips into cells, and divide each cell by the strength of its neighbourhood."""
    images, _, rows, columns = out.shape
    eighth = np.float32(1 / 8)
    for image in range(images):
        for row in range(rows):
            for x in range(columns):
                energy[row, x] = 0
            for direction in range(2 * _LINES):
                strip, cells = (
                    strips[row + 1, direction, image * columns * CELL :],
                    out[image, direction, row],
                )
                carried = np.float32(0)
                for x in range(columns):
                    a, b, c, d = strip[4 * x], strip[4 * x + 1], strip[4 * x + 2], strip[4 * x + 3]
                    to_left, to_right = eighth * (a + a + a + b), eighth * (c + d + d + d)
                    cells[x] = carried + a + b + c + d - to_left - to_right
                    if x:
                        cells[x - 1] += to_left
                    carried = to_right
                for x in range(columns):
                    energy[row, x] += cells[x]
        for row in range(rows):
            for x in range(columns):
                total = np.float32(0)
                for near in (max(row - 1, 0), row, min(row + 1, rows - 1)):
                    total += (
                        energy[near, max(x - 1, 0)] + energy[near, x] + energy[near, min(x + 1, columns - 1)]
                    )
                gain[row, x] = 1 / (total / 9 + 2 * noise)
        gains = gain.reshape(rows * columns)
        planes = out[image].reshape(CHANNELS, rows * columns)
        for line in range(_LINES):
            rising, falling, either = planes[line], planes[line + _LINES], planes[line + 2 * _LINES]
            for x in range(len(gains)):
                up, down = rising[x] * gains[x], falling[x] * gains[x]
                rising[x], falling[x], either[x] = math.sqrt(up), math.sqrt(down), math.sqrt(up + down)
