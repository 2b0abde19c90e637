"""Muon for the weight matrices and AdamW for the rest, each at a rate that suits the layer's own scale."""

from typing import Any

import torch
from torch import nn

WARM_UP = 60  # steps
STEADY_SHARE = 0.25  # of the run; the rate then falls, at first steeply
BACKBONE_SHARE = 0.45  # of the rate, for pretrained layers


class Optimizer:
    """`rate` is the size of a step relative to the weights: folded batch norms leave them on many scales."""

    def __init__(self, network: nn.Module, rate: float) -> None:
        matrices, others = [], []
        self._views = []
        for name, weights in network.named_parameters():
            if not weights.requires_grad:
                continue
            peak = rate * (BACKBONE_SHARE if ".body." in name else 1.0)
            if weights.ndim == 1:
                others.append({"params": [weights], "peak": 0.3 * peak, "weight_decay": 0.0})
                continue
            rows = weights.detach().flatten(1)
            peak *= max(0.01, rows.square().mean(1).sqrt().median().item())
            if min(rows.shape) < 16:  # outputs and depthwise filters
                others.append({"params": [weights], "peak": peak, "weight_decay": 0.0})
            else:
                self._views.append((weights, rows))  # Muon takes only matrices
                matrices.append({"params": [rows], "peak": peak, "weight_decay": 0.008 * rate / peak})
        self._network = network
        self._parts = [
            torch.optim.Muon(matrices, momentum=0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, betas=(0.9, 0.99), fused=True),
        ]

    def step(self, steps_done: int, progress: float) -> None:
        cooled = max(0.0, progress - STEADY_SHARE) / (1 - STEADY_SHARE)
        share = min(1.0, (steps_done + 1) / WARM_UP) * max(0.01, 1 - cooled**0.5)
        norm = nn.utils.clip_grad_norm_(self._network.parameters(), 10.0, foreach=True)
        if norm.isfinite():
            for weights, rows in self._views:
                rows.grad = None if weights.grad is None else weights.grad.flatten(1)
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
