"""What the default tracker knows of the person: the forest to find them, and the target model to be sure."""

from collections import deque
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pipeline.analyzers.face.tracker.follower import Sighting
from pipeline.analyzers.face.tracker.forest import Forest
from pipeline.analyzers.face.tracker.gradients import CELL, SIGNED, gradient_histograms
from pipeline.analyzers.face.tracker.palette import relit_tones, tones
from pipeline.analyzers.face.tracker.patterns import CODES, PATCH, as_vectors, encode, smooth
from pipeline.analyzers.face.tracker.pose import Bytes, Floats, Pose
from pipeline.analyzers.face.tracker.sampling import crop, patches, to_grey
from pipeline.analyzers.face.tracker.scanning import Window
from pipeline.analyzers.face.tracker.settings import MemorySettings
from pipeline.analyzers.face.tracker.target_model import TargetModel, standardise

Among = Literal["trusted", "founders", "last"]

_SIDE = 32
_BOX = 36  # Pixels of the box while it is being aligned, and the moves tried there: across, down, size, tilt.
_MOVES = np.array([[1.8, 0, 0, 0, 0], [0, 1.8, 0, 0, 0], [0, 0, 2.8, 2.8, 0], [0, 0, 0, 0, 0.12]], np.float32)
_LENGTH = 2 * CODES + SIGNED * (_SIDE // CELL) ** 2


@dataclass(frozen=True, slots=True)
class Look:
    """A sighting, and its NCC with the nearest look of each kind."""

    seen: Sighting
    smoothed: Floats
    patch: Floats
    vector: Floats
    founding: float  # The first looks learned, which cannot have drifted.
    known: float  # Every trusted look.
    recent: float  # Those, and the looks of the last moments.
    other: float  # Things that are not the face.
    tones: Floats
    colour_change: float  # Of the tones, since the face was last seen.


class Memory:
    """A new look waits to be trusted, so that whatever slid over the face just before a loss is dropped."""

    def __init__(self, first: Sighting, settings: MemorySettings) -> None:
        self._settings = s = settings
        self._rng = np.random.default_rng(0)
        self.forest = Forest(s.forest, self._rng)
        self.model = TargetModel(_LENGTH, s.looks, s.founders)
        self._waiting: deque[tuple[float, Look]] = deque()
        self._last = np.zeros(_LENGTH, np.float32)
        self._last_tones = tones(first.rgb, first.local)
        look = self.examine(first)
        self._trust(look)
        self._teach_forest(look, *s.first_samples)

    def examine(self, seen: Sighting) -> Look:
        smoothed = smooth(seen.grey)
        patch = patches(smoothed, [seen.local], PATCH)
        vector = self._vector(patch, patches(seen.grey, [seen.local], _SIDE), seen.noise)
        likeness = self.model.positives.correlations(vector[None])[0]
        founding, known = float(likeness[: self._settings.founders].max()), float(likeness.max())
        other = float(self.model.negatives.nearest(vector[None])[0])
        recent = max(known, float(vector @ self._last))
        colours = tones(seen.rgb, seen.local)
        change = float(np.abs(colours - self._last_tones).mean())
        return Look(seen, smoothed, patch[0], vector, founding, known, recent, other, colours, change)

    def remember(self, look: Look, time_s: float, *, sure: bool) -> None:
        """The P constraint: what the follower holds is the face."""
        s = self._settings
        self._last = look.vector
        self._last_tones += s.tones_rate * (look.tones - self._last_tones)
        if sure and (not self._waiting or time_s - self._waiting[-1][0] >= s.every_s):
            self._waiting.append((time_s, look))
        young = self.model.positives.count < s.first_looks
        if self._waiting and time_s - self._waiting[0][0] >= (s.first_wait_s if young else s.wait_s):
            self.trust_waiting()

    def trust_waiting(self) -> None:
        """Trust the oldest waiting look now."""
        if self._waiting:
            _, look = self._waiting.popleft()
            self._trust(look)
            self._teach_forest(look, *self._settings.samples)

    def forget_waiting(self) -> None:
        self._waiting.clear()

    def relight(self, log_gain: Floats) -> None:
        self._last_tones = relit_tones(self._last_tones, log_gain)

    def reject(self, look: Look) -> None:
        """The N constraint: the face is in one place, so this, seen elsewhere, is something else."""
        if look.other < self._settings.novel:
            self.model.negatives.add(look.vector, look.patch)

    def reject_windows(self, windows: list[Window]) -> None:
        for window in windows:
            self.forest.add(encode(window.patch[None]), positive=False)

    def likeliest(self, windows: list[Window], among: Among = "trusted") -> Window:
        """The one of the forest's windows that the target model favours."""
        merit = self._resemblance(np.stack([window.patch for window in windows]), among)
        merit += self._settings.vote_weight * np.array([window.score for window in windows])
        return windows[int(merit.argmax())]

    def align(self, rgb: Bytes, pose: Pose, among: Among = "trusted") -> tuple[float, Pose]:
        """Climb to the nearby pose that most resembles a known look. Returns that resemblance too."""
        view = pose.scaled(2)._replace(angle=0)
        grey = smooth(to_grey(crop(rgb, view, (2 * _BOX, 2 * _BOX))))
        best, local = 0.0, np.array([_BOX, _BOX, _BOX, _BOX, pose.angle], np.float32)
        stride = np.zeros(5, np.float32)
        for size in self._settings.align_steps:
            tries = local + np.vstack([size * _MOVES, -size * _MOVES, 0 * stride, stride])
            scores = self._resemblance(patches(grey, tries, PATCH), among)
            ahead, back = scores[:-2].reshape(2, -1)
            gains = np.maximum(np.maximum(ahead, back) - scores[-2], 0) * np.sign(ahead - back)
            # The next round also tries every helpful move at once.
            chosen = tries[scores.argmax()]
            stride[:] = local + size * (gains / (np.abs(gains).max() + 1e-6)) @ _MOVES - chosen
            best, local = float(scores.max()), chosen
        x, y, width, height, angle = local.tolist()
        across, down = pose.width / _BOX, pose.height / _BOX
        return best, Pose(
            pose.x + (x - _BOX) * across, pose.y + (y - _BOX) * down, width * across, height * down, angle
        )

    def _vector(self, patch: Floats, sharp: Floats, noise: float) -> Floats:
        """2bitBP patterns, then gradients, so that a dot product is a weighted mean of their two NCCs."""
        weight = self._settings.pattern_weight
        edges = gradient_histograms(sharp, noise)[0, :SIGNED].reshape(SIGNED, -1)
        patterns = standardise(as_vectors(encode(patch)))[0]
        return np.concatenate(
            [patterns * weight**0.5, standardise(edges, together=True).ravel() * (1 - weight) ** 0.5]
        )

    def _trust(self, look: Look) -> None:
        """Faces are nearly symmetric, so a look also tells how the head looks when turned the other way."""
        positives, seen = self.model.positives, look.seen
        if positives.nearest(look.vector[None])[0] < self._settings.novel:
            positives.add(look.vector, look.patch)
            patch = look.patch[None, :, ::-1].copy()
            sharp = patches(seen.grey, [seen.local.scaled(-1, 1)], _SIDE)
            mirrored = self._vector(patch, sharp, seen.noise)
            if positives.nearest(mirrored[None])[0] < self._settings.mirror_novel:
                positives.add(mirrored, patch[0])

    def _resemblance(self, grey_patches: Floats, among: Among) -> Floats:
        """The NCC with the nearest of those looks, on the 2bitBP patterns alone."""
        patterns = standardise(as_vectors(encode(grey_patches))) / self._settings.pattern_weight**0.5
        if among == "last":
            return patterns @ self._last[: 2 * CODES]
        likeness = self.model.positives.correlations(patterns)
        return likeness[:, : self._settings.founders if among == "founders" else None].max(axis=1)

    def _teach_forest(self, look: Look, positives: int, negatives: int) -> None:
        """Show it the face and its surroundings, and store what it does not yet get right."""
        s, face = self._settings, look.seen.local
        around = face.jittered(self._rng, negatives, 2 * s.jitter)
        turn = self._rng.uniform(0, 2 * np.pi, negatives)
        away = self._rng.uniform(*s.negative_boxes, negatives) * face.size
        around[:, 0] += away * np.cos(turn)
        around[:, 1] += away * np.sin(turn)
        poses = np.vstack([face.jittered(self._rng, positives, s.jitter), around])
        poses[:, 4] -= look.seen.pose.angle  # Scans are upright.
        poses[:positives:3, 2] *= -1  # Mirrored.
        codes = encode(patches(look.smoothed, poses, PATCH))
        scores = self.forest.score(codes) if all(self.forest.stored) else np.full(len(codes), 0.5)
        self.forest.add(codes[:positives][scores[:positives] < s.forest_sure], positive=True)
        self.forest.add(codes[positives:][scores[positives:] > 1 - s.forest_sure], positive=False)
