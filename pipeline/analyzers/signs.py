"""Finds signs in a stream and names them."""

from collections import Counter
from collections.abc import Mapping

from pipeline.analyzers.base import Analyzer
from pipeline.errors import KinesightError
from pipeline.events.signs import SignEvent
from pipeline.frame import Frame, Result
from pipeline.options import Options
from pipeline.signs.clip import STREAM_WORDS
from pipeline.signs.focus import Focus
from pipeline.signs.shelf import DEFAULT
from pipeline.signs.spotter import Span, Spotter
from pipeline.sources.base import SourceInfo

_REMEDIES = {
    "color": "Use a colour camera, or teach a vocabulary from depth clips.",
    "depth": "Add --depth FILE, use a Kinect, or choose a colour vocabulary: --signs gestures",
}


class SignsAnalyzer(Analyzer):
    """A result's detail is the `Reading`, where the movement was short enough to be read."""

    name = "signs"
    reads = ("gesturer",)

    def __init__(self, source: SourceInfo, options: Options) -> None:
        super().__init__(source, options)
        self.labels: tuple[str, ...] = ()
        self.reset()
        self._counts = Counter[str | None]()

    @classmethod
    def refusal(cls, source: SourceInfo, options: Options) -> str | None:
        if source.photos:
            return (
                f"the signs model needs movement, and {source.name} is taken as unrelated photos.\n"
                "If they are the frames of one shot, add --fps N."
            )
        return None

    @property
    def moving(self) -> bool:
        """Whether a sign may be under way. Any thread may ask."""
        return self._spotter.moving

    def load(self) -> None:
        from pipeline.signs.recognizer import Recognizer
        from pipeline.signs.vocabulary import fingerprint, load_vocabulary

        name = self.options.signs or DEFAULT
        vocabulary = load_vocabulary(name)
        present = {"color": self.source.has_color, "depth": self.source.has_depth}
        for stream in vocabulary.streams:
            if not present[stream]:
                raise KinesightError(
                    f"the vocabulary {name} needs {STREAM_WORDS[stream]}, and {self.source.name} has none.\n"
                    + _REMEDIES[stream]
                )
        self._recognizer = Recognizer(vocabulary, self.options.device, self.options.threads)
        self.provider = self._recognizer.describer.backbone.model.provider
        self.labels, self.version = vocabulary.labels, fingerprint(name)

    def process(self, frame: Frame, upstream: Mapping[str, Result]) -> Result | None:
        return self._read(frame, self._spotter.feed(*self._focus(frame, upstream)))

    def reset(self) -> None:
        self._spotter, self._focus = Spotter(), Focus(self.source.depth_registered)

    def finish(self, last: Frame) -> Result | None:
        return self._read(last, self._spotter.flush())

    def summary(self) -> str:
        known = ", ".join(f"{label} ×{count}" for label, count in self._counts.most_common() if label)
        return f"Signs: {known or 'none'}. Movements that matched nothing: {self._counts[None]}."

    def _read(self, frame: Frame, span: Span | None) -> Result | None:
        if span is None:
            return None
        clip = span.clip
        # A sensor may lose one of its streams for a while.
        whole = clip is not None and all(s in clip.streams for s in self._recognizer.vocabulary.streams)
        reading = self._recognizer.read(clip) if clip is not None and whole else None
        event = SignEvent(
            **frame.stamp(),
            start=round(span.start_s, 3),
            end=round(span.end_s, 3),
            label=reading.label if reading else None,
            confidence=round(reading.confidence, 3) if reading else 0.0,
        )
        self._counts[event.label] += 1
        return Result.of(frame, event, detail=reading)
