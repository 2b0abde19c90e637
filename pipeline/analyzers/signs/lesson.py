"""A taught vocabulary while it is being changed. Every change is learned and saved at once."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from models_onnx.signs import Backbone
from pipeline.analyzers.signs.clip import Clip, Stream
from pipeline.analyzers.signs.features import Describer
from pipeline.analyzers.signs.teach import check_take_count, clean_label, learn, make_take
from pipeline.analyzers.signs.vocabulary import Take, Vocabulary, load_vocabulary, save_vocabulary
from pipeline.errors import KinesightError


class Lesson:
    """One thread at a time may change it; any may read `vocabulary`."""

    def __init__(self, path: Path, vocabulary: Vocabulary, device: str = "auto") -> None:
        self.path, self.vocabulary = path, vocabulary
        self._describer = Describer(Backbone(device=device), vocabulary.streams)
        self._seen = self._file_state()

    @classmethod
    def begin(cls, path: Path, streams: Sequence[Stream], device: str = "auto") -> "Lesson":
        return cls(path, Vocabulary((), tuple(streams)), device)

    @classmethod
    def resume(cls, path: Path, device: str = "auto") -> "Lesson":
        vocabulary = load_vocabulary(path)
        if vocabulary.network is not None:
            raise KinesightError(f"{path} was trained, not taught, so it has no takes to add to.")
        return cls(path, vocabulary, device)

    def add(self, performances: Iterable[tuple[str, Clip]]) -> None:
        """Add clips, each with its sign's name. A clip that the sign already has is not added twice."""
        takes = list(self.vocabulary.takes)
        known = {(take.label, take.keyframes_jpeg) for take in takes}
        for label, clip in performances:
            check_take_count(len(takes) + 1)
            take = make_take(self._describer, clip, clean_label(label), seed=len(takes))
            if (take.label, take.keyframes_jpeg) not in known:
                takes.append(take)
                known.add((take.label, take.keyframes_jpeg))
        self._keep(takes)

    def delete(self, unwanted: Iterable[Take]) -> None:
        gone = set(unwanted)
        self._keep([take for take in self.vocabulary.takes if take not in gone])

    def restore(self, takes: Iterable[Take]) -> None:
        """Put deleted takes back."""
        self._keep([*self.vocabulary.takes, *takes])

    def rename(self, old: str, new: str) -> None:
        label = clean_label(new)
        self._keep([replace(t, label=label) if t.label == old else t for t in self.vocabulary.takes])

    def _keep(self, takes: list[Take]) -> None:
        vocabulary = learn(takes, self.vocabulary.streams)
        if self._file_state() not in (self._seen, None):
            raise KinesightError(f"{self.path} was changed by another program. Open it again to carry on.")
        save_vocabulary(vocabulary, self.path)
        self.vocabulary, self._seen = vocabulary, self._file_state()

    def _file_state(self) -> int | None:
        return self.path.stat().st_mtime_ns if self.path.exists() else None
