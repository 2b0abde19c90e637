"""`kinesight export`: a session as a video, a table, tracks or a data set."""

import math
import signal
from pathlib import Path
from typing import Annotated

import typer

from pipeline.sessions.export import SUFFIXES, Format


def export(
    session: Annotated[Path, typer.Argument(metavar="SESSION", help="A recorded session's folder.")],
    output: Annotated[
        Path, typer.Argument(metavar="OUTPUT", help="The file to write; for COCO, a new folder.")
    ],
    kind: Annotated[
        Format | None,
        typer.Option(
            "--format", help="By default from OUTPUT: .mp4, .csv, or .txt for MOT.", show_default=False
        ),
    ] = None,
    start: Annotated[float, typer.Option(metavar="SECONDS", min=0, help="Leave out what is earlier.")] = 0.0,
    end: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", min=0, help="Leave out what is later.", show_default=False),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace OUTPUT if that file exists.")] = False,
) -> None:
    """Export a session as MP4 with its overlay, CSV, MOT tracks, or COCO with images and masks."""
    by_suffix = {suffix: name for name, suffix in SUFFIXES.items() if suffix}
    kind = kind or by_suffix.get(output.suffix.lower())
    if kind is None:
        raise typer.BadParameter(
            f"{output.name!r} does not say which format you want. Add --format {'|'.join(SUFFIXES)}.",
            param_hint="OUTPUT",
        )
    if not start <= (end_s := math.inf if end is None else end):
        raise typer.BadParameter("it must not be before --start.", param_hint="--end")

    from app.console import progress_bar, say
    from app.signals import STOP_SIGNALS
    from pipeline.sessions.export.run import export_session
    from pipeline.sessions.session import open_session

    opened, paint = open_session(session), None
    if kind == "mp4":
        from app.features.sessions.painting import ExportPainter

        paint = ExportPainter()
    stopped: list[int] = []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda number, _: stopped.append(number))
    with progress_bar() as bar:
        task = bar.add_task(output.name)

        def progress(done: int, total: int) -> None:
            if stopped:
                raise typer.Abort
            if done != bar.tasks[0].completed:
                bar.update(task, completed=done, total=total)

        problems = export_session(
            opened, output, kind, paint=paint, progress=progress, start_s=start, end_s=end_s, overwrite=force
        )
    for problem in problems:
        say("warning", problem)
    say("info", f"Wrote {output}")
