"""The face panel, and choosing a face with the mouse."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QPushButton

from app.panels.base import ModelPanel
from app.panels.plot import TimePlot
from app.widgets import Picture, label, set_role
from app.window.view import XY, Tool
from pipeline.analyzers.face import FaceAnalyzer, FaceDetail
from pipeline.engine import Engine
from pipeline.events import FaceEvent
from pipeline.face_tracker.snap import snap_to_face
from pipeline.frame import XYXY, Frame, Result
from pipeline.sources.base import SourceInfo

if TYPE_CHECKING:
    from app.window.main import MainWindow

_PROMPT = "Click a face, or drag a box round one."
_PATCH_COLUMNS = 8


class _FaceTool(Tool):
    def __init__(self, panel: "FacePanel") -> None:
        self._panel = panel

    def click(self, frame: Frame, xy: XY) -> None:
        self._panel.choose_at(frame, xy)

    def drag(self, frame: Frame, start: XY, end: XY) -> None:
        (x1, x2), (y1, y2) = (sorted(map(round, ends)) for ends in zip(start, end, strict=True))
        self._panel.choose(frame, (x1, y1, x2, y2))


class FacePanel(ModelPanel):
    name = "face"
    title = "Face"
    about = "Follows one face, says when it has gone, and finds it again."

    def __init__(self, main: "MainWindow") -> None:
        super().__init__(main)
        self._event: FaceEvent | None = None
        self._detail: FaceDetail | None = None
        self.state = label(_PROMPT, wrap=True)
        self._let_go = QPushButton("Let go")
        self._let_go.setToolTip("Stop following this face (Esc)")
        self._let_go.clicked.connect(self.release)
        row = QHBoxLayout()
        row.addWidget(self.state, 1)
        row.addWidget(self._let_go)
        self._plot = TimePlot()
        self._skin, self._positives, self._negatives = Picture(104), Picture(40), Picture(40)
        learned = QGridLayout()
        learned.addWidget(label("Skin", "muted"), 0, 0)
        learned.addWidget(self._skin, 1, 0, 3, 1)
        learned.addWidget(label("Learned as this face", "muted"), 0, 1)
        learned.addWidget(self._positives, 1, 1)
        learned.addWidget(label("Learned as not it", "muted"), 2, 1)
        learned.addWidget(self._negatives, 3, 1)
        learned.setColumnStretch(0, 4)
        learned.setColumnStretch(1, 5)
        self.body.addLayout(row)
        self.body.addWidget(label("Confidence", "muted"))
        self.body.addWidget(self._plot.widget, 4)
        self.body.addLayout(learned)
        self.body.addStretch(1)
        main.view.tool = _FaceTool(self)
        main.escaped.connect(self.release)

    def choose(self, frame: Frame, xyxy: XYXY) -> None:
        """Follows what is in the box, switching the tracker on if need be."""
        engine = self._playing_engine()
        if engine is None:
            return
        worker = self.player.worker(self.name)
        if worker is None or not worker.active:
            self.player.switch(self.name, True)
        self.main.banner.hide()

        def select(analyzer: FaceAnalyzer) -> Result:
            result = analyzer.select(frame, xyxy)
            engine.announce("choose_face", xyxy=xyxy)
            self.player.background.post(lambda: self._remember(engine, xyxy, frame.time_s))
            return result

        self.player.call(self.name, select)

    def choose_at(self, frame: Frame, xy: XY) -> None:
        def take(xyxy: XYXY | None) -> None:
            if engine is not self.player.engine:
                return
            if xyxy is None:
                self.main.say("info", "No face was found there. Drag a box round it instead.")
            else:
                self.choose(frame, xyxy)

        if engine := self._playing_engine():
            self.player.background.run(lambda: snap_to_face(frame, xy), take, self._warn)

    def release(self) -> None:
        engine, scene = self.player.engine, self.main.view.scene
        if engine is None or not engine.live or scene is None or self.player.worker(self.name) is None:
            return
        self.player.deliver_results()
        if self._event is None and self.player.options.track is None:
            return  # nobody is followed; a replay's stored face stays on show

        def let_go(analyzer: FaceAnalyzer) -> Result:
            analyzer.release()
            engine.announce("release_face")
            return Result.of(scene.frame)

        self._remember(engine, None, 0.0)
        self.player.call(self.name, let_go)

    def on_opened(self, info: SourceInfo) -> None:
        self._event = self._detail = None
        self._plot.clear()

    def on_result(self, result: Result) -> None:
        self._event = result.event(FaceEvent)
        if self._event is None:
            self._detail = None
            self._plot.clear()
            return
        self._plot.add("confidence", self.color, result.time_s, self._event.confidence or 0.0)
        if isinstance(result.detail, FaceDetail):
            self._detail = result.detail

    def refresh(self) -> None:
        if self.player.worker(self.name) is None:
            self._event = self._detail = None
        event, detail = self._event, self._detail
        if event is None:
            text = _PROMPT
        elif event.state == "lost":
            text = "Lost: searching the picture"
        else:
            distance = "" if event.distance_m is None else f", {event.distance_m:.2f} m away"
            text = f"Tracked{distance}"
        self.state.setText(text)
        set_role(self.state, "warning" if event is not None and event.state == "lost" else "")
        self._let_go.setEnabled(event is not None)
        self._skin.set_pixels(detail.skin_map if detail else None)
        self._positives.set_pixels(_sheet(detail.positives) if detail else None)
        self._negatives.set_pixels(_sheet(detail.negatives) if detail else None)
        self._plot.draw()

    def _playing_engine(self) -> Engine | None:
        engine = self.player.engine
        if refusal := self.player.refusal(self.name):
            self._warn(refusal)
        elif engine is not None and not engine.live:
            self.main.say("info", "To choose a face, wait for the analysis, or cancel it.")
        else:
            return engine
        return None

    def _remember(self, engine: Engine, xyxy: XYXY | None, time_s: float) -> None:
        """An analysis of the whole file starts from the same choice."""
        if engine is self.player.engine:
            self.player.options = replace(self.player.options, track=xyxy, track_at_s=time_s)

    def _warn(self, message: str) -> None:
        self.main.say("warning", message)


def _sheet(patches: Sequence[NDArray[np.uint8]] | NDArray[np.uint8]) -> NDArray[np.uint8] | None:
    """The last patches, in two rows."""
    if not len(patches):
        return None
    height, width = patches[0].shape
    cells = np.zeros((2 * _PATCH_COLUMNS, height, width), np.uint8)
    last = patches[-len(cells) :]
    cells[: len(last)] = last
    return cells.reshape(2, _PATCH_COLUMNS, height, width).swapaxes(1, 2).reshape(2 * height, -1)
