"""Captions the picture with the last sign."""

from app.overlay.canvas import Canvas, Layer
from app.theme import MODEL_COLORS, MUTED
from pipeline.events import SignEvent
from pipeline.frame import Frame, Result

_CAPTION_S = 2.5
_UNKNOWN_S = 1.0
_LONGEST = 40  # characters


class SignsLayer(Layer):
    def paint(self, canvas: Canvas, frame: Frame, result: Result) -> None:
        event = result.event(SignEvent)
        age_s = frame.time_s - result.time_s
        if event is None or age_s > (_UNKNOWN_S if event.label is None else _CAPTION_S):
            return
        if event.label is None:
            canvas.caption("?", MUTED)
        else:
            text = event.label if len(event.label) <= _LONGEST else f"{event.label[: _LONGEST - 1]}…"
            canvas.caption(text, MODEL_COLORS["signs"])
