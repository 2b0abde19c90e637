"""The list in which counted vehicles are looked over and corrected."""

from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, QEvent, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QIcon, QKeyEvent, QKeySequence, QPainter, QPixmap
from PySide6.QtWidgets import QHBoxLayout, QListView, QMenu, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from app.features.vehicles.dialogs import ask_missed
from app.features.vehicles.study import OpenStudy
from app.overlay.canvas import Canvas
from app.theme import ACCENT, MUTED, RAISED, WARNING
from app.widgets import button, label
from app.window.context import FeatureContext
from pipeline.text import clock
from pipeline.traffic.counts import Counts, RoadUser, clip_at
from pipeline.traffic.review import addition, amendment, moment_s
from pipeline.traffic.study import Study
from pipeline.traffic.tables import when

Index = QModelIndex | QPersistentModelIndex

_THUMBNAIL = QSize(64, 52)
_NO_PARENT = QModelIndex()


def _identity(user: RoadUser) -> object:
    return user.journey.tracks[0] if user.journey else user.addition


class _Model(QAbstractListModel):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[tuple[RoadUser, str]] = []

    def show(self, study: Study | None, counts: Counts | None, rows: list[tuple[RoadUser, str]]) -> None:
        self.beginResetModel()
        self._study, self._counts, self.rows, self._icons = study, counts, rows, dict[int, QIcon]()
        self.endResetModel()

    def rowCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        user, why = self.rows[index.row()]
        if role == Qt.ItemDataRole.DisplayRole and self._counts is not None:
            at = when(self._counts, moment_s(user))
            time = f"{at:%H:%M:%S}" if isinstance(at, datetime) else clock(max(0.0, at))
            ways = " → ".join(f"{c.line.title} {c.line.way(c.direction)}" for c in user.crossings)
            note = (user.correction or why).capitalize()
            return f"{time}  {user.label.capitalize()}\n{ways or 'In a zone'}\n{note}"
        if role == Qt.ItemDataRole.ForegroundRole:
            return MUTED if user.deleted else ACCENT if user.correction else WARNING if why else None
        if role == Qt.ItemDataRole.DecorationRole:
            return self._icons.get(index.row()) or self._icons.setdefault(index.row(), self._icon(user))
        return None

    def _icon(self, user: RoadUser) -> QIcon:
        plate, picture = QPixmap(_THUMBNAIL * 2), QPixmap()
        plate.fill(RAISED)
        if (
            self._study
            and user.journey
            and picture.loadFromData(self._study.thumbnail(user.journey.tracks) or b"")
        ):
            picture = picture.scaled(
                plate.size(), Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
            )
            with QPainter(plate) as painter:
                painter.setOpacity(0.3 if user.deleted else 1.0)
                painter.drawPixmap(plate.rect().center() - picture.rect().center(), picture)
        made = QIcon(plate)
        made.addPixmap(plate, QIcon.Mode.Selected)
        return made


class _List(QListView):
    """While it has the focus, its keys outrank the window's."""

    def __init__(self, review: "Review") -> None:
        super().__init__(uniformItemSizes=True)
        self.setIconSize(_THUMBNAIL)
        self.setMinimumHeight(120)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._review = review

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and (command := self._command(event)):
            event.accept()
            if event.type() is QEvent.Type.KeyPress:
                command()
            return True
        return super().event(event)

    def _command(self, event: QKeyEvent) -> Any:
        review, number = self._review, event.key() - Qt.Key.Key_1
        if event.matches(QKeySequence.StandardKey.Undo):
            return review.undo
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            return None
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            return review.delete
        return (
            partial(review.reclassify, review.labels[number])
            if 0 <= number < len(review.labels[:9])
            else None
        )


