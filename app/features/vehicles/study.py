"""The study of whatever the window has open: its site, and its counts as they come."""

from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs
from msgspec.structs import replace
from PySide6.QtCore import QEvent, QObject, Signal

from app.window.context import FeatureContext
from calibration.model import Calibration
from models_onnx.vehicles import LABELS
from pipeline.analyzers.vehicles.analyzer import RunDetail, VehiclesAnalyzer
from pipeline.analyzers.vehicles.events import VehiclesEvent
from pipeline.analyzers.vehicles.spec import CLASSES, LINES, PLAYBACK_ONLY, VEHICLES
from pipeline.errors import KinesightError, describe
from pipeline.frame import Result
from pipeline.memory import remembered_file
from pipeline.notice import Notice
from pipeline.sessions.format import is_session
from pipeline.sessions.session import open_session
from pipeline.sources.base import SourceInfo
from pipeline.traffic.pictures import jpeg
from pipeline.traffic.remembered import in_use_note, recall_site, remember_site
from pipeline.traffic.site import CountLine, Site
from pipeline.traffic.source import STUDY_CAMERA
from pipeline.traffic.study import SUFFIX, Camera, Clip, Study, is_study

if TYPE_CHECKING:
    from pipeline.counting.desk import Counted, Desk
    from pipeline.traffic.tables import Format


