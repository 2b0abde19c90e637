"""Captions the picture with the last sign."""

from PySide6.QtGui import QColor

from app.overlay.canvas import Canvas, Layer
from app.theme import MUTED
from pipeline.analyzers.signs.analyzer import SignsDetail
from pipeline.analyzers.signs.events import SignEvent
from pipeline.analyzers.signs.spec import SIGNS
from pipeline.frame import Frame, Result

_CAPTION_S = 2.5
_UNKNOWN_S = 1.0
_LONGEST = 40  # characters


class SignsLayer(Layer):
    def paint(self, canvas: Canvas, frame: Frame, result: Result) -> None:
        event = result.detail.last if isinstance(result.detail, SignsDetail) else result.event(SignEvent)
        if event is None or frame.time_s - event.time > (_UNKNOWN_S if event.label is None else _CAPTION_S):
            return
        if event.label is None:
            canvas.caption("?", MUTED)
        else:
            text = event.label if len(event.label) <= _LONGEST else f"{event.label[: _LONGEST - 1]}…"
            canvas.caption(text, QColor(SIGNS.color))
