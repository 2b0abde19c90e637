"""Lays a camera's files out on one timeline."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from pipeline.errors import KinesightError
from pipeline.frame import Frame
from pipeline.opening import open_source
from pipeline.options import Options
from pipeline.sources.base import Damaged, Source, SourceError, SourceInfo
from pipeline.text import natural_key
from pipeline.traffic.study import Clip
from pipeline.traffic.times import time_in_name

_VIDEO_NAME = re.compile(
    r".*\.(mp4|m4v|mov|mkv|webm|avi|wmv|asf|flv|mpe?g|ts|mts|m2ts|vob|mxf|3gp|ogv|dav|h?26[45]|hevc)", re.I
)
_SAME_S = 2.0  # times come in whole seconds, so a file that starts this near the last one's end follows it
_LONGEST_OVERLAP_S = 30.0  # recorders repeat some seconds; with more, the times are not those of the filming


@dataclass(frozen=True, slots=True)
class Probed:
    clip: Clip
    info: SourceInfo


def files_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """The videos in a folder and in those below it, and the other files."""
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if not path.is_dir() and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    videos = [path for path in files if _VIDEO_NAME.fullmatch(path.name)]
    return videos, sorted(set(files) - set(videos))


def next_frame(source: Source, note: Callable[[str], object] = lambda _: None) -> Frame | None:
    """The next frame that can be read. What is damaged on the way is noted."""
    while True:
        try:
            return source.read()
        except Damaged as damage:
            note(str(damage))


def clip_of(info: SourceInfo, duration_s: float) -> Clip:
    if info.path is None:
        return Clip(info.key, info.name, None, duration_s, info.started_at)
    named_at = time_in_name(info.path.name) or time_in_name(str(Path(*info.path.parts[-5:])))
    return Clip(info.key, info.name, os.fsencode(info.path), duration_s, info.started_at or named_at)


def probe(path: Path, fps: float | None = None) -> Probed:
    with open_source(path, Options(fps=fps)) as source:
        info, duration_s = source.info, source.info.duration_s
        if info.photos or not info.has_color or info.path is None:
            raise SourceError(f"{info.name} is not a colour video.")
        if duration_s is None:  # only its frames can tell
            duration_s = 0.0
            while frame := next_frame(source):
                duration_s = frame.time_s + 1 / info.fps
    return Probed(clip_of(info, duration_s), info)


def lay_out(clips: Sequence[Clip], warn: Callable[[str], object]) -> tuple[tuple[Clip, ...], datetime | None]:
    """The clips in order, each with its place on the timeline, and the clock time at which that starts.

    One that states no time follows the one before it by name.
    """
    ordered = sorted(clips, key=lambda clip: natural_key(str(clip.path)))
    if all(clip.stated_at for clip in ordered):
        ordered.sort(key=lambda clip: clip.stated_at.timestamp() if clip.stated_at else 0)
    placed: dict[str, Clip] = {}
    origin_s, end_s, disbelieved = None, 0.0, list[str]()
    last: Clip | None = None
    for clip in ordered:
        if clip.key in placed:
            warn(f"{clip.name} is a copy of {placed[clip.key].name}, and is left out.")
            continue
        start_s = end_s
        if clip.stated_at is not None:
            origin_s = clip.stated_at.timestamp() - end_s if origin_s is None else origin_s
            stated_s = clip.stated_at.timestamp() - origin_s
            if last is not None and abs(stated_s - end_s) > _SAME_S:
                overlaps, beside = stated_s < end_s - _LONGEST_OVERLAP_S, _folder(last) == _folder(clip)
                if beside and last.stated_at == clip.stated_at:
                    pass  # the chapters of one take all state the time at which that began
                elif not overlaps:
                    start_s = stated_s
                elif beside:
                    disbelieved.append(clip.name)
                else:
                    raise KinesightError(
                        f"{last.path} and {clip.path} were filmed at the same time. "
                        "Give each camera's folder by itself."
                    )
        last = placed[clip.key] = replace(clip, start_s=start_s, skip_s=max(0.0, end_s - start_s))
        end_s = max(end_s, start_s + (clip.duration_s or 0.0))
    if disbelieved:
        more = f" and {len(disbelieved) - 1} more" if disbelieved[1:] else ""
        warn(
            f"{disbelieved[0]}{more}: the stated start lies inside the file before, so it is taken to follow "
            "that. Two cameras need a folder each."
        )
    zone = next((clip.stated_at.tzinfo for clip in ordered if clip.stated_at), None)
    return tuple(placed.values()), None if origin_s is None else datetime.fromtimestamp(origin_s, zone)


def _folder(clip: Clip) -> Path | None:
    return clip.path.parent if clip.path else None
