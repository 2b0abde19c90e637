"""How people and poses are named and coloured, in the overlay and the panel alike."""

from PySide6.QtGui import QColor

from pipeline.analyzers.people.events import Person
from pipeline.analyzers.people.spec import PEOPLE

_COLORS = (PEOPLE.color, "#ffe066", "#7ee0ff", "#a6f07a", "#b8a6ff", "#ffb38a")


def color_of(person: Person) -> QColor:
    return QColor(_COLORS[(person.id - 1) % len(_COLORS)])


def name_of(person: Person) -> str:
    return f"Person {person.id}" + (f" · {person.distance_m:.1f} m" if person.distance_m else "")


def pose_text(pose: str) -> str:
    return "OK" if pose == "ok" else pose.replace("_", " ").capitalize()
