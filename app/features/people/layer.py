"""Draws each person's skeleton and number, and the pose of a hand that they hold up."""

from collections.abc import Sequence

from app.features.people.skeleton import draw_body, draw_hand
from app.features.people.words import color_of, name_of, pose_text
from app.overlay.canvas import Canvas, Layer
from app.theme import faded
from pipeline.analyzers.people.events import Hand, PeopleEvent, Person, Triple
from pipeline.analyzers.people.person import HIPS, SHOULDERS
from pipeline.events import XYXY
from pipeline.frame import Frame, Result

_STALE_S = 0.5
_BELOW_SHOULDERS = 0.5  # of their width


class PeopleLayer(Layer):
    def paint(self, canvas: Canvas, frame: Frame, result: Result) -> None:
        event = result.event(PeopleEvent)
        if event is None or frame.time_s - result.time_s > _STALE_S:
            return
        for person in reversed(event.people):
            color = color_of(person)
            if person.face_xyxy is not None:
                canvas.box(person.face_xyxy, faded(color, 0.6), 1.2)
            if person.body is not None:
                draw_body(canvas, person.body, color)
                canvas.tag(name_of(person), _chest(person.body, person.xyxy), color)
            for hand in person.hands:
                draw_hand(canvas, hand.points, color)
                if hand.pose is not None and not _hangs(hand, person):
                    canvas.tag(pose_text(hand.pose), _box(hand), color)


def _chest(body: Sequence[Triple], xyxy: XYXY) -> XYXY:
    """Where their name goes, since other models' labels are above the head."""
    (x1, y1, _), (x2, y2, _) = (body[i] for i in SHOULDERS)
    y = min(max(y1, y2) + _BELOW_SHOULDERS * abs(x2 - x1), xyxy[3])
    return x1, y, x2, y


def _hangs(hand: Hand, person: Person) -> bool:
    """Whether it is in the lowest quarter of the trunk, or below, where its pose means nothing."""
    body = person.body
    return body is not None and hand.xy[1] > 0.25 * body[SHOULDERS[0]][1] + 0.75 * body[HIPS[0]][1]


def _box(hand: Hand) -> XYXY:
    xs, ys, _ = zip(*hand.points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)
