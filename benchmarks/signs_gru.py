"""The paper's keyframe GRU beside ours: balanced accuracy on signers outside training."""

from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray

from benchmarks.common import print_table
from benchmarks.signs_study import SETS, Clips, Study, predict, spread, study_parser
from models_onnx.runtime import Model
from pipeline.analyzers.signs.scores import blend
from training.signs.backbone import Backbone, export_backbone, export_paper_backbone, paper_backbone
from training.signs.bank import Variety
from training.signs.datasets import sign_clips
from training.signs.networks import KeyframeGRU
from training.signs.paper import FEATURES, PaperNetwork, paper_input
from training.signs.shipped import COLOR, GESTURES
from training.signs.stage import Batch, Batches, Stage, cached, run_stage, split
from training.signs.train import Indices, hold_out

PAPER_VERSIONS = 3  # Of each clip: itself, and two that are zoomed and cropped.


def paper_features(clips: Clips, backbone: Model) -> NDArray[np.float16]:
    rng, rows = np.random.default_rng(0), []
    for example in clips.examples:
        clip = example.load()
        for version in range(PAPER_VERSIONS):
            images = paper_input(clip, rng if version else None)
            rows.append(np.vstack([backbone.run(images_rgb=image[None])[0] for image in images]))
    return np.array(rows, np.float16)


def paper_scores(clips: Clips, features: NDArray[np.float16], seed: int, tune_epochs: int) -> NDArray:
    classes = np.repeat(clips.classes, PAPER_VERSIONS)
    scores = np.zeros((len(clips.classes), len(clips.labels)))
    for training, test in clips.folds():
        parts = hold_out(clips.examples, training, seed)
        rows = [np.flatnonzero(np.isin(np.arange(len(classes)) // PAPER_VERSIONS, part)) for part in parts]
        torch.manual_seed(seed)
        gru = KeyframeGRU(len(clips.labels), FEATURES)
        batches = cached([features], classes, rows[0], max(256, 4 * len(parts[0])))
        run_stage(gru, Stage(0.01, 20), batches, cached([features], classes, rows[1]), seed)
        scores[test] = predict(gru, [features[test * PAPER_VERSIONS]])
        if tune_epochs:
            whole = PaperNetwork(paper_backbone(), deepcopy(gru))
            stage = Stage(0.0001, tune_epochs)
            run_stage(whole, stage, _frames(clips, parts[0], True), _frames(clips, parts[1], False), seed)
            scores[test] = [predict(whole, [paper_input(clips.examples[at].load())[None]])[0] for at in test]
    return scores


def _frames(clips: Clips, part: Indices, varied: bool) -> Batches:
    def batches(rng: np.random.Generator) -> Iterator[Batch]:
        for batch in split(rng.permutation(part), 4):
            images = [paper_input(clips.examples[at].load(), rng if varied else None) for at in batch]
            yield [torch.from_numpy(np.stack(images))], torch.from_numpy(clips.classes[batch])

    return batches


def matcher_scores(study: Study) -> NDArray:
    scores = np.zeros((len(study.classes), len(study.labels)), np.float32)
    for training, test in study.folds():
        scores[test] = study.matches(training, test)
    return scores


def our_rows(study: Study, seeds: int) -> Iterator[tuple[str, float]]:
    matches = matcher_scores(study)
    yield "Our inputs, matcher alone", study.accuracy(matches)
    for seed in range(seeds):
        recipe, gru = replace(study.recipe, seed=seed), np.zeros_like(matches)
        for training, test in study.folds():
            network = study.fit(recipe.network(len(study.labels)), recipe, training)
            gru[test] = study.probabilities(network, recipe.streams, test)
        both = blend(matches, gru)
        yield "Our inputs, GRU alone", study.accuracy(gru)
        yield "Our inputs, GRU and matcher", study.accuracy(both)
        yield "**As shipped: a null label is an error**", study.accuracy(both, nulls=True)
        yield "The same, even signers only", study.accuracy(both, nulls=True, among=study.even)


def main() -> None:
    parser = study_parser(__doc__)
    parser.add_argument(
        "--tune-epochs", type=int, default=0, help="of the paper's stage two; the paper has 60"
    )
    arguments = parser.parse_args()
    backbone = Model(export_paper_backbone())
    trials = {
        "12 keyframes": (12, None),
        "16 keyframes": (16, None),
        "float backbone": (12, export_backbone(Backbone())),
    }
    table: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name in SETS:
        examples = sign_clips(arguments.data, name)
        study = Study(examples, GESTURES if name == "utd_gestures" else COLOR, arguments.runs)
        features = paper_features(study, backbone)
        for seed in range(arguments.seeds):
            scores = paper_scores(study, features, seed, arguments.tune_epochs)
            table["The paper's keyframe GRU"][name].append(study.accuracy(scores))
        for trial, settings in trials.items():
            plain = Study(examples, replace(COLOR, variety=Variety(0, 0, 0)), arguments.runs, *settings)
            table[f"Matcher, no augmentation, {trial}"][name].append(plain.accuracy(matcher_scores(plain)))
        for row, accuracy in our_rows(study, arguments.seeds):
            table[row][name].append(accuracy)
    print_table(
        ["Design", *SETS.values()], ([row, *map(spread, cells.values())] for row, cells in table.items())
    )


if __name__ == "__main__":
    main()
