"""`kinesight calibrate`: the options. The work is in `actions`, which is slow to import."""

from pathlib import Path
from typing import Annotated

import typer

from app.commands import values

app = typer.Typer(help="Calibrate a camera, so that results come in metres.", no_args_is_help=True)

Source = Annotated[str, typer.Argument(metavar="SOURCE", help="A camera, a sensor, a file or a folder.")]
BoardSize = Annotated[
    str, typer.Option("--board", metavar="COLUMNSxROWS", help="Inner corners: 10×7 squares make 9x6.")
]
Square = Annotated[float, typer.Option("--square-mm", metavar="MM", help="A square's side, as printed.")]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="The JSON file to make or add to.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace what the file already has of this kind.")]
For = Annotated[
    str | None, typer.Option("--for", metavar="SOURCE", help="Remember the result for this camera.")
]
Views = Annotated[int, typer.Option(metavar="N", min=5, max=60, help="Live: how many views to take.")]
Known = Annotated[Path | None, typer.Option(metavar="FILE", help="What is already known of the camera.")]


@app.command()
def camera(
    inputs: Annotated[
        list[str], typer.Argument(metavar="IMAGES|SOURCE", help="Pictures of a board, a video, or a camera.")
    ],
    board: BoardSize = "9x6",
    square_mm: Square = 25.0,
    output: Output = None,
    force: Force = False,
    remember_for: For = None,
    views: Views = 15,
) -> None:
    """Measure a camera's focal length and lens distortion."""
    from app.commands.calibrate import actions

    target = actions.Target(output, force, remember_for)
    actions.camera(inputs, actions.parse_board(board, square_mm), views, target)


@app.command()
def depth(
    pairs: Annotated[
        str,
        typer.Argument(
            metavar="FOLDER|kinect",
            help="NAME_color beside NAME_ir or NAME_disparity pictures of a board; or a Kinect v1, live.",
        ),
    ],
    board: BoardSize = "9x6",
    square_mm: Square = 25.0,
    output: Output = None,
    force: Force = False,
    remember_for: For = None,
    views: Views = 15,
) -> None:
    """Line depth up with colour, and turn a Kinect's raw disparity into millimetres."""
    from app.commands.calibrate import actions

    actions.depth(
        pairs, actions.parse_board(board, square_mm), views, actions.Target(output, force, remember_for)
    )


@app.command()
def floor(
    source: Source,
    at: Annotated[
        str | None, typer.Option(metavar="X,Y", help="A pixel on the floor, if it is not found.")
    ] = None,
    depth: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Depth to go with a colour source.")
    ] = None,
    calibration: Known = None,
    output: Output = None,
    force: Force = False,
) -> None:
    """Find the floor, and the camera's height and tilt."""
    x, y = values.numbers("--at", at, 2, "X,Y") if at else (0, 0)
    from app.commands.calibrate import actions

    actions.floor(source, depth, calibration, (x, y) if at else None, actions.Target(output, force))


@app.command()
def road(
    source: Source,
    point: Annotated[
        list[str] | None,
        typer.Option(
            metavar="X,Y[,ACROSS,ALONG]", help="A pixel on the road, and its place in metres. Repeat it."
        ),
    ] = None,
    rectangle: Annotated[
        str | None,
        typer.Option(
            metavar="A,B", help="Four points go round a rectangle: metres from 1 to 2, and from 2 to 3."
        ),
    ] = None,
    distance: Annotated[
        list[str] | None,
        typer.Option(metavar="FROM,TO,METRES", help="Between two points, counted from 1. Give five or more."),
    ] = None,
    calibration: Known = None,
    output: Output = None,
    force: Force = False,
) -> None:
    """Map the road, so that vehicles get speeds. To click the points, use the window's Calibrate menu."""
    if not point or (rectangle and distance):
        raise typer.BadParameter(
            "give four or more, with their places, --rectangle or --distance; or click them in the window: "
            "Calibrate > Road",
            param_hint="--point",
        )
    count, form = (2, "X,Y") if rectangle or distance else (4, "X,Y,ACROSS,ALONG, or X,Y with --rectangle")
    points = [values.numbers("--point", text, count, form) for text in point]
    sides = (
        values.numbers("--rectangle", rectangle.lower().replace("x", ","), 2, "A,B") if rectangle else None
    )
    distances = {}
    for text in distance or ():
        first, second, metres = values.numbers("--distance", text, 3, "FROM,TO,METRES")
        if not (first.is_integer() and second.is_integer()):
            raise typer.BadParameter(
                f"FROM and TO are the points' numbers, got {text!r}", param_hint="--distance"
            )
        distances[int(first) - 1, int(second) - 1] = metres
    from app.commands.calibrate import actions

    actions.road(source, calibration, points, sides, distances, actions.Target(output, force))


@app.command("board")
def print_board(
    board: BoardSize = "9x6",
    square_mm: Square = 25.0,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="A PDF.")] = Path(
        "board.pdf"
    ),
    force: Annotated[bool, typer.Option("--force", help="Replace the file.")] = False,
) -> None:
    """Make a chessboard to print."""
    from app.commands.calibrate import actions

    actions.print_board(actions.parse_board(board, square_mm), output, force)


@app.command("import")
def import_file(
    file: Annotated[
        str,
        typer.Argument(metavar="FILE", help="JSON, OpenCV or ROS YAML, an iai_kinect2 folder, or kinect-v1."),
    ],
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="The picture size, if the file lacks it.")
    ] = None,
    output: Output = None,
    force: Force = False,
    remember_for: For = None,
) -> None:
    """Convert another tool's calibration, or remember a file for a camera."""
    size_wh = values.frame_size(size) if size else None
    from app.commands.calibrate import actions

    actions.import_file(file, size_wh, actions.Target(output, force, remember_for))


@app.command()
def show(source: Annotated[str, typer.Argument(metavar="FILE|SOURCE")]) -> None:
    """Say what a calibration file holds, or what a source is calibrated with."""
    from app.commands.calibrate import actions

    actions.show(source)


@app.command()
def forget(source: Source) -> None:
    """Drop the calibration that is remembered for a source."""
    from app.commands.calibrate import actions

    actions.forget(source)
