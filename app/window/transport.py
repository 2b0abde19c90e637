"""Play, pause, step, loop and seek, for sources that are not live."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProxyStyle, QSlider, QStyle, QToolBar

from app.theme import icon
from app.widgets import action, label
from app.window.context import FeatureContext
from app.window.player import Player
from pipeline.engine.capture import Capture
from pipeline.engine.engine import Engine
from pipeline.text import clock

_JUMP_S = 5.0


class _JumpToClick(QProxyStyle):
    def styleHint(self, hint: QStyle.StyleHint, *args: object) -> int:
        if hint is QStyle.StyleHint.SH_Slider_AbsoluteSetButtons:
            return int(Qt.MouseButton.LeftButton.value)
        return super().styleHint(hint, *args)  # type: ignore[arg-type]


class Transport(QToolBar):
    def __init__(self, context: FeatureContext, player: Player) -> None:
        super().__init__()
        self._context, self._player = context, player
        self._icons = {True: icon("pause"), False: icon("play")}
        self._playing = False
        self.play = action(context.window, "Play or pause", self._toggle, "Space", "play")
        self.back = action(
            context.window, "Previous frame", lambda: self._steer(lambda c: c.step(False)), "Left", "back"
        )
        self.forward = action(
            context.window, "Next frame", lambda: self._steer(Capture.step), "Right", "forward"
        )
        self.loop = action(context.window, "Loop", self._set_loop, "Ctrl+L", "loop", checkable=True)
        jumps = [
            action(context.window, "Back five seconds", lambda: self._jump(-_JUMP_S), "Shift+Left"),
            action(context.window, "On five seconds", lambda: self._jump(_JUMP_S), "Shift+Right"),
        ]
        self.slider = QSlider(Qt.Orientation.Horizontal)  # in milliseconds
        self._style = _JumpToClick("Fusion")
        self._style.setParent(self)
        self.slider.setStyle(self._style)
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.slider.setAccessibleName("Position")
        self.slider.actionTriggered.connect(lambda _: self.seek(self.slider.sliderPosition() / 1000))
        self._time = label(role="muted")
        self._time.setContentsMargins(8, 0, 4, 0)
        self.addActions([self.back, self.play, self.forward, self.loop])
        self.addWidget(self.slider)
        self.addWidget(self._time)
        self._controls = [self.play, self.back, self.forward, *jumps, self.loop]
        context.menus["Play"].addActions(self._controls)
        self._player.attaching.connect(self._attach)
        context.ticked.connect(self._refresh)
        self.hide()

    def seek(self, time_s: float) -> None:
        self._player.seek(time_s)

    def _steer(self, move: Callable[[Capture], object]) -> None:
        engine = self._player.engine
        if engine is not None and engine.live and not engine.info.live:
            move(engine.capture)

    def _toggle(self) -> None:
        self._steer(lambda capture: capture.pause(not (capture.paused or capture.at_end)))

    def _jump(self, by_s: float) -> None:
        if scene := self._context.view.scene:
            self.seek(scene.frame.time_s + by_s)

    def _set_loop(self) -> None:
        if self._player.engine is not None and self._player.engine.live:
            self._player.engine.capture.loop = self.loop.isChecked()
        if self._player.spec != "demo":
            self._context.settings.setValue("loop", self.loop.isChecked())

    def _attach(self, engine: Engine) -> None:
        info = engine.info
        self.setVisible(not info.live and info.frame_count != 1)
        for control in self._controls:
            control.setEnabled(not info.live)
        self.slider.setRange(0, round(1000 * (info.duration_s or 0)))
        self.slider.setSingleStep(1000)
        self.loop.setChecked(
            self._player.spec == "demo" or bool(self._context.settings.value("loop", False, bool))
        )
        engine.capture.loop = engine.live and self.loop.isChecked()

    def _refresh(self) -> None:
        engine, scene = self._player.engine, self._context.view.scene
        if engine is None or scene is None or engine.info.live:
            return
        playing = not (engine.capture.paused or engine.capture.at_end)
        if playing != self._playing:
            self._playing = playing
            self.play.setIcon(self._icons[playing])
        if not self.slider.isSliderDown():
            self.slider.setValue(round(1000 * scene.frame.time_s))
        self._time.setText(f"{clock(scene.frame.time_s)} / {clock(engine.info.duration_s or 0)}")
