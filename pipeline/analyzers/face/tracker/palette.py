"""The face's own colours against those around it: a skin model that suits any skin and any light."""

import cv2
import numpy as np

from pipeline.analyzers.face.tracker.kernel import kernel
from pipeline.analyzers.face.tracker.pose import Bytes, Floats, Pose
from pipeline.analyzers.face.tracker.sampling import crop

_BINS = 32**3
_MAP_SIDE = 96
_MOST_LOG_GAIN = 1.5  # Beyond this, too few bins would be left in use to tell colours apart.
_OPPONENTS = np.array([[1, 1, 1], [8, -8, 0], [0, -8, 8]], np.float32) / 4
CHANNELS = 4
BLACK = 4  # Added to each colour before it is divided by, so that noise in the dark is not taken for hue.


class Palette:
    _bins: Bytes  # For each level of red, green and blue, its bin as it would be in the first light.

    def __init__(self) -> None:
        self._counts = np.zeros((3, _BINS), np.float32)  # Face, surroundings, and the first face.
        self._odds = np.full(_BINS, 0.5, np.float32)
        self._log_gain: Floats = np.zeros(3, np.float32)
        self.relight(self._log_gain)

    def learn(self, rgb: Bytes, face: Pose, rate: float) -> None:
        _learn(rgb, self._bins, face.x, face.y, face.width / 2, face.height / 2, rate, self._counts)
        _rate_colours(self._counts, self._odds)

    def cells(self, rgb: Bytes, cell: int) -> Floats:
        """Mean red, green, blue and chance of being the face's colour, in squares of `cell` pixels."""
        out = np.empty((CHANNELS, rgb.shape[0] // cell, rgb.shape[1] // cell), np.float32)
        _pool(rgb, self._bins, self._odds, cell, out)
        return out

    def anchor(self, share: float) -> None:
        """Keep this share of the face's colours for good, so that a turned head does not erase them."""
        self._counts[2] = share * self._counts[0]

    def relight(self, log_gain: Floats) -> None:
        """Take a change of light out of every colour before it is looked up."""
        self._log_gain = np.clip(self._log_gain + log_gain, -_MOST_LOG_GAIN, _MOST_LOG_GAIN)
        levels = (np.arange(256)[:, None] + BLACK) * np.exp(-self._log_gain) - BLACK
        self._bins = np.clip(levels, 0, 255).astype(np.uint8) >> 3

    def map(self, rgb: Bytes) -> Bytes:
        """A small picture of the whole frame, bright where the colour is the face's."""
        rows, columns = rgb.shape[:2]
        scale = _MAP_SIDE / max(rows, columns)
        size_wh = (max(round(columns * scale), 1), max(round(rows * scale), 1))
        return (255 * self.chances(cv2.resize(rgb, size_wh, interpolation=cv2.INTER_NEAREST))).astype(
            np.uint8
        )

    def chances(self, rgb: Bytes) -> Floats:
        """For each pixel, the chance that its colour belongs to the face."""
        return self._odds.reshape(32, 32, 32)[cv2.split(cv2.LUT(rgb, self._bins[None]))]


def is_colourful(rgb: Bytes) -> bool:
    return bool(np.ptp(rgb[::4, ::4], axis=2).mean() >= 2)


def relit_tones(before: Floats, log_gain: Floats) -> Floats:
    return np.add(before, (_OPPONENTS @ log_gain)[:, None], dtype=np.float32)


def tones(rgb: Bytes, face: Pose) -> Floats:
    """The sorted brightness and hues inside a box. They stay much the same when a head turns or blurs."""
    pixels = crop(rgb, face.scaled(0.83), (10, 10), antialias=False).reshape(-1, 3) + np.float32(BLACK)
    return np.sort(_OPPONENTS @ np.log(pixels).T)


@kernel("i8(u1[:, ::1], u1, u1, u1)")
def _bin(bins: Bytes, red: int, green: int, blue: int) -> int:
    return (bins[red, 0] << 10) | (bins[green, 1] << 5) | bins[blue, 2]


@kernel("void(u1[:, :, ::1], u1[:, ::1], f4, f4, f4, f4, f4, f4[:, ::1])")
def _learn(
    rgb: Bytes, bins: Bytes, x: float, y: float, half_x: float, half_y: float, rate: float, counts: Floats
) -> None:
    face, around, first = counts[0], counts[1], counts[2]
    keep, tiny = np.float32(1 - rate), np.float32(1e-20)
    for index in range(_BINS):
        face[index] = keep * face[index] + rate * first[index] + tiny
        around[index] = keep * around[index] + tiny
    for row in range(0, rgb.shape[0], 2):
        for column in range(0, rgb.shape[1], 2):
            across, down = abs(column - x) / half_x, abs(row - y) / half_y
            index = _bin(bins, rgb[row, column, 0], rgb[row, column, 1], rgb[row, column, 2])
            if across * across + down * down < 0.85:  # An oval inside the box.
                face[index] += rate
            elif 1.05 < max(across, down) < 2.6:
                around[index] += rate * 0.2  # The ring has some six times the area.


@kernel("void(f4[:, ::1], f4[::1])")
def _rate_colours(counts: Floats, odds: Floats) -> None:
    face, around = counts[0], counts[1]
    for index in range(_BINS):
        odds[index] = face[index] / (face[index] + around[index] + np.float32(0.02))  # Unseen colours get 0.


@kernel("void(u1[:, :, ::1], u1[:, ::1], f4[::1], i8, f4[:, :, ::1])")
def _pool(rgb: Bytes, bins: Bytes, odds: Floats, cell: int, out: Floats) -> None:
    share = np.float32(1 / ((cell + 1) // 2) ** 2)
    for row in range(out.shape[1]):
        for column in range(out.shape[2]):
            reds, greens, blues, chance = 0, 0, 0, np.float32(0)
            for y in range(row * cell, (row + 1) * cell, 2):
                for x in range(column * cell, (column + 1) * cell, 2):
                    # Staggered, so that the samples are centred on the cell.
                    at_y, at_x = np.uint32(y + (x >> 1 & 1)), np.uint32(x + (y >> 1 & 1))
                    red, green, blue = rgb[at_y, at_x, 0], rgb[at_y, at_x, 1], rgb[at_y, at_x, 2]
                    reds, greens, blues = reds + red, greens + green, blues + blue
                    chance += odds[_bin(bins, red, green, blue)]
            out[0, row, column], out[1, row, column] = reds * share, greens * share
            out[2, row, column], out[3, row, column] = blues * share, chance * share
