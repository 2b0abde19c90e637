"""Records one take from a stream: a countdown, then the next movement."""

from collections.abc import Callable
from typing import Literal

from pipeline.analyzers.signs.clip import Clip
from pipeline.analyzers.signs.focus import Focus
from pipeline.analyzers.signs.spotter import Spotter
from pipeline.frame import Scene

COUNTDOWN_S = 3.0
PATIENCE_S = 6.0
_HEAD_START_S = 0.7  # People begin a little before they are told to.


class TakeRecorder:
    """A take is cut by the same spotter as a live sign, so the two look alike. One thread feeds it."""

    def __init__(
        self,
        done: Callable[[Clip | str], None],
        countdown_s: float = COUNTDOWN_S,
        depth_registered: bool = False,
    ) -> None:
        """`done` gets the take, or the reason why there is none."""
        self.phase: Literal["countdown", "waiting", "moving", "over"] = "countdown"
        self.left_s = countdown_s
        self._done, self._focus = done, Focus(depth_registered)
        self._spotter = Spotter()
        self._last: tuple[int, float] | None = None  # The epoch and time of the frame before.

    def feed(self, scene: Scene) -> None:
        frame = scene.frame
        if self.phase == "over":
            return
        if self._last is not None and self._last[0] == frame.epoch:
            self.left_s -= frame.time_s - self._last[1]
        else:
            self._spotter = Spotter()
        self._last = frame.epoch, frame.time_s
        span = self._spotter.feed(*self._focus(frame, scene.results))
        if self.left_s > _HEAD_START_S:
            self._spotter.flush()
        if self.left_s > 0:
            return
        self.phase = "moving" if self._spotter.moving else "waiting"
        if span is not None and span.end_s > frame.time_s + self.left_s:
            self._end(
                span.clip
                or "That was too long or too large. Steady the camera, sit back, and rest after the sign."
            )
        elif self.phase == "waiting" and self.left_s < -PATIENCE_S:
            self._end("No movement was seen. Come closer, or add light.")

    def _end(self, outcome: Clip | str) -> None:
        self.phase = "over"
        self._done(outcome)
