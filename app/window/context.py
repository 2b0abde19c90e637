"""All that a feature may reach of the window. It never sees the main window or the engine."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from PySide6.QtCore import QSettings, SignalInstance
from PySide6.QtWidgets import QDockWidget, QMainWindow, QMenu, QToolBar, QVBoxLayout, QWidget

from app.request import Request
from app.window.background import Background
from app.window.view import VideoView
from pipeline.engine.channel import Consumer
from pipeline.engine.worker import Command, Status
from pipeline.events import XYXY
from pipeline.frame import Scene
from pipeline.options import Option, Options
from pipeline.sessions.recorder import Recorder
from pipeline.sources.base import Source, SourceInfo

T = TypeVar("T")
Offer = tuple[str, Callable[[], object]]  # a button's text, and what it does


class Playback(Protocol):
    """The open source and its models. `Player` is the one there is, and documents each member."""

    options: Options
    models: set[str]
    background: Background
    info: SourceInfo | None
    spec: str | None
    run_number: int

    @property
    def opened(self) -> SignalInstance: ...
    @property
    def started(self) -> SignalInstance: ...
    @property
    def closing(self) -> SignalInstance: ...
    @property
    def resulted(self) -> SignalInstance: ...
    @property
    def models_changed(self) -> SignalInstance: ...

    @property
    def source(self) -> Source | None: ...
    @property
    def analysing(self) -> bool: ...
    @property
    def paused(self) -> bool: ...

    def open(self, spec: str, options: Options | None = None) -> None: ...
    def reopen(self, offline: bool = False) -> None: ...
    def pause(self) -> None: ...
    def seek(self, time_s: float) -> None: ...
    def set_option(self, option: Option[T], value: T) -> None: ...
    def switch(self, name: str, on: bool) -> None: ...
    def refusal(self, name: str) -> str | None: ...
    def status(self, name: str) -> Status | None: ...
    def call(self, name: str, command: Command, action: str = "", xyxy: XYXY | None = None) -> None: ...
    def deliver_results(self) -> None: ...
    def watch_scenes(self, name: str, take: Callable[[Scene], object]) -> Consumer[Scene] | None: ...
    def record(self, folder: Path) -> Recorder | None: ...


class Say(Protocol):
    def __call__(self, level: str, text: str, offer: Offer | None = None) -> None:
        """Shows a message. The level is info, warning or error."""


class AddDock(Protocol):
    def __call__(self, name: str, title: str, content: QWidget, switch: QWidget | None = None) -> QDockWidget:
        """Adds a panel at the right."""


@dataclass(frozen=True, slots=True)
class FeatureContext:
    request: Request
    player: Playback
    view: VideoView
    settings: QSettings

    window: QMainWindow  # the parent of dialogs and actions, with the menu and status bars
    menus: Mapping[str, QMenu]  # File, Play, Models and View
    toolbar: QToolBar
    below_view: QVBoxLayout
    add_dock: AddDock
    show_panel: Callable[[str], None]

    say: Say
    hide_message: Callable[[], None]
    ticked: SignalInstance  # five times a second
    escaped: SignalInstance  # Esc, when there is no drag, tool or full screen to leave
