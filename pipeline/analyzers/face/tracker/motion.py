"""Where the face is, where it will probably be, and how far off that guess usually is."""

import math

from pipeline.analyzers.face.tracker.pose import Pose
from pipeline.analyzers.face.tracker.settings import MotionSettings


class Motion:
    pose: Pose
    _speed: tuple[float, float]  # Pixels a nominal frame.
    _steady_size: float

    def __init__(self, pose: Pose, settings: MotionSettings) -> None:
        self._settings = settings
        self._usual_miss = settings.most_reach / settings.reach_per_miss
        self.jump(pose)

    @property
    def reach(self) -> float:
        """How many boxes from the expected place to look: more for a face that moves erratically."""
        s = self._settings
        return min(s.least_reach + s.reach_per_miss * self._usual_miss, s.most_reach)

    @property
    def steadied(self) -> Pose:
        """The pose to report. Its size is smoothed, so that the box does not flutter; its place is not."""
        return self.pose.scaled(self._steady_size / self.pose.size)

    def expected(self, frames: float) -> Pose:
        ahead = self._settings.momentum * frames
        return self.pose._replace(
            x=self.pose.x + ahead * self._speed[0], y=self.pose.y + ahead * self._speed[1]
        )

    def move(self, pose: Pose, frames: float) -> None:
        s, expected = self._settings, self.expected(frames)
        miss = math.hypot(pose.x - expected.x, pose.y - expected.y) / pose.size
        self._usual_miss += min(s.miss_rate * frames, 1) * (miss - self._usual_miss)
        self._speed = ((pose.x - self.pose.x) / frames, (pose.y - self.pose.y) / frames)
        self._steady_size += (1 - math.exp(-frames / s.size_frames)) * (pose.size - self._steady_size)
        self.pose = pose

    def jump(self, pose: Pose) -> None:
        self.pose = pose
        self._speed = (0.0, 0.0)
        self._steady_size = pose.size
