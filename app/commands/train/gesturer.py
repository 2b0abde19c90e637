"""`kinesight train gesturer`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from pipeline.errors import KinesightError


def gesturer(
    data: Annotated[
        list[Path],
        typer.Argument(help="Folders that hold gestures/, bystanders/ and rooms/, or the public data."),
    ],
    output: Annotated[Path, typer.Option(metavar="FILE", help="The ONNX file to write.")] = Path(
        "gesturer.onnx"
    ),
    network: Annotated[
        Literal["default", "paper-3d", "paper-2d"], typer.Option(help="The paper's are for comparison only.")
    ] = "default",
    scratch: Annotated[
        bool, typer.Option("--scratch", help="Do not start from the shipped weights.")
    ] = False,
    sequences: Annotated[
        int | None,
        typer.Option(min=1, help="Scenes to learn from: 20,000, or the full schedule from scratch."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    device: Annotated[Literal["auto", "cpu", "cuda"], typer.Option()] = "auto",
) -> None:
    """Train the model that finds who is gesturing. Run the same command again to resume."""
    if output.exists():
        raise KinesightError(f"{output} exists already. Move it, or name another file with --output.")
    from app.console import progress_bar, say
    from training.common.device import pick_device
    from training.gesturer.data import training_data
    from training.gesturer.train import Plan, export, train

    where = pick_device(device)
    plan = Plan.usual(network, sequences, seed, scratch=scratch)
    takes, rooms = training_data(data)
    say("info", f"Composing {plan.sequences:,} scenes (takes of people: {len(takes)}; rooms: {len(rooms)}).")
    output.parent.mkdir(parents=True, exist_ok=True)
    checkpoint = output.with_name(f"{output.name}.checkpoint")
    with progress_bar() as bar:
        task = bar.add_task("Training", total=plan.sequences)
        trained = train(
            plan,
            takes,
            rooms,
            checkpoint,
            where,
            lambda seen, loss: bar.update(task, completed=seen, description=f"Training, loss {loss:.3f}"),
        )
    output.write_bytes(export(trained))
    checkpoint.unlink()
    say("info", f"Wrote {output}." + f" Use it with --gesturer-weights {output}" * (network == "default"))
