"""The options that the window and `run` share. One function serves both commands."""

from pathlib import Path
from typing import Annotated

import typer

from app.commands import values
from app.request import Request
from pipeline.options import MAX_FPS, Device, Options, TrackerKind
from pipeline.text import typed_path

_SOURCE_HELP = (
    "webcam[:N], kinect, openni[:URI], demo, a video, an image, an image folder, an .oni file, a URL "
    "or a session folder."
)


def _option(metavar: str, text: str, **settings: object) -> object:
    return typer.Option(metavar=metavar, help=text, show_default=False, **settings)  # type: ignore[call-overload]


def watch(
    context: typer.Context,
    source: Annotated[str | None, typer.Argument(metavar="SOURCE", help=_SOURCE_HELP)] = None,
    track: Annotated[str | None, _option("X,Y,W,H[@SECONDS]", "Follow the face in this box.")] = None,
    tracker: Annotated[TrackerKind, typer.Option(help="The tracking algorithm.")] = "default",
    models: Annotated[str | None, _option("NAMES", f"Any of {','.join(values.MODELS)}.")] = None,
    follow_gesturer: Annotated[
        bool, typer.Option("--follow-gesturer", help="Follow the face of whoever gestures.")
    ] = False,
    depth: Annotated[Path | None, _option("PATH", "A 16-bit video or PNG folder, in millimetres.")] = None,
    record: Annotated[Path | None, _option("DIR", "Record a session into this new folder.")] = None,
    realtime: Annotated[
        bool, typer.Option("--realtime", help="Play a file at its own speed, as a camera would.")
    ] = False,
    signs: Annotated[str | None, _option("FILE", "A vocabulary's name, or a file from `teach`.")] = None,
    line: Annotated[
        list[str] | None, _option("X1,Y1,X2,Y2", "Count vehicles across this line. May be repeated.")
    ] = None,
    min_score: Annotated[float | None, _option("S", "Leave out vehicles below it.", min=0, max=1)] = None,
    vehicle_weights: Annotated[Path | None, _option("FILE", "A model from `train vehicles`.")] = None,
    gesturer_weights: Annotated[Path | None, _option("FILE", "A model from `train gesturer`.")] = None,
    calibration: Annotated[Path | None, _option("FILE", "A file from `calibrate`.")] = None,
    fps: Annotated[
        float | None, _option("N", "The rate of an image folder or a webcam.", min=0.01, max=MAX_FPS)
    ] = None,
    size: Annotated[str | None, _option("WxH", "The frame size to ask of a webcam.")] = None,
    osc: Annotated[str | None, _option("HOST:PORT", "Send events there as OSC messages.")] = None,
    device: Annotated[Device, typer.Option(help="Where the models run.")] = "auto",
) -> None:
    box, box_time_s = (None, 0.0) if track is None else values.track_box(track)
    options = Options(
        depth=depth,
        calibration=calibration,
        fps=fps,
        size_wh=None if size is None else values.frame_size(size),
        track=box,
        track_at_s=box_time_s,
        tracker=tracker,
        follow_gesturer=follow_gesturer,
        signs=signs,
        lines=tuple(values.counting_line(text) for text in line or ()),
        min_score=min_score,
        vehicle_weights=vehicle_weights,
        gesturer_weights=gesturer_weights,
        device=device,
    )
    names = None if models is None else values.model_names(models)
    address = None if osc is None else values.host_and_port(osc)
    if record is not None:
        from pipeline.sessions.folders import check_new_folder

        check_new_folder(typed_path(record))
    request = Request(source, options, names, record, realtime, address)
    if context.info_name != "run":
        from app.window.launch import open_window

        raise typer.Exit(open_window(request))
    if source is None:
        raise typer.BadParameter("say what to run on, such as: kinesight run demo", param_hint="SOURCE")
    from app.commands.run import run_headless

    raise typer.Exit(run_headless(request))
