"""`kinesight train vehicles`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from pipeline.errors import KinesightError
from pipeline.text import typed_names


def vehicles(
    data: Annotated[
        list[Path] | None,
        typer.Argument(help="COCO files, Labelme folders, or videos and images for DETR and SAM to label."),
    ] = None,
    output: Annotated[Path, typer.Option(metavar="FILE", help="The ONNX file to write.")] = Path(
        "vehicles.onnx"
    ),
    classes: Annotated[
        str, typer.Option(metavar="LIST", help="Your own classes to learn as well, such as van,rickshaw.")
    ] = "",
    empty: Annotated[
        list[Path] | None,
        typer.Option(
            "--empty", "--elsewhere", metavar="PATH", help="Footage with no vehicle in it. May be repeated."
        ),
    ] = None,
    overhead: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH", help="Footage from straight above, with only cars in it. May be repeated."
        ),
    ] = None,
    size: Annotated[
        Literal["compact", "resnet50"], typer.Option(help="resnet50 is the paper's, and needs a GPU.")
    ] = "compact",
    start: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Start from this model instead of the shipped one.")
    ] = None,
    scratch: Annotated[bool, typer.Option("--scratch", help="Start from an ImageNet backbone.")] = False,
    minutes: Annotated[float, typer.Option(min=0, help="How long to train for.")] = 10,
    rate: Annotated[
        float | None, typer.Option(min=0, max=1, help="The learning rate: 0.006, or 0.03 from ImageNet.")
    ] = None,
    batch: Annotated[int, typer.Option(min=1, max=256)] = 6,
    label_only: Annotated[
        bool, typer.Option("--label-only", help="Stop after labelling, so that the labels can be checked.")
    ] = False,
    device: Annotated[Literal["auto", "cpu", "cuda"], typer.Option()] = "auto",
) -> None:
    """Train the vehicle Mask R-CNN, or adapt it to your camera. Run the same command again to resume."""
    if not data and not overhead:
        raise typer.BadParameter("give labelled images, or footage of traffic.", param_hint="DATA")
    if start is not None and scratch:
        raise typer.BadParameter("--start and --scratch exclude each other.")
    if output.exists():
        raise KinesightError(f"{output} exists already. Move it, or name another file with --output.")
    from app.console import say
    from training.common.device import pick_device
    from training.vehicles.job import Job

    job = Job(output, pick_device(device), lambda text: say("info", text))
    network, fresh = job.first_network(size, start, scratch, typed_names(classes))
    scenes = job.gather(network, data or [], overhead or [], empty or [])
    if not label_only:
        job.train(network, scenes, minutes, (0.03 if fresh else 0.006) if rate is None else rate, batch)
        say("info", f"Wrote {output}. Use it with --vehicle-weights {output}")
