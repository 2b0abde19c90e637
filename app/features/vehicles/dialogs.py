"""The vehicles panel's small forms."""

from collections.abc import Sequence

from msgspec.structs import replace
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from app.widgets import label
from pipeline.traffic.crossings import DIRECTIONS, Direction
from pipeline.traffic.site import MAX_NAME, CountLine, Shape


def _form(parent: QWidget, title: str, hint: str, fields: dict[str, QWidget]) -> QDialog:
    """The fields last only as long as the dialog is held."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setMinimumWidth(360)
    form = QFormLayout(dialog)
    if hint:
        form.addRow(label(hint, "muted", wrap=True))
    for text, field in fields.items():
        form.addRow(text, field)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    form.addRow(buttons)
    return dialog


def ask_names(parent: QWidget, shape: Shape) -> Shape | None:
    def field(text: str, example: str) -> QLineEdit:
        made = QLineEdit(text, maxLength=MAX_NAME, placeholderText=example)
        made.selectAll()
        return made

    titles = {"name": "Name"}
    if isinstance(shape, CountLine):
        titles |= {"in_name": "With the arrow", "out_name": "Against it"}
    fields = {key: field(getattr(shape, key), key.removesuffix("_name")) for key in titles}
    dialog = _form(parent, "Name it", "", {titles[key]: made for key, made in fields.items()})
    if not dialog.exec():
        return None
    names = {key: " ".join(made.text().split()) for key, made in fields.items()}
    return replace(shape, **(names | {"name": names["name"] or shape.name}))


def ask_missed(
    parent: QWidget, lines: Sequence[CountLine], classes: Sequence[str]
) -> tuple[CountLine, Direction, str] | None:
    ways = [(line, direction) for line in lines for direction in DIRECTIONS]
    way, kind = QComboBox(), QComboBox()
    way.addItems([f"{line.title}, {line.way(direction)}" for line, direction in ways])
    kind.addItems(list(classes))
    hint = "It is counted at the moment that is on show."
    dialog = _form(parent, "Add a missed vehicle", hint, {"Crossing": way, "Class": kind})
    if not dialog.exec():
        return None
    return *ways[way.currentIndex()], kind.currentText()
