"""What the sign benchmarks share: a set of clips with its features, folds by signer, and scoring."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from benchmarks.common import data_parser
from models_onnx.signs import Backbone
from pipeline.analyzers.signs.examples import Example
from pipeline.analyzers.signs.features import Describer
from pipeline.analyzers.signs.keyframes import KEYFRAMES
from pipeline.analyzers.signs.scores import NULL_BELOW
from training.signs.train import Indices, Recipe, features, fit_frozen, hold_out

SETS = {"lsa64": "LSA64", "utd_gestures": "UTD gestures", "isl_emergency": "ISL"}
FOLDS = 5


def study_parser(description: str | None, seeds: int = 3) -> argparse.ArgumentParser:
    cv2.setNumThreads(1)
    parser = data_parser(description)
    parser.add_argument("--runs", type=Path, default=Path("runs/signs"), help="where features are cached")
    parser.add_argument("--seeds", type=int, default=seeds)
    return parser


class Clips:
    """The inputs and settings were chosen on the odd-numbered signers; the even ones had no part in it."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = examples
        self.labels = sorted({example.label for example in examples})
        self.classes = np.array([self.labels.index(example.label) for example in examples])
        self.signers = np.array([int((example.signer or "").lstrip("s")) for example in examples])
        self.even = self.signers % 2 == 0

    def folds(self) -> Iterator[tuple[Indices, Indices]]:
        """Training and test clips, such that each signer is tested once and never on their own clips."""
        for fold in range(FOLDS):
            tested = self.signers % FOLDS == fold
            yield np.flatnonzero(~tested), np.flatnonzero(tested)

    def balanced(self, hits: NDArray[np.bool_], among: NDArray[np.bool_] | None = None) -> float:
        """The mean over the signs of the share of their clips that are hits."""
        classes, hits = (self.classes, hits) if among is None else (self.classes[among], hits[among])
        return float(np.mean([hits[classes == each].mean() for each in np.unique(classes)]))

    def accuracy(
        self, scores: NDArray, *, nulls: bool = False, among: NDArray[np.bool_] | None = None
    ) -> float:
        """Balanced. With `nulls`, a score under the shipped threshold is an error."""
        hits = scores.argmax(axis=1) == self.classes
        return self.balanced(hits & (scores.max(axis=1) >= NULL_BELOW) if nulls else hits, among)


class Study(Clips):
    def __init__(
        self,
        examples: Sequence[Example],
        recipe: Recipe,
        runs: Path,
        keyframes: int = KEYFRAMES,
        backbone: bytes | None = None,
    ) -> None:
        super().__init__(examples)
        self.recipe = recipe
        self.bank = features(runs, examples, Describer(Backbone(backbone), recipe.streams, keyframes), recipe)

    def matches(self, training: Indices, test: Indices) -> NDArray[np.float32]:
        matcher = self.bank.matcher(training, len(self.labels))
        return matcher(self.bank.descriptors[self.bank.rows(test, plain=True)])

    def fit(self, network: nn.Module, recipe: Recipe, training: Indices) -> nn.Module:
        fit_frozen(network, self.bank, recipe.streams, hold_out(self.examples, training, recipe.seed), recipe)
        return network

    def probabilities(self, network: nn.Module, streams: Sequence[str], test: Indices) -> NDArray[np.float32]:
        rows = self.bank.rows(test, plain=True)
        return predict(network, [self.bank.steps[stream][rows] for stream in streams])


@torch.no_grad()
def predict(network: nn.Module, inputs: Sequence[NDArray]) -> NDArray[np.float32]:
    return network.eval()(*(torch.from_numpy(each).float() for each in inputs)).softmax(1).numpy()


def spread(values: Sequence[float]) -> str:
    """The mean, and the standard deviation over seeds."""
    return f"{np.mean(values):.3f} ± {np.std(values, ddof=1):.3f}" if len(values) > 1 else f"{values[0]:.3f}"
