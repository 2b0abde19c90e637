"""Messages in the window. They lie over the picture, so that it never moves, and block nothing."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QToolButton, QWidget

from app.theme import ACCENT, ERROR, RAISED, WARNING, icon
from app.widgets import label, sentence
from app.window.context import Offer

_COLORS = {"info": ACCENT, "warning": WARNING, "error": ERROR}
_INFO_MS = 5000
_MAX_WIDTH = 640


class Banner(QFrame):
    """Good news goes by itself. A warning or an error stays until it is closed or replaced."""

    def __init__(self, view: QWidget) -> None:
        super().__init__(view)
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.button = QPushButton()
        self.button.clicked.connect(self._accept)
        self._view = view
        self._offered: Callable[[], object] | None = None
        self._timer = QTimer(self, singleShot=True, interval=_INFO_MS)
        self._timer.timeout.connect(self.hide)
        close = QToolButton()
        close.setIcon(icon("close"))
        close.setAccessibleName("Close the message")
        close.clicked.connect(self.hide)
        layout = QHBoxLayout(self)
        layout.addWidget(self.message, 1)
        layout.addWidget(self.button)
        layout.addWidget(close)
        self.setCursor(Qt.CursorShape.ArrowCursor)
        view.installEventFilter(self)
        self.hide()

    def say(self, level: str, text: str, offer: Offer | None = None) -> None:
        self.setStyleSheet(
            f"Banner {{ background: {RAISED.name()}; border-radius: 6px;"
            f" border-left: 4px solid {_COLORS[level].name()}; }}"
        )
        self.message.setText(sentence(text))
        title, self._offered = offer or ("", None)
        self.button.setText(title)
        self.button.setVisible(offer is not None)
        self.show()
        self._place()
        if level == "info" and offer is None:
            self._timer.start()
        else:
            self._timer.stop()

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Resize:
            self._place()
        return False

    def _place(self) -> None:
        width = min(_MAX_WIDTH, self._view.width() - 24)
        self.setGeometry((self._view.width() - width) // 2, 12, width, max(44, self.heightForWidth(width)))

    def _accept(self) -> None:
        if self._offered is not None:
            self._offered()
