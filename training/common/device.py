"""Where PyTorch trains."""

import torch

from pipeline.errors import KinesightError


def pick_device(wanted: str) -> str:
    """Turns auto, cpu or cuda into cpu or cuda."""
    if wanted == "cuda" and not torch.cuda.is_available():
        raise KinesightError("PyTorch finds no CUDA device. Use --device cpu.")
    return "cuda" if wanted != "cpu" and torch.cuda.is_available() else "cpu"
