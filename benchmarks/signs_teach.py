"""Teaching from five clips of each sign: accuracy on other people, and null labels for untaught signs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from benchmarks.common import print_table
from benchmarks.signs_study import SETS, Clips, spread, study_parser
from models_onnx.signs import Backbone
from pipeline.analyzers.signs.features import Describer
from pipeline.analyzers.signs.recognizer import NULL_BELOW
from pipeline.analyzers.signs.teach import learn, make_take
from pipeline.analyzers.signs.vocabulary import Take
from training.signs.datasets import sign_clips
from training.signs.train import Indices

SHOTS = 5
GROUPS = 5  # Each of so many groups of signs is left untaught in turn.
THRESHOLDS = (-np.inf, 0.2, 0.25, NULL_BELOW, 0.35, 0.4)


def taught(takes: Sequence[Take], chosen: Indices, test: Indices) -> tuple[NDArray, NDArray]:
    """For each test clip: whether the best match is its sign, and that match."""
    vocabulary = learn([takes[at] for at in chosen], ["color"], review=False)
    assert vocabulary.matcher is not None
    matches = vocabulary.matcher(np.array([takes[at].views[0] for at in test], np.float32))
    best = [vocabulary.labels[at] for at in matches.argmax(axis=1)]
    return np.array(best) == [takes[at].label for at in test], matches.max(axis=1)


def trial(clips: Clips, takes: Sequence[Take], seed: int) -> NDArray[np.float64]:
    """[thresholds, 3]: accuracy on all signers, on the even ones, and the share of untaught signs refused."""
    rng = np.random.default_rng(seed)
    hits, known, unknown = np.zeros(len(takes), bool), np.zeros(len(takes)), np.zeros(len(takes))
    groups = clips.classes % GROUPS
    for training, test in clips.folds():
        pool = rng.permutation(training)
        chosen = np.concatenate(
            [pool[clips.classes[pool] == each][:SHOTS] for each in range(len(clips.labels))]
        )
        hits[test], known[test] = taught(takes, chosen, test)
        for group in np.unique(groups[test]):
            strangers = test[groups[test] == group]
            unknown[strangers] = taught(takes, chosen[groups[chosen] != group], strangers)[1]
    return np.array(
        [
            [clips.balanced(right), clips.balanced(right, clips.even), clips.balanced(unknown < threshold)]
            for threshold in THRESHOLDS
            for right in [hits & (known >= threshold)]
        ]
    )


def one_teacher(clips: Clips, takes: Sequence[Take]) -> list[str]:
    """Each person who made every sign teaches alone. Accuracy on the rest, with and without nulls."""
    found = []
    for signer in np.unique(clips.signers):
        own = clips.signers == signer
        if len(np.unique(clips.classes[own])) == len(clips.labels):
            hits, best = taught(takes, np.flatnonzero(own), np.arange(len(takes)))
            found.append([clips.balanced(each, ~own) for each in (hits & (best >= NULL_BELOW), hits)])
    return [spread(each) for each in zip(*found, strict=True)] or ["", ""]


def main() -> None:
    arguments = study_parser(__doc__, seeds=5).parse_args()
    describer, results, alone = Describer(Backbone(), ["color"]), [], []
    for name in SETS:
        clips = Clips(sign_clips(arguments.data, name))
        takes = [make_take(describer, e.load(), e.label, seed) for seed, e in enumerate(clips.examples)]
        results.append(np.array([trial(clips, takes, seed) for seed in range(arguments.seeds)]))
        alone.append([SETS[name], *one_teacher(clips, takes)])
    shipped = THRESHOLDS.index(NULL_BELOW)
    rows = (
        "Balanced accuracy; a null label is an error",
        "The same, even signers only",
        "Untaught signs given null",
    )
    print_table(
        ["Five clips a sign", *SETS.values()],
        ([row, *(spread(each[:, shipped, at].tolist()) for each in results)] for at, row in enumerate(rows)),
    )
    print_table(["One teacher, read from others", "A null label is an error", "Best sign"], alone)
    means = [each.mean(axis=0) for each in results]
    print_table(
        ["Threshold: accuracy / untaught given null", *SETS.values()],
        (
            [f"{value:g}", *(f"{m[at, 0]:.2f} / {m[at, 2]:.2f}" for m in means)]
            for at, value in enumerate(THRESHOLDS)
        ),
    )


if __name__ == "__main__":
    main()
