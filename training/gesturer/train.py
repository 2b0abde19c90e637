"""The training loop, with checkpoints that it resumes from, and the export to ONNX."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch

from models_onnx.gesturer import DEPTH_WH, WINDOW
from models_onnx.runtime import WEIGHTS, Model
from pipeline.errors import KinesightError
from training.common.checkpoints import load_checkpoint, save_checkpoint
from training.common.export import to_onnx
from training.gesturer.clips import Take
from training.gesturer.compositor import PAPER_MIX, TRAINING, Compositor
from training.gesturer.figures import synthetic_takes
from training.gesturer.networks import Kind, Network, build
from training.gesturer.rooms import Room, demo_room, enlarged, synthetic_room
from training.gesturer.score import Predictor
from training.gesturer.warm_start import warm_start

#: The paper trains for 50 and 40 epochs of three subsets of 512 sequences.
FULL_SEQUENCES: dict[Kind, int] = {"default": 320_000, "paper-3d": 50 * 3 * 512, "paper-2d": 40 * 3 * 512}
_TUNING_SEQUENCES, _TUNING_RATE = 20_000, 0.1
_STEPS_PER_CHECKPOINT = 200


@dataclass(frozen=True, slots=True)
class Plan:
    kind: Kind
    sequences: int  # Shown to the network in all.
    seed: int = 0
    from_shipped: bool = False

    @classmethod
    def usual(cls, kind: Kind, sequences: int | None, seed: int, *, scratch: bool) -> "Plan":
        from_shipped = kind == "default" and not scratch
        usual = _TUNING_SEQUENCES if from_shipped else FULL_SEQUENCES[kind]
        return cls(kind, sequences or usual, seed, from_shipped)


def _compositor(plan: Plan, takes: Sequence[Take], rooms: Sequence[Room], step: int) -> Compositor:
    if plan.kind != "default":
        return Compositor(takes, rooms, PAPER_MIX, (plan.seed, step))
    rng, variety = np.random.default_rng(plan.seed), min(1 + plan.sequences // 100, 300)
    views = [*rooms, demo_room()]
    views += [enlarged(views[i % len(views)], rng.uniform(1, 2.2)) for i in range(variety)]
    views += [synthetic_room(rooms[i % len(rooms)], rng) for i in range(2 * variety)]
    return Compositor(takes, views, TRAINING, (plan.seed, step), synthetic_takes(variety, rng))


def train(
    plan: Plan,
    takes: Sequence[Take],
    rooms: Sequence[Room],
    checkpoint: Path,
    device: str = "cpu",
    on_step: Callable[[int, float], None] | None = None,
) -> Network:
    """Train on freshly composed scenes. `on_step` gets the sequences seen and the loss."""
    torch.manual_seed(plan.seed)
    network = build(plan.kind).to(device)
    optimizers = network.optimizers()
    rates = [
        optimizer.param_groups[0]["lr"] * (_TUNING_RATE if plan.from_shipped else 1)
        for optimizer in optimizers
    ]
    steps, done = max(plan.sequences // network.batch_size, 1), 0
    job = {**asdict(plan), "points": sum(len(take.clip.points) for take in takes), "rooms": len(rooms)}
    if saved := load_checkpoint(checkpoint):
        if saved["job"] != job:
            raise KinesightError(
                f"{checkpoint} is from training with other data or settings. Move it or delete it."
            )
        network.load_state_dict(saved["network"])
        for optimizer, state in zip(optimizers, saved["optimizers"], strict=False):
            optimizer.load_state_dict(state)
        done = saved["step"]
    compositor = _compositor(plan, takes, rooms, done) if done < steps else None
    while compositor and done < steps:
        samples = [compositor.sample() for _ in range(network.batch_size)]
        windows = torch.from_numpy(np.stack([network.prepare(sample.depth_mm) for sample in samples]))
        if plan.from_shipped and done == 0:
            warm_start(network, WEIGHTS / "gesturer.onnx", windows.to(device))
        loss = network.loss(
            windows.to(device), torch.from_numpy(np.stack([s.maps for s in samples])).to(device)
        )
        network.zero_grad()
        loss.backward()
        for optimizer, rate in zip(optimizers, rates, strict=True):
            optimizer.param_groups[0]["lr"] = rate * network.rate_factor(done / steps)
            optimizer.step()
        done += 1
        if done % _STEPS_PER_CHECKPOINT == 0 or done == steps:
            states = [optimizer.state_dict() for optimizer in optimizers if done < steps]
            save_checkpoint(
                checkpoint, {"job": job, "network": network.state_dict(), "optimizers": states, "step": done}
            )
        if on_step:
            on_step(done * network.batch_size, loss.item())
    trained: Network = network.cpu().eval()
    return trained


def export(network: Network) -> bytes:
    window = network.prepare(np.zeros((1, WINDOW, *DEPTH_WH[::-1]), np.uint16))
    return to_onnx(network, {network.input_name: torch.from_numpy(window)}, ["maps"])


def predictor(network: Network) -> Predictor:
    """The exported network on one thread of ONNX Runtime, with the preparation of its input."""
    model = Model(export(network), "cpu")
    return lambda depth_mm: model.run(**{network.input_name: network.prepare(depth_mm)[None]})[0][0, 0]
