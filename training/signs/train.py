"""Trains a vocabulary in two stages: on the frozen backbone's features, then with the backbone as well."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

import models_onnx.signs
from pipeline.analyzers.signs.clip import Stream
from pipeline.analyzers.signs.examples import Example
from pipeline.analyzers.signs.features import STEP_FEATURES, Describer, stream_pictures
from pipeline.analyzers.signs.keyframes import KEYFRAMES, View, pick_keyframes
from pipeline.analyzers.signs.movement import Movement
from pipeline.analyzers.signs.vocabulary import Vocabulary
from pipeline.errors import KinesightError
from training.common.device import pick_device
from training.common.export import to_onnx
from training.signs.augment import Augmenter
from training.signs.backbone import Backbone, export_backbone
from training.signs.bank import DRAWN, Bank, Variety, bank_path, cached_bank, other_hand
from training.signs.mimes import mimed_examples
from training.signs.networks import Fusion, KeyframeGRU, Probabilities
from training.signs.stage import Batch, Batches, Stage, cached, run_stage, split

Kind = Literal["gru", "fusion"]
Report = Callable[[str], None]
Indices = NDArray[np.intp]

MAX_CLIPS = 50_000
BANK_ROWS = 60_000  # About 4 GB for each stream.
VALIDATION_SHARE = 0.15
_TUNING_BATCH = 4


@dataclass(frozen=True, slots=True)
class Recipe:
    kind: Kind = "gru"
    streams: tuple[Stream, ...] = ("color",)
    epochs: int = 20
    tune_epochs: int = 60
    variety: Variety = field(default_factory=Variety)
    seed: int = 0
    rate: float = 0.003
    tune_rate: float = 0.0001
    mimes: int = 0  # Drawn clips of the five shipped gestures.

    def network(self, classes: int) -> nn.Module:
        torch.manual_seed(self.seed)
        return KeyframeGRU(classes) if self.kind == "gru" else Fusion(classes, len(self.streams))


def hold_out(examples: Sequence[Example], among: Indices, seed: int = 0) -> tuple[Indices, Indices]:
    """Training and validation clips: whole signers where they are known, else a share of each sign."""
    rng = np.random.default_rng(seed)
    labels = np.array([examples[at].label for at in among])
    signers = np.array([examples[at].signer or "" for at in among])
    people = np.unique(signers)
    held = np.isin(signers, rng.permutation(people)[: max(1, round(VALIDATION_SHARE * len(people)))])
    if set(labels[~held]) != set(labels):
        held[:] = False
        for label in np.unique(labels):
            own = rng.permutation(np.flatnonzero(labels == label))
            held[own[: min(len(own) - 1, max(1, round(VALIDATION_SHARE * len(own))))]] = True
    if not held.any():
        raise KinesightError("Training needs two clips of a sign or more. For fewer, use `kinesight teach`.")
    return among[~held], among[held]


def features(
    runs: Path,
    examples: Sequence[Example],
    describer: Describer,
    recipe: Recipe,
    report: Report = lambda _: None,
) -> Bank:
    bank = cached_bank(runs, examples, describer, recipe.variety.within(BANK_ROWS // len(examples)), report)
    if not recipe.mimes:
        return bank
    return bank.joined(cached_bank(runs, mimed_examples(recipe.mimes), describer, Variety(0, 0, 0), report))


def fit_frozen(
    network: nn.Module,
    bank: Bank,
    streams: Sequence[str],
    parts: tuple[Indices, Indices],
    recipe: Recipe,
    checkpoint: Path | None = None,
    report: Report = lambda _: None,
) -> None:
    """Stage one. An epoch shows four versions of each clip, on average."""
    inputs = [bank.steps[stream] for stream in streams]
    training = cached(
        inputs, bank.classes, bank.rows(np.append(parts[0], DRAWN)), max(256, 4 * len(parts[0]))
    )
    validation = cached(inputs, bank.classes, bank.rows(parts[1]))
    run_stage(
        network, Stage(recipe.rate, recipe.epochs), training, validation, recipe.seed, checkpoint, report
    )


def export_network(network: nn.Module, streams: Sequence[str]) -> bytes:
    inputs = {stream: torch.zeros(1, KEYFRAMES, STEP_FEATURES) for stream in streams}
    return to_onnx(Probabilities(network), inputs, ["probabilities"])


def train(
    examples: Sequence[Example],
    recipe: Recipe,
    runs: Path,
    validation: Sequence[Example] = (),
    report: Report = print,
    device: str = "cpu",
) -> Vocabulary:
    """A run that was stopped carries on from `runs`, if its clips and recipe are the same."""
    device = pick_device(device)
    everything = [*examples, *validation]
    labels = sorted({example.label for example in examples})
    if len(everything) > MAX_CLIPS:
        raise KinesightError(
            f"Training takes {MAX_CLIPS:,} clips at most, and there are {len(everything):,}."
        )
    if strangers := sorted({example.label for example in validation} - set(labels)):
        raise KinesightError(f"The validation clips have a sign that training lacks: “{strangers[0]}”.")
    own = np.arange(len(examples))
    parts = (own, np.arange(len(examples), len(everything))) if validation else hold_out(examples, own)

    def describer(weights: bytes | None = None) -> Describer:
        return Describer(models_onnx.signs.Backbone(weights), recipe.streams)

    identity = repr((recipe, len(validation), bank_path(runs, everything, describer(), recipe.variety).name))
    folder = runs / f"run-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"
    bank, network = features(runs, everything, describer(), recipe, report), recipe.network(len(labels))
    report("Stage one: the backbone is frozen.")
    fit_frozen(network, bank, recipe.streams, parts, recipe, folder / "frozen.pt", report)
    backbone = None
    if recipe.tune_epochs:
        report("Stage two: all weights.")
        whole = _Whole(Backbone(), network).to(device)
        batches = [_pictures(everything, part, labels, recipe, part is parts[0], device) for part in parts]
        stage = Stage(recipe.tune_rate, recipe.tune_epochs)
        gained = run_stage(whole, stage, batches[0], batches[1], recipe.seed, folder / "tuned.pt", report)
        whole.cpu()
        if gained:
            backbone = export_backbone(whole.backbone)
            bank = features(runs, everything, describer(backbone), recipe, report)
        else:
            report("Stage two gained nothing on the validation clips, so stage one's weights are kept.")
    return Vocabulary(
        tuple(labels),
        recipe.streams,
        bank.matcher(own, len(labels)),
        network=export_network(network, recipe.streams),
        backbone=backbone,
    )


class _Whole(nn.Module):
    """The backbone and a recurrent network as one. Batches are too small to move batch norm's statistics."""

    def __init__(self, backbone: Backbone, network: nn.Module) -> None:
        super().__init__()
        self.backbone, self.network = backbone, network

    def train(self, mode: bool = True) -> "_Whole":
        super().train(mode)
        for module in self.modules():
            if isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
                module.eval()
        return self

    def forward(self, *inputs: Tensor) -> Tensor:
        """Takes keyframes, attention and flow for each stream in turn."""
        steps = []
        for images, attention, flow in zip(inputs[::3], inputs[1::3], inputs[2::3], strict=True):
            grid, moving, _ = self.backbone(images.flatten(0, 1), attention.flatten(0, 1))
            steps.append(torch.cat([torch.cat([grid, moving], 1).unflatten(0, flow.shape[:2]), flow], 2))
        return self.network(*steps)


