"""The one painter of results, for the window, snapshots and the video export."""

import sys
from pkgutil import resolve_name

from PySide6.QtGui import QGuiApplication

from app.overlay.canvas import Canvas, Layer
from pipeline.analyzers import ANALYZERS
from pipeline.frame import Scene


class Overlay:
    """Analyzer `name` is drawn by `NameLayer` in `app.overlay.name`."""

    def __init__(self) -> None:
        self._layers: dict[str, Layer] = {}
        self._epoch = 0

    def paint(self, canvas: Canvas, scene: Scene) -> None:
        if scene.frame.epoch != self._epoch:
            self._layers, self._epoch = {}, scene.frame.epoch
        for name in reversed(ANALYZERS):  # the face goes on top
            if result := scene.results.get(name):
                if name not in self._layers:
                    self._layers[name] = resolve_name(f"app.overlay.{name}:{name.title()}Layer")()
                canvas.painter.save()
                self._layers[name].paint(canvas, scene.frame, result)
                canvas.painter.restore()


def need_fonts() -> None:
    """Qt draws text only once it has an application. Where there is none, makes one with no display."""
    if QGuiApplication.instance() is None:
        # Only Linux's offscreen platform finds the system's fonts; the others need no display anyway.
        QGuiApplication(["kinesight", *(["-platform", "offscreen"] if sys.platform == "linux" else [])])
