"""Shows where OSC is going, in the status bar, and lets the user change it."""

from PySide6.QtWidgets import QInputDialog, QToolButton

from app.widgets import action
from app.window.context import FeatureContext
from app.window.player import Player
from pipeline.engine.engine import Engine
from pipeline.outputs.osc import OscSender
from pipeline.text import parse_address

_SUGGESTED = "127.0.0.1:9000"


class OscControl:
    """The last address is offered again, but nothing is sent until the user asks."""

    def __init__(self, context: FeatureContext, player: Player) -> None:
        self._context, self._player = context, player
        self._sender: OscSender | None = None
        self._changes = 0
        self.ask = action(context.window, "Send OSC to…", self._ask)
        self.button = QToolButton(autoRaise=True)
        self.button.setToolTip("Choose where events are sent as OSC messages")
        self.button.clicked.connect(self._ask)
        self.dialog = QInputDialog(context.window)
        self.dialog.setWindowTitle("Send OSC")
        self.dialog.setLabelText("HOST:PORT of the program that listens. Leave it empty to send nothing.")
        self.dialog.textValueSelected.connect(self._choose)
        context.window.statusBar().addPermanentWidget(self.button)
        player.attaching.connect(self._attach)
        player.closing.connect(self._detach)
        self._use(None if context.request.osc is None else OscSender(*context.request.osc))

    def close(self) -> None:
        self._changes += 1
        self._use(None)

    def _ask(self) -> None:
        last = str(self._context.settings.value("osc", _SUGGESTED))
        self.dialog.setTextValue(self._sender.name if self._sender else last)
        self.dialog.open()

    def _choose(self, text: str) -> None:
        if not text.strip():
            self.close()
            return
        try:
            address = parse_address(text)
        except ValueError as error:
            self._context.say("error", f"OSC: {error}.")
            return
        self._changes += 1
        change = self._changes

        def found(sender: OscSender) -> None:
            if change != self._changes:
                sender.close()
                return
            self._context.settings.setValue("osc", sender.name)
            self._use(sender)

        # Looking up a host's name may take seconds.
        self._player.background.run(
            lambda: OscSender(*address), found, lambda message: self._context.say("error", message)
        )

    def _use(self, sender: OscSender | None) -> None:
        if self._sender is not None:
            self._sender.close()
        self._sender = sender
        self.button.setText("OSC off" if sender is None else f"OSC to {sender.name}".replace("&", "&&"))
        if sender is not None:
            if self._player.engine is not None:
                sender.attach(self._player.engine)
            sender.start()

    def _attach(self, engine: Engine) -> None:
        if self._sender is not None:
            self._sender.attach(engine)

    def _detach(self) -> None:
        if self._sender is not None:
            self._sender.detach()
