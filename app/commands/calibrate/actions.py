"""What each `kinesight calibrate` command does. Results go to stdout, and progress to stderr."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import typer

from app.console import progress_bar, say
from calibration.board import Board
from calibration.defaults import KINECT_V1
from calibration.errors import CalibrationError
from calibration.model import Calibration, Point, Size
from calibration.road import rectangle, road_from_distances, road_from_positions
from pipeline import calibration_files as files
from pipeline.calibrating import jobs
from pipeline.calibrating.board_files import camera_pictures
from pipeline.calibrating.live import LiveBoards
from pipeline.calibrating.report import Outcome, describe_parts
from pipeline.opening import open_source
from pipeline.options import Options
from pipeline.sessions.format import is_session
from pipeline.sources.base import Disconnected, Source, SourceInfo
from pipeline.sources.files.images import IMAGE_SUFFIXES, passed_over
from pipeline.text import typed_path


@dataclass(frozen=True, slots=True)
class Target:
    """Where a result goes."""

    output: Path | None
    force: bool
    remember_for: str | None = None

    def check(self, *parts: str, has_source: bool = True) -> None:
        """Refuses before the work, not after it."""
        if self.output is not None:
            files.check_writable(self.output, parts, overwrite=self.force)
        elif not (has_source or self.remember_for):
            raise typer.BadParameter(
                "say where the result goes: --output FILE or --for SOURCE", param_hint="--output"
            )

    def keep(self, outcome: Outcome, info: SourceInfo | None = None) -> None:
        width = max((len(name) for name, _ in outcome.views), default=0)
        for name, verdict in outcome.views:
            typer.echo(f"{name:{width}}  {verdict}")
        typer.echo(outcome.summary)
        if self.output is not None:
            files.save(outcome.calibration, self.output, overwrite=self.force)
            typer.echo(f"Saved in {self.output}")
        if self.remember_for is not None:
            info = _info(self.remember_for)
        if info is not None:
            jobs.remember(outcome.calibration, info)
            typer.echo(f"Remembered for {info.name}")


def parse_board(text: str, square_mm: float) -> Board:
    try:
        return Board.parse(text, square_mm)
    except CalibrationError as error:
        raise typer.BadParameter(str(error), param_hint="--board and --square-mm") from None


def _info(spec: str, calibration: Path | None = None) -> SourceInfo:
    with open_source(spec, Options(calibration=calibration)) as source:
        for note in source.info.notes:
            say("info", note)
        for warning in source.info.warnings:
            say("warning", warning)
        return source.info


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    with progress_bar() as bar:
        task = bar.add_task("Looking for the board", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)


def _live(source: Source, board: Board, views: int, *, depth: bool) -> Outcome:
    live = LiveBoards(source, board, views, depth=depth)
    say("info", f"Hold the {board} board still in each new place. Ctrl-C finishes early.")
    say("info", "No board? `kinesight calibrate board` makes one to print.")
    said = None
    with suppress(KeyboardInterrupt):
        try:
            for frame in jobs.readable_frames(source):
                live.offer(frame)
                if live.status != said:
                    say("info", said := live.status)
                if live.collector.done:
                    break
        except Disconnected as cause:
            say("warning", f"{cause} Going on with the views so far.")
    return live.finish()


def _is_pictures(path: Path) -> bool:
    return not is_session(path) if path.is_dir() else path.suffix.lower() in IMAGE_SUFFIXES


def camera(inputs: Sequence[str], board: Board, views: int, target: Target) -> None:
    paths = [typed_path(text) for text in inputs]
    if len(paths) > 1 or ("://" not in inputs[0] and _is_pictures(paths[0])):
        target.check("color", has_source=False)
        for left in filter(None, (passed_over(path) for path in paths if path.is_dir())):
            say("warning", left)
        with _progress() as progress:
            outcome = jobs.camera_from_files(camera_pictures(paths), board, progress)
        return target.keep(outcome)
    target.check("color")
    with open_source(inputs[0]) as source:
        if source.info.live or not source.info.has_color:
            outcome = _live(source, board, views, depth=False)
        else:
            with _progress() as progress:
                outcome = jobs.camera_from_video(source, board, progress)
    target.keep(outcome, source.info)


def depth(spec: str, board: Board, views: int, target: Target) -> None:
    folder = typed_path(spec)
    is_folder = spec != "kinect" and folder.is_dir()
    target.check("color", "depth", "depth_to_color", has_source=not is_folder)
    if is_folder:
        with _progress() as progress:
            outcome = jobs.depth_from_folder(folder, board, progress)
        return target.keep(outcome)
    with open_source(spec) as source:
        outcome = _live(source, board, views, depth=True)
    target.keep(outcome, source.info)


def floor(
    spec: str, depth_path: Path | None, known: Path | None, at_xy: Point | None, target: Target
) -> None:
    target.check("floor")
    with open_source(spec, Options(depth=depth_path, calibration=known)) as source:
        frames = list(islice(jobs.readable_frames(source), jobs.FLOOR_FRAMES))
    target.keep(jobs.floor_from_frames(frames, source.info, at_xy), source.info)


def road(
    spec: str,
    known: Path | None,
    points: Sequence[Sequence[float]],
    sides_m: Sequence[float] | None,
    distances_m: Mapping[tuple[int, int], float],
    target: Target,
) -> None:
    target.check("road")
    info = _info(spec, known)
    lens = info.calibration.color if info.calibration else None
    image_xy = [(point[0], point[1]) for point in points]
    if distances_m:
        measured = road_from_distances(image_xy, distances_m, info.size_wh, lens)
    else:
        ground_m = rectangle(*sides_m) if sides_m else [(point[2], point[3]) for point in points]
        measured = road_from_positions(image_xy, ground_m, info.size_wh, lens)
    target.keep(Outcome(Calibration(road=measured)), info)


def print_board(board: Board, output: Path, force: bool) -> None:
    if output.suffix.lower() != ".pdf":
        raise typer.BadParameter("the board is a PDF, which keeps its size in print", param_hint="--output")
    if output.exists() and not force:
        raise CalibrationError(f"{output} exists. Choose another name, or replace it with --force.")
    from app.features.calibration.printing import write_board
    from app.overlay import need_fonts

    need_fonts()
    typer.echo(f"Saved in {output}. Print it on {write_board(board, output)} at 100%, and mount it flat.")


def import_file(name: str, size_wh: Size | None, target: Target) -> None:
    target.check(has_source=False)
    target.keep(Outcome(KINECT_V1 if name.lower() == "kinect-v1" else files.load(typed_path(name), size_wh)))


def show(spec: str) -> None:
    is_file = "://" not in spec and Path(spec).suffix.lower() in (".json", *files.OPENCV_SUFFIXES)
    calibration = files.load(typed_path(spec)) if is_file else _info(spec).calibration
    typer.echo("\n".join(describe_parts(calibration)) if calibration else "Not calibrated.")


def forget(spec: str) -> None:
    info = _info(spec)
    typer.echo(
        f"Forgotten for {info.name}" if files.forget(info.key) else f"Nothing is remembered for {info.name}"
    )
