"""Checkpoints that survive being killed while they are written."""

from pathlib import Path
from typing import Any

import torch

from pipeline.storage import atomic_write


def save_checkpoint(path: Path, state: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as draft:
        torch.save(state, draft)


def load_checkpoint(path: Path) -> dict[str, Any] | None:
    """The saved state, or None where training has not yet begun."""
    return torch.load(path, map_location="cpu", weights_only=True) if path.exists() else None
