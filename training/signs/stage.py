"""One stage of training: the rate halves after five epochs without gain, and the best epoch is kept."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from training.common.checkpoints import load_checkpoint, save_checkpoint

Batch = tuple[list[Tensor], Tensor]  # The network's inputs, and the classes.
Batches = Callable[[np.random.Generator], Iterable[Batch]]

BATCH = 32
PATIENCE = 5


@dataclass(frozen=True, slots=True)
class Stage:
    rate: float
    epochs: int


def split(rows: NDArray[np.intp], size: int) -> list[NDArray[np.intp]]:
    """Batches of `size` or a little more, since batch norm cannot train on a last one of a single row."""
    return np.array_split(rows, max(1, len(rows) // size))


def cached(
    inputs: Sequence[NDArray], classes: NDArray[np.intp], rows: NDArray[np.intp], count: int = 0
) -> Batches:
    """Batches of these rows. With `count`, an epoch draws that many, as often from each class."""
    odds = 1 / np.bincount(classes[rows])[classes[rows]]

    def batches(rng: np.random.Generator) -> Iterator[Batch]:
        for batch in split(rng.choice(rows, count, p=odds / odds.sum()) if count else rows, BATCH):
            yield [torch.from_numpy(each[batch]).float() for each in inputs], torch.from_numpy(classes[batch])

    return batches


def run_stage(
    network: nn.Module,
    stage: Stage,
    training: Batches,
    validation: Batches,
    seed: int = 0,
    checkpoint: Path | None = None,
    report: Callable[[str], None] = lambda _: None,
) -> bool:
    """Leave the network at its best on the validation clips. False if no epoch beat how it started."""
    optimiser = torch.optim.AdamW(network.parameters(), stage.rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, factor=0.5, patience=PATIENCE - 1)
    parts = {"network": network, "optimiser": optimiser, "schedule": schedule}
    state = load_checkpoint(checkpoint) if checkpoint else None
    if state is None:
        state = {"epoch": 0, "loss": _validate(network, validation)[0], "gained": False}
        state["best"] = deepcopy(network.state_dict())
    else:
        for name, part in parts.items():
            part.load_state_dict(state[name])
    for epoch in range(state["epoch"], stage.epochs):
        torch.manual_seed(1000 * seed + epoch)
        network.train()
        for inputs, classes in training(np.random.default_rng([seed, epoch])):
            optimiser.zero_grad()
            _loss(network(*inputs), classes).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
        loss, accuracy = _validate(network, validation)
        schedule.step(loss)
        if loss < state["loss"]:
            state |= {"loss": loss, "gained": True, "best": deepcopy(network.state_dict())}
        state["epoch"] = epoch + 1
        if checkpoint:
            save_checkpoint(checkpoint, state | {name: part.state_dict() for name, part in parts.items()})
        report(f"epoch {epoch + 1}/{stage.epochs}: validation loss {loss:.3f}, accuracy {accuracy:.3f}")
    network.load_state_dict(state["best"])
    network.eval()
    return bool(state["gained"])


def _loss(logits: Tensor, classes: Tensor) -> Tensor:
    return nn.functional.cross_entropy(logits, classes, label_smoothing=0.05)


@torch.no_grad()
def _validate(network: nn.Module, validation: Batches) -> tuple[float, float]:
    network.eval()
    answers = [(network(*inputs), classes) for inputs, classes in validation(np.random.default_rng(0))]
    logits, classes = (torch.cat(each) for each in zip(*answers, strict=True))
    return float(_loss(logits, classes)), float((logits.argmax(1) == classes).float().mean())
