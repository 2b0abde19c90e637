"""The tick boxes that choose which classes the vehicle model reports."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

_COLUMNS = 3


class ClassChoice(QWidget):
    chosen = Signal(tuple)

    def __init__(self) -> None:
        super().__init__()
        self.boxes: dict[str, QCheckBox] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)

    def show_classes(self, labels: Sequence[str], chosen: Sequence[str]) -> None:
        if list(self.boxes) != list(labels):
            for box in self.boxes.values():
                box.deleteLater()
            # Qt takes a single & for a shortcut.
            self.boxes = {name: QCheckBox(name.capitalize().replace("&", "&&")) for name in labels}
            for number, box in enumerate(self.boxes.values()):
                self._grid.addWidget(box, *divmod(number, _COLUMNS))
                box.clicked.connect(self._tell)
        for name, box in self.boxes.items():
            box.setChecked(name in chosen)
            box.setEnabled(list(chosen) != [name])  # one class must stay

    def _tell(self) -> None:
        self.chosen.emit(tuple(name for name, box in self.boxes.items() if box.isChecked()))
