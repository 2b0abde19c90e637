"""The frame round a panel."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDockWidget, QHBoxLayout, QScrollArea, QToolButton, QWidget

from app.theme import MUTED, icon
from app.widgets import label


class Dock(QDockWidget):
    """Its heading is the handle to drag it by, and may carry a switch."""

    def __init__(self, name: str, title: str, content: QWidget, switch: QWidget | None) -> None:
        super().__init__(title)
        self.setObjectName(name)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setWidget(content)
        scroll.setMinimumWidth(330)
        self.setWidget(scroll)
        hide = QToolButton()
        hide.setIcon(icon("close", MUTED))
        hide.setIconSize(QSize(14, 14))
        hide.setToolTip("Hide this panel. The View menu brings it back.")
        hide.clicked.connect(self.close)
        heading = QWidget()
        row = QHBoxLayout(heading)
        row.setContentsMargins(12, 6, 4, 2)
        row.addWidget(label(title, "heading"), 1)
        if switch is not None:
            row.addWidget(switch)
        row.addWidget(hide)
        self.setTitleBarWidget(heading)
