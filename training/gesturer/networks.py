"""The paper's 3D and 2D networks and ours, each with its input, loss and optimiser."""

from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from models_onnx.gesturer import MAP_WH, WINDOW, nearness
from training.gesturer.compositor import BYSTANDER_LEVEL

Kind = Literal["default", "paper-3d", "paper-2d"]
_PAPER_RANGE_MM = 8000
#: Taken off the gesturer's logit, which puts the validation split's best threshold at the paper's 0.3.
_DOUBT = 1.25


class Network(nn.Module):
    """Called on a batch of prepared windows, it gives maps, of which the first is the gesturer's."""

    batch_size: int
    input_name: str

    @staticmethod
    def prepare(depth_mm: NDArray[np.uint16]) -> NDArray[np.float32]:
        raise NotImplementedError

    def loss(self, windows: Tensor, maps: Tensor) -> Tensor:
        raise NotImplementedError

    def optimizers(self) -> list[torch.optim.Optimizer]:
        raise NotImplementedError

    def rate_factor(self, progress: float) -> float:
        """The learning rate's multiplier, as training goes from 0 to 1."""
        raise NotImplementedError


class PaperNetwork(Network):
    """Three convolutions and pools, then 384 hidden units. The 2D form sees the last frame alone."""

    batch_size = 4
    input_name = "depth"

    def __init__(self, *, three_d: bool) -> None:
        super().__init__()
        self.three_d = three_d
        convolution, pool = (nn.Conv3d, nn.MaxPool3d) if three_d else (nn.Conv2d, nn.MaxPool2d)
        plan = ((1, 8, 3), (8, 16, 3), (16, 32, 3)) if three_d else ((1, 4, 3), (4, 16, 5), (16, 16, 3))
        layers: list[nn.Module] = []
        for inputs, outputs, size in plan:
            # Pooling before the ReLU gives the same values with less work.
            layers += [convolution(inputs, outputs, size, padding=size // 2), pool(3, 2, 1), nn.ReLU()]
        features = (2 * 32 if three_d else 16) * 15 * 20
        head = [nn.Linear(features, 384), nn.ReLU(), nn.Dropout(0.5), nn.Linear(384, MAP_WH[0] * MAP_WH[1])]
        self.layers = nn.Sequential(*layers, nn.Flatten(), *head)
        for layer in self.layers:
            if hasattr(layer, "weight"):
                nn.init.xavier_uniform_(layer.weight)
                nn.init.zeros_(layer.bias)
        self.to(memory_format=torch.channels_last_3d if three_d else torch.channels_last)

    @staticmethod
    def prepare(depth_mm: NDArray[np.uint16]) -> NDArray[np.float32]:
        return np.minimum(depth_mm * np.float32(2 / _PAPER_RANGE_MM) - 1, 1, dtype=np.float32)

    def forward(self, windows: Tensor) -> Tensor:
        return self.layers(windows[:, None] if self.three_d else windows[:, -1:]).view(-1, 1, *MAP_WH[::-1])

    def loss(self, windows: Tensor, maps: Tensor) -> Tensor:
        return functional.mse_loss(
            self(windows)[:, 0], maps[:, 0] + BYSTANDER_LEVEL * (maps[:, 1] - maps[:, 0])
        )

    def optimizers(self) -> list[torch.optim.Optimizer]:
        return [torch.optim.Adam(self.parameters(), 1e-3, fused=True)]

    def rate_factor(self, progress: float) -> float:
        return 0.9 ** int(10 * progress)


def _block(inputs: int, outputs: int, stride: int = 1, dilation: int = 1, size: int = 3) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, dilation * (size // 2), dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _contrast(values: Tensor, reference: Tensor, softness: float) -> Tensor:
    """A relative difference squeezed into ±1: a hand before a chest counts like one before a wall."""
    difference = values - reference
    return difference / (difference.abs() + (softness * reference + 1e-3))


class _KernelMuon(torch.optim.Muon):
    """Muon takes matrices, so it is given each convolution's kernel as a view of one."""

    def __init__(self, kernels: list[Tensor], lr: float) -> None:
        self._kernels = kernels
        super().__init__(
            [self._matrix(k.detach()) for k in kernels], lr, 0.05, adjust_lr_fn="match_rms_adamw"
        )

    @staticmethod
    def _matrix(kernel: Tensor) -> Tensor:
        return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)  # The kernels are channels-last.

    def step(self, closure: Any = None) -> Any:
        for matrix, kernel in zip(self.param_groups[0]["params"], self._kernels, strict=True):
            matrix.grad = self._matrix(kernel.grad)
        return super().step(closure)


class DefaultNetwork(Network):
    """A small U-Net on the last frame's shape and on how the 14 before it differ from it."""

    batch_size = 32
    input_name = "nearness"
    prepare = staticmethod(nearness)

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_block(WINDOW + 1, 32, 2), _block(32, 32))
        self.middle, self.middle_more = _block(32, 48, 2), _block(48, 48)
        self.coarse = _block(48, 80, 2)
        self.coarse_more = nn.ModuleList([_block(80, 80), _block(80, 80, dilation=2)])
        self.from_coarse, self.merged = _block(80, 48, size=1), _block(48, 48)
        self.from_middle, self.out = _block(48, 32, size=1), nn.Conv2d(32, 3, 1)
        nn.init.constant_(self.out.bias, -3.0)
        self.to(memory_format=torch.channels_last)

    def logits(self, windows: Tensor) -> Tensor:
        last = windows[:, -1:]
        relief = _contrast(functional.avg_pool2d(last, 5, 1, 2), last, 0.05)
        features = torch.cat([_contrast(windows[:, :-1], last, 0.05), relief, 2 * last.clamp(max=1.5)], 1)
        fine = self.fine(features.contiguous(memory_format=torch.channels_last))
        middle = self.middle(fine)
        middle = middle + self.middle_more(middle)
        coarse = self.coarse(middle)
        for block in self.coarse_more:
            coarse = coarse + block(coarse)
        middle = self.merged(middle + functional.interpolate(self.from_coarse(coarse), (15, 20)))
        logits = self.out(fine + functional.interpolate(self.from_middle(middle), (30, 40)))
        return functional.interpolate(logits.float(), MAP_WH[::-1], mode="bilinear")

    def forward(self, windows: Tensor) -> Tensor:
        return (self.logits(windows) - windows.new_tensor([_DOUBT, 0, 0]).view(3, 1, 1)).sigmoid()

    def loss(self, windows: Tensor, maps: Tensor) -> Tensor:
        """Each cell's error, and that of the brightest cells on and off the gesturer, which decide."""
        with torch.autocast(windows.device.type, torch.bfloat16, enabled=_has_bfloat16(windows.device)):
            logits = self.logits(windows)
        cells = functional.binary_cross_entropy_with_logits(logits, maps, reduction="none").mean((0, 2, 3))
        heat, body = logits[:, 0], maps[:, 0]
        near_body = functional.max_pool2d(body, 3, 1, 1) > 0
        on, off = (heat.masked_fill(hidden, -30).amax((1, 2)) for hidden in (body < 0.5, near_body))
        peaks = functional.softplus(-on) * (body.amax((1, 2)) >= 0.5) + functional.softplus(off)
        return 8 * cells[0] + 2 * cells[1] + 6 * cells[2] + 0.25 * peaks.mean()

    def optimizers(self) -> list[torch.optim.Optimizer]:
        kernels = [p for p in self.parameters() if p.ndim == 4 and p is not self.out.weight]
        others = [p for p in self.parameters() if p.ndim != 4 or p is self.out.weight]
        return [_KernelMuon(kernels, 8e-3), torch.optim.Adam(others, 8e-3, fused=True)]

    def rate_factor(self, progress: float) -> float:
        return min(0.1 + progress / 0.02, 1.0, (1.005 - progress) / 0.8)


def _has_bfloat16(device: torch.device) -> bool:
    return bool(
        torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
    )


def build(kind: Kind) -> Network:
    return DefaultNetwork() if kind == "default" else PaperNetwork(three_d=kind == "paper-3d")
