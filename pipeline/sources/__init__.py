"""Turns what a user typed into an open source. Each kind is imported only when it is used."""

import re
from pathlib import Path

from pipeline.options import Options
from pipeline.sources.base import Source, SourceError


def open_source(spec: str | Path, options: Options | None = None) -> Source:
    """Opens `demo`, `webcam[:N]`, `kinect`, `openni[:URI]`, a URL, or a file or folder."""
    options = options or Options()
    source = _named(spec, options) if isinstance(spec, str) else None
    source = source or _stored(Path(spec).expanduser(), options)
    source.open()
    return source


def _named(spec: str, options: Options) -> Source | None:
    if spec == "demo":
        from pipeline.sources.demo import DemoSource

        return DemoSource()
    if re.match(r"[a-zA-Z][a-zA-Z0-9+]+://", spec):
        from pipeline.sources.video import VideoSource

        return VideoSource(spec)
    return None


def _stored(path: Path, options: Options) -> Source:
    from pipeline.sources.images import IMAGE_SUFFIXES, ImageSource

    if not path.exists():
        raise SourceError(f"{path} does not exist.")
    if path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES:
        return ImageSource(path, options.fps)
    from pipeline.sources.video import VideoSource

    return VideoSource(path)
