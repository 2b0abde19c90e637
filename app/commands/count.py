"""`kinesight count`: a traffic study from videos, folders, streams and studies."""

import hashlib
import signal
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from pipeline.analyzers.vehicles.spec import CLASSES, LINES, VEHICLE_WEIGHTS
from pipeline.options import MAX_FPS, Device, Options
from pipeline.text import clock, typed_names, typed_path
from pipeline.traffic.site import LINE_FORM, ZONE_FORM, CountLine, Zone, load_site
from pipeline.traffic.times import typed_time

if TYPE_CHECKING:
    from pipeline.counting.job import Order
    from pipeline.traffic.counts import Counts

T = TypeVar("T")

_SOURCES_HELP = (
    "Videos, folders of videos, streams, cameras and studies. Each folder or stream is one camera, and loose "
    "files are one camera together."
)


def _option(metavar: str, text: str, **limits: Any) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False, **limits)


def count(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help=_SOURCES_HELP)],
    output: Annotated[Path, _option("FILE", "A .csv file, or a .xlsx workbook.")],
    line: Annotated[list[str] | None, _option(LINE_FORM, LINES.help)] = None,
    zone: Annotated[
        list[str] | None, _option(ZONE_FORM, "Time the stays in this zone. May be repeated.")
    ] = None,
    site: Annotated[
        Path | None, _option("FILE", "Lines, zones and a calibration, as the window saves them.")
    ] = None,
    calibration: Annotated[Path | None, _option("FILE", "A file from `calibrate road`, for speeds.")] = None,
    classes: Annotated[str, _option("LIST", CLASSES.help)] = "",
    interval: Annotated[float, _option("MINUTES", "The length of a row.  [default: 15]")] = 15,
    start: Annotated[str | None, _option("TIME", "When the first file begins, as 2026-05-04 08:00.")] = None,
    fps: Annotated[
        float | None, _option("N", "The files' true rate, as of a time-lapse.", min=0.01, max=MAX_FPS)
    ] = None,
    mph: Annotated[bool, typer.Option("--mph", help="Give speeds in mph, not km/h.")] = False,
    study: Annotated[
        Path | None, _option("FILE.study", "Where tracks are kept. By default, beside the output.")
    ] = None,
    jobs: Annotated[
        int | None, _option("N", "How many processes to use. By default, all cores.", min=1)
    ] = None,
    scheduler: Annotated[str | None, _option("ADDRESS", "Analyse files on this Dask cluster.")] = None,
    vehicle_weights: Annotated[Path | None, _option("FILE", VEHICLE_WEIGHTS.help)] = None,
    device: Annotated[Device, typer.Option(help="Where the model runs.")] = "auto",
    force: Annotated[bool, typer.Option("--force", help="Replace the output, whoever wrote it.")] = False,
) -> None:
    """Count traffic into a CSV file or a workbook. The same command carries on a job that was stopped."""
    if output.suffix.lower() not in (".csv", ".xlsx"):
        raise typer.BadParameter(f"{output.name!r} must end in .csv or .xlsx.", param_hint="--output")
    if not 1 <= interval * 60 <= 7 * 86_400:
        raise typer.BadParameter("it must be from a second to a week.", param_hint="--interval")
    lines = tuple(_parsed("--line", CountLine.parse, text) for text in line or ())
    zones = tuple(_parsed("--zone", Zone.parse, text) for text in zone or ())
    started_at = None if start is None else _parsed("--start", typed_time, start)

    from pipeline.calibration_files import load
    from pipeline.counting.cameras import Wishes
    from pipeline.counting.job import Order
    from pipeline.traffic.tables import Format
    from pipeline.urls import is_url, url_key

    wishes = Wishes(
        lines,
        zones,
        load_site(typed_path(site)) if site else None,
        load(typed_path(calibration)) if calibration else None,
        started_at,
        fps,
    )
    if wishes.calibration is not None and wishes.calibration.road is None:
        raise typer.BadParameter(
            f"{calibration} has no road. See `calibrate road`.", param_hint="--calibration"
        )
    weights = typed_path(vehicle_weights) if vehicle_weights else None
    options = Options(device=device).set(CLASSES, typed_names(classes)).set(VEHICLE_WEIGHTS, weights)
    named = sorted(url_key(spec) if is_url(spec) else str(typed_path(spec).resolve()) for spec in sources)
    asked = named, line, zone, str(site), str(calibration), classes, interval, start, fps, mph, str(weights)
    order = Order(
        *(sources, typed_path(output), wishes, Format(round(interval * 60), mph), options),
        *(typed_path(study) if study else None, scheduler, jobs, force),
        identity=hashlib.sha256(ascii(asked).encode()).hexdigest(),
    )
    raise typer.Exit(_run(order))


def _parsed(flag: str, parse: Callable[[str], T], text: str) -> T:
    try:
        return parse(text)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint=flag) from None


def _run(order: "Order") -> int:
    from app.console import progress_bar, say
    from app.signals import STOP_SIGNALS
    from pipeline.counting.job import Job

    signals: list[int] = []

    def interrupt(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second Ctrl-C does not wait
        signals.append(number)

    with Job(order, lambda notice: say(notice.level, notice.text)) as job, progress_bar() as bar:
        for number in STOP_SIGNALS:
            signal.signal(number, interrupt)
        task = bar.add_task("Seconds of video", visible=False)
        cameras = job.run(
            lambda: bool(signals),
            lambda done_s, total_s: bar.update(task, completed=int(done_s), total=int(total_s), visible=True),
        )
    for counts in cameras:
        for warning in counts.warnings:
            say("warning", warning)
        say("info", _summary(counts))
    if cameras:
        say(
            "info",
            f"Wrote {order.output}" + (f". The tracks are in {job.study_path}" if job.study_path else ""),
        )
        if order.output.suffix.lower() == ".csv" and any(c.camera.site.zones or c.movements for c in cameras):
            say("info", "A workbook (--output FILE.xlsx) has the movements and the zones as well.")
    elif not job.failed:
        say("info", "There was no footage, so nothing was written.")
    if job.unfinished:
        say("info", "Stopped before the end. The same command carries on.")
    if job.failed:
        return 1
    return 128 + signals[0] if job.unfinished and signals[0] != signal.SIGINT else 0


def _summary(counts: "Counts") -> str:
    from pipeline.traffic.crossings import DIRECTIONS
    from pipeline.traffic.spans import length_s

    site = counts.camera.site
    rows = [f"{counts.camera.name}: {clock(length_s(counts.watched) + 0.5)} watched"]
    rows += [
        f"  {line.title}: {', '.join(f'{counts.total(line, way)} {line.way(way)}' for way in DIRECTIONS)}"
        for line in site.lines
    ]
    rows += [
        f"  {zone.title}: {sum(visit.zone == zone for visit in counts.visits)} entries" for zone in site.zones
    ]
    return "\n".join(rows)
