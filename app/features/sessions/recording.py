"""The record button, and the line that tells how a recording is going."""

from pathlib import Path

from PySide6.QtCore import QLocale, QObject, Qt, Signal
from PySide6.QtWidgets import QFileDialog, QToolButton

from app.theme import ERROR, icon
from app.widgets import action, label, set_role
from app.window.context import FeatureContext
from pipeline.sessions.folders import dated_folder, default_home
from pipeline.sessions.format import SessionError
from pipeline.sessions.recorder import Recorder
from pipeline.text import clock

_LOW_SPACE_S = 600  # from here on, the status says how long the free space will last


def _size(size_bytes: int) -> str:
    return QLocale.c().formattedDataSize(size_bytes, 1, QLocale.DataSizeFormat.DataSizeSIFormat)


class Recording(QObject):
    began = Signal(object)  # the Recorder
    ended = Signal(object)

    def __init__(self, context: FeatureContext) -> None:
        super().__init__(context.window)
        self._context, self._player = context, context.player
        self.recorder: Recorder | None = None
        self._asked = context.request.record  # by the command line, for the first source
        self._icons = {False: icon("record", ERROR), True: icon("stop", ERROR)}
        self.toggle = action(context.window, "Record", self._toggle, "Ctrl+R", "record", checkable=True)
        self.toggle.setAutoRepeat(False)
        self.choose_home = action(context.window, "Folder for recordings…", self._choose_home)
        self.status = label()
        context.window.statusBar().addWidget(self.status)
        context.toolbar.addSeparator()
        context.toolbar.addAction(self.toggle)
        button = context.toolbar.widgetForAction(self.toggle)
        assert isinstance(button, QToolButton)
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._player.started.connect(self._started)
        self._player.closing.connect(self.stop)
        context.ticked.connect(self._refresh)
        self._show_state()

    @property
    def home(self) -> Path:
        """Where each recording gets a dated folder."""
        return Path(str(self._context.settings.value("recordings", "")) or default_home())

    def start(self, folder: Path) -> None:
        try:
            self.recorder = self._player.record(folder)
        except SessionError as error:
            self._context.say("error", f"Not recording: {error}", ("Choose a folder…", self._choose_home))
        if self.recorder is not None:
            self.began.emit(self.recorder)
        self._show_state()

    def stop(self) -> None:
        recorder, self.recorder = self.recorder, None
        if recorder is None:
            return
        recorder.stop()
        self._show_state()
        self.ended.emit(recorder)
        replay = ("Replay", lambda: self._player.open(str(recorder.folder))) if recorder.on_disk else None
        level = "error" if recorder.failure else "warning" if recorder.dropped else "info"
        self._context.say(level, recorder.failure or recorder.summary(), replay)

    def _toggle(self) -> None:
        if self.recorder is None:
            self._context.hide_message()
            self.start(dated_folder(self.home))
        else:
            self.stop()

    def _started(self) -> None:
        folder, self._asked = self._asked, None
        if folder is not None:
            self.start(folder)

    def _choose_home(self) -> None:
        if chosen := QFileDialog.getExistingDirectory(
            self._context.window, "Folder for recordings", str(self.home)
        ):
            self._context.settings.setValue("recordings", chosen)

    def _show_state(self) -> None:
        on = self.recorder is not None
        self.toggle.setChecked(on)
        self.toggle.setIcon(self._icons[on])
        self.toggle.setIconText("Stop" if on else "Record")
        self.status.setVisible(on)
        self._refresh()

    def _refresh(self) -> None:
        if (recorder := self.recorder) is None:
            return
        if not recorder.recording:
            self.stop()
            return
        usage, elapsed_s = recorder.usage(), recorder.elapsed_s
        parts = [
            f"● Recording {clock(elapsed_s)}",
            _size(usage.size_bytes),
            f"{_size(usage.free_bytes)} free",
        ]
        left_s = usage.free_bytes * elapsed_s / max(1, usage.size_bytes)
        low = elapsed_s > 2 and left_s < _LOW_SPACE_S
        parts += [f"full in {clock(left_s)}"] * low + [f"{recorder.dropped} frames dropped"] * bool(
            recorder.dropped
        )
        self.status.setText("   " + " · ".join(parts))
        set_role(self.status, "warning" if low or recorder.dropped else "error")
