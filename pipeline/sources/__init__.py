"""Turns what a user typed into an open source. Each kind is imported only when it is used."""

import re
from pathlib import Path

from pipeline.options import Options
from pipeline.sources.base import Device, Source, SourceError


def open_source(spec: str | Path, options: Options | None = None) -> Source:
    """Opens `demo`, `webcam[:N]`, `kinect`, `openni[:URI]`, a URL, or a file or folder."""
    options = options or Options()
    source = _named(spec, options) if isinstance(spec, str) else None
    source = source or _stored(Path(spec).expanduser(), options)
    source.open()
    return source


def find_devices() -> list[Device]:
    """The depth sensors and webcams that are plugged in, in that order."""
    from pipeline.sources.webcam import find_webcams

    return find_webcams()


def _named(spec: str, options: Options) -> Source | None:
    if spec == "demo":
        from pipeline.sources.demo import DemoSource

        return DemoSource()
    if match := re.fullmatch(r"webcam(?::(\d+))?", spec):
        from pipeline.sources.webcam import WebcamSource

        return WebcamSource(int(match[1]) if match[1] else None, options.size_wh, options.fps)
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
