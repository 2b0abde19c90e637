"""The training loop: it runs for a given time, can be stopped and resumed, and averages its weights."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.optim.swa_utils import AveragedModel

from models_onnx.vehicles import Detections, detect
from training.common.checkpoints import load_checkpoint, save_checkpoint
from training.vehicles.evaluation import FOUR_WHEELERS, MIN_SCORE, average_precision, outcome_of
from training.vehicles.losses import head_losses, proposal_losses, sample_regions, to_batch
from training.vehicles.network import MaskRcnn
from training.vehicles.optimizer import Optimizer
from training.vehicles.samples import Sample, Sampler
from training.vehicles.scenes import Scene

GENTLE_FROM = 0.9  # of the run
AVERAGE_EVERY = 4  # steps
AVERAGE_SPAN = 60  # of those updates
SAVE_EVERY_S = 120
VALIDATIONS = 8  # in a run


@dataclass(frozen=True, slots=True)
class Plan:
    minutes: float  # in all, over every start of the same run
    rate: float = 0.03
    batch: int = 6
    device: str = "cpu"


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it; emulated, it is far slower than float32."""
    if device.type == "cuda":
        return torch.autocast("cuda", torch.bfloat16, torch.cuda.is_bf16_supported(including_emulation=False))
    return torch.autocast("cpu", torch.bfloat16, torch.cpu._is_avx512_bf16_supported())


def torch_detector(network: MaskRcnn, min_score: float) -> Callable[[NDArray[np.uint8]], Detections]:
    device = next(network.parameters()).device

    @torch.no_grad()
    def run(**inputs: NDArray) -> list[NDArray]:
        tensors = {name: torch.tensor(x, device=device) for name, x in inputs.items()}
        return [output.cpu().numpy() for output in network(**tensors)]

    return lambda rgb: detect(run, network.labels, rgb, network.size.long_side, min_score)


def losses_of(
    network: MaskRcnn, samples: list[Sample], rarity: NDArray | None = None
) -> dict[str, torch.Tensor]:
    """Of both stages, on samples of one size. Rare classes count for more, or cars would drown them."""
    device = next(network.parameters()).device
    images, truths = to_batch(samples, device)
    with mixed_precision(device):
        proposals = network.propose(images)
    weights = torch.ones(len(network.labels)) if rarity is None else torch.tensor(rarity**0.5).float()
    losses = proposal_losses(proposals, truths, weights.to(device))
    regions = sample_regions(proposals, truths)
    with mixed_precision(device):
        return losses | head_losses(network.heads, proposals.in_float32(), regions, truths)


def validate(network: MaskRcnn, scenes: Sequence[Scene]) -> str:
    detector, outcomes = torch_detector(network, MIN_SCORE), defaultdict(list)
    for scene in scenes:
        outcomes[scene.source].append(outcome_of(scene, detector))
    by_class = {index: index for index in range(len(network.labels))}
    figures = []
    for source, found in outcomes.items():
        together, apart = (average_precision(found, groups)[0] for groups in (FOUR_WHEELERS, by_class))
        figures.append(f"{source} {together:.3f} ({apart:.3f})")
    return f"AP50 for car, bus or truck (and by class): {'; '.join(figures)}"


def _blend(averages: list[torch.Tensor], weights: list[torch.Tensor], count: int) -> None:
    torch._foreach_lerp_(averages, weights, max(1 / AVERAGE_SPAN, 8 / (8 + int(count))))


def train(
    network: MaskRcnn,
    scenes: Sequence[Scene],
    validation: Sequence[Scene],
    plan: Plan,
    checkpoint: Path,
    report: Callable[[str], None],
) -> MaskRcnn:
    """Returns the averaged network. The rate falls with the clock, so a run ends well on any machine."""
    device = torch.device(plan.device)
    network.to(device)
    optimizer, average = Optimizer(network, plan.rate), AveragedModel(network, multi_avg_fn=_blend)
    parts = {"network": network, "optimizer": optimizer, "average": average}
    steps, progress, spent_s = 0, 0.0, 0.0
    if saved := load_checkpoint(checkpoint):
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        steps, progress, spent_s = saved["steps"], saved["progress"], saved["spent_s"]
        report(f"Resuming from step {steps}, {progress:.0%} of the way.")
    torch.manual_seed(steps)
    sampler = Sampler(scenes, network.labels, network.size.crop, network.size.long_side, seed=steps)
    history: dict[str, list[float]] = defaultdict(list)
    saved_at = ticked_at = time.monotonic()

    while progress < 1:
        sampler.gentle = progress > GENTLE_FROM
        wholes = plan.batch // 3
        for draw, count in ((sampler.mosaic, plan.batch - wholes), (sampler.whole, wholes)):
            if count:
                losses = losses_of(network, [draw() for _ in range(count)], sampler.rarity)
                (torch.stack(list(losses.values())).sum() * count / plan.batch).backward()
                for name, loss in losses.items():
                    history[name].append(loss.item())
        optimizer.step(steps, progress)
        if steps % AVERAGE_EVERY == 0:
            average.update_parameters(network)

        now, before = time.monotonic(), progress
        step_s, left_s = now - ticked_at, 60 * plan.minutes - spent_s
        progress = 1.0 if step_s >= left_s else progress + (1 - progress) * step_s / left_s
        steps, spent_s, ticked_at = steps + 1, spent_s + step_s, now
        if progress == 1 or now - saved_at > SAVE_EVERY_S:
            state: dict[str, Any] = {"steps": steps, "progress": progress, "spent_s": spent_s}
            state |= {"size": network.size_name, "labels": network.labels}
            save_checkpoint(checkpoint, state | {name: part.state_dict() for name, part in parts.items()})
            means = ", ".join(f"{name} {np.mean(values):.3f}" for name, values in history.items())
            report(f"{progress:4.0%}  step {steps}: {means}")
            history.clear()
            saved_at = now
        checks = min(VALIDATIONS, int(plan.minutes / 5) + 1)
        if validation and int(progress * checks) > int(before * checks):
            report(f"Validation {validate(average.module, validation)}")
    return average.module.cpu()
