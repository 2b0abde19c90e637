"""Every variant of the RGB-D fusion, and depth alone on 27 actions. Odd subjects train; even ones test."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray

from benchmarks.common import print_table
from benchmarks.signs_study import Study, spread, study_parser
from pipeline.signs.keyframes import View
from pipeline.signs.recognizer import blend
from training.signs.bank import Variety
from training.signs.datasets import sign_clips, utd_actions
from training.signs.networks import Fusion
from training.signs.paper import EarlyFusion
from training.signs.shipped import RGBD
from training.signs.train import Recipe

REFRAMED = Variety(reframed=3, restaged=0, fidgets=0)
VARIANTS = {  # The streams, and whether the LSTMs have attention.
    "Colour only": (("color",), False),
    "Depth only": (("depth",), False),
    "Early fusion, four channels": (("early",), False),
    "Fusion": (("color", "depth"), False),
    "Fusion with attention": (("color", "depth"), True),
}


def network_scores(study: Study, streams: tuple[str, ...], attention: bool, seed: int) -> NDArray[np.float32]:
    recipe = replace(study.recipe, streams=streams, seed=seed)  # type: ignore[arg-type]
    torch.manual_seed(seed)
    network = study.fit(
        Fusion(len(study.labels), len(streams), attention), recipe, np.flatnonzero(~study.even)
    )
    return study.probabilities(network, streams, np.arange(len(study.classes)))


def matcher_scores(study: Study) -> NDArray[np.float32]:
    return study.matches(np.flatnonzero(~study.even), np.arange(len(study.classes)))


def add_early_fusion(study: Study) -> None:
    early, steps = EarlyFusion(), []
    for number, example in enumerate(study.examples):
        rng = np.random.default_rng(number)  # The views that the other variants see.
        steps += early.steps(example.load(), [View(), *(View.random(rng) for _ in range(REFRAMED.reframed))])
    study.bank.steps["early"] = np.array(steps, np.float16)


def variant_rows(study: Study, shipped: Study, seeds: int) -> Iterator[tuple[str, float]]:
    add_early_fusion(study)
    matches = matcher_scores(shipped)
    for seed in range(seeds):
        scores = {name: network_scores(study, *variant, seed) for name, variant in VARIANTS.items()}
        scores["Late fusion, α = 0.5"] = (scores["Colour only"] + scores["Depth only"]) / 2
        yield from ((name, study.accuracy(each, among=study.even)) for name, each in scores.items())
        both = blend(matches, network_scores(shipped, RGBD.streams, True, seed))
        yield (
            "**As shipped: a null label is an error**",
            shipped.accuracy(both, nulls=True, among=shipped.even),
        )


def action_rows(study: Study, seeds: int) -> Iterator[tuple[str, float]]:
    matches = matcher_scores(study)
    yield "Matcher alone", study.accuracy(matches, among=study.even)
    for seed in range(seeds):
        lstm = network_scores(study, ("depth",), True, seed)
        both = blend(matches, lstm)
        yield "Attention LSTM alone", study.accuracy(lstm, among=study.even)
        yield "Both", study.accuracy(both, among=study.even)
        yield "**Both; a null label is an error**", study.accuracy(both, nulls=True, among=study.even)


def show(title: str, rows: Iterator[tuple[str, float]]) -> None:
    table = defaultdict(list)
    for row, accuracy in rows:
        table[row].append(accuracy)
    print_table([title, "Balanced accuracy"], ([row, spread(values)] for row, values in table.items()))


def main() -> None:
    arguments = study_parser(__doc__).parse_args()
    actions = Study(
        utd_actions(arguments.data), Recipe("fusion", ("depth",), variety=REFRAMED), arguments.runs
    )
    show("27 actions, depth alone", action_rows(actions, arguments.seeds))
    gestures = sign_clips(arguments.data, "utd_gestures")
    study = Study(gestures, replace(RGBD, variety=REFRAMED, mimes=0), arguments.runs)
    show("Five gestures", variant_rows(study, Study(gestures, RGBD, arguments.runs), arguments.seeds))


if __name__ == "__main__":
    main()
