"""The user's own labels on a session: moments and spans, saved at every change."""

import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import force_setattr

from pipeline.sessions.format import FORMAT_VERSION, LABELS, Seconds, SessionError, read_json
from pipeline.sessions.held_folder import FolderGone, HeldFolder
from pipeline.storage import write_json

if TYPE_CHECKING:
    from pipeline.frame import Frame

MAX_LABEL_CHARACTERS = 200
_MOMENT_S = 1.0  # how long a moment's label is on show


class Label(Struct, frozen=True):
    """A moment ends where it starts. A span that was never closed has no end."""

    label: str
    start: Seconds
    end: Seconds | None

    def __post_init__(self) -> None:
        # One line in one spelling, so that names which look the same are the same.
        force_setattr(self, "label", unicodedata.normalize("NFC", " ".join(self.label.split())))
        if not self.label:
            raise ValueError("a label needs some text")
        if self.end is not None and self.end < self.start:
            raise ValueError("a label cannot end before it starts")

    @property
    def is_moment(self) -> bool:
        return self.end == self.start

    def end_or(self, session_end_s: float) -> float:
        return max(self.start, session_end_s) if self.end is None else self.end


class _LabelFile(Struct):
    version: int
    labels: list[Label]


def read_labels(folder: Path) -> list[Label]:
    """The session's labels in order of time. Raises SessionError if their file is damaged."""
    try:
        return _in_order(read_json(folder / LABELS, _LabelFile).labels)
    except FileNotFoundError:
        return []


def labels_at(labels: Iterable[Label], time_s: float) -> list[Label]:
    """The labels to show on the frame at that time."""
    return [
        label
        for label in labels
        if label.start <= time_s <= (label.start + _MOMENT_S if label.is_moment else label.end_or(time_s))
    ]


def labelled_spans(folder: Path | str) -> list[Label]:
    """The spans that have both ends, without the moments."""
    from pipeline.sessions.session import session_folder

    return [
        span for span in read_labels(session_folder(folder)) if span.end is not None and not span.is_moment
    ]


def span_frames(folder: Path | str, span: Label) -> Iterator["Frame"]:
    """The frames of a span, with both of its ends."""
    from pipeline.sessions.source import SessionSource

    source = SessionSource(folder)
    source.open()
    with source:
        table, end_s = source.session.frames, span.end_or(source.session.duration_s)
        if span.start < source.session.duration_s:
            yield from filter(
                None, map(source.frame_at, range(table.nearest(span.start), table.nearest(end_s) + 1))
            )


class LabelBook:
    """Edits with undo. Each is made to the file as it then is, so two windows lose none of each other's."""

    def __init__(self, folder: Path | HeldFolder) -> None:
        self._folder = folder if isinstance(folder, HeldFolder) else HeldFolder(folder)
        self.labels = read_labels(self.folder)
        self._done: list[tuple[Label | None, Label | None]] = []
        self._undone: list[tuple[Label | None, Label | None]] = []

    @property
    def folder(self) -> Path:
        return self._folder.path

    @property
    def can_undo(self) -> bool:
        return bool(self._done)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def change(self, old: Label | None, new: Label | None) -> None:
        """Adds a label (no old one), deletes one (no new one), or puts one in another's place."""
        if old != new:
            self._apply(old, new)
            self._done.append((old, new))
            self._undone.clear()

    def undo(self) -> None:
        if self._done:
            old, new = self._done[-1]
            self._apply(new, old)
            self._undone.append(self._done.pop())

    def redo(self) -> None:
        if self._undone:
            self._apply(*self._undone[-1])
            self._done.append(self._undone.pop())

    def _apply(self, old: Label | None, new: Label | None) -> None:
        try:
            folder = self._folder.create()  # a recording may be labelled before its first frames are on disk
            labels = read_labels(folder)
            if old is not None and old in labels:
                labels.remove(old)
            labels = _in_order(labels if new is None else [*labels, new])
            write_json(folder / LABELS, _LabelFile(FORMAT_VERSION, labels))
        except FolderGone as error:
            raise SessionError(
                f"cannot save labels: {error} Open the session from where it is now."
            ) from error
        except OSError as error:
            raise SessionError(f"cannot save labels in {self.folder}: {error.strerror}.") from error
        self.labels = labels


def _in_order(labels: list[Label]) -> list[Label]:
    return sorted(labels, key=lambda label: label.start)
