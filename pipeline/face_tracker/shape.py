"""One-dimensional correlation filters that follow the face's size, proportions and tilt."""

import numpy as np

from pipeline.face_tracker.gradients import CELL, gradient_histograms
from pipeline.face_tracker.pose import Floats, Pose
from pipeline.face_tracker.sampling import patches
from pipeline.face_tracker.target_model import standardise

_SIDE = 32
_VIGNETTE = np.outer(*[np.hanning(_SIDE // CELL + 4)[2:-2]] * 2).astype(np.float32)


class ShapeFilter:
    """Compares a ladder of warps of the box with the ladders of earlier frames."""

    def __init__(self, step: tuple[float, float, float], rungs: int, context: float, inertia: float) -> None:
        """`step` is one rung's change in log width, log height and angle."""
        self._step = step
        self._inertia = inertia
        self._rungs = np.arange(rungs) - rungs // 2
        self._stretch = context * np.exp(np.outer(self._rungs, step[:2]))
        self._frequencies = 2j * np.pi / rungs * np.arange(1, rungs // 2 + 1)
        taper = np.hanning(rungs + 2)[1:-1]
        forward = np.exp(-np.outer(self._frequencies, self._rungs)) * taper
        forward -= np.outer(forward.sum(axis=1), taper / taper.sum())  # What all rungs share says nothing.
        self._forward = np.vstack([forward.real, forward.imag]).astype(np.float32)
        self._shifts = np.linspace(-2, 2, 81)
        self._backward = np.exp(np.outer(self._shifts, self._frequencies))
        self._peak = np.exp(0.5 * (self._frequencies**2).real)
        self._template: np.ndarray | float = 0.0
        self._energy: np.ndarray | float = 0.0

    def look(self, grey: Floats, pose: Pose, noise: float) -> np.ndarray:
        poses = np.empty((len(self._rungs), 5), np.float32)
        poses[:] = pose
        poses[:, 2:4] *= self._stretch
        poses[:, 4] += self._rungs * self._step[2]
        features = gradient_histograms(patches(grey, poses, _SIDE), noise)
        features = (features - features.mean()) * _VIGNETTE
        parts = self._forward @ standardise(features.reshape(len(poses), -1))
        return parts[: len(parts) // 2] + 1j * parts[len(parts) // 2 :]

    def shift(self, ladder: np.ndarray) -> float:
        """By how many rungs the face has changed."""
        match = np.vecdot(self._template, ladder) * self._peak / (self._energy + 1e-4)
        response = (self._backward @ match).real / self._peak.sum()
        return float(self._shifts[(response - self._inertia * self._shifts**2).argmax()])

    def learn(self, ladder: np.ndarray, shift: float, rate: float) -> None:
        centred = ladder * (rate * np.exp(self._frequencies * shift)).astype(np.complex64)[:, None]
        self._template = (1 - rate) * self._template + centred
        self._energy = (1 - rate) * self._energy + rate * np.vecdot(ladder, ladder).real

    def apply(self, pose: Pose, shift: float) -> Pose:
        across, down, turn = (shift * step for step in self._step)
        return pose.scaled(float(np.exp(across)), float(np.exp(down)))._replace(angle=pose.angle + turn)
