"""Turns the sources of `kinesight count` into the cameras of a study, each with its site."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from msgspec.structs import replace

from calibration.errors import CalibrationError
from calibration.model import Calibration
from calibration.road import RoadPlane
from pipeline.counting.recordings import Probed, files_in, lay_out, next_frame, probe
from pipeline.errors import KinesightError, describe
from pipeline.notice import Notice
from pipeline.opening import canonical, open_source
from pipeline.sessions.format import is_session
from pipeline.sources.base import SourceInfo
from pipeline.text import printable, typed_path
from pipeline.traffic.pictures import jpeg
from pipeline.traffic.remembered import in_use_note, recall_site
from pipeline.traffic.site import SITE_FILE, CountLine, Site, Zone, load_site, misfit
from pipeline.traffic.study import Camera, Clip, Study, is_study
from pipeline.urls import is_url, note_secrets

Notify = Callable[[Notice], object]

_DEVICES = ("demo", "kinect", "openni", "webcam")
_NOT_FOOTAGE = (".json", ".csv", ".xlsx", ".study", ".study-wal", ".study-shm")


@dataclass(frozen=True, slots=True)
class Wishes:
    """What the user has said of every camera."""

    lines: tuple[CountLine, ...] = ()
    zones: tuple[Zone, ...] = ()
    site: Site | None = None
    calibration: Calibration | None = None
    start: datetime | None = None
    fps: float | None = None  # in place of the rate that the files state


@dataclass(slots=True)
class Sources:
    folders: list[Path] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)  # one camera together
    sessions: list[Path] = field(default_factory=list)
    streams: list[str] = field(default_factory=list)
    studies: list[Path] = field(default_factory=list)


def sort_sources(specs: Sequence[str]) -> Sources:
    sources = Sources()
    for spec in dict.fromkeys(map(canonical, specs)):
        note_secrets(spec)
        path = typed_path(spec)
        if is_url(spec) or spec.partition(":")[0] in _DEVICES:
            sources.streams.append(spec)
        elif is_study(path):
            sources.studies.append(path)
        elif is_session(path):
            sources.sessions.append(path)
        else:
            (sources.folders if path.is_dir() else sources.files).append(path)
    return sources


def site_for(camera: Camera, wishes: Wishes) -> Site:
    """The camera's own site, with what the user has asked for. Raises if that cannot be counted on."""
    own = camera.site
    if wishes.site is not None:
        site = wishes.site.rescaled(camera.size_wh)
    else:
        site = own.having((*(() if wishes.lines else own.lines), *(() if wishes.zones else own.zones)))
    site = site.adding(wishes.lines, wishes.zones)
    if not site.shapes:
        raise KinesightError(f"{camera.name} has no line or zone to count at. Give --line, --zone or --site.")
    if problem := misfit(site.shapes, camera.size_wh, camera.name):
        raise KinesightError(problem)
    calibration = Calibration().updated(own.calibration).updated(site.calibration).updated(wishes.calibration)
    try:
        RoadPlane.of(calibration.rescaled(camera.size_wh))
    except CalibrationError as error:
        raise KinesightError(f"the calibration does not fit {camera.name}: {error}") from None
    return replace(site, calibration=calibration if calibration.parts else None)


