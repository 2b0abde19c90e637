"""A taught vocabulary while it is being changed. Every change is learned and saved at once."""

import hashlib
import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from models_onnx.signs import Backbone
from pipeline.analyzers.signs.clip import Clip, Stream
from pipeline.analyzers.signs.features import Describer
from pipeline.analyzers.signs.finder import HandFinder
from pipeline.analyzers.signs.teach import check_take_count, clean_label, learn, make_take
from pipeline.analyzers.signs.vocabulary import Take, Vocabulary, load_vocabulary, save_vocabulary
from pipeline.errors import KinesightError

_MAX_THREADS = 6


class Lesson:
    """One thread at a time may change it; any may read `vocabulary`."""

    def __init__(self, path: Path, vocabulary: Vocabulary, device: str = "auto") -> None:
        self.path, self.vocabulary = path, vocabulary
        self._describer = Describer(Backbone(device=device), vocabulary.streams)
        self._finder = HandFinder()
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

    def add(self, performances: Iterable[tuple[str, Clip]]) -> list[Take]:
        """Add clips, each with its sign's name. A clip that the sign already has is not added twice.

        Returns the takes in colour in which no hand was seen. Of these, photos are left out.
        """
        takes, handless = list(self.vocabulary.takes), []
        known, colour = set(map(_identity, takes)), "color" in self.vocabulary.streams
        for take in self._made(performances):
            check_take_count(len(takes) + 1)
            handless += [take] if colour and take.track is None else []
            if _identity(take) not in known and (len(take.views) or take.track is not None):
                takes.append(take)
                known.add(_identity(take))
        if lost := sorted({take.label for take in handless} - {take.label for take in takes}):
            raise KinesightError(f"No raised hand was found in any photo of “{lost[0]}”. Take them closer.")
        self._keep(takes)
        return handless

    def delete(self, unwanted: Iterable[Take]) -> None:
        gone = set(unwanted)
        self._keep([take for take in self.vocabulary.takes if take not in gone])

    def restore(self, takes: Iterable[Take]) -> None:
        """Put deleted takes back."""
        self._keep([*self.vocabulary.takes, *takes])

    def rename(self, old: str, new: str) -> None:
        label = clean_label(new)
        self._keep([replace(t, label=label) if t.label == old else t for t in self.vocabulary.takes])

    def _made(self, performances: Iterable[tuple[str, Clip]]) -> Iterator[Take]:
        """On several cores, with only a few clips in memory."""

        def make(seed: int, label: str, clip: Clip) -> Take:
            if clip.is_photo and self.vocabulary.streams != ("color",):
                raise KinesightError(f"{clip.name} is a photo, and this vocabulary needs depth.")
            clip = self._finder(clip) if "color" in self.vocabulary.streams else clip
            return make_take(self._describer, clip, clean_label(label), seed)

        threads, pending = min(os.cpu_count() or 1, _MAX_THREADS), deque[Future[Take]]()
        with ThreadPoolExecutor(threads) as pool:
            for seed, performance in enumerate(performances, len(self.vocabulary.takes)):
                pending.append(pool.submit(make, seed, *performance))
                if len(pending) > threads:
                    yield pending.popleft().result()
            yield from (each.result() for each in pending)

    def _keep(self, takes: list[Take]) -> None:
        vocabulary = learn(takes, self.vocabulary.streams)
        if self._file_state() not in (self._seen, None):
            raise KinesightError(f"{self.path} was changed by another program. Open it again to carry on.")
        save_vocabulary(vocabulary, self.path)
        self.vocabulary, self._seen = vocabulary, self._file_state()

    def _file_state(self) -> int | None:
        return self.path.stat().st_mtime_ns if self.path.exists() else None


def _identity(take: Take) -> tuple[str, bytes]:
    content = take.track["points"] if take.track is not None and not len(take.views) else take.views[0]
    return take.label, hashlib.sha256(content.tobytes()).digest()
