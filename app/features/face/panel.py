"""The face panel, and choosing a face with the mouse."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtWidgets import QCheckBox, QGridLayout, QHBoxLayout, QPushButton

from app.widgets import Picture, label, set_role
from app.window.context import FeatureContext
from app.window.panel import ModelPanel
from app.window.plot import TimePlot
from app.window.view import XY, Tool
from pipeline.analyzers.face.analyzer import FaceAnalyzer, FaceDetail
from pipeline.analyzers.face.events import FaceEvent
from pipeline.analyzers.face.spec import AUTO, CHOOSE_FACE, FOLLOW_GESTURER, RELEASE_FACE, TRACK, Target
from pipeline.analyzers.face.tracker.snap import snap_to_face
from pipeline.events import XYXY
from pipeline.frame import Frame, Result
from pipeline.model.spec import ModelSpec
from pipeline.sources.base import SourceInfo

_PROMPT = "Click a face, or drag a box round one."
_HANDS_FREE_KEY = "face/hands_free"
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
    def __init__(self, context: FeatureContext, spec: ModelSpec) -> None:
        super().__init__(context, spec)
        self._event: FaceEvent | None = None
        self._detail: FaceDetail | None = None
        self.state = label(_PROMPT, wrap=True)
        self._let_go = QPushButton("Let go")
        self._let_go.setToolTip("Stop following this face (Esc)")
        self._let_go.clicked.connect(self.release)
        self.hands_free = QCheckBox("Hands-free: follow the most prominent face")
        self.hands_free.setToolTip("Moves on to another face once this one has been gone for two seconds")
        self.hands_free.clicked.connect(self._set_hands_free)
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
        self.body.addWidget(self.hands_free)
        self.body.addWidget(label("Confidence", "muted"))
        self.body.addWidget(self._plot.widget, 4)
        self.body.addLayout(learned)
        self.body.addStretch(1)
        context.view.tool = _FaceTool(self)
        context.escaped.connect(self.release)

    def choose(self, frame: Frame, xyxy: XYXY) -> None:
        """Follows what is in the box, switching the tracker on if need be."""
        if not self._may_choose():
            return
        run_number = self.player.run_number
        self._switch_on()
        self.context.hide_message()

        def remember() -> None:
            """An analysis of the whole file starts from the same choice."""
            if run_number == self.player.run_number:
                self.player.set_option(TRACK, Target(xyxy, frame.time_s))

        def select(analyzer: FaceAnalyzer) -> Result:
            result = analyzer.select(frame, xyxy)
            self.player.background.post(remember)
            return result

        self.player.call(self.name, select, CHOOSE_FACE, xyxy)

    def choose_at(self, frame: Frame, xy: XY) -> None:
        run_number = self.player.run_number

        def take(xyxy: XYXY | None) -> None:
            if run_number != self.player.run_number:
                return
            if xyxy is None:
                self.context.say("info", "No face was found there. Drag a box round it instead.")
            else:
                self.choose(frame, xyxy)

        if self._may_choose():
            self.player.background.run(lambda: snap_to_face(frame, xy), take, self._warn)

    def release(self) -> None:
        scene = self.context.view.scene
        if self.player.analysing or scene is None or self.player.status(self.name) is None:
            return
        self.player.deliver_results()
        if self._event is None and self.player.options[TRACK] is None:
            return  # nobody is followed; a replay's stored face stays on show

        def let_go(analyzer: FaceAnalyzer) -> Result:
            analyzer.release()
            return Result.of(scene.frame)

        self.player.set_option(TRACK, None)
        self.player.call(self.name, let_go, RELEASE_FACE)

    def on_opened(self, info: SourceInfo) -> None:
        self._event = self._detail = None
        self._plot.clear()
        options = self.player.options
        if info.live and options[TRACK] is None:
            at_first = info.faces_user and not options[FOLLOW_GESTURER]
            if self.context.settings.value(_HANDS_FREE_KEY, at_first, bool):
                self.player.set_option(TRACK, AUTO)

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
        if self.player.status(self.name) is None:
            self._event = self._detail = None
        event, detail = self._event, self._detail
        is_hands_free = self.player.options[TRACK] == AUTO
        self.hands_free.setChecked(is_hands_free)
        self.hands_free.setEnabled(not self.player.analysing)
        if event is None:
            text = "Looking for a face" if is_hands_free and self.player.status(self.name) else _PROMPT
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

    def _set_hands_free(self, on: bool) -> None:
        """A camera's choice is remembered. Switching it off keeps the face that is being followed."""
        if on and not self._may_choose():
            return
        if self.player.info is not None and self.player.info.live:
            self.context.settings.setValue(_HANDS_FREE_KEY, on)
        self.player.set_option(TRACK, AUTO if on else None)
        if on:
            self._switch_on()

    def _switch_on(self) -> None:
        status = self.player.status(self.name)
        if status is None or status.failure is not None:
            self.player.switch(self.name, True)

    def _may_choose(self) -> bool:
        if refusal := self.player.refusal(self.name):
            self._warn(refusal)
        elif self.player.analysing:
            self.context.say("info", "To choose a face, wait for the analysis, or cancel it.")
        else:
            return self.player.info is not None
        return False

    def _warn(self, message: str) -> None:
        self.context.say("warning", message)


def _sheet(patches: Sequence[NDArray[np.uint8]] | NDArray[np.uint8]) -> NDArray[np.uint8] | None:
    """The last patches, in two rows."""
    if not len(patches):
        return None
    height, width = patches[0].shape
    cells = np.zeros((2 * _PATCH_COLUMNS, height, width), np.uint8)
    last = patches[-len(cells) :]
    cells[: len(last)] = last
    return cells.reshape(2, _PATCH_COLUMNS, height, width).swapaxes(1, 2).reshape(2 * height, -1)
