"""Finds signs in a stream and names them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pipeline.analyzers.signs.catalog import DEFAULT
from pipeline.analyzers.signs.clip import STREAM_WORDS
from pipeline.analyzers.signs.events import SignEvent
from pipeline.analyzers.signs.focus import Focus
from pipeline.analyzers.signs.spec import VOCABULARY
from pipeline.analyzers.signs.spotter import Span, Spotter
from pipeline.errors import KinesightError
from pipeline.frame import Frame, Result
from pipeline.model.analyzer import Analyzer
from pipeline.options import Options
from pipeline.sources.base import SourceInfo

if TYPE_CHECKING:
    from pipeline.analyzers.signs.recognizer import Reading

_REMEDIES = {
    "color": "Use a colour camera, or teach a vocabulary from depth clips.",
    "depth": "Add --depth FILE, use a Kinect, or choose a colour vocabulary: --signs gestures",
}


@dataclass(frozen=True, slots=True, eq=False)
class SignsDetail:
    labels: tuple[str, ...]  # the signs that the vocabulary knows
    moving: bool  # a sign may be under way
    last: SignEvent | None  # the latest sign, which may be from an earlier result


@dataclass(frozen=True, slots=True, eq=False)
class ReadingDetail(SignsDetail):
    """Of a result with a sign, where the movement was short enough to be read."""

    reading: "Reading"


class SignsAnalyzer(Analyzer):
    """It gives a result when a sign ends, and one without events when `moving` changes."""

    def __init__(self, source: SourceInfo, options: Options) -> None:
        super().__init__(source, options)
        self.reset()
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

    def process(self, frame: Frame, upstream: Mapping[str, Result]) -> Result | None:
        return self._read(frame, self._spotter.feed(*self._focus(frame, upstream)))

    def reset(self) -> None:
        self._spotter, self._focus = Spotter(), Focus(self.source.depth_registered)
        self._last: SignEvent | None = None
        self._reported_moving: bool | None = None

    def finish(self, last: Frame) -> Result | None:
        return self._read(last, self._spotter.flush())

    def summary(self) -> str:
        known = ", ".join(f"{label} ×{count}" for label, count in self._counts.most_common() if label)
        return f"Signs: {known or 'none'}. Movements that matched nothing: {self._counts[None]}."

    def _read(self, frame: Frame, span: Span | None) -> Result | None:
        labels, moving = self._recognizer.vocabulary.labels, self._spotter.moving
        changed, self._reported_moving = moving != self._reported_moving, moving
        if span is None:
            return Result.of(frame, detail=SignsDetail(labels, moving, self._last)) if changed else None
        clip = span.clip
        # A sensor may lose one of its streams for a while.
        whole = clip is not None and all(s in clip.streams for s in self._recognizer.vocabulary.streams)
        reading = self._recognizer.read(clip) if clip is not None and whole else None
        self._last = event = SignEvent(
            **frame.stamp(),
            start=round(span.start_s, 3),
            end=round(span.end_s, 3),
            label=reading.label if reading else None,
            confidence=round(reading.confidence, 3) if reading else 0.0,
        )
        self._counts[event.label] += 1
        detail = (
            ReadingDetail(labels, moving, event, reading) if reading else SignsDetail(labels, moving, event)
        )
        return Result.of(frame, event, detail=detail)
