"""Joins recording, replay, labels and export in the window."""

from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QMenu

from app.features.sessions.export_dialog import ExportDialog
from app.features.sessions.label_list import LabelList
from app.features.sessions.labeller import Labeller
from app.features.sessions.recording import Recording
from app.features.sessions.timeline import Lane, Timeline, lanes_of
from app.widgets import action
from app.window.context import FeatureContext
from pipeline.frame import Scene
from pipeline.model import registry
from pipeline.sessions.format import is_session
from pipeline.sessions.held_folder import HeldFolder
from pipeline.sessions.recorder import Recorder
from pipeline.sessions.session import Session, open_session
from pipeline.sources.base import SourceInfo


class Sessions(QObject):
    """Labels go to the session that is being recorded, or else to the one that is being replayed."""

    def __init__(self, context: FeatureContext) -> None:
        super().__init__(context.window)
        self._context, self._player = context, context.player
        self.replayed: Session | None = None
        self._replayed_folder: HeldFolder | None = None
        self._recorded: Path | None = None  # the last recording
        self._resting: set[str] = set()  # models that are off so that their stored results show
        self._models_were_named = context.request.models is not None
        self.recording, self.labeller, self.timeline = Recording(context), Labeller(context), Timeline()
        self.label_list = LabelList(context, self.labeller)
        self.dialog: ExportDialog | None = None
        self.export = action(context.window, "Export session…", self._export, "Ctrl+E")
        self.labeller.addAction(self.export)
        self.export.setIconText("Export…")
        for widget in (self.timeline, self.labeller):
            context.below_view.addWidget(widget)
        self._build_menu()
        self._player.opened.connect(self._opened)
        self.recording.began.connect(self._began)
        self.recording.ended.connect(self._ended)
        self.labeller.changed.connect(lambda: self.timeline.set_labels(self.labeller.labels))
        self.timeline.sought.connect(context.player.seek)
        self.label_list.sought.connect(self._seek_to_label)
        context.view.shown.connect(self._shown)
        self.timeline.hide()

    def _build_menu(self) -> None:
        menu = QMenu("&Session", self._context.window)
        self._context.window.menuBar().insertMenu(self._context.menus["View"].menuAction(), menu)
        for group in (
            (self.recording.toggle, self.recording.choose_home),
            self.labeller.commands,
            self.label_list.commands,
            (self.export,),
        ):
            menu.addActions(group)
            menu.addSeparator()

    def _opened(self, info: SourceInfo) -> None:
        before, place = self.replayed, info.path
        # The source has just read the session, so this finds it ready.
        self.replayed = open_session(place) if place and is_session(place) else None
        if self.replayed is None or before is None or before.held.path != self.replayed.folder:
            self._rest_models()
            self._replayed_folder = self.replayed.held if self.replayed else None
        self._show_replay()
        if (session := self.replayed) is not None:
            self.timeline.set_lanes([], session.duration_s)
            self._player.background.run(
                lambda: lanes_of(session),
                lambda lanes: self._show_lanes(session, lanes),
                lambda message: self._context.say("warning", message),
            )

    def _show_lanes(self, session: Session, lanes: list[Lane]) -> None:
        if session is self.replayed:
            self.timeline.set_lanes(lanes, session.duration_s)

    def _rest_models(self) -> None:
        """A model that runs hides its stored results, so a replay starts with it off."""
        self._player.models |= self._resting
        self._resting = set()
        if self.replayed is not None and not self._models_were_named:
            specs = (
                spec for kind, spec in registry.event_models().items() if kind in self.replayed.log.series
            )
            stored = {spec.name for spec in specs if not spec.started_by}  # the others idle anyway
            self._resting = self._player.models & stored
            self._player.models -= self._resting
        self._models_were_named = False

    def _show_replay(self) -> None:
        self.timeline.setVisible(self.replayed is not None)
        self.export.setEnabled(True)
        self.labeller.attach(self._replayed_folder, lambda frame: frame.time_s)

    def _began(self, recorder: Recorder) -> None:
        self.timeline.hide()
        self.export.setEnabled(False)
        self.labeller.attach(recorder.held_folder, recorder.time_of)

    def _ended(self, recorder: Recorder) -> None:
        self.labeller.close_spans(recorder.elapsed_s)
        self._recorded = recorder.folder if recorder.on_disk else self._recorded
        self._show_replay()

    def _shown(self, scene: Scene) -> None:
        if self.replayed is not None:
            self.timeline.set_position(scene.frame.time_s)

    def _seek_to_label(self, time_s: float) -> None:
        if self.recording.recorder is None:
            self._context.player.seek(time_s)

    def _export(self) -> None:
        if self.dialog is None or not self.dialog.busy:
            folder = (
                self._replayed_folder.locate()
                if self._replayed_folder
                else self._recorded or self._choose_session()
            )
            if folder is None:
                return
            if self.dialog is not None:
                self.dialog.deleteLater()
            self.dialog = ExportDialog(self._context, folder)
        self.dialog.show()
        self.dialog.raise_()

    def _choose_session(self) -> Path | None:
        chosen = QFileDialog.getExistingDirectory(
            self._context.window, "Export a session", str(self.recording.home)
        )
        return Path(chosen) if chosen else None
