"""Features of every clip under the frozen backbone, made once and read in every epoch."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipeline.analyzers.signs.clip import Clip
from pipeline.analyzers.signs.examples import Example
from pipeline.analyzers.signs.features import Describer, Features
from pipeline.analyzers.signs.keyframes import View
from pipeline.analyzers.signs.matcher import MAX_ROWS, NO_SIGN, Fit, Matcher
from pipeline.analyzers.signs.negatives import synthetic_negative
from training.signs.augment import Augmenter, mirrored_label

DRAWN = -1


@dataclass(frozen=True, slots=True)
class Variety:
    """How many versions of each clip there are, besides the clip itself."""

    reframed: int = 3
    restaged: int = 8
    negatives: int = 1
    either_hand: bool = False  # Mirror every second restaged version.

    def within(self, rows_per_clip: int) -> "Variety":
        restaged = min(self.restaged, max(1, 2 * rows_per_clip // 3))
        reframed = min(self.reframed, max(0, rows_per_clip - restaged - 2))
        return Variety(reframed, restaged, self.negatives if rows_per_clip > 3 else 0, self.either_hand)


def other_hand(clip: Clip, label: str, labels: Sequence[str]) -> tuple[Clip, str]:
    """The clip in a mirror, unless that makes it a sign that the vocabulary lacks."""
    return (clip.mirrored(), mirrored_label(label)) if mirrored_label(label) in labels else (clip, label)


@dataclass(frozen=True, slots=True, eq=False)
class Bank:
    """A row for each version of each clip."""

    steps: dict[str, NDArray[np.float16]]  # By stream: [rows, keyframes, features]
    descriptors: NDArray[np.float16]
    classes: NDArray[np.intp]
    clips: NDArray[np.intp]  # Which example the row came from.
    versions: NDArray[np.intp]  # 0 is the clip itself.

    @classmethod
    def build(
        cls, examples: Iterable[Example], labels: Sequence[str], describer: Describer, variety: Variety
    ) -> "Bank":
        steps: dict[str, list[NDArray[np.float16]]] = {stream: [] for stream in describer.streams}
        descriptors, keys = [], []
        for number, example in enumerate(examples):
            versions = _versions(example, labels, describer, variety, np.random.default_rng(number))
            for version, (features, label) in enumerate(versions):
                for stream, each in features.steps.items():
                    steps[stream].append(each.astype(np.float16))
                descriptors.append(features.descriptor.astype(np.float16))
                keys.append((labels.index(label) if label else NO_SIGN, number, version))
        return cls({s: np.stack(each) for s, each in steps.items()}, np.stack(descriptors), *np.array(keys).T)

    def joined(self, drawn: "Bank") -> "Bank":
        """With drawn clips of the same signs. They have no signer: all training has them, and no test."""
        return Bank(
            {stream: np.concatenate([each, drawn.steps[stream]]) for stream, each in self.steps.items()},
            np.concatenate([self.descriptors, drawn.descriptors]),
            np.concatenate([self.classes, drawn.classes]),
            np.concatenate([self.clips, np.full_like(drawn.clips, DRAWN)]),
            np.concatenate([self.versions, drawn.versions]),
        )

    def rows(self, clips: NDArray[np.intp], *, plain: bool = False) -> NDArray[np.intp]:
        """The rows of these clips that show a sign; with `plain`, only the clips themselves."""
        shown = self.versions == 0 if plain else self.classes != NO_SIGN
        return np.flatnonzero(np.isin(self.clips, clips) & shown)

    def matcher(self, clips: NDArray[np.intp], count: int) -> Matcher:
        rows = np.flatnonzero(np.isin(self.clips, [*clips, DRAWN]))
        if len(rows) > MAX_ROWS:  # An equal share for each class, at random.
            rows = np.random.default_rng(0).permutation(rows)
            share = MAX_ROWS // (count + 1)
            rows = np.concatenate(
                [rows[self.classes[rows] == each][:share] for each in range(NO_SIGN, count)]
            )
        return Fit(self.descriptors[rows], self.classes[rows], count).matcher

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial.npz")
        keys = np.stack([self.classes, self.clips, self.versions])
        np.savez(partial, allow_pickle=False, descriptors=self.descriptors, keys=keys, **self.steps)
        partial.replace(path)

    @classmethod
    def load(cls, path: Path) -> "Bank":
        with np.load(path) as file:
            arrays = dict(file)
        descriptors, keys = arrays.pop("descriptors"), arrays.pop("keys")
        return cls(arrays, descriptors, *keys)


def bank_path(runs: Path, examples: Sequence[Example], describer: Describer, variety: Variety) -> Path:
    """Named after everything that the features depend on."""
    clips = [(example.label, example.name, example.revision) for example in examples]
    identity = repr(
        (clips, describer.streams, describer.keyframes, describer.backbone.model.version, variety)
    )
    return runs / f"features-{hashlib.sha256(identity.encode()).hexdigest()[:12]}.npz"


def cached_bank(
    runs: Path,
    examples: Sequence[Example],
    describer: Describer,
    variety: Variety,
    report: Callable[[str], None] = lambda _: None,
) -> Bank:
    """Its classes are the labels in sorted order. An empty label means no sign."""

    def announced() -> Iterator[Example]:
        for number, example in enumerate(examples):
            if number % max(25, len(examples) // 20) == 0:
                report(f"Reading clip {number + 1} of {len(examples)}.")
            yield example

    path = bank_path(runs, examples, describer, variety)
    if not path.exists():
        Bank.build(announced(), sorted({e.label for e in examples} - {""}), describer, variety).save(path)
    return Bank.load(path)


def _versions(
    example: Example, labels: Sequence[str], describer: Describer, variety: Variety, rng: np.random.Generator
) -> Iterator[tuple[Features, str]]:
    clip = example.load()
    for features in describer.views(clip, [View(), *(View.random(rng) for _ in range(variety.reframed))]):
        yield features, example.label
    augment = Augmenter(clip) if variety.restaged else lambda _: clip
    for number in range(variety.restaged):
        restaged, label = augment(rng), example.label
        if variety.either_hand and number % 2:
            restaged, label = other_hand(restaged, label, labels)
        yield next(describer.views(restaged, [View.random(rng)])), label
    for _ in range(variety.negatives):
        yield describer.describe(synthetic_negative(augment(rng), rng)), ""
