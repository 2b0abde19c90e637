"""`kinesight doctor`: what this machine has, and how to get what it lacks."""

from collections.abc import Iterator
from contextlib import closing
from pkgutil import resolve_name
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from pipeline.sources.base import Finding


def doctor() -> None:
    """List the cameras, drivers, providers and models found, and how to fix what is missing."""
    broken = False
    for finding in _surroundings():
        _print(finding, "none")
    for finding in _essentials():
        _print(finding, "FAIL")
        broken |= not finding.ok
    raise typer.Exit(int(broken))


def _print(finding: "Finding", lacking: str) -> None:
    mark = typer.style("ok  ", fg="green") if finding.ok else typer.style(lacking, fg="yellow")
    typer.echo(f"{mark}  {finding.subject:<22}{finding.detail}".replace("\n", "\n" + " " * 28))


def _surroundings() -> Iterator["Finding"]:
    from app.window.launch import NO_DISPLAY, has_display, missing_library
    from models_onnx.runtime import cuda_obstacle
    from pipeline.sources.base import Finding
    from pipeline.sources.cameras.webcam import check_webcams
    from pipeline.sources.depth.sensors import check_drivers

    problem = missing_library() or (None if has_display() else NO_DISPLAY)
    yield Finding("Window", problem is None, problem or "a display and Qt's libraries are there")
    yield from check_webcams()
    yield from check_drivers()
    obstacle = cuda_obstacle()
    yield Finding("CUDA", obstacle is None, f"{obstacle}; the CPU is used" if obstacle else "a GPU is there")


def _essentials() -> Iterator["Finding"]:
    """What a whole install has on any machine."""
    from pipeline.sources.cameras.webcam import check_backend

    yield check_backend()
    yield from _models()


def _models() -> Iterator["Finding"]:
    """Loads each analyzer, and gives it a frame of the demo."""
    from pipeline.engine.start import with_defaults
    from pipeline.errors import describe, lacks_runtime
    from pipeline.frame import Result
    from pipeline.model import registry
    from pipeline.model.requirements import with_required
    from pipeline.opening import open_source
    from pipeline.options import Options
    from pipeline.sources.base import Finding

    with open_source("demo") as demo:
        frame = next(iter(demo))
    options = with_defaults(demo.info, Options())
    results: dict[str, Result] = {}
    for spec in with_required(registry.specs().values(), demo.info, options):
        name = spec.name
        try:
            with closing(resolve_name(spec.analyzer)(demo.info, options)) as analyzer:
                analyzer.load()
                if result := analyzer.process(frame, dict(results)):
                    results[name] = result
        except Exception as error:  # whatever is wrong, the other models are still checked
            fix = "" if lacks_runtime(error) else "\nInstall Kinesight again."
            yield Finding(f"Model {name}", False, describe(error) + fix)
        else:
            version = f", version {analyzer.version}" if analyzer.version else ""
            yield Finding(f"Model {name}", True, f"runs on {analyzer.provider}{version}")
