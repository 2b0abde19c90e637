import math

import numpy as np
import pytest

from pipeline.analyzers.gesturer.analyzer import GesturerAnalyzer
from pipeline.analyzers.people.events import Hand, PeopleEvent, Person
from pipeline.frame import Frame, Result
from pipeline.options import Options
from pipeline.sources.base import SourceInfo

FPS = 30


def person(number, hand_xy, elbow_y=150, pose=None, facing=1, aside=0):
    """Shoulders 100 wide at height 100, and hips at 250. The right hand's x is from the neck."""
    x, body = 300 * number + aside, np.zeros((33, 3))
    for index, (dx, y) in {
        11: (50, 100),
        12: (-50, 100),
        23: (35, 250),
        24: (-35, 250),
        14: (-70, elbow_y),
    }.items():
        body[index] = x + facing * dx, y, 1
    hand = Hand(side="right", points=((x + hand_xy[0], hand_xy[1], 0),) * 21, pose=pose, pinch=0)
    return Person(id=number, xyxy=(x - 140, 0, x + 140, 400), body=tuple(map(tuple, body)), hands=(hand,))


def waving(number, time_s, y=60, **how):
    return person(number, (-90 + 30 * math.sin(12 * time_s), y), **how)


def resting(number):
    return person(number, (-70, 270), pose="palm")


def marks(people_at, duration_s):
    analyzer = GesturerAnalyzer(SourceInfo("webcam", "webcam", (900, 400), FPS), Options())
    analyzer.load()
    events = []
    for frame in (Frame(i, i / FPS, np.zeros((1, 1, 3), np.uint8)) for i in range(round(duration_s * FPS))):
        people = Result.of(frame, PeopleEvent(**frame.stamp(), people=people_at(frame.time_s)))
        events.append(analyzer.process(frame, {"people": people}).events[0])
    return [event.person for event in events]


@pytest.mark.parametrize(
    ("doing", "marked"),
    [
        (lambda t: waving(1, t), True),
        (lambda t: person(1, (-90, 60), pose="palm"), True),
        (lambda t: resting(1), False),
        (lambda t: person(1, (0, 70), pose="fist"), False),
        (lambda t: waving(1, t, y=220, elbow_y=180), False),
        (lambda t: waving(1, t, facing=-1), False),
        (lambda t: waving(1, t, aside=-200 * t), False),
    ],
    ids=["waves", "holds up a palm", "stands", "leans on a fist", "handles things", "faces away", "walks by"],
)
def test_only_a_raised_hand_that_moves_or_holds_a_pose_is_marked(doing, marked):
    seen = marks(lambda time_s: (doing(time_s), resting(2)), 2)
    assert set(seen[FPS // 3 if marked else FPS :]) == {1 if marked else None}


def test_the_first_to_gesture_keeps_the_mark_until_they_stop():
    seen = marks(lambda t: (waving(1, t) if t < 2 else resting(1), waving(2, t) if t > 1 else resting(2)), 3)
    assert set(seen[10:68]) == {1} and set(seen[71:]) == {2}


def test_the_mark_outlasts_a_blink_and_goes_when_the_person_does():
    seen = marks(lambda t: () if 1 < t < 1.15 or t > 2 else (waving(1, t),), 3)
    assert set(seen[10:60]) == {1} and set(seen[72:]) == {None}
