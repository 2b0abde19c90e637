"""Turns frames, and the people in them, into the signs of one vocabulary."""

from collections.abc import Mapping, Sequence

from pipeline.analyzers.signs.reader import Finding, Reader
from pipeline.analyzers.signs.recognizer import Reading, Recognizer
from pipeline.analyzers.signs.spotter import Span
from pipeline.analyzers.signs.watcher import Watcher
from pipeline.frame import Frame, Result

_TWITCH_S = 0.35  # A movement this brief that is no sign is not worth a null.


class Transcriber:
    """For one unbroken stretch of time."""

    def __init__(self, recognizer: Recognizer, depth_registered: bool = False) -> None:
        vocabulary = recognizer.vocabulary
        self.watcher = Watcher("color" in vocabulary.streams, not vocabulary.needs_hands, depth_registered)
        self._recognizer = recognizer
        self._readers: dict[int, Reader] = {}

    def feed(self, frame: Frame, results: Mapping[str, Result]) -> list[Finding]:
        spans, findings = self.watcher.feed(frame, results), []
        if self.watcher.fresh:
            self._readers = {
                number: self._readers.get(number) or Reader(self._recognizer, self.watcher, signer)
                for number, signer in self.watcher.signers.items()
            }
            findings = [finding for reader in self._readers.values() for finding in reader.step()]
        return findings + self._read(spans)

    def finish(self) -> list[Finding]:
        findings = [finding for reader in self._readers.values() for finding in reader.finish()]
        return findings + self._read(self.watcher.flush())

    def _read(self, spans: Sequence[Span]) -> list[Finding]:
        findings = [
            Finding(span.start_s, span.end_s, self._reading(span), span.person)
            for span in spans
            if span.person is None or not self._readers[span.person].explains(span)
        ]
        return [each for each in findings if each.reading.label or each.end_s - each.start_s > _TWITCH_S]

    def _reading(self, span: Span) -> Reading:
        if span.clip is None:
            return Reading.refused("too_long")
        if not set(self._recognizer.vocabulary.streams) <= set(span.clip.streams):
            return Reading.refused("no_match")  # A sensor may lose one of its streams for a while.
        return self._recognizer.read(span.clip)
