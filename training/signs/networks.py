"""The recurrent networks. Each takes [clips, keyframes, features] for each stream, and gives logits."""

import torch
from torch import Tensor, nn

from pipeline.analyzers.signs.features import CHANNELS, GRID_FEATURES, STEP_FEATURES

EMBEDDING = 96
HIDDEN = 64
DROPOUT = 0.3


class StepEncoder(nn.Module):
    """Brings a keyframe's grid, moving features and flow to one scale, and to a small size."""

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Sequential(
            nn.Dropout(DROPOUT), nn.Linear(STEP_FEATURES, EMBEDDING), nn.LayerNorm(EMBEDDING)
        )

    def forward(self, steps: Tensor) -> Tensor:
        grid, moving, flow = steps.split(
            [GRID_FEATURES, CHANNELS, STEP_FEATURES - GRID_FEATURES - CHANNELS], 2
        )
        flow = (flow + 1e-6).sqrt()
        parts = (grid - grid.mean(1, keepdim=True), moving, flow - flow.mean((1, 2), keepdim=True))
        scaled = [
            part * (part.square().sum(2, keepdim=True).mean(1, keepdim=True) + 1e-6).rsqrt() for part in parts
        ]
        return self.project(16 * torch.cat(scaled, 2))


def _head(classes: int) -> nn.Module:
    return nn.Sequential(nn.BatchNorm1d(2 * HIDDEN), nn.Dropout(DROPOUT), nn.Linear(2 * HIDDEN, classes))


def _last(outputs: Tensor) -> Tensor:
    """Where each direction of a bidirectional layer ends."""
    return torch.cat([outputs[:, -1, :HIDDEN], outputs[:, 0, HIDDEN:]], 1)


class KeyframeGRU(nn.Module):
    """A bidirectional GRU, batch norm, dropout and a softmax layer. With `features`, it has no encoder."""

    def __init__(self, classes: int, features: int | None = None) -> None:
        super().__init__()
        self.encode = nn.Identity() if features else StepEncoder()
        self.gru = nn.GRU(features or EMBEDDING, HIDDEN, batch_first=True, bidirectional=True)
        self.head = _head(classes)

    def forward(self, steps: Tensor) -> Tensor:
        return self.head(_last(self.gru(self.encode(steps))[0]))


class AttentionLSTM(nn.Module):
    """A bidirectional LSTM whose input is gated, element by element, by itself and the last hidden state.

    Both directions run as one batch. Dropout acts on the cell state where it feeds the hidden state.
    """

    def __init__(self, features: int, attention: bool) -> None:
        super().__init__()

        def weights(*shape: int) -> nn.Parameter:
            return nn.Parameter(torch.empty(2, *shape).uniform_(-(HIDDEN**-0.5), HIDDEN**-0.5))

        self.cell_weight, self.cell_bias = weights(features + HIDDEN, 4 * HIDDEN), weights(1, 4 * HIDDEN)
        self.gate_weight = weights(features + HIDDEN, features) if attention else None
        self.gate_bias = weights(1, features) if attention else None
        self.dropout = nn.Dropout(0.1)

    def forward(self, steps: Tensor) -> Tensor:
        both = torch.stack([steps, steps.flip(1)])
        hidden = cell = both.new_zeros(2, steps.shape[0], HIDDEN)
        outputs = []
        for step in both.unbind(2):
            if self.gate_weight is not None:
                step = step * (torch.cat([step, hidden], 2) @ self.gate_weight + self.gate_bias).sigmoid()
            gates = torch.cat([step, hidden], 2) @ self.cell_weight + self.cell_bias
            admit, keep, emit, candidate = gates.split(HIDDEN, 2)
            cell = (keep + 1).sigmoid() * cell + admit.sigmoid() * candidate.tanh()
            hidden = emit.sigmoid() * self.dropout(cell).tanh()
            outputs.append(hidden)
        forward, backward = torch.stack(outputs, 2).unbind(0)
        return torch.cat([forward, backward.flip(1)], 2)


class Fusion(nn.Module):
    """An LSTM for each stream, a sigmoid layer that joins them at each step, and an LSTM over the result."""

    def __init__(self, classes: int, streams: int = 2, attention: bool = True) -> None:
        super().__init__()
        self.streams = nn.ModuleList(
            nn.Sequential(StepEncoder(), AttentionLSTM(EMBEDDING, attention)) for _ in range(streams)
        )
        self.join = nn.Linear(streams * 2 * HIDDEN, EMBEDDING)
        self.top = AttentionLSTM(EMBEDDING, attention)
        self.head = _head(classes)

    def forward(self, *steps: Tensor) -> Tensor:
        states = [stream(each) for stream, each in zip(self.streams, steps, strict=True)]
        return self.head(_last(self.top(self.join(torch.cat(states, 2)).sigmoid())))


class Probabilities(nn.Module):
    """A network as it is exported."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, *steps: Tensor) -> Tensor:
        return self.network(*steps).softmax(1)
