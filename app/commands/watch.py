"""The options that the window and `run` share. One function serves both commands."""

from collections.abc import Callable, Mapping
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from app.commands import values
from app.request import Request
from pipeline.errors import KinesightError
from pipeline.model import registry
from pipeline.opening import canonical
from pipeline.options import MAX_FPS, Device, Option, Options
from pipeline.text import typed_path

_SOURCE_HELP = (
    "webcam[:N], kinect, openni[:URI], demo, a video, an image, an image folder, an .oni file, a URL "
    "or a session folder."
)


def _option(metavar: str, text: str, **settings: object) -> object:
    return typer.Option(metavar=metavar, help=text, show_default=False, **settings)  # type: ignore[call-overload]


def watch_command() -> Callable[..., None]:
    """The command, with the options of every registered model after its own."""
    by_parameter = {
        f"model_option_{number}": option
        for number, option in enumerate(o for spec in registry.specs().values() for o in spec.options)
    }

    def watch(*, context: typer.Context, **typed: Any) -> None:
        given = {option: typed.pop(name) for name, option in by_parameter.items()}
        chosen = {o: values.model_option(o, value) for o, value in given.items() if value is not None}
        _start(context, _request(chosen, **typed))

    keyword = Parameter.KEYWORD_ONLY
    parameters = [Parameter("context", keyword, annotation=typer.Context)]
    parameters += [each.replace(kind=keyword) for each in list(signature(_request).parameters.values())[1:]]
    parameters += [_parameter(name, option) for name, option in by_parameter.items()]
    # Typer reads a command's options from these two.
    watch.__dict__["__signature__"] = Signature(parameters)
    watch.__annotations__ = {each.name: each.annotation for each in parameters}
    return watch


def _parameter(name: str, option: Option[Any]) -> Parameter:
    least, most = option.bounds
    text = option.help + (f"  [default: {option.default}]" if option.default else "")
    declared = typer.Option(
        option.flag, metavar=option.metavar, help=text, min=least, max=most, show_default=False
    )
    annotation: Any = Annotated[option.typed_as | None, declared]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _request(
    model_options: Mapping[Option[Any], Any],
    source: Annotated[str | None, typer.Argument(metavar="SOURCE", help=_SOURCE_HELP)] = None,
    models: Annotated[str | None, _option("NAMES", f"Any of {','.join(values.listed_models())}.")] = None,
    depth: Annotated[Path | None, _option("PATH", "A 16-bit video or PNG folder, in millimetres.")] = None,
    record: Annotated[Path | None, _option("DIR", "Record a session into this new folder.")] = None,
    realtime: Annotated[
        bool, typer.Option("--realtime", help="Play a file at its own speed, as a camera would.")
    ] = False,
    calibration: Annotated[Path | None, _option("FILE", "A file from `calibrate`.")] = None,
    fps: Annotated[
        float | None,
        _option(
            "N",
            "The rate of a webcam or an image folder, or in place of a video's own.",
            min=0.01,
            max=MAX_FPS,
        ),
    ] = None,
    size: Annotated[str | None, _option("WxH", "The frame size to ask of a webcam.")] = None,
    osc: Annotated[str | None, _option("HOST:PORT", "Send events there as OSC messages.")] = None,
    full_screen: Annotated[bool, typer.Option("--full-screen", help="Start on the picture alone.")] = False,
    device: Annotated[Device, typer.Option(help="Where the models run.")] = "auto",
) -> Request:
    """Its parameters after the first are the options that belong to no model."""
    size_wh = None if size is None else values.frame_size(size)
    options = Options(depth, calibration, fps, size_wh, device, values=model_options)
    names = None if models is None else values.model_names(models)
    address = None if osc is None else values.host_and_port(osc)
    return Request(source and canonical(source), options, names, record, realtime, address, full_screen)


def _start(context: typer.Context, request: Request) -> None:
    if request.record is not None:
        from pipeline.sessions.folders import check_new_folder

        check_new_folder(typed_path(request.record))
    if context.info_name != "run":
        from app.window.launch import has_display, open_window

        raise typer.Exit(open_window(request) if has_display() else _without_display(request))
    if request.source is None:
        raise typer.BadParameter("say what to run on, such as: kinesight run demo", param_hint="SOURCE")
    from app.commands.run import run_headless
    from app.console import say

    if request.full_screen:
        say("warning", "--full-screen does nothing with `run`, which opens no window.")
    raise typer.Exit(run_headless(request))


def _without_display(request: Request) -> int:
    from app.commands.run import run_headless
    from app.console import say
    from app.window.launch import NO_DISPLAY

    if request.source not in (None, "demo"):
        raise KinesightError(f"{NO_DISPLAY}. To work without one: kinesight run SOURCE")
    say("info", f"{NO_DISPLAY.capitalize()}, so the demo runs once without one.")
    return run_headless(request, print_events=False)
