"""Muon for the weight matrices and AdamW for the rest, each at a rate that suits the layer's own scale."""

from typing import Any

import torch
from torch import Tensor, nn

WARM_UP = 60  # steps
STEADY_SHARE = 0.25  # of the run; the rate then falls, at first steeply
BACKBONE_SHARE = 0.45  # of the rate, for pretrained layers
CONTEXT_SHARE = 0.12  # of the rate, for the backbone that is to keep what it knows


class _Muon(torch.optim.Optimizer):
    """Steps along the orthogonalised momentum (Jordan et al., 2024), scaled to the size of AdamW's steps.

    PyTorch's own works in bfloat16, which most CPUs emulate: its step takes twice as long as the batch.
    """

    MOMENTUM = 0.9

    def __init__(self, groups: list[dict[str, Any]]) -> None:
        super().__init__(groups, {"lr": 0.0})

    @staticmethod
    def _orthogonalised(matrix: Tensor) -> Tensor:
        tall = matrix.shape[0] > matrix.shape[1]
        x = (matrix.T if tall else matrix) / matrix.norm().clamp(min=1e-7)
        for _ in range(4):  # Newton-Schulz
            gram = x @ x.T
            x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
        return x.T if tall else x

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            (weights,) = group["params"]
            if weights.grad is not None:
                grad = weights.grad.flatten(1)
                momentum = self.state[weights].setdefault("momentum", torch.zeros_like(grad))
                direction = self._orthogonalised(
                    grad.lerp(momentum.lerp_(grad, 1 - self.MOMENTUM), self.MOMENTUM)
                )
                weights.mul_(1 - group["lr"] * group["weight_decay"])
                weights.sub_(
                    direction.reshape(weights.shape), alpha=0.2 * group["lr"] * max(grad.shape) ** 0.5
                )


class Optimizer:
    """`rate` is the size of a step relative to the weights: folded batch norms leave them on many scales."""

    def __init__(self, network: nn.Module, rate: float) -> None:
        matrices, others = [], []
        for name, weights in network.named_parameters():
            if not weights.requires_grad:
                continue
            gentle = ".context.body." in name
            peak = rate * (CONTEXT_SHARE if gentle else BACKBONE_SHARE if ".body." in name else 1.0)
            if weights.ndim == 1:
                others.append({"params": [weights], "peak": 0.3 * peak, "weight_decay": 0.0})
                continue
            rows = weights.detach().flatten(1)
            peak *= max(0.01, rows.square().mean(1).sqrt().median().item())
            if gentle or min(rows.shape) < 16:  # the latter are outputs and depthwise filters
                others.append({"params": [weights], "peak": peak, "weight_decay": 0.0})
            else:
                matrices.append({"params": [weights], "peak": peak, "weight_decay": 0.008 * rate / peak})
        self._network = network
        self._parts = [
            _Muon(matrices),
            torch.optim.AdamW(others, betas=(0.9, 0.99), fused=True),
        ]

    def step(self, steps_done: int, progress: float) -> None:
        cooled = max(0.0, progress - STEADY_SHARE) / (1 - STEADY_SHARE)
        share = min(1.0, (steps_done + 1) / WARM_UP) * max(0.01, 1 - cooled**0.5)
        norm = nn.utils.clip_grad_norm_(self._network.parameters(), 10.0, foreach=True)
        if norm.isfinite():
            for part in self._parts:
                for group in part.param_groups:
                    group["lr"] = group["peak"] * share
                part.step()
        self._network.zero_grad()

    def state_dict(self) -> dict[str, Any]:
        return {type(part).__name__: part.state_dict() for part in self._parts}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for part in self._parts:
            part.load_state_dict(state[type(part).__name__])
