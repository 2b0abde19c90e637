"""The vehicles panel's outputs, and the site and study files."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFileDialog, QGridLayout, QLineEdit, QMenu, QWidget

from app.features.vehicles.study import OpenStudy
from app.widgets import ask_save_path, button, label
from app.window.context import FeatureContext
from calibration.errors import CalibrationError
from calibration.road import RoadPlane
from pipeline.errors import KinesightError, describe
from pipeline.traffic.site import SITE_FILE, load_site, save_site
from pipeline.traffic.study import SUFFIX
from pipeline.traffic.tables import Format
from pipeline.traffic.times import typed_time

_INTERVALS_S = {"10 seconds": 10, "1 minute": 60, "5 minutes": 300, "15 minutes": 900, "1 hour": 3600}


class Saving(QWidget):
    format_changed = Signal()

    def __init__(self, context: FeatureContext, study: OpenStudy) -> None:
        super().__init__()
        self._context, self._study = context, study
        self.start = QLineEdit(placeholderText="2026-05-04 08:00")
        self.start.setToolTip("The clock time of the first frame")
        self.start.editingFinished.connect(self._set_start)
        self.interval = self._choice("interval", list(_INTERVALS_S), "1 minute")
        self.unit = self._choice("unit", ["km/h", "mph"], "km/h")
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(label("Starts at", "muted"), 0, 0)
        grid.addWidget(self.start, 0, 1, 1, 2)
        grid.addWidget(label("A row for each", "muted"), 1, 0)
        grid.addWidget(self.interval, 1, 1)
        grid.addWidget(self.unit, 1, 2)
        grid.addWidget(button("Save CSV…", lambda: self._ask("CSV", ".csv")), 2, 0)
        grid.addWidget(button("Save workbook…", lambda: self._ask("Workbook", ".xlsx")), 2, 1, 1, 2)

    @property
    def form(self) -> Format:
        return Format(_INTERVALS_S[self.interval.currentText()], self.unit.currentText() == "mph")

    def fill_menu(self, menu: QMenu) -> None:
        def add(text: str, run: Callable[[], None], enabled: Callable[[], object]) -> None:
            entry = menu.addAction(text, lambda: self._guarded(run))
            menu.aboutToShow.connect(lambda: entry.setEnabled(bool(enabled())))

        player = self._context.player
        add("Save site…", self._save_site, lambda: self._study.site.shapes)
        add("Load site…", self._load_site, lambda: player.info and not player.info.photos)
        add("Save study…", self._save_study, lambda: self._study.desk)
        add("Open study…", self._open_study, lambda: True)

    def show_start(self) -> None:
        camera = self._study.counted and self._study.counted.counts.camera
        self.start.setEnabled(bool(camera and all(clip.duration_s for clip in camera.clips)))
        if not self.start.isModified():
            self.start.setText(
                f"{camera.started_at:%Y-%m-%d %H:%M:%S}" if camera and camera.started_at else ""
            )

    def save_to(self, path: Path) -> None:
        def done() -> None:
            if unfinished:
                self._context.say(
                    "warning", f"Saved {path}, but the analysis is not finished, so it is incomplete."
                )
            else:
                self._context.say("info", f"Saved the counts as {path}")

        if (desk := self._study.desk) is not None:
            unfinished = desk.progress is not None
            desk.save(path, self.form, lambda: self._context.player.background.post(done))

    def _choice(self, key: str, texts: list[str], default: str) -> QComboBox:
        box, settings = QComboBox(), self._context.settings
        box.addItems(texts)
        box.setCurrentText(str(settings.value(f"vehicles/{key}", default)))
        box.currentTextChanged.connect(lambda text: settings.setValue(f"vehicles/{key}", text))
        box.currentTextChanged.connect(lambda _: self.format_changed.emit())
        return box

    def _set_start(self) -> None:
        if self.start.isModified() and self._study.desk is not None:
            self.start.setModified(False)
            try:
                self._study.desk.set_start(
                    typed_time(self.start.text()) if self.start.text().strip() else None
                )
            except ValueError as error:
                self._context.say("warning", f"{error}.")
                self.show_start()

    def _stem(self) -> str:
        camera = self._study.desk and self._study.desk.camera
        return Path(camera.name).stem if camera else "vehicles"

    def _ask(self, kind: str, suffix: str) -> None:
        self._set_start()
        if path := ask_save_path(self._context.window, "Save counts", f"{self._stem()}-counts{suffix}", kind):
            self.save_to(path)

    def _guarded(self, run: Callable[[], None]) -> None:
        try:
            run()
        except (KinesightError, CalibrationError, OSError) as error:
            self._context.say("error", describe(error))

    def _save_site(self) -> None:
        if path := ask_save_path(self._context.window, "Save site", SITE_FILE, "Site"):
            save_site(self._study.site, path)
            self._context.say("info", f"Saved {path}")

    def _load_site(self) -> None:
        if name := QFileDialog.getOpenFileName(self._context.window, "Load site", "", "Site (*.json)")[0]:
            before = self._study.site
            site = load_site(Path(name)).rescaled(before.size_wh)
            RoadPlane.of(site.calibration and site.calibration.rescaled(site.size_wh))
            self._study.set_site(replace(site, calibration=site.calibration or before.calibration))
            self._study.switch_on()
            self._context.say("info", f"Loaded {name}", ("Undo", self._study.restorer(before)))

    def _save_study(self) -> None:
        desk, post = self._study.desk, self._context.player.background.post
        if desk and (
            path := ask_save_path(self._context.window, "Save study", self._stem() + SUFFIX, "Study")
        ):

            def save() -> None:
                desk.study.save_copy(path)
                post(lambda: self._context.say("info", f"Saved {path}"))

            desk.submit(save)

    def _open_study(self) -> None:
        if name := QFileDialog.getOpenFileName(self._context.window, "Open study", "", f"Study (*{SUFFIX})")[
            0
        ]:
            self._context.player.open(name)
