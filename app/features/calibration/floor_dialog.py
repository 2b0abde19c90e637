"""The dialog that finds the floor."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from app import theme
from app.features.calibration.dialog import GuidedDialog
from app.overlay.canvas import Canvas
from app.widgets import button
from app.window.context import FeatureContext
from calibration.floor import floor_mask
from calibration.model import Point
from pipeline.calibrating import jobs
from pipeline.calibrating.report import Outcome
from pipeline.frame import Frame, Scene
from pipeline.sources.base import Source

_STEPS = (
    "Fix the camera where it will stay, with some floor in view. What was found is shaded green. "
    "If that is not the floor, click the floor in the picture."
)
_TINT = np.array(
    [(0, 0, 0, 0), (theme.ACCENT.red(), theme.ACCENT.green(), theme.ACCENT.blue(), 110)], np.uint8
)


class FloorDialog(GuidedDialog):
    def __init__(self, context: FeatureContext, source: Source) -> None:
        super().__init__(context, source, "Find the floor", _STEPS, tall=False)
        self._frames: deque[Frame] = deque(maxlen=jobs.FLOOR_FRAMES)
        self._shading: NDArray[np.uint8] | None = None
        self._seen, self._chosen = 0, False
        self.body.addWidget(button("Find it again", self.measure))
        self.body.addStretch()
        self.take_clicks("Click the floor", self.measure)
        if context.view.scene is not None:
            self.see(context.view.scene)

    def see(self, scene: Scene) -> None:
        if self._frames and self._frames[0] is scene.frame:
            return
        self._frames.appendleft(scene.frame)
        self._seen += 1
        # At once for a paused picture, and again when there are enough frames to calm the noise.
        if self._seen in (1, jobs.FLOOR_FRAMES) and not self._chosen:
            self.measure()

    def measure(self, at_xy: Point | None = None) -> None:
        self._chosen = at_xy is not None
        frames = list(self._frames)

        def job() -> tuple[Outcome, NDArray[np.uint8]]:
            outcome = jobs.floor_from_frames(frames, self.info, at_xy)
            assert outcome.calibration.floor and frames[0].depth_mm is not None
            return outcome, _TINT[floor_mask(frames[0].depth_mm, outcome.calibration.floor).view(np.uint8)]

        self.work(job, lambda found: self._show(*found))

    def paint(self, canvas: Canvas) -> None:
        if self.outcome is not None and self._shading is not None:
            canvas.image(self._shading, (0, 0, *self.info.size_wh))

    def _show(self, outcome: Outcome, shading: NDArray[np.uint8]) -> None:
        self._shading = shading
        self.present(outcome)
