"""Teaching by one person, or from five clips: accuracy on others, and nulls for untaught signs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from benchmarks.common import print_table
from benchmarks.signs_study import SETS, Clips, study_parser
from models_onnx.signs import Backbone
from pipeline.analyzers.signs.features import Describer, Features
from pipeline.analyzers.signs.finder import HandFinder
from pipeline.analyzers.signs.recognizer import Recognizer
from pipeline.analyzers.signs.teach import learn, make_take
from pipeline.analyzers.signs.track import Track
from pipeline.analyzers.signs.vocabulary import Take
from training.signs.datasets import sign_clips
from training.signs.train import Indices

SHOTS = 5
GROUPS = 5  # Each of so many groups of signs is left untaught in turn.
TEACHERS = 7
Round = tuple[Indices, Indices]  # the clips that teach, and those that are read


@dataclass(frozen=True, slots=True)
class Seen:
    """A clip as `teach` and `classify` see it."""

    take: Take
    features: Features
    track: Track | None


def labels(seen: Sequence[Seen], chosen: Indices, test: Indices) -> list[str | None]:
    recognizer = Recognizer(learn([seen[at].take for at in chosen], ["color"], review=False), "cpu")
    return [recognizer.judge(seen[at].features, seen[at].track).label for at in test]


def scores(clips: Clips, seen: Sequence[Seen], rounds: Iterable[Round]) -> list[str]:
    """Balanced accuracy, and the share of untaught signs given null: from all signers (the even ones)."""
    read, hits, nulls = list[int](), list[bool](), list[bool]()
    groups = clips.classes % GROUPS
    for chosen, test in rounds:
        for group in np.unique(groups[test]):
            strangers = test[groups[test] == group]
            nulls += [label is None for label in labels(seen, chosen[groups[chosen] != group], strangers)]
        test = test[np.argsort(groups[test], kind="stable")]
        hits += [
            label == seen[at].take.label for at, label in zip(test, labels(seen, chosen, test), strict=True)
        ]
        read += test.tolist()

    def balanced(flags: NDArray[np.bool_], among: NDArray[np.bool_]) -> float:
        classes = clips.classes[read][among]
        return float(np.mean([flags[among][classes == each].mean() for each in np.unique(classes)]))

    everyone, even = np.ones(len(read), bool), clips.even[read]
    return [
        f"{balanced(each, everyone):.2f} ({balanced(each, even):.2f})"
        for each in map(np.array, (hits, nulls))
    ]


def one_teacher(clips: Clips) -> list[Round]:
    """The first few people who made every sign teach alone."""
    signers = [clips.signers == signer for signer in np.unique(clips.signers)]
    whole = [own for own in signers if len(np.unique(clips.classes[own])) == len(clips.labels)]
    return [(np.flatnonzero(own), np.flatnonzero(~own)) for own in whole[:TEACHERS]]


def five_clips(clips: Clips, seed: int) -> list[Round]:
    rng, rounds = np.random.default_rng(seed), []
    for training, test in clips.folds():
        pool = rng.permutation(training)
        chosen = [pool[clips.classes[pool] == each][:SHOTS] for each in range(len(clips.labels))]
        rounds.append((np.concatenate(chosen), test))
    return rounds


def main() -> None:
    arguments = study_parser(__doc__, seeds=1).parse_args()
    describer, finder, rows = Describer(Backbone(), ["color"]), HandFinder(), []
    for name, title in SETS.items():
        clips, seen = Clips(sign_clips(arguments.data, name)), []
        for seed, example in enumerate(clips.examples):
            clip = finder(example.load())
            seen.append(
                Seen(make_take(describer, clip, example.label, seed), describer.describe(clip), clip.track)
            )
        several = [each for seed in range(arguments.seeds) for each in five_clips(clips, seed)]
        rows.append([title, *scores(clips, seen, one_teacher(clips)), *scores(clips, seen, several)])
    print_table(
        ["Set (even signers)", "One teacher", "Untaught given null", "Five clips", "Untaught given null"],
        rows,
    )


if __name__ == "__main__":
    main()
