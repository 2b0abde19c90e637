"""Follows the face from one frame to the next. It never doubts: the tracker decides what to believe."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.analyzers.face.tracker import gradients, palette
from pipeline.analyzers.face.tracker.correlation import CorrelationFilter
from pipeline.analyzers.face.tracker.gradients import CELL, gradient_histograms
from pipeline.analyzers.face.tracker.palette import Palette
from pipeline.analyzers.face.tracker.pose import Bytes, Floats, Pose
from pipeline.analyzers.face.tracker.sampling import crop, to_grey
from pipeline.analyzers.face.tracker.settings import FollowerSettings
from pipeline.analyzers.face.tracker.shape import Shape

_CHANNELS = gradients.CHANNELS + palette.CHANNELS
_SKIN_CELLS = (7, 7)  # The middle of the box, over which the share of face colour is taken.
_EAGER_LESSONS = 5


@dataclass(frozen=True, slots=True)
class Sighting:
    """The best place for the face in one window, with the window's pixels and features."""

    pose: Pose  # In the frame.
    local: Pose  # In the window.
    peak: float
    skin: float
    rgb: Bytes
    grey: Floats
    noise: float
    spectra: Floats


class Follower:
    def __init__(self, rgb: Bytes, pose: Pose, settings: FollowerSettings) -> None:
        self._settings = s = settings
        self._side = s.window_cells * CELL
        self._box = s.face_cells * CELL
        taps = (np.arange(s.filter_cells) - (s.filter_cells - 1) / 2) / (s.face_cells / 2)
        penalty = s.ridge + s.edge_ridge * np.add.outer(taps**2, taps**2) ** 2
        self._filter = CorrelationFilter(_CHANNELS, s.window_cells, penalty.astype(np.float32), s.peak_cells)
        self.palette = Palette()
        self._lessons = 0
        self._owed = 0.0

        window = self._cut(rgb, pose)
        local = Pose(self._side / 2, self._side / 2, self._box, self._box)
        self.palette.learn(window, local, 1.0)
        self.palette.anchor(s.palette_anchor)
        grey, noise, _, spectra = self._describe(window)
        self._filter.learn(spectra, (0, 0), 1.0, s.first_steps)
        self._shape = Shape(grey, local, noise, s)

    def look(self, rgb: Bytes, around: Pose, reach: float) -> Sighting:
        """The best place in the window around a pose, favouring those within `reach` boxes of it."""
        s = self._settings
        window = self._cut(rgb, around)
        grey, noise, skin, spectra = self._describe(window)
        response = self._filter.respond(spectra)
        skin = cv2.resize(cv2.blur(skin, _SKIN_CELLS), response.shape)
        away = np.minimum(np.abs(self._filter.positions) / (s.face_cells * reach), 6)
        nearness = np.exp(-0.5 * away**2, dtype=np.float32)
        score = np.maximum(response + s.skin_weight * skin, 1e-3) * nearness * nearness[:, None]
        row, column = divmod(int(score[1:-1, 1:-1].argmax()), len(score) - 2)
        row, column = row + 1, column + 1
        x = (self._filter.positions[column] + _vertex(score[row, column - 1 : column + 2]) / 2) * CELL
        y = (self._filter.positions[row] + _vertex(score[row - 1 : row + 2, column]) / 2) * CELL
        across, down = x * around.width / self._box, y * around.height / self._box
        cos, sin = math.cos(around.angle), math.sin(around.angle)
        pose = around._replace(x=around.x + cos * across - sin * down, y=around.y + sin * across + cos * down)
        local = Pose(self._side / 2 + x, self._side / 2 + y, self._box, self._box)
        peak = float(response[row, column])
        return Sighting(pose, local, peak, float(skin[row, column]), window, grey, noise, spectra)

    def follow(self, seen: Sighting, likeness: float, frames: float, hurry: float) -> Pose:
        """Fit the box's shape to a sighting, and learn from it as much as from `frames` nominal frames.

        An unfamiliar look, such as the back of a head, says little about size, so `likeness` damps that.
        """
        s = self._settings
        self._lessons += 1
        trust = float(np.interp(likeness, s.familiar, (0.1, 1)))
        tries = self._shape.describe(seen.grey, seen.local, seen.noise)
        shifts = self._shape.shifts(tries)
        self._shape.learn(tries, shifts, min(s.shape_rate * frames * trust, 1))
        pose = self._shape.apply(seen.pose, shifts * min(s.shape_gain * frames * trust**1.5, 1))
        self._owed += frames
        if self._owed >= s.lesson_frames or self._lessons < _EAGER_LESSONS:
            self.palette.learn(seen.rgb, seen.local, min(s.palette_rate * self._owed, 1))
            xy = ((seen.local.x - self._side / 2) / CELL, (seen.local.y - self._side / 2) / CELL)
            rate = max(s.filter_rate, 1 / (self._lessons + s.first_weight)) * self._owed * hurry
            self._filter.learn(seen.spectra, xy, min(rate, 0.5), s.steps)
            self._owed = 0.0
        return pose._replace(angle=pose.angle * s.upright**frames)

    def _cut(self, rgb: Bytes, pose: Pose) -> Bytes:
        return crop(rgb, pose.scaled(self._side / self._box), (self._side, self._side))

    def _describe(self, window: Bytes) -> tuple[Floats, float, Floats, Floats]:
        s = self._settings
        grey = to_grey(window)
        colours = self.palette.cells(window, CELL)
        red, green, blue, skin = colours
        light = red + green + blue + 3 * palette.BLACK
        level = float(light.mean())
        noise = s.noise * level / 3
        features = np.empty((_CHANNELS, *skin.shape), np.float32)
        features[:-4] = gradient_histograms(grey[None], noise)[0]
        features[-4] = s.light_gain * light / (light + level)
        features[-3] = s.colour_gain * (red - green) / light
        features[-2] = s.colour_gain * (blue - green) / light
        features[-1] = skin
        return grey, noise, skin, self._filter.transform(features)


def _vertex(three: Floats) -> float:
    """Where the parabola through three samples peaks, from the middle one."""
    before, middle, after = three.tolist()
    bend = 2 * middle - before - after
    return min(max((after - before) / (2 * bend), -1), 1) if bend > 1e-9 else 0.0
