"""`kinesight train`: the only commands that need PyTorch."""

from importlib.util import find_spec

import typer

from app.commands.train.gesturer import gesturer
from app.commands.train.signs import fusion, signs
from app.commands.train.vehicles import vehicles
from pipeline.errors import KinesightError

app = typer.Typer(no_args_is_help=True, help="Train a model. Needs the `train` extra.")
for command in (gesturer, signs, fusion, vehicles):
    app.command()(command)


@app.callback()
def _need_torch() -> None:
    if not all(map(find_spec, ("torch", "torchvision", "timm", "onnx"))):
        raise KinesightError(
            "training needs PyTorch, which comes with the `train` extra. In Kinesight's folder, run:\n"
            'uv run --extra train kinesight train …    or    uv tool install ".[train]"'
        )
