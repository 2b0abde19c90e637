"""Where vocabularies are: the shipped ones by name, and the user's own."""

from pathlib import Path

import platformdirs

from models_onnx.runtime import WEIGHTS
from pipeline.errors import KinesightError
from pipeline.text import typed_path

SUFFIX = ".signs"
DEFAULT = "gestures"
SHIPPED = (DEFAULT, "gestures-rgbd", "isl-emergency")


def own_folder() -> Path:
    """Where the window keeps what it is taught."""
    return platformdirs.user_data_path("kinesight", appauthor=False) / "signs"


def locate(name: str | Path | None) -> Path:
    if name is None or name in SHIPPED:
        return WEIGHTS / f"{name or DEFAULT}{SUFFIX}"
    path = typed_path(name)
    if not path.is_file():
        raise KinesightError(f"There is no vocabulary {name}. Give a file, or one of: {', '.join(SHIPPED)}.")
    return path