def _pictures(
    examples: Sequence[Example], clips: Indices, labels: list[str], recipe: Recipe, varied: bool, device: str
) -> Batches:
    """Batches for stage two. Clips are read anew each time, so memory does not grow with the set."""

    def sample(example: Example, rng: np.random.Generator) -> tuple[list[NDArray], int]:
        clip, label, view = example.load(), example.label, View.random(rng) if varied else View()
        if varied and rng.random() < 0.7:
            clip = Augmenter(clip)(rng)
            if recipe.variety.either_hand and rng.random() < 0.5:
                clip, label = other_hand(clip, label, labels)
        streams = (stream_pictures(clip, stream) for stream in recipe.streams)
        picked = [pick_keyframes(pictures, Movement.of(pictures), view) for pictures in streams]
        return [part for k in picked for part in (k.images_rgb, k.attention, k.flow)], labels.index(label)

    def batches(rng: np.random.Generator) -> Iterator[Batch]:
        for batch in split(rng.permutation(clips), _TUNING_BATCH):
            inputs, classes = zip(*(sample(examples[at], rng) for at in batch), strict=True)
            stacked = [torch.from_numpy(np.stack(each)).to(device) for each in zip(*inputs, strict=True)]
            yield stacked, torch.tensor(classes, device=device)

    return batches
