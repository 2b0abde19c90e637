"""Every variant of the RGB-D fusion, and depth alone on 27 actions. Odd subjects train; even ones test."""

from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from benchmarks.common import print_table
from benchmarks.signs_study import Study, spread, study_parser
from models_onnx.signs import Backbone
from pipeline.analyzers.signs.clip import Clip
from pipeline.analyzers.signs.examples import Example
from pipeline.analyzers.signs.features import Describer
from pipeline.analyzers.signs.keyframes import View
from pipeline.analyzers.signs.scores import blend
from training.signs.bank import Bank, Variety
from training.signs.datasets import sign_clips, utd_actions
from training.signs.networks import Fusion
from training.signs.paper import EarlyFusion
from training.signs.shipped import RGBD
from training.signs.train import Recipe

REFRAMED = Variety(reframed=3, restaged=0, negatives=0)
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


def in_rooms(data: Path, study: Study) -> Study:
    """The same clips, each with its person pasted over a real empty room that flickers."""
    with np.load(data / "depth" / "rooms" / "depth.npz") as file:
        rooms = list(file.values())

    def paste(example: Example, number: int) -> Clip:
        clip, room, rng = example.load(), rooms[number % len(rooms)], np.random.default_rng(number)
        people = [
            cv2.resize(p, room.shape[::-1], interpolation=cv2.INTER_NEAREST) for p in clip.streams["depth"]
        ]
        # The room is moved back until nine tenths of what the person covers is 0.3 m behind them.
        covered = room[np.any(people, axis=0) & (room > 0)]
        back_mm = np.median(people[0][people[0] > 0]) + 300 - np.quantile(covered, 0.1)
        room, frames = np.where(room > 0, room + max(0.0, back_mm), 0), []
        for person in people:
            noisy = np.roll(room, rng.integers(2), 1) * rng.normal(1, 0.003, room.shape)
            frames.append(np.where(person > 0, person, noisy).astype(np.uint16))
        return replace(clip, streams=clip.streams | {"depth": frames})

    examples = [replace(e, load=partial(paste, e, n)) for n, e in enumerate(study.examples)]
    moved = copy(study)
    moved.bank = Bank.build(examples, study.labels, Describer(Backbone(), RGBD.streams), Variety(0, 0, 0))
    return moved


def variant_rows(study: Study, seeds: int) -> Iterator[tuple[str, float]]:
    add_early_fusion(study)
    for seed in range(seeds):
        scores = {name: network_scores(study, *variant, seed) for name, variant in VARIANTS.items()}
        scores["Late fusion, α = 0.5"] = (scores["Colour only"] + scores["Depth only"]) / 2
        yield from ((name, study.accuracy(each, among=study.even)) for name, each in scores.items())


def shipped_rows(shipped: Study, roomed: Study, seeds: int) -> Iterator[tuple[str, float]]:
    training, everyone = np.flatnonzero(~shipped.even), np.arange(len(shipped.classes))
    matcher = shipped.bank.matcher(training, len(shipped.labels))
    for seed in range(seeds):
        recipe = replace(RGBD, seed=seed)
        network = shipped.fit(recipe.network(len(shipped.labels)), recipe, training)
        for name, test in (
            ("**As shipped: a null label is an error**", shipped),
            ("The same, in real rooms", roomed),
        ):
            matches = matcher(test.bank.descriptors[test.bank.rows(everyone, plain=True)])
            both = blend(matches, test.probabilities(network, RGBD.streams, everyone))
            yield name, test.accuracy(both, nulls=True, among=test.even)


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
    actions = Study(utd_actions(arguments.data), Recipe("fusion", ("depth",)), arguments.runs)
    show("27 actions, depth alone", action_rows(actions, arguments.seeds))
    gestures = sign_clips(arguments.data, "utd_gestures")
    study = Study(gestures, replace(RGBD, variety=REFRAMED, mimes=0), arguments.runs)
    shipped = Study(gestures, RGBD, arguments.runs)
    show("Five gestures", variant_rows(study, arguments.seeds))
    show("`gestures-rgbd`", shipped_rows(shipped, in_rooms(arguments.data, shipped), arguments.seeds))


if __name__ == "__main__":
    main()
