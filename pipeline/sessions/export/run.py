"""Runs an export, whose output appears whole or not at all."""

import math
import re
from pathlib import Path
from pkgutil import resolve_name

from pipeline.sessions.export import Format
from pipeline.sessions.export.job import Job, Paint, Progress
from pipeline.sessions.folders import check_new_folder
from pipeline.sessions.format import EVENTS, FRAMES, HEADER, LABELS, SessionError, is_session
from pipeline.sessions.labels import read_labels
from pipeline.sessions.session import Session
from pipeline.storage import atomic_write
from pipeline.text import typed_path


def export_session(
    session: Session,
    output: Path,
    kind: Format,
    *,
    paint: Paint | None = None,
    progress: Progress = lambda done, total: None,
    start_s: float = 0.0,
    end_s: float = math.inf,
    overwrite: bool = False,
) -> list[str]:
    """Returns what was missing or damaged in the session. MP4 needs `paint`."""
    output = typed_path(output).resolve()
    _check_output(output, kind, overwrite)
    problems = list(session.problems)
    try:
        labels = read_labels(session.folder)
    except SessionError as error:
        labels = []
        problems.append(str(error))
    job = Job(session, _frames_between(session, start_s, end_s), labels, progress, problems, paint)
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(output) as draft:
            resolve_name(f"{__package__}.{kind}:write")(job, draft)
            job.reach(job.frames.stop)
            _check_output(output, kind, overwrite)  # a long time may have passed
    except OSError as error:
        raise SessionError(f"cannot export to {output}: {error.strerror}.") from error
    return problems


def _check_output(output: Path, kind: Format, overwrite: bool) -> None:
    own = output.name in (HEADER, FRAMES, EVENTS, LABELS) or re.fullmatch(
        r"(color|depth).*\.mkv", output.name
    )
    if own and is_session(output.parent):
        raise SessionError(f"{output} is part of a session. Choose another name.")
    if kind == "coco":
        check_new_folder(output)
    elif output.exists() and not output.is_file():
        raise SessionError(f"{output} is not a file. Name the file to write.")
    elif output.exists() and not overwrite:
        raise SessionError(f"{output} already exists. Choose another name, or replace it with --force.")


def _frames_between(session: Session, start_s: float, end_s: float) -> range:
    name, times_s = session.folder.name, session.frames.times_ms / 1000
    if not len(times_s):
        raise SessionError(f"{name} holds no frames. {' '.join(session.problems)}".strip())
    frames = range(int(times_s.searchsorted(start_s)), int(times_s.searchsorted(end_s, "right")))
    if not frames:
        raise SessionError(
            f"{name} lasts {session.duration_s:.1f} s, and has no frame in the time asked for."
        )
    return frames
