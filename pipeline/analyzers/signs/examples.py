"""Finds labelled clips: in a folder for each sign, or in the labelled spans of a session."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from pipeline.analyzers.signs.clip import Clip, gather, read_clip
from pipeline.analyzers.signs.teach import clean_label
from pipeline.errors import KinesightError
from pipeline.sessions.format import is_session
from pipeline.sessions.labels import Label, labelled_spans, span_frames
from pipeline.sessions.session import session_folder
from pipeline.sources.base import SourceError
from pipeline.sources.files.images import image_files
from pipeline.text import natural_key

VIDEO_SUFFIXES = frozenset(
    [
        ".3gp",
        ".avi",
        ".flv",
        ".gif",
        ".m2ts",
        ".m4v",
        ".mkv",
        ".mov",
        ".mp4",
        ".mpeg",
        ".mpg",
        ".mts",
        ".ogv",
        ".oni",
        ".ts",
        ".webm",
        ".wmv",
    ]
)
_DEPTH_MARK = ".depth"  # take1.depth.mkv, or a folder take1.depth, goes with take1.mp4.
_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}


@dataclass(frozen=True, slots=True)
class Example:
    label: str
    name: str
    load: Callable[[], Clip] = field(compare=False)
    signer: str | None = None
    revision: int = 0  # Changes when the clip does, so that cached features are not reused.


def find_examples(
    folder: Path, skipped: Callable[[Path], None] = lambda _: None, photos: bool = False
) -> list[Example]:
    """The clips of every sign. `skipped` hears of each thing in a sign's folder that is no clip.

    With `photos`, a sign's folder that holds no clips may hold photos of a pose.
    """
    if is_session(folder):
        return _spans(session_folder(folder))
    if not folder.is_dir():
        problem = "is not a folder" if folder.exists() else "does not exist"
        raise KinesightError(
            f"{folder} {problem}. Give a folder that holds one folder of clips for each sign."
        )
    examples = []
    for sign in (entry for entry in _entries(folder) if entry.is_dir()):
        found = list(_clips(sign, skipped, photos))
        if not found:
            raise KinesightError(
                f"{sign} holds no clips. Put videos of that sign in it, or remove the folder."
            )
        examples += found
    if not examples:
        raise KinesightError(f"{folder} holds no folders. Put each sign's clips in a folder named after it.")
    return examples


def check_labels(labels: set[str], where: Path) -> None:
    if len(labels) < 2:
        raise KinesightError(
            f"{where} has only one sign, “{next(iter(labels))}”. Add another: it takes two to tell apart."
        )


def unmirrored(example: Example) -> Example:
    return replace(example, load=lambda: example.load().mirrored(), revision=-example.revision)


def depth_beside(path: Path) -> Path | None:
    """The depth recording that goes with a colour clip."""
    stem = path.name if path.is_dir() else path.stem
    names = (f"{stem}{_DEPTH_MARK}{suffix}" for suffix in ("", ".mkv", ".avi"))
    return next((path.parent / name for name in names if (path.parent / name).exists()), None)


def _entries(folder: Path) -> list[Path]:
    shown = (p for p in folder.iterdir() if not p.name.startswith(".") and p.name not in _SYSTEM_FOLDERS)
    return sorted(shown, key=lambda path: natural_key(path.name))


def _clips(sign: Path, skipped: Callable[[Path], None], photos: bool) -> Iterator[Example]:
    clips = {path: depth_beside(path) for path in _entries(sign) if _is_clip(path)}
    if photos and not clips:
        clips = dict.fromkeys(image_files(sign))
    for path in _entries(sign):
        if path not in clips:
            skipped(path)
    paired = set(clips.values())
    for path, depth in clips.items():
        if path not in paired:
            revision = sum(each.stat().st_mtime_ns + each.stat().st_size for each in (path, depth) if each)
            yield Example(clean_label(sign.name), path.name, partial(_read, path, depth), None, revision)


def _read(path: Path, depth: Path | None) -> Clip:
    try:
        return read_clip(path, depth)
    except SourceError as error:  # It names the file alone, and every sign may have one of that name.
        raise KinesightError(f"in {path.parent}, {error}") from error


def _is_clip(path: Path) -> bool:
    if path.is_dir():
        return is_session(path) or bool(image_files(path))
    return path.suffix.lower() in VIDEO_SUFFIXES


def _spans(session: Path) -> list[Example]:
    spans = labelled_spans(session)
    if not spans:
        raise KinesightError(f"{session} has no labelled spans. Open it in the window, and label each sign.")
    examples = []
    for span in spans:
        name = f"“{span.label}” at {span.start:.1f} s of {session.name}"
        load = partial(_read_span, name, session, span)
        examples.append(Example(clean_label(span.label), name, load, revision=round(1000 * span.end_or(0))))
    return examples


def _read_span(name: str, session: Path, span: Label) -> Clip:
    return gather(name, span_frames(session, span))
