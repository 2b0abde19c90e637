"""Board views taken from a live camera, and the calibration that they give."""

from typing import Any

from numpy.typing import NDArray

from calibration.board import Board, Grey, to_grey, why_not_found
from calibration.collector import ViewCollector
from calibration.errors import CalibrationError
from pipeline.calibrating.jobs import View, camera_from_views, depth_from_disparity
from pipeline.calibrating.report import Outcome
from pipeline.frame import Frame
from pipeline.sources.base import Source
from pipeline.sources.depth.calibrated import CalibratedSource
from pipeline.sources.depth.process import DriverSource

_LOOK_EVERY_S = 0.1
_EXPLAIN_AFTER_S = 3.0  # without a board


def raw_kinect(source: Source) -> DriverSource | None:
    """The source's driver, if it gives a Kinect v1's raw disparity."""
    inner = source.inner if isinstance(source, CalibratedSource) else source
    return inner if isinstance(inner, DriverSource) and inner.gives_raw_disparity else None


class LiveBoards:
    """Calibrates the colour camera; with ``depth``, a Kinect v1's disparity too."""

    def __init__(self, source: Source, board: Board, wanted: int = 15, *, depth: bool = False) -> None:
        info = source.info
        self._kinect = raw_kinect(source) if depth else None
        if not info.has_color:
            raise CalibrationError(f"a board is found in colour, and {info.name} has only depth.")
        if depth and self._kinect is None:
            raise CalibrationError(
                f"{info.name} gives no raw disparity; only a Kinect v1 on libfreenect does. For other "
                "sensors, give a folder of colour and infrared pairs."
            )
        self.collector = ViewCollector(board, info.size_wh, wanted, near_and_far=depth)
        self._raws: list[NDArray[Any]] = []
        self._looked_s: float | None = None
        self._blind_s = 0.0
        self._trouble: str | None = None

    @property
    def status(self) -> str:
        collector = self.collector
        return f"{len(collector.views)} of {collector.wanted} views. {self._trouble or collector.hint}"

    def offer(self, frame: Frame) -> None:
        elapsed_s = _LOOK_EVERY_S if self._looked_s is None else abs(frame.time_s - self._looked_s)
        if elapsed_s < _LOOK_EVERY_S or frame.size_wh != self.collector.size_wh:
            return
        self._looked_s = frame.time_s
        shot = self._kinect.last_shot if self._kinect else None
        color = shot.color if shot else frame.color_rgb
        if color is None:
            return
        grey = to_grey(color)
        if self.collector.offer(grey, frame.time_s) and shot and shot.depth is not None:
            self._raws.append(shot.depth)
        self._watch_for_trouble(grey, elapsed_s)

    def _watch_for_trouble(self, grey: Grey, elapsed_s: float) -> None:
        if self.collector.seen is not None:
            self._blind_s, self._trouble = 0.0, None
            return
        self._blind_s += elapsed_s
        if self._blind_s >= _EXPLAIN_AFTER_S:
            self._blind_s, self._trouble = 0.0, why_not_found(self.collector.board, [grey])

    def finish(self) -> Outcome:
        collector = self.collector
        views = [
            View(f"view {i}", collector.size_wh, corners) for i, corners in enumerate(collector.views, 1)
        ]
        if self._kinect is None:
            return camera_from_views(views, collector.board)
        count = min(len(views), len(self._raws))  # another thread may be taking one more
        return depth_from_disparity(views[:count], self._raws[:count], collector.board)
