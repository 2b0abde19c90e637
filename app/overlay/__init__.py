"""The one painter of results, for the window, snapshots and the video export."""

import sys
from pkgutil import resolve_name

from PySide6.QtGui import QGuiApplication

from app.overlay.canvas import Canvas, Layer
from pipeline.frame import Scene
from pipeline.model import registry


class Overlay:
    """Each model is drawn by the layer that its spec names."""

    def __init__(self) -> None:
        self._layers: dict[str, Layer] = {}
        self._epoch = 0

    def paint(self, canvas: Canvas, scene: Scene) -> None:
        if scene.frame.epoch != self._epoch:
            self._layers, self._epoch = {}, scene.frame.epoch
        for name, spec in reversed(list(registry.specs().items())):  # the first goes on top
            if spec.layer is not None and (result := scene.results.get(name)):
                if name not in self._layers:
                    self._layers[name] = resolve_name(spec.layer)()
                canvas.painter.save()
                self._layers[name].paint(canvas, scene.frame, result)
                canvas.painter.restore()


def need_fonts() -> None:
    """Qt draws text only once it has an application. Where there is none, makes one with no display."""
    if QGuiApplication.instance() is None:
        # Only Linux's offscreen platform finds the system's fonts; the others need no display anyway.
        QGuiApplication(["kinesight", *(["-platform", "offscreen"] if sys.platform == "linux" else [])])
