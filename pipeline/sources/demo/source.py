"""The demo as a source of frames."""

from functools import cached_property

from calibration.model import Calibration
from pipeline.frame import Frame
from pipeline.sources.base import Source, SourceInfo
from pipeline.sources.demo import camera
from pipeline.sources.demo.script import DURATION_S, FPS, LEAD_FIGURE
from pipeline.sources.demo.stage import Stage, Truth

_FRAME_COUNT = round(DURATION_S * FPS)


class DemoSource(Source):
    """Twenty seconds in which three figures take turns to gesture, and walk out and back."""

    _next = _FRAME_COUNT

    @cached_property
    def _stage(self) -> Stage:
        return Stage()

    def open(self) -> None:
        self._next = 0
        self.info = SourceInfo(
            name="Demo (synthetic)",
            key="demo",
            size_wh=camera.SIZE_WH,
            fps=FPS,
            has_depth=True,
            depth_registered=True,
            duration_s=DURATION_S,
            frame_count=_FRAME_COUNT,
            calibration=Calibration(color=camera.INTRINSICS, depth=camera.INTRINSICS),
            first_face=self.truth(0.0).faces_xyxy[LEAD_FIGURE],
        )

    def read(self) -> Frame | None:
        if self._next >= _FRAME_COUNT:
            return None
        index, self._next = self._next, self._next + 1
        return Frame(index, index / FPS, *self._stage.render(index / FPS))

    def seek(self, time_s: float) -> None:
        self._next = round(min(max(time_s * FPS, 0), _FRAME_COUNT - 1))

    def close(self) -> None:
        self._next = _FRAME_COUNT

    def truth(self, time_s: float) -> Truth:
        """Where the faces are and who gestures. The true floor is ``camera.FLOOR``."""
        return self._stage.truth(time_s)
