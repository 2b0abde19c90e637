"""Trains the GRU that names a gesture from the hands' paths, frame by frame, as soon as it is made."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from pipeline.analyzers.signs.paths import HAND_INPUTS, PATH_INPUTS, SHARED_INPUTS, Paths
from training.common.export import to_onnx
from training.signs.performances import FRAMES, NONE, made_up, restaged

_WIDTH, _HIDDEN = 48, 80
_BATCH = 48
_RESTAGINGS = 10


class PathGRU(nn.Module):
    """Both hands go through one encoder, so it does not matter which is which."""

    def __init__(self) -> None:
        super().__init__()
        self.hand = nn.Sequential(nn.Linear(HAND_INPUTS, _WIDTH), nn.ReLU())
        self.shared = nn.Sequential(nn.Linear(SHARED_INPUTS, _WIDTH // 2), nn.ReLU())
        self.gru = nn.GRU(_WIDTH + _WIDTH // 2, _HIDDEN, batch_first=True)
        self.head = nn.Linear(_HIDDEN, NONE + 1)

    def forward(self, paths: Tensor) -> Tensor:
        """From [clips, frames, PATH_INPUTS], the probabilities of each label, and last of none."""
        one, other, shared = paths.split([HAND_INPUTS, HAND_INPUTS, SHARED_INPUTS], 2)
        steps = torch.cat([self.hand(one) + self.hand(other), self.shared(shared)], 2)
        return self.head(self.gru(steps)[0]).softmax(2)


def train_path_network(
    recorded: Sequence[tuple[Paths, str]],
    count: int = 14_000,
    steps: int = 2600,
    report: Callable[[str], None] = print,
) -> bytes:
    """On `count` made-up performances, and on these recorded gestures."""
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    shown = [made_up(rng) for _ in range(count)]
    shown += [restaged(paths, label, rng) for paths, label in recorded for _ in range(_RESTAGINGS)]
    inputs = torch.from_numpy(np.stack([each.paths.inputs() for each in shown]))
    allowed = torch.from_numpy(np.stack([each.allowed for each in shown]))
    somewhere = torch.tensor([each.somewhere for each in shown])
    network = PathGRU()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.008, total_steps=steps, pct_start=0.1)
    losses = []
    for step in range(1, steps + 1):
        batch = torch.randint(len(shown), (_BATCH,))
        loss = _loss(network(inputs[batch]), allowed[batch], somewhere[batch])
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 200 == 0:
            report(f"step {step}/{steps}: loss {np.mean(losses[-200:]):.4f}")
    example = {"paths": torch.zeros(1, FRAMES, PATH_INPUTS)}
    return to_onnx(network, example, ["probabilities"], {"paths": {1: "frames"}})


def _loss(probabilities: Tensor, allowed: Tensor, somewhere: Tensor) -> Tensor:
    """Nobody has marked when a recorded gesture ends, so its five surest frames must name it."""
    each_frame = -((probabilities * allowed).sum(2) + 1e-6).log().mean()
    own = probabilities[torch.arange(len(somewhere)), :, somewhere]
    return each_frame - ((own.topk(5).values + 1e-6).log().sum(1) * (somewhere != NONE)).mean() / FRAMES
