"""What depth says: how far a face is, how large it should look, and whether something is in front."""

import numpy as np

from pipeline.analyzers.face.tracker.contract import Depth
from pipeline.analyzers.face.tracker.pose import Pose
from pipeline.analyzers.face.tracker.settings import DepthSettings

_SAMPLES = np.linspace(-0.25, 0.25, 7)


def distance_m(depth_mm: Depth | None, frame_shape: tuple[int, ...], pose: Pose) -> float | None:
    """The median over the middle of the box, or None where the sensor saw too little."""
    if depth_mm is None:
        return None
    rows = (pose.y + pose.height * _SAMPLES) * depth_mm.shape[0] / frame_shape[0]
    columns = (pose.x + pose.width * _SAMPLES) * depth_mm.shape[1] / frame_shape[1]
    rows = rows[(rows >= 0) & (rows < depth_mm.shape[0])]
    columns = columns[(columns >= 0) & (columns < depth_mm.shape[1])]
    samples = depth_mm[rows.astype(int)[:, None], columns.astype(int)]
    seen = np.sort(samples[samples > 0])
    return int(seen[len(seen) // 2]) / 1000 if len(seen) >= len(_SAMPLES) ** 2 / 3 else None


class Ranger:
    """A head keeps its size, so its size in pixels times its distance is constant."""

    def __init__(self, settings: DepthSettings) -> None:
        self._settings = settings
        self._last_m: float | None = None
        self._size_at_1m = 0.0
        self._support = 0  # Frames that agreed with that size, less those that did not.

    def continues(self, distance: float | None, elapsed_s: float) -> bool:
        """Whether the box holds something at the very distance at which the face just was."""
        if distance is None or self._last_m is None:
            return False
        return abs(distance - self._last_m) <= self._settings.noise_m + self._settings.walk_m_s * min(
            elapsed_s, 0.1
        )

    def is_hidden(self, distance: float | None, elapsed_s: float) -> bool:
        """Whether the box holds something nearer than the face can have come."""
        if distance is None or self._last_m is None:
            return False
        return self._last_m - distance > self._settings.head_m + self._settings.walk_m_s * elapsed_s

    def fits(self, pose: Pose, distance: float | None) -> bool:
        most = self._settings.most_misfit
        return 1 / most < self._misfit(pose, distance) < most

    def follow(self, pose: Pose, distance: float | None) -> Pose:
        """Learn the head's size, and draw the box towards the size that its distance predicts."""
        self._last_m = None
        if distance is None:
            return pose
        if not self.fits(pose, distance):  # On fast moves depth lags colour, and shows the wall.
            self._support -= 1
            return pose
        misfit = self._misfit(pose, distance)
        self._last_m = distance
        self._support = min(self._support + 1, self._settings.size_frames)
        self._size_at_1m = pose.size * distance * (misfit + (1 - misfit) / self._support)
        return pose.scaled(misfit**self._settings.size_pull)

    def interrupt(self, zoom: float) -> None:
        self._last_m = None
        self._size_at_1m *= zoom

    def _misfit(self, pose: Pose, distance: float | None) -> float:
        """By what factor the box must grow to be the size of the face at that distance."""
        return self._size_at_1m / distance / pose.size if distance and self._support else 1.0
