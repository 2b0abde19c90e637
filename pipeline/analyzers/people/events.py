"""The people model's event."""

from collections.abc import Iterator
from typing import ClassVar, Self

from msgspec import Struct

from pipeline.events import Box, Event, OscMessage, Row, Scale, osc_floats

Triple = tuple[float, float, float]
PALM = [0, 5, 9, 13, 17]  # among a hand's points: the wrist and the four knuckles


class Hand(Struct, frozen=True, kw_only=True):
    side: str  # the person's own: left or right
    points: tuple[Triple, ...]  # 21 of x, y and z, in pixels
    pose: str | None
    pinch: float

    @property
    def xy(self) -> tuple[float, float]:
        """The middle of the palm, which stays put when the fingers move."""
        x, y = (sum(self.points[i][axis] for i in PALM) / len(PALM) for axis in (0, 1))
        return x, y


class Person(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: int
    xyxy: tuple[int, int, int, int]
    face_xyxy: tuple[int, int, int, int] | None = None
    distance_m: float | None = None
    body: tuple[Triple, ...] | None = None  # 33 of x, y and visibility
    hands: tuple[Hand, ...] = ()

    def hand(self, side: str) -> Hand | None:
        return next((hand for hand in self.hands if hand.side == side), None)


class PeopleEvent(Event, frozen=True, kw_only=True, tag="people"):
    lane: ClassVar[str | None] = "People"
    columns: ClassVar[tuple[str, ...]] = ("left_pose", "left_pinch", "right_pose", "right_pinch")

    people: tuple[Person, ...]  # nearest first

    @property
    def present(self) -> bool:
        return bool(self.people)

    def gone(self) -> Self | None:
        return type(self)(frame=self.frame, time=self.time, people=()) if self.people else None

    def osc(self, scale: Scale) -> Iterator[OscMessage]:
        yield "/kinesight/people", [len(self.people), sum(len(person.hands) for person in self.people)]
        for person in self.people:
            yield "/kinesight/person", [person.id, *scale.box(person.xyxy), *osc_floats(person.distance_m)]
            if person.body is not None:
                yield "/kinesight/body", [person.id, *_flat(person.body, scale, 1)]
            for hand in person.hands:
                whose: list[int | float | str] = [person.id, hand.side]
                yield "/kinesight/hand", [*whose, *scale.point(hand.xy), hand.pose or "", float(hand.pinch)]
                yield "/kinesight/hand/points", [*whose, *_flat(hand.points, scale, scale.width)]

    def rows(self) -> list[Row]:
        """A frame with nobody keeps a row, which tells it from one that was not analysed."""
        row = {"type": self.type_name(), "frame": self.frame, "time": self.time, "file": self.file}
        return [
            row
            | {"id": person.id, "xyxy": person.xyxy, "distance_m": person.distance_m}
            | {f"{hand.side}_pose": hand.pose for hand in person.hands}
            | {f"{hand.side}_pinch": hand.pinch for hand in person.hands}
            for person in self.people
        ] or [row]

    def boxes(self) -> Iterator[Box]:
        for person in self.people:
            if person.body is not None:
                yield Box("body", person.xyxy, 1.0, tracked=True, id=person.id)


def _flat(points: tuple[Triple, ...], scale: Scale, third_unit: float) -> list[float]:
    return [value for x, y, third in points for value in (*scale.point((x, y)), third / third_unit)]
