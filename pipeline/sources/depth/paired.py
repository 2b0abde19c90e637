"""A colour source with a depth file beside it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from calibration.model import same_shape
from pipeline.frame import Frame
from pipeline.sources.base import Damaged, Source, SourceError
from pipeline.sources.depth.files import DepthImages
from pipeline.sources.depth.pairing import Follower

_MAX_LENGTH_GAP = 0.05
_MAX_GAP_S = 0.1  # or one frame of depth, if that is longer


class PairedSource(Source):
    """Each colour frame with the depth frame nearest in time. Both start at time 0.

    Depth images have no times, so without a frame rate the nth goes with the nth colour frame.
    Depth of the colour picture's shape is taken to line up with it, unless a calibration says otherwise.
    Where no depth frame is near, as after the depth ends, the depth picture is all holes.
    """

    def __init__(self, color: Source, depth: Source) -> None:
        self._color, self._depth = color, depth
        self._damage: list[Damaged] = []
        self._by_index = isinstance(depth, DepthImages) and depth.fps is None

    def open(self) -> None:
        try:
            self._color.open()
            self._depth.open()
            color, depth = self._color.info, self._depth.info
            if color.live:
                raise SourceError(f"{color.name} is live, so a depth file cannot play beside it.")
            if not color.has_color:
                raise SourceError(
                    f"{color.name} is depth itself. Give the colour as the source, or leave out --depth."
                )
        except SourceError:
            self.close()
            raise
        self.info = replace(
            color, has_depth=True, depth_registered=same_shape(color.size_wh, depth.size_wh), photos=False
        )
        self._holes = np.zeros(depth.size_wh[::-1], np.uint16)
        self._follower, self._damage = Follower(self._read_depth), []
        self.info = replace(self.info, warnings=(*color.warnings, *depth.warnings, *self._doubts()))

    def _doubts(self) -> Iterator[str]:
        color, depth = self._color.info, self._depth.info
        a, b, unit = color.duration_s, depth.duration_s, "s"
        if self._by_index:
            a, b, unit = color.frame_count, depth.frame_count, "frames"
        if a and b and abs(a - b) > _MAX_LENGTH_GAP * a + 0.2:
            yield (
                f"{color.name} has {round(a, 1):g} {unit} and {depth.name} has {round(b, 1):g}: "
                "they may not belong together."
            )

    def read(self) -> Frame | None:
        if self._damage:
            raise self._damage.pop(0)
        frame = self._color.read()
        if frame is None:
            return None
        depth = self._at_index(frame.index) if self._by_index else self._at_time(frame.time_s)
        return replace(frame, depth_mm=self._holes if depth is None else depth.depth_mm)

    def seek(self, time_s: float) -> None:
        self._color.seek(time_s)
        # The colour frame found may lie up to a frame before that time, or at the colour's end.
        end_s = self.info.duration_s or time_s
        self._depth.seek(max(0.0, min(time_s, end_s) - 2 / self.info.fps))
        self._follower = Follower(self._read_depth)

    def close(self) -> None:
        self._color.close()
        self._depth.close()

    def _at_index(self, index: int) -> Frame | None:
        if index >= (self._depth.info.frame_count or 0):
            return None
        self._depth.seek(index / self._depth.info.fps)
        try:
            return self._depth.read()
        except Damaged as damage:
            self._damage.append(damage)
            return None

    def _at_time(self, time_s: float) -> Frame | None:
        depth = self._follower.nearest(time_s)
        reach_s = max(_MAX_GAP_S, 1 / self._depth.info.fps)
        return depth if depth and abs(depth.time_s - time_s) <= reach_s else None

    def _read_depth(self) -> Frame | None:
        while True:
            try:
                return self._depth.read()
            except Damaged as damage:
                self._damage.append(damage)  # reported before the next frame, so that this one is not lost
