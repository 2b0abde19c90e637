"""`kinesight train`: the only commands that need PyTorch."""

from importlib.util import find_spec

import typer

from app.commands.train.gesturer import gesturer
from app.commands.train.signs import fusion, signs
from app.commands.train.vehicles import vehicles
from pipeline.errors import KinesightError

_EXTRA = """training needs PyTorch, which comes with the `train` extra. Get it in one of these ways:
uv run --extra train kinesight train …          in a clone
uv tool install ".[train]"                      in a clone, for use in any folder
uv tool install "kinesight[train] @ git+URL"    from a repository's address"""

app = typer.Typer(help="Train a model. Needs the `train` extra.")
for command in (gesturer, signs, fusion, vehicles):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _need_torch(context: typer.Context) -> None:
    if not all(map(find_spec, ("torch", "torchvision", "timm", "onnx"))):
        raise KinesightError(_EXTRA)
    if context.invoked_subcommand is None:
        context.fail("say which model to train: gesturer, signs, fusion or vehicles.")
