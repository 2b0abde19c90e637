"""The gesturer panel: who gestures, how sure the model is, and handing their face to the tracker."""

from dataclasses import replace
from typing import TYPE_CHECKING

import cv2
from PySide6.QtWidgets import QCheckBox

from app.panels.base import ModelPanel
from app.panels.plot import TimePlot
from app.widgets import Picture, label, sentence, set_role
from pipeline.analyzers.face import FaceAnalyzer
from pipeline.analyzers.gesturer import GesturerDetail
from pipeline.events import GesturerEvent
from pipeline.frame import Result
from pipeline.sources.base import SourceInfo

if TYPE_CHECKING:
    from app.window.main import MainWindow


class GesturerPanel(ModelPanel):
    name = "gesturer"
    title = "Gesturer"
    about = "Finds the one person who is gesturing, among others who stand or walk. Needs a depth sensor."

    def __init__(self, main: "MainWindow") -> None:
        super().__init__(main)
        self._result: Result | None = None
        self.state = label(wrap=True)
        self.follow = QCheckBox("Follow the face of whoever gestures")
        self.follow.setChecked(self.player.options.follow_gesturer)
        self.follow.toggled.connect(self._follow)
        self._plot, self._map = TimePlot(), Picture(120, smooth=True)
        self.body.addWidget(self.state)
        self.body.addWidget(self.follow)
        self.body.addWidget(label("Confidence", "muted"))
        self.body.addWidget(self._plot.widget, 4)
        self.body.addWidget(label("Heat map", "muted"))
        self.body.addWidget(self._map)
        self.body.addStretch(1)

    def on_opened(self, info: SourceInfo) -> None:
        self._result = None
        self._plot.clear()
        self.follow.setEnabled(info.has_color and info.has_depth)

    def on_result(self, result: Result) -> None:
        self._result = result
        if event := result.event(GesturerEvent):
            self._plot.add("confidence", self.color, result.time_s, event.confidence or 0.0)

    def refresh(self) -> None:
        result = self._result if self.name in self.player.models else None
        event = result.event(GesturerEvent) if result else None
        detail = result.detail if result and isinstance(result.detail, GesturerDetail) else None
        if detail and detail.trouble:
            text = sentence(detail.trouble)
        elif event and event.active:
            text = "Somebody is gesturing" + (f", {event.distance_m:.1f} m away" if event.distance_m else "")
        else:
            text = "Nobody is gesturing" if event else ""
        self.state.setText(text)
        set_role(self.state, "warning" if detail and detail.trouble else "")
        levels = detail and cv2.convertScaleAbs(detail.heat, alpha=255)
        self._map.set_pixels(
            None if levels is None else cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)[..., ::-1]
        )
        self._plot.draw()

    def _follow(self, on: bool) -> None:
        def tell(analyzer: FaceAnalyzer) -> None:
            analyzer.follow_gesturer = on

        self.player.options = replace(self.player.options, follow_gesturer=on)
        self.player.call("face", tell)
        for name in ("face", self.name):
            if on and name not in self.player.models:
                self.player.switch(name, True)