class OpenStudy(QObject):
    """A file's study is kept among the user's data, and a camera's in their documents.

    Neither is made until the vehicle model is on and there is a line or a zone.
    """

    changed = Signal()  # the site or the counts

    def __init__(self, context: FeatureContext) -> None:
        super().__init__(context.window)
        self._context, self._player = context, context.player
        self.site = Site(size_wh=(1, 1))
        self.desk: Desk | None = None
        self.counted: Counted | None = None
        self.cameras: list[Camera] = []  # of a study file that the user opened
        self._info: SourceInfo | None = None
        self._analysing = self._failed = False
        self._moment_s: float | None = None  # to show in the file that is opening
        self._warnings = 0
        self._player.started.connect(self._show_awaited_moment)
        context.ticked.connect(self._tend)
        context.window.installEventFilter(self)

    @property
    def is_shown(self) -> bool:
        """Whether its lines and zones are on the picture."""
        return bool(self.cameras) or self._player.status(VEHICLES.name) is not None

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        """The study outlives its source, since it may have many, but not the window."""
        if event.type() is QEvent.Type.Close and not (self._info and self._info.live):
            self.close()
            self.changed.emit()
        return False

    def open(self, info: SourceInfo) -> None:
        desk, given = self.desk, self._player.options[LINES]
        clips = desk.camera.clips if desk else ()
        self._player.set_option(PLAYBACK_ONLY, not info.live)
        try:
            if info.path is not None and is_study(info.path):
                self.close()
                self._open_file(info.path, info.key)
            elif not any(clip.key == info.key for clip in clips):
                self.close()
                self.site = Site(size_wh=info.size_wh)
                self.site = self._first_site(info)
        except (KinesightError, OSError) as error:
            self._context.say("warning", describe(error))
        self._info, site = info, self.site
        if self._player.refusal(VEHICLES.name) is None:
            if info.calibration and not (self.cameras and site.calibration):
                site = replace(
                    site, calibration=Calibration().updated(site.calibration).updated(info.calibration)
                )
            try:
                self.set_site(site.adding(() if self.cameras else given))
            except KinesightError as error:
                self._context.say("warning", describe(error))

    def close(self, form: "Format | None" = None) -> None:
        """With a format, a camera's counts are saved beside its study."""
        if (desk := self.desk) is not None:
            if form is not None:
                desk.save(desk.study.path.with_suffix(".csv"), form)
            desk.close()
        self.desk = self.counted = None
        self.cameras, self._analysing, self._failed, self._warnings = [], False, False, 0

    def set_site(self, site: Site) -> None:
        info, before, self.site = self._info, self.site, site
        assert info is not None
        lines = site.rescaled(info.size_wh).lines

        def hand_over(analyzer: VehiclesAnalyzer) -> Result | None:
            return analyzer.set_lines(lines)

        self._player.set_option(LINES, lines)
        if not self._player.analysing:
            self._player.call(VEHICLES.name, hand_over)
        if self.desk is not None and site != before:
            self.desk.set_site(site)
        if site.shapes != before.shapes and not self.cameras:
            try:
                remember_site(info, site)
            except OSError as error:
                self._context.say("warning", f"the lines cannot be remembered. {describe(error)}")
        self.changed.emit()

    def restorer(self, site: Site) -> Callable[[], None]:
        """What puts that site back, for as long as the same source is open."""
        info = self._info
        return lambda: self.set_site(site) if self._info is info else None

    def switch_on(self) -> None:
        if not self.is_shown:
            self._player.switch(VEHICLES.name, True)
        self._context.show_panel(VEHICLES.name)

    def choose_camera(self, key: str) -> None:
        if self.desk is not None:
            options = self._player.options.for_another_source().set(STUDY_CAMERA, key)
            self._player.open(str(self.desk.study.path), options)

    def hear(self, result: Result) -> None:
        info = self._info
        if info is not None and info.live and isinstance(detail := result.detail, RunDetail):
            self._tend()
            if self.desk is not None:
                started_at = info.started_at or datetime.now().astimezone() - timedelta(seconds=result.time_s)
                self.desk.hear(detail.run, started_at, detail.labels, detail.findings)

    def now_s(self) -> float | None:
        """The time on the camera's timeline of the frame that is on show."""
        scene, info, clips = self._context.view.scene, self._info, self.desk.camera.clips if self.desk else ()
        if scene is None or info is None:
            return None
        clip = next((clip for clip in reversed(clips) if info.live or clip.key == info.key), None)
        return None if clip is None else clip.start_s + scene.frame.time_s

    def show_moment(self, clip: Clip, time_s: float) -> None:
        """Pauses on that time of the clip, which may be another file."""
        if self._info is None or self._info.live or clip.duration_s is None:
            return  # a camera's past was not recorded
        self._moment_s = max(0.0, time_s)
        if clip.key == self._info.key:
            self._show_awaited_moment()
        elif clip.path is not None:
            self._player.open(str(clip.path))

    def _show_awaited_moment(self) -> None:
        if self._moment_s is not None and self.desk is not None:
            self._player.pause()
            self._player.seek(self._moment_s)
        self._moment_s = None

    def _first_site(self, info: SourceInfo) -> Site:
        site = self.site if info.photos else recall_site(info)
        if site.shapes:
            self._context.say("info", in_use_note(info))
        elif info.path is not None and is_session(info.path) and not self._player.options[LINES]:
            log = open_session(info.path).log
            if (series := log.series.get(VehiclesEvent.type_name())) is not None:
                for event in log.events(VehiclesEvent.type_name(), first_ms=int(series.times_ms[-1])):
                    assert isinstance(event, VehiclesEvent)
                    site = site.having(map(CountLine, event.lines))
        return site

    def _open_file(self, path: Path, key: str) -> None:
        study = Study(path)
        self.cameras = study.cameras()
        camera = next(camera for camera in self.cameras if camera.key == key)
        self.site = camera.site
        self._start(study, camera)
        self._context.show_panel(VEHICLES.name)
        if clip := next((clip for clip in camera.clips if clip.path and clip.path.exists()), None):
            self._player.background.post(lambda: self.show_moment(clip, 0.0))

    def _tend(self) -> None:
        """A file is analysed for as long as the model is on and there is something to count."""
        info, scene = self._info, self._context.view.scene
        if info is None or self._player.info is None or self.cameras or self._failed or scene is None:
            return
        wanted = bool(self.site.shapes) and self.is_shown
        if wanted and self.desk is None and scene.frame.color_rgb is not None:
            try:
                self._begin(info, jpeg(scene.frame.color_rgb))
            except (KinesightError, OSError) as error:
                self._failed = True
                self._context.say("error", describe(error))
        if self.desk is not None and not info.live and wanted != self._analysing:
            self._analysing = wanted
            if wanted:
                self.desk.analyse(info.path or self._player.spec or "", self._player.options)
            else:
                self.desk.halt()

    def _begin(self, info: SourceInfo, picture: bytes) -> None:
        from pipeline.counting.recordings import clip_of

        camera = Camera(info.key, info.name, info.size_wh, self.site, LABELS)
        if info.live:
            name = f"counts-{datetime.now():%Y-%m-%d-%H%M%S-%f}{SUFFIX}"
            study = Study(platformdirs.user_documents_path() / "Kinesight" / name, create=True)
            self._context.say("info", f"The counts are kept in {study.path}")
        else:
            study = Study(remembered_file("studies", info.key).with_suffix(SUFFIX), create=True)
            clip, stored = clip_of(info, info.duration_s or 1.0), study.camera(info.key)
            camera = replace(
                camera, clips=(clip,), started_at=(stored and stored.started_at) or clip.stated_at
            )
        study.keep_camera(camera, picture)
        self._start(study, camera)

    def _start(self, study: Study, camera: Camera) -> None:
        from pipeline.counting.desk import Desk

        def take(counted: "Counted") -> None:
            if self.desk is desk:
                self.counted = counted
                warnings, self._warnings = self._warnings, len(counted.counts.warnings)
                if self._warnings > warnings:
                    self._context.say("warning", "\n".join(counted.counts.warnings))
                self.changed.emit()

        def notify(notice: Notice) -> None:
            post(lambda: self._context.say(notice.level, notice.text))

        post = self._player.background.post
        self.desk = desk = Desk(study, camera, lambda counted: post(lambda: take(counted)), notify)
        desk.choose(self._player.options[CLASSES])
