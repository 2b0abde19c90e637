"""What the default tracker knows of the person: the forest to find them, and the target model to be sure."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from pipeline.face_tracker.follower import Sighting
from pipeline.face_tracker.forest import Forest
from pipeline.face_tracker.gradients import CELL, SIGNED, gradient_histograms
from pipeline.face_tracker.patterns import CODES, PATCH, as_vectors, encode, smooth
from pipeline.face_tracker.pose import Floats
from pipeline.face_tracker.sampling import patches
from pipeline.face_tracker.scanning import Window
from pipeline.face_tracker.settings import MemorySettings
from pipeline.face_tracker.target_model import TargetModel, standardise

_SIDE = 32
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


class Memory:
    """A new look waits before it is trusted, so that whatever slid over the face just before a loss is dropped."""

    def __init__(self, first: Sighting, settings: MemorySettings) -> None:
        self._settings = s = settings
        self._rng = np.random.default_rng(0)
        self.forest = Forest(s.forest, self._rng)
        self.model = TargetModel(_LENGTH, s.looks, s.founders)
        self._waiting: deque[tuple[float, Look]] = deque(maxlen=s.waiting)
        self._last = np.zeros(_LENGTH, np.float32)
        look = self.examine(first)
        self.model.positives.add(look.vector, look.patch)
        self._teach_forest(look, s.first_positives, s.first_negatives)

    def examine(self, seen: Sighting) -> Look:
        smoothed = smooth(seen.grey)
        patch = patches(smoothed, [seen.local], PATCH)
        edges = gradient_histograms(patches(seen.grey, [seen.local], _SIDE), seen.noise)[0, :SIGNED]
        weight = self._settings.pattern_weight
        vector = np.concatenate(
            [
                standardise(as_vectors(encode(patch)))[0] * weight**0.5,
                standardise(edges.reshape(SIGNED, -1), together=True).ravel() * (1 - weight) ** 0.5,
            ]
        )
        likeness = self.model.positives.correlations(vector[None])[0]
        founding, known = float(likeness[: self._settings.founders].max()), float(likeness.max())
        other = float(self.model.negatives.nearest(vector[None])[0])
        recent = max(known, float(vector @ self._last))
        return Look(seen, smoothed, patch[0], vector, founding, known, recent, other)

    def remember(self, look: Look, time_s: float, *, sure: bool) -> None:
        """The P constraint: what the follower holds is the face."""
        s = self._settings
        self._last = look.vector
        if sure and (not self._waiting or time_s - self._waiting[-1][0] >= s.every_s):
            self._waiting.append((time_s, look))
        young = self.model.positives.count < s.first_looks
        if self._waiting and time_s - self._waiting[0][0] >= s.wait_s / (3 if young else 1):
            _, trusted = self._waiting.popleft()
            if self.model.positives.nearest(trusted.vector[None])[0] < s.novel:
                self.model.positives.add(trusted.vector, trusted.patch)
            self._teach_forest(trusted, s.positives, s.negatives)

    def reject(self, look: Look) -> None:
        """The N constraint: the face is in one place, so this, seen elsewhere, is something else."""
        if look.other < self._settings.novel:
            self.model.negatives.add(look.vector, look.patch)

    def likeliest(self, windows: list[Window]) -> list[Window]:
        """The forest's windows, in the order in which the patterns of the target model favour them."""
        if len(windows) < 2:
            return windows
        vectors = standardise(as_vectors(encode(np.stack([window.patch for window in windows]))))
        merit = self.model.positives.nearest(vectors) / self._settings.pattern_weight**0.5
        merit += self._settings.vote_weight * np.array([window.score for window in windows])
        return [windows[index] for index in np.argsort(-merit)]

    def forget_recent(self) -> None:
        self._waiting.clear()

    def _teach_forest(self, look: Look, positives: int, negatives: int) -> None:
        """Show it the face and its surroundings, and store what it does not yet get right."""
        s, face = self._settings, look.seen.local
        around = face.jittered(self._rng, negatives, 2 * s.jitter)
        turn = self._rng.uniform(0, 2 * np.pi, negatives)
        away = self._rng.uniform(0.45, 1.6, negatives) * face.size
        around[:, 0] += away * np.cos(turn)
        around[:, 1] += away * np.sin(turn)
        poses = np.vstack([face.jittered(self._rng, positives, s.jitter), around])
        poses[:, 4] -= look.seen.pose.angle  # Scans are upright.
        codes = encode(patches(look.smoothed, poses, PATCH))
        scores = self.forest.score(codes) if all(self.forest.stored) else np.full(len(codes), 0.5)
        self.forest.add(codes[:positives][scores[:positives] < s.forest_sure], positive=True)
        self.forest.add(codes[positives:][scores[positives:] > 1 - s.forest_sure], positive=False)
