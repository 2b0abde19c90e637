"""Follows the face's size and tilt, by trying a step either way in each."""

import numpy as np

from pipeline.analyzers.face.tracker.gradients import gradient_histograms
from pipeline.analyzers.face.tracker.pose import Floats, Pose
from pipeline.analyzers.face.tracker.sampling import patches
from pipeline.analyzers.face.tracker.settings import FollowerSettings
from pipeline.analyzers.face.tracker.target_model import standardise

_SIDE = 32


class Shape:
    def __init__(self, grey: Floats, face: Pose, noise: float, settings: FollowerSettings) -> None:
        self._settings = s = settings
        self._steps = np.array(s.shape_steps)
        tries = np.vstack([[0, 0, 0], -self._steps, self._steps])
        self._stretch, self._turn = s.shape_context * np.exp(tries[:, :2]), tries[:, 2]
        self._first = self._template = self.describe(grey, face, noise)[0]

    def describe(self, grey: Floats, face: Pose, noise: float) -> Floats:
        """A row of features for the box as it is, then for each step down, then for each step up."""
        poses = np.tile(np.array(face, np.float32), (len(self._turn), 1))
        poses[:, 2:4] *= self._stretch
        poses[:, 4] += self._turn
        features = gradient_histograms(patches(grey, poses, _SIDE), noise)
        features = features.reshape(*features.shape[:2], -1)
        features -= features.sum(axis=2, keepdims=True) / features.shape[2]
        return standardise(features.reshape(len(poses), -1))

    def shifts(self, tries: Floats) -> Floats:
        """How many of each step fit the template best, from -1 to 1."""
        scores = tries @ self._template
        down, up = scores[1:].reshape(2, -1)
        bend = np.maximum(2 * scores[0] - down - up, 0) + self._settings.shape_inertia
        return np.clip((up - down) / (2 * bend), -1, 1)

    def apply(self, pose: Pose, shifts: Floats) -> Pose:
        across, down, turn = (shifts @ self._steps).tolist()
        return pose.scaled(float(np.exp(across)), float(np.exp(down)))._replace(angle=pose.angle + turn)

    def learn(self, tries: Floats, shifts: Floats, rate: float) -> None:
        weights = np.concatenate([[0], np.maximum(-shifts, 0), np.maximum(shifts, 0)], dtype=np.float32)
        weights[0] = max(1 - weights.sum(), 0)
        aligned = weights / weights.sum() @ tries
        wanted = aligned + self._settings.shape_anchor * (self._first - aligned)
        self._template = self._template + rate * (wanted - self._template)
