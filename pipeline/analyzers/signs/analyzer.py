"""Finds signs in a stream and names them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pipeline.analyzers.signs.catalog import DEFAULT
from pipeline.analyzers.signs.clip import STREAM_WORDS
from pipeline.analyzers.signs.events import Reason, SignEvent
from pipeline.analyzers.signs.spec import VOCABULARY
from pipeline.errors import KinesightError
from pipeline.frame import Frame, Result
from pipeline.model.analyzer import Analyzer
from pipeline.options import Options
from pipeline.sources.base import SourceInfo

if TYPE_CHECKING:
    from pipeline.analyzers.signs.reader import Finding
    from pipeline.analyzers.signs.recognizer import Reading

_REMEDIES = {
    "color": "Use a colour camera, or teach a vocabulary from depth clips.",
    "depth": "Add --depth FILE, use a Kinect, or choose a colour vocabulary: --signs gestures",
}


@dataclass(frozen=True, slots=True, eq=False)
class SignsDetail:
    labels: tuple[str, ...]  # the signs that the vocabulary knows
    moving: bool  # a sign may be under way
    blind: Reason | None  # why no sign can be read at the moment
    last: SignEvent | None  # the latest sign, which may be from an earlier result
    reading: "Reading | None"  # and how it was read


class SignsAnalyzer(Analyzer):
    """It gives a result when it finds a sign, and one without events when `moving` or `blind` changes."""

    def __init__(self, source: SourceInfo, options: Options) -> None:
        super().__init__(source, options)
        self._counts = Counter[str | None]()

    def load(self) -> None:
        from pipeline.analyzers.signs.recognizer import Recognizer
        from pipeline.analyzers.signs.vocabulary import fingerprint, load_vocabulary

        name = self.options[VOCABULARY] or DEFAULT
        vocabulary = load_vocabulary(name)
        present = {"color": self.source.has_color, "depth": self.source.has_depth}
        for stream in vocabulary.streams:
            if not present[stream]:
                raise KinesightError(
                    f"the vocabulary {name} needs {STREAM_WORDS[stream]}, and {self.source.name} has none.\n"
                    + _REMEDIES[stream]
                )
        self._recognizer = Recognizer(vocabulary, self.options.device, self.options.threads)
        backbone = self._recognizer.describer.backbone.model
        self.networks, self.provider, self.version = [backbone], backbone.provider, fingerprint(name)
        self.reset()

    def process(self, frame: Frame, upstream: Mapping[str, Result]) -> Result | None:
        return self._report(frame, self._transcriber.feed(frame, upstream))

    def reset(self) -> None:
        from pipeline.analyzers.signs.transcriber import Transcriber

        self._transcriber = Transcriber(self._recognizer, self.source.depth_registered)
        self._last: tuple[SignEvent, Reading] | tuple[None, None] = None, None
        self._reported: tuple[bool, Reason | None] | None = None

    def finish(self, last: Frame) -> Result | None:
        return self._report(last, self._transcriber.finish())

    def summary(self) -> str:
        known = ", ".join(f"{label} ×{count}" for label, count in self._counts.most_common() if label)
        return f"Signs: {known or 'none'}. Movements that matched nothing: {self._counts[None]}."

    def _report(self, frame: Frame, findings: "Sequence[Finding]") -> Result | None:
        watcher = self._transcriber.watcher
        state, before = (watcher.moving, watcher.blind), self._reported
        self._reported = state
        events = []
        for start_s, end_s, reading, person in findings:
            events.append(reading.event(frame.stamp(), start_s, end_s, person))
            self._counts[reading.label] += 1
            self._last = events[-1], reading
        if not events and state == before:
            return None
        return Result.of(
            frame, *events, detail=SignsDetail(self._recognizer.vocabulary.labels, *state, *self._last)
        )
