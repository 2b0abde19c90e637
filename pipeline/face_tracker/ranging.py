"""What depth says about a face: how far it is, how large it should look, and whether something is in front."""

import numpy as np

from pipeline.face_tracker.contract import Depth
from pipeline.face_tracker.pose import Pose

_SAMPLES = np.linspace(-0.25, 0.25, 7)


def distance_m(depth_mm: Depth | None, frame_shape: tuple[int, ...], pose: Pose) -> float | None:
    """The median over the middle of the box, or None where the sensor saw too little."""
    if depth_mm is None:
        return None
    rows = (pose.y + pose.height * _SAMPLES) * depth_mm.shape[0] / frame_shape[0]
    columns = (pose.x + pose.width * _SAMPLES) * depth_mm.shape[1] / frame_shape[1]
    rows, columns = (
        rows[(rows >= 0) & (rows < depth_mm.shape[0])],
        columns[(columns >= 0) & (columns < depth_mm.shape[1])],
    )
    samples = depth_mm[rows.astype(int)[:, None], columns.astype(int)]
    seen = np.sort(samples[samples > 0])
    return int(seen[len(seen) // 2]) / 1000 if len(seen) >= len(_SAMPLES) ** 2 / 3 else None


class Ranger:
    """A head keeps its size, so its size in pixels times its distance is constant."""

    def __init__(self, jump_m: float, speed_m_s: float, size_pull: float) -> None:
        self._jump_m, self._speed_m_s, self._size_pull = jump_m, speed_m_s, size_pull
        self._last_m: float | None = None
        self._size_at_1m: float | None = None
        self._count = 0

    def is_hidden(self, distance: float | None, elapsed_s: float) -> bool:
        """Whether the box holds something nearer than the face can have come."""
        if distance is None or self._last_m is None:
            return False
        return distance < self._last_m - self._jump_m - self._speed_m_s * elapsed_s

    def continues(self, distance: float | None, elapsed_s: float) -> bool:
        """Whether the box holds something at the very distance at which the face just was."""
        if distance is None or self._last_m is None:
            return False
        return abs(distance - self._last_m) <= self._jump_m / 4 + self._speed_m_s / 2 * elapsed_s

    def misfit(self, pose: Pose, distance: float | None) -> float:
        """By what factor the box must grow to be the size of the face at that distance."""
        if distance is None or self._size_at_1m is None:
            return 1.0
        return self._size_at_1m / distance / pose.size

    def follow(self, pose: Pose, distance: float | None) -> Pose:
        misfit = self.misfit(pose, distance)
        if distance is None or not 0.7 < misfit < 1.4:  # Depth lags colour on fast moves, and sees the wall.
            self._last_m = None
            return pose
        self._last_m = distance
        self._count = min(self._count + 1, 100)
        self._size_at_1m = pose.size * distance * (misfit + (1 - misfit) / self._count)
        return pose.scaled(misfit**self._size_pull)

    def interrupt(self, zoom: float) -> None:
        self._last_m = None
        if self._size_at_1m is not None:
            self._size_at_1m *= zoom
