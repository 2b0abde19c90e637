"""Fits the network's judgement of whether a whole picture shows a road.

Trained on traffic alone, a detector takes door handles and keyboards for cars. The picture as a whole is
far easier to judge, even from a dozen rooms.
"""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional as F

from models_onnx.vehicles import prepare
from training.vehicles.network import MaskRcnn
from training.vehicles.scenes import Scene

VIEWS = 600  # of roads, and as many from elsewhere
_PENALTY = 0.04  # on the squared weights


def _any_view(rgb: NDArray[np.uint8], random: np.random.Generator) -> NDArray[np.uint8]:
    share = random.uniform(0.5, 1)
    top, left = (int(random.uniform(0, 1 - share) * side) for side in rgb.shape[:2])
    rgb = rgb[top : top + int(share * rgb.shape[0]) + 1, left : left + int(share * rgb.shape[1]) + 1]
    if random.random() < 0.3:
        rgb = np.dstack([cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)] * 3)
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(random.uniform(-0.4, 0.8))
    return cv2.LUT(cv2.flip(rgb, 1) if random.random() < 0.5 else rgb, curve.astype(np.uint8))


@torch.no_grad()
def _gists(network: MaskRcnn, scenes: Sequence[Scene], random: np.random.Generator) -> torch.Tensor:
    """A small source, such as one video, is drawn more often than its share of the pictures."""
    _, source, sizes = np.unique([scene.source for scene in scenes], return_inverse=True, return_counts=True)
    odds = sizes[source] ** -0.5
    views = (_any_view(scenes[i].rgb(), random) for i in random.choice(len(odds), VIEWS, p=odds / odds.sum()))
    return torch.cat([network.pyramid(torch.tensor(prepare(v, network.size.long_side)))[1] for v in views])


def fit_road_check(network: MaskRcnn, scenes: Sequence[Scene]) -> None:
    """A logistic regression on the backbone's mean features. Some scenes must be from elsewhere."""
    random = np.random.default_rng(0)
    gists = torch.cat([_gists(network, [s for s in scenes if s.road == on], random) for on in (True, False)])
    mean, spread = gists.mean(0), gists.std(0) + 1e-3
    gists, truth = (gists - mean) / spread, (torch.arange(2 * VIEWS) < VIEWS).float()
    weights, bias = torch.zeros_like(mean, requires_grad=True), torch.zeros(1, requires_grad=True)
    solver = torch.optim.LBFGS([weights, bias], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        solver.zero_grad()
        total = F.binary_cross_entropy_with_logits(gists @ weights + bias, truth)
        total = total + _PENALTY * weights.square().sum()
        total.backward()
        return total

    solver.step(loss)
    network.road.weight.data[0] = weights.detach() / spread
    network.road.bias.data[:] = (bias - (weights * mean / spread).sum()).detach()