class Cameras:
    """Describes cameras, with the wishes applied. Those of files are kept in the study at once."""

    def __init__(self, study: Study, wishes: Wishes, labels: tuple[str, ...], notify: Notify) -> None:
        self._study, self._wishes, self._labels, self._notify = study, wishes, labels, notify
        self._taken: set[str] = set()

    def of_folder(self, folder: Path) -> Camera | None:
        videos, others = files_in(folder)
        if others := [path for path in others if path.suffix.lower() not in _NOT_FOOTAGE]:
            more = f" and {len(others) - 1} more" if others[1:] else ""
            self._notify(Notice("info", f"Passed over, as no video: {printable(str(others[0]))}{more}"))
        if not videos:
            self._notify(Notice("error", f"{folder} holds no video."))
        return self._of_files(videos, folder.resolve(), whole_folder=True)

    def of_files(self, paths: Sequence[Path]) -> Camera | None:
        parents = {path.resolve().parent for path in paths}
        return self._of_files(paths, parents.pop() if len(parents) == 1 else None, whole_folder=False)

    def of_stream(self, info: SourceInfo) -> Camera:
        stored = self._study.camera(info.key)
        fresh = Camera(info.key, info.name, info.size_wh, Site(size_wh=info.size_wh), self._labels)
        camera = replace(stored or fresh, size_wh=info.size_wh, labels=self._with_labels(stored))
        camera = replace(camera, site=self._own_site(info, stored, None))
        return replace(camera, site=site_for(camera, self._wishes))

    def keep(self, camera: Camera, picture: bytes | None = None) -> None:
        """What was set in the window stays in the study, whatever a command counts at."""
        if (stored := self._study.camera(camera.key)) and stored.edited:
            camera = replace(camera, site=stored.site.rescaled(camera.size_wh), edited=True)
        self._study.keep_camera(camera, picture)

    def _of_files(self, paths: Sequence[Path], folder: Path | None, whole_folder: bool) -> Camera | None:
        probed = [found for path in paths if (found := self._probe(path))]
        if not probed:
            return None
        clips, keys = [found.clip for found in probed], {found.clip.key for found in probed}
        key = f"folder {os.fsencode(folder).hex()}" if folder and whole_folder else clips[0].key
        cameras = [camera for camera in self._study.cameras() if camera.key not in self._taken]
        stored = self._study.camera(key) or next(
            (c for c in cameras if keys & {k.key for k in c.clips}), None
        )
        if stored is not None and whole_folder:  # a recorder deletes its oldest files, and their counts stay
            clips += [
                c
                for c in stored.clips
                if c.key not in keys and c.stated_at and c.path and not c.path.exists()
            ]
        laid_out, started_at = lay_out(clips, lambda text: self._notify(Notice("warning", text)))
        first = next(found.info for clip in laid_out for found in probed if found.clip.key == clip.key)
        name = printable(folder.name) if folder and whole_folder else first.name
        site = self._own_site(first, stored, folder)
        started_at = self._wishes.start or (stored and _edited_start(stored, laid_out)) or started_at
        camera = Camera(
            stored.key if stored else key,
            name,
            first.size_wh,
            site,
            self._with_labels(stored),
            laid_out,
            started_at,
        )
        camera = replace(camera, site=site_for(camera, self._wishes))
        self.keep(camera, _picture_of(first))
        self._taken.add(camera.key)
        return camera

    def _probe(self, path: Path) -> Probed | None:
        try:
            found = probe(path, self._wishes.fps)
        except (KinesightError, OSError) as error:
            self._notify(Notice("error", describe(error)))
            return None
        for warning in found.info.warnings:
            self._notify(Notice("warning", warning))
        return found

    def _with_labels(self, stored: Camera | None) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self._labels, *(stored.labels if stored else ()))))

    def _own_site(self, info: SourceInfo, stored: Camera | None, folder: Path | None) -> Site:
        """The folder's site, else the study's, else what the window remembers."""
        wanted = self._wishes.site is None and not self._wishes.lines
        if self._wishes.site is None and folder is not None and (file := folder / SITE_FILE).is_file():
            site = load_site(file)
            self._notify(Notice("info", f"Using {printable(str(file))}"))
        elif stored is not None and (stored.edited or (wanted and not self._wishes.zones)):
            site = stored.site
        else:
            site = recall_site(info) if wanted else Site(size_wh=info.size_wh)
            if site.shapes:
                self._notify(Notice("info", in_use_note(info)))
        return replace(site.rescaled(info.size_wh), calibration=site.calibration or info.calibration)


def _edited_start(stored: Camera, clips: Sequence[Clip]) -> datetime | None:
    """The start at which the clips that it had keep their clock times, if the window has set those."""
    before_s = {clip.key: clip.start_s for clip in stored.clips}
    moves_s = [before_s[clip.key] - clip.start_s for clip in clips if clip.key in before_s]
    if stored.edited and stored.started_at and moves_s:
        return stored.started_at + timedelta(seconds=moves_s[0])
    return None


def _picture_of(info: SourceInfo) -> bytes | None:
    """Of a file's first frame."""
    assert info.path is not None
    with open_source(info.path) as source:
        frame = next_frame(source)
    return None if frame is None or frame.color_rgb is None else jpeg(frame.color_rgb)
