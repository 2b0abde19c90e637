"""Records one take from a stream: a countdown, then the next movement or a held pose."""

from collections.abc import Callable
from typing import Literal

from pipeline.analyzers.signs.clip import Clip
from pipeline.analyzers.signs.events import REMEDIES
from pipeline.analyzers.signs.spotter import Span
from pipeline.analyzers.signs.track import Hands
from pipeline.analyzers.signs.watcher import Watcher
from pipeline.frame import Position, Scene

COUNTDOWN_S = 3.0
PATIENCE_S = 6.0
_HEAD_START_S = 0.7  # People begin a little before they are told to.
_HELD_S = 1.2


class TakeRecorder:
    """A take is cut by the same watcher as a live sign, so the two look alike. One thread feeds it."""

    def __init__(
        self,
        done: Callable[[Clip | str], None],
        countdown_s: float = COUNTDOWN_S,
        depth_registered: bool = False,
        by_hands: bool = True,
    ) -> None:
        """`done` gets the take, or the reason why there is none. With `by_hands`, scenes need `people`."""
        self.phase: Literal["countdown", "waiting", "moving", "over"] = "countdown"
        self.left_s = countdown_s
        self._done, self._by_hands, self._registered = done, by_hands, depth_registered
        self._watcher = Watcher(by_hands, True, depth_registered)
        self._last: tuple[int, float] | None = None  # The epoch and time of the frame before.
        self._people_at: Position | None = None

    def feed(self, scene: Scene) -> None:
        frame, results = scene.frame, dict(scene.results)
        if self.phase == "over":
            return
        # A scene has the latest people, who would seem to stand still if they were read twice.
        if "people" in results and results["people"].position == self._people_at:
            del results["people"]
        elif "people" in results:
            self._people_at = results["people"].position
        if self._last is not None and self._last[0] == frame.epoch:
            self.left_s -= frame.time_s - self._last[1]
        else:
            self._watcher = Watcher(self._by_hands, True, self._registered)
        self._last = frame.epoch, frame.time_s
        spans = self._watcher.feed(frame, results)
        if self.left_s > _HEAD_START_S:
            self._watcher.flush()
        if self.left_s > 0:
            return
        self.phase = "moving" if self._watcher.moving else "waiting"
        if spans := [
            span for span in spans if span.end_s > frame.time_s + self.left_s and _shows_a_sign(span)
        ]:
            self._end(spans[0].clip or REMEDIES["too_long"])
        elif self.left_s < -_HELD_S and (held := self._held()):
            self._end(held)
        elif self.phase == "waiting" and self.left_s < -PATIENCE_S:
            blind = self._watcher.blind
            self._end(REMEDIES[blind] if blind else "No movement was seen. Come closer, or add light.")

    def _held(self) -> Clip | None:
        """A pose that was up before the countdown ended."""
        for signer in self._watcher.signers.values():
            recent = signer.hands.times_s >= signer.time_s - _HELD_S
            if signer.start_s is None and signer.hands.shaped[recent].any(axis=1).all():
                return self._watcher.clip(signer, signer.time_s - _HELD_S / 2)
        return None

    def _end(self, outcome: Clip | str) -> None:
        self.phase = "over"
        self._done(outcome)


def _shows_a_sign(span: Span) -> bool:
    track = span.clip.track if span.clip else None
    return track is None or bool(Hands.of(track).shaped.any())
