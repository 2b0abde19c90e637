"""`kinesight classify`: one sign event for each clip."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from pipeline.options import Device


def classify(
    clips: Annotated[
        list[Path], typer.Argument(metavar="CLIP...", help="Videos or photos that show one sign each.")
    ],
    signs: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="gestures (the default), gestures-rgbd, isl-emergency, or a file."),
    ] = None,
    depth: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH", help="The depth of a single clip, if it is not NAME.depth.mkv beside it."
        ),
    ] = None,
    device: Annotated[Device, typer.Option(help="Where the backbone runs.")] = "auto",
) -> None:
    """Name the sign in each clip, and print one event for each."""
    if depth is not None and len(clips) > 1:
        raise typer.BadParameter(
            "it goes with one clip; name the others NAME.depth.mkv", param_hint="--depth"
        )

    from app.console import say
    from pipeline.analyzers.signs.clip import read_clip
    from pipeline.analyzers.signs.examples import depth_beside
    from pipeline.analyzers.signs.recognizer import Recognizer
    from pipeline.analyzers.signs.vocabulary import load_vocabulary
    from pipeline.errors import KinesightError, describe
    from pipeline.events import encode_line
    from pipeline.frame import Stamp
    from pipeline.text import printable

    recognizer = Recognizer(load_vocabulary(signs), device)
    needs_depth = "depth" in recognizer.vocabulary.streams
    if depth is not None and not needs_depth:
        say("warning", "--depth does nothing, since this vocabulary reads colour alone.")
    paired = {depth_beside(path) for path in clips}  # A wildcard also matches the depth files.
    failed = False
    for path in (path for path in clips if path not in paired):
        try:
            clip = read_clip(path, (depth or depth_beside(path)) if needs_depth else None)
            reading = recognizer.classify(clip)
        except (KinesightError, OSError) as error:
            say("error", describe(error))
            failed = True
            continue
        stamp = Stamp(frame=clip.last_frame, time=round(clip.end_s, 3), file=printable(str(path)))
        event = reading.event(stamp, clip.start_s, clip.end_s)
        sys.stdout.buffer.write(encode_line(event))
        sys.stdout.buffer.flush()
    raise typer.Exit(int(failed))
