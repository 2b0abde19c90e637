"""The people panel: who is in view, and each hand's pose and pinch."""

from PySide6.QtWidgets import QGridLayout, QProgressBar, QWidget

from app.features.people.words import color_of, name_of, pose_text
from app.widgets import label
from app.window.context import FeatureContext
from app.window.panel import ModelPanel
from pipeline.analyzers.people.events import PeopleEvent, Person
from pipeline.analyzers.people.person import SIDES
from pipeline.analyzers.people.settings import SETTINGS
from pipeline.frame import Result
from pipeline.model.spec import ModelSpec
from pipeline.sources.base import SourceInfo


class PersonRow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title = label()
        self.poses = {side: label() for side in SIDES}
        self.pinches = {side: QProgressBar(maximum=100, textVisible=False) for side in SIDES}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 4, 0, 0)
        grid.setVerticalSpacing(2)
        grid.addWidget(self.title, 0, 0, 1, 2)
        for column, side in enumerate(SIDES):
            self.pinches[side].setFixedHeight(5)
            grid.addWidget(self.poses[side], 1, column)
            grid.addWidget(self.pinches[side], 2, column)
            grid.setColumnStretch(column, 1)

    def show_person(self, person: Person) -> None:
        self.title.setText(name_of(person))
        if (style := f"color: {color_of(person).name()}; font-weight: 600") != self.title.styleSheet():
            self.title.setStyleSheet(style)
        for side in SIDES:
            hand = person.hand(side)
            pose = "not seen" if hand is None else pose_text(hand.pose) if hand.pose else "no pose"
            self.poses[side].setText(f"{side.capitalize()}: {pose}")
            self.poses[side].setEnabled(hand is not None)
            self.pinches[side].setValue(round(100 * hand.pinch) if hand else 0)


class PeoplePanel(ModelPanel):
    def __init__(self, context: FeatureContext, spec: ModelSpec) -> None:
        super().__init__(context, spec)
        self._event: PeopleEvent | None = None
        self.state = label(role="muted", wrap=True)
        self.rows = [PersonRow() for _ in range(SETTINGS.max_people)]
        self.body.addWidget(self.state)
        for row in self.rows:
            self.body.addWidget(row)
            row.hide()
        self.body.addStretch(1)

    def on_opened(self, info: SourceInfo) -> None:
        self._event = None

    def on_result(self, result: Result) -> None:
        self._event = result.event(PeopleEvent)

    def refresh(self) -> None:
        event = self._event if self.name in self.player.models else None
        people = sorted(event.people, key=lambda person: person.id) if event else []
        self.state.setText(
            "The bars show each hand's pinch." if people else "Nobody is in view" if event else ""
        )
        for index, row in enumerate(self.rows):
            row.setVisible(index < len(people))
        for row, person in zip(self.rows, people, strict=False):
            row.show_person(person)
