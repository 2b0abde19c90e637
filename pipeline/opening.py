"""Turns what a user typed into an open source. Each kind is imported only when it is used."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pipeline.notice import Notice
from pipeline.options import Options
from pipeline.sources.base import Device, Disconnected, Source, SourceError
from pipeline.sources.retry import Sleep, retries
from pipeline.text import typed_path
from pipeline.urls import is_url, note_secrets, without_secrets


def open_source(spec: str | Path, options: Options | None = None) -> Source:
    """Opens `demo`, `webcam[:N]`, `kinect`, `openni[:URI]`, a URL, or a file or folder."""
    from pipeline.calibration_files import load
    from pipeline.sources.depth.calibrated import CalibratedSource
    from pipeline.sources.depth.files import depth_file_source
    from pipeline.sources.depth.paired import PairedSource

    options = options or Options()
    note_secrets(str(spec))
    source = _named(canonical(spec), options) if isinstance(spec, str) else None
    source = source or _stored(typed_path(spec), options)
    if options.depth is not None:
        source = PairedSource(source, depth_file_source(typed_path(options.depth), options.fps))
    given = None if options.calibration is None else load(typed_path(options.calibration))
    source = CalibratedSource(source, given)
    source.open()
    return source


def canonical(spec: str) -> str:
    """The spec with a device's name or a URL's scheme in lower case. A file that is called Demo stays one."""
    name, colon, rest = spec.partition(":")
    is_device = name.lower() in ("demo", "kinect", "openni", "webcam") and not os.path.lexists(spec)
    return name.lower() + colon + rest if is_device or is_url(spec) else spec


def await_source(
    spec: str, options: Options, notify: Callable[[Notice], object], sleep: Sleep
) -> Source | None:
    """As `open_source`, but a stream that is down is waited for. None if `sleep` gives up first."""
    try:
        return open_source(spec, options)
    except Disconnected as cause:
        notify(Notice("warning", f"{cause}\nWaiting for it to come up."))
    for _ in retries(sleep):
        with suppress(Disconnected):
            source = open_source(spec, options)
            notify(Notice("info", f"{source.info.name} is up."))
            return source
    return None


def find_devices() -> list[Device]:
    """The depth sensors and webcams that are plugged in, in that order."""
    from pipeline.sources.cameras.webcam import find_webcams
    from pipeline.sources.depth.sensors import find_sensors

    return find_sensors() + find_webcams()


def _named(spec: str, options: Options) -> Source | None:
    if spec == "demo":
        from pipeline.sources.demo import DemoSource

        return DemoSource()
    if spec == "kinect":
        from pipeline.sources.depth.kinect import kinect_source

        return kinect_source()
    if match := re.fullmatch(r"openni(?::(.+))?", spec):
        from pipeline.sources.depth.openni import OpenNISource

        return OpenNISource(match[1])
    if match := re.fullmatch(r"webcam(?::(\d+))?", spec):
        from pipeline.sources.cameras.webcam import WebcamSource

        return WebcamSource(int(match[1]) if match[1] else None, options.size_wh, options.fps)
    if is_url(spec):
        from pipeline.sources.cameras.stream import StreamSource

        return StreamSource(spec, options.fps)
    return None


def _stored(path: Path, options: Options) -> Source:
    from pipeline.sessions.format import is_session
    from pipeline.sessions.source import SessionSource
    from pipeline.sources.depth.files import depth_file_source, is_depth_file
    from pipeline.sources.depth.openni import OpenNISource
    from pipeline.sources.files.images import ImageSource, is_images
    from pipeline.sources.files.video import VideoSource

    if not path.exists():
        # It may be a camera's address that lacks its rtsp://, with a password in it.
        raise SourceError(without_secrets(f"{path} does not exist."))
    if path.suffix.lower() == ".study" and path.is_file():
        from pipeline.traffic.source import STUDY_CAMERA, StudySource

        return StudySource(path, options[STUDY_CAMERA])
    if is_session(path):
        return SessionSource(path)
    if path.suffix.lower() == ".oni":
        return OpenNISource(path)
    if is_depth_file(path):
        return depth_file_source(path, options.fps)
    if is_images(path):
        return ImageSource(path, options.fps)
    # Beside a video, depth images have no rate of their own, and `fps` gives theirs.
    beside_images = options.depth is not None and is_images(typed_path(options.depth))
    return VideoSource(path, None if beside_images else options.fps)
