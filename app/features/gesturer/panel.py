"""The gesturer panel: who gestures, how sure the model is, and handing their face to the tracker."""

import cv2
from PySide6.QtWidgets import QCheckBox

from app.widgets import Picture, label, sentence, set_role
from app.window.context import FeatureContext
from app.window.panel import ModelPanel
from app.window.plot import TimePlot
from pipeline.analyzers.face.spec import FACE, FOLLOW_GESTURER
from pipeline.analyzers.gesturer.detail import GesturerDetail
from pipeline.analyzers.gesturer.events import GesturerEvent
from pipeline.frame import Result
from pipeline.model.spec import ModelSpec
from pipeline.sources.base import SourceInfo


class GesturerPanel(ModelPanel):
    def __init__(self, context: FeatureContext, spec: ModelSpec) -> None:
        super().__init__(context, spec)
        self._result: Result | None = None
        self.state = label(wrap=True)
        self.follow = QCheckBox("Follow the face of whoever gestures")
        self.follow.setChecked(self.player.options[FOLLOW_GESTURER])
        self.follow.toggled.connect(self._follow)
        self._plot, self._map = TimePlot(), Picture(120, smooth=True)
        self.body.addWidget(self.state)
        self.body.addWidget(self.follow)
        self.body.addWidget(label("Confidence", "muted"))
        self.body.addWidget(self._plot.widget, 4)
        self._map_title = label("Heat map", "muted")
        self.body.addWidget(self._map_title)
        self.body.addWidget(self._map)
        self.body.addStretch(1)

    def on_opened(self, info: SourceInfo) -> None:
        self._result = None
        self._plot.clear()
        self.follow.setEnabled(info.has_color and not info.photos)
        for widget in (self._map_title, self._map):
            widget.setVisible(info.has_depth)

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
            who = f"Person {event.person}" if event.person else "Somebody"
            text = f"{who} is gesturing" + (f", {event.distance_m:.1f} m away" if event.distance_m else "")
        else:
            text = "Nobody is gesturing" if event else ""
        self.state.setText(text)
        set_role(self.state, "warning" if detail and detail.trouble else "")
        heat = detail.heat if detail else None
        levels = None if heat is None else cv2.convertScaleAbs(heat, alpha=255)
        self._map.set_pixels(
            None if levels is None else cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)[..., ::-1]
        )
        self._plot.draw()

    def _follow(self, on: bool) -> None:
        self.player.set_option(FOLLOW_GESTURER, on)
        for name in (FACE.name, self.name):
            if on and name not in self.player.models:
                self.player.switch(name, True)