class Review(QWidget):
    def __init__(self, context: FeatureContext, study: OpenStudy) -> None:
        super().__init__()
        self._context, self._study = context, study
        self.labels: tuple[str, ...] = ()
        self._model, self.list = _Model(), _List(self)
        self.list.setModel(self._model)
        self.list.clicked.connect(self._show_moment)
        self.list.selectionModel().currentChanged.connect(self._moved)
        self._refilling = False
        self._keys = label(role="muted", wrap=True)
        self._delete, self._class = button("Delete", self.delete), QPushButton("Class")
        self._class.setMenu(QMenu(self))
        self._add, self._undo = button("Add…", self._add_missed), button("Undo", self.undo)
        self._add.setToolTip("Count a missed vehicle at the moment that is on show")
        row, column = QHBoxLayout(), QVBoxLayout(self)
        for each in (self._delete, self._class, self._add, self._undo):
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            each.setMinimumWidth(60)
            row.addWidget(each)
        column.setContentsMargins(0, 6, 0, 0)
        column.addWidget(self.list, 1)
        column.addWidget(self._keys)
        column.addLayout(row)
        context.view.decorations.append(self._paint)

    @property
    def chosen(self) -> RoadUser | None:
        row = self.list.currentIndex().row()
        return self._model.rows[row][0] if 0 <= row < len(self._model.rows) else None

    def refill(self) -> None:
        counted, desk, chosen = self._study.counted, self._study.desk, self.chosen
        rows, scrolled = counted.review if counted else [], self.list.verticalScrollBar().value()
        if rows is self._model.rows:
            return
        self._refilling = True
        self._model.show(desk.study if desk else None, counted.counts if counted else None, rows)
        for row, (user, _) in enumerate(rows if chosen else ()):
            if chosen and _identity(user) == _identity(chosen):
                self.list.setCurrentIndex(self._model.index(row))
        self.list.doItemsLayout()
        self.list.verticalScrollBar().setValue(scrolled)
        self._refilling = False
        if counted and counted.counts.camera.labels != self.labels:
            self.labels = counted.counts.camera.labels
            keys = ", ".join(f"{key}\u00a0{name}" for key, name in enumerate(self.labels[:9], 1))
            self._keys.setText(f"Keys: Del, {keys}")
            self._class.menu().clear()
            for name in self.labels:
                self._class.menu().addAction(
                    name.capitalize().replace("&", "&&"), partial(self.reclassify, name)
                )
        self._add.setEnabled(bool(self._study.site.lines))
        self._undo.setEnabled(bool(counted and counted.counts.corrections))
        self._moved()

    def delete(self) -> None:
        """Or brings it back."""
        if user := self.chosen:
            self.reclassify(user.label if user.deleted else None)

    def reclassify(self, name: str | None) -> None:
        if (user := self.chosen) and (desk := self._study.desk) and (user.deleted or name != user.label):
            desk.submit(lambda: desk.study.correct(amendment(desk.camera, user, name)))

    def undo(self) -> None:
        if (desk := self._study.desk) is not None:
            desk.submit(lambda: desk.study.take_back(max(desk.study.corrections(desk.camera), default=0)))

    def _add_missed(self) -> None:
        desk, counted, time_s = self._study.desk, self._study.counted, self._study.now_s()
        if desk is None or counted is None or time_s is None:
            self._context.say("info", "Show the moment in the video first.")
        elif missed := ask_missed(self, self._study.site.lines, counted.counts.classes):
            desk.submit(lambda: desk.study.correct(addition(desk.camera, time_s, *missed)))

    def _moved(self) -> None:
        user = self.chosen
        self._delete.setText("Restore" if user and user.deleted else "Delete")
        self._delete.setEnabled(user is not None)
        self._class.setEnabled(user is not None)
        if not self._refilling and self.sender() is self.list.selectionModel():
            self._show_moment()

    def _show_moment(self) -> None:
        if (user := self.chosen) and (desk := self._study.desk):
            clip = clip_at(desk.camera, time_s := moment_s(user))
            self._study.show_moment(clip, time_s - clip.start_s)

    def _paint(self, canvas: Canvas) -> None:
        user, time_s, scene = self.chosen, self._study.now_s(), self._context.view.scene
        if not (self.isVisible() and user and user.journey and scene) or time_s is None:
            return
        journey = user.journey
        if journey.path[0][0] - 0.1 <= time_s <= journey.path[-1][0] + 0.1:
            box = journey.box_at(time_s) / (journey.size_wh * 2) * (scene.frame.size_wh * 2)
            canvas.box((box + np.array([-4, -4, 4, 4])).tolist(), WARNING, 3.0)
