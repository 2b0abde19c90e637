"""The list of a session's labels, where they are edited and deleted."""

from typing import Any

import msgspec
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import (
    QDockWidget,
    QHBoxLayout,
    QHeaderView,
    QTableView,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from app.features.sessions.labeller import Labeller
from app.widgets import action, label
from app.window.context import FeatureContext
from pipeline.sessions.labels import MAX_LABEL_CHARACTERS, Label, LabelBook

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_TITLES = ("Label", "Start (s)", "End (s)")
_ROOT = QModelIndex()


class _Table(QAbstractTableModel):
    edited = Signal(object, int, str)  # a Label, the column, and what was typed

    def __init__(self) -> None:
        super().__init__()
        self.labels: list[Label] = []

    def show(self, labels: list[Label]) -> None:
        self.beginResetModel()
        self.labels = labels
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.labels)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(_TITLES)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        return (
            _TITLES[section]
            if role == Role.DisplayRole and orientation is Qt.Orientation.Horizontal
            else None
        )

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role not in (Role.DisplayRole, Role.EditRole):
            return None
        value = msgspec.structs.astuple(self.labels[index.row()])[index.column()]
        return value if isinstance(value, str) else "" if value is None else f"{value:.3f}"

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        if value != self.data(index):
            self.edited.emit(self.labels[index.row()], index.column(), value)
        return True


class LabelList(QWidget):
    sought = Signal(float)

    def __init__(self, context: FeatureContext, labeller: Labeller) -> None:
        super().__init__()
        self._context, self._labeller = context, labeller
        self._model = _Table()
        self.table = QTableView(showGrid=False, wordWrap=False)
        self.table.setTabKeyNavigation(False)
        self.table.setModel(self._model)
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.table.setEditTriggers(QTableView.EditTrigger.DoubleClicked)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(24)
        self.table.horizontalHeader().setDefaultSectionSize(76)
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._hint = label("Record or open a session to label it.", "muted", wrap=True)
        self.rename = action(context.window, "Rename label", self._rename, "F2")
        self.delete = action(
            context.window, "Delete label", lambda: labeller.change(self._selected(), None), "Del"
        )
        self.undo = action(
            context.window, "Undo label change", lambda: labeller.edit(LabelBook.undo), "Ctrl+Z"
        )
        self.redo = action(
            context.window, "Redo label change", lambda: labeller.edit(LabelBook.redo), "Ctrl+Shift+Z"
        )
        edits = (self.rename, self.delete, self.undo, self.redo)
        self.commands = (
            action(context.window, "Previous label", lambda: self._step(-1), "PgUp"),
            action(context.window, "Next label", lambda: self._step(1), "PgDown"),
            *edits,
        )
        buttons = QHBoxLayout()
        for each in edits:
            each.setIconText(each.text().split()[0])
            buttons.addWidget(button := QToolButton())
            button.setDefaultAction(each)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 6, 12, 4)
        layout.addWidget(self._hint)
        layout.addWidget(self.table, 1)
        layout.addLayout(buttons)
        dock = context.add_dock("labels", "Labels", self)
        if neighbour := context.window.findChild(QDockWidget, "performance"):
            context.window.tabifyDockWidget(neighbour, dock)
            neighbour.raise_()
        # Queued, since the edit resets the table whose editor is still closing.
        self._model.edited.connect(self._edited, Qt.ConnectionType.QueuedConnection)
        self.table.clicked.connect(self._seek)
        self.table.selectionModel().selectionChanged.connect(self._enable)
        labeller.changed.connect(self._refresh)
        labeller.marked.connect(self._select)
        self._refresh()

    def _selected(self) -> Label | None:
        rows = self.table.selectionModel().selectedRows()
        return self._model.labels[rows[0].row()] if rows else None

    def _select(self, chosen: Label | None) -> None:
        if chosen in self._model.labels:
            self.table.selectRow(self._model.labels.index(chosen))

    def _step(self, by: int) -> None:
        if labels := self._model.labels:
            row = self.table.currentIndex().row()
            self.table.selectRow(min(max(0, row + by), len(labels) - 1))
            self._seek()

    def _seek(self) -> None:
        if chosen := self._selected():
            self.sought.emit(chosen.start)

    def _rename(self) -> None:
        self._context.show_panel("labels")
        self.table.edit(self.table.currentIndex().siblingAtColumn(0))

    def _edited(self, old: Label, column: int, text: str) -> None:
        fields, text = msgspec.structs.asdict(old), text.strip()
        try:
            if column == 0:
                fields["label"] = text[:MAX_LABEL_CHARACTERS]
            else:
                moved = (
                    ("start", "end") if column == 1 and old.is_moment else (Label.__struct_fields__[column],)
                )
                fields |= dict.fromkeys(moved, round(float(text.replace(",", ".")), 3))
            new = msgspec.convert(fields, Label)
        except ValueError:
            advice = "A label needs a name, and times in seconds from 0, with its end not before its start."
            self._context.say("warning", f"The label is unchanged. {advice}")
        else:
            self._labeller.change(old, new)

    def _refresh(self) -> None:
        selected, had_labels = self._selected(), bool(self._model.labels)
        self._model.show(self._labeller.labels)
        self._select(selected)
        self._hint.setVisible(self._labeller.book is None)
        self._enable()
        if self._model.labels and not had_labels:
            self._context.show_panel("labels")

    def _enable(self) -> None:
        book = self._labeller.book
        for each in self.commands:
            each.setEnabled(bool(self._model.labels))
        for each in (self.rename, self.delete):
            each.setEnabled(self._selected() is not None)
        self.undo.setEnabled(book is not None and book.can_undo)
        self.redo.setEnabled(book is not None and book.can_redo)
