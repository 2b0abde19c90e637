import threading
from contextlib import closing

import pytest
from pythonosc.osc_bundle import OscBundle

from pipeline.analyzers.face.events import FaceEvent
from pipeline.analyzers.people.events import Hand, PeopleEvent, Person
from pipeline.engine.engine import Engine
from pipeline.events import STOP_MODEL, Scale
from pipeline.frame import Result
from pipeline.model.analyzer import Analyzer
from pipeline.options import Options
from pipeline.outputs.osc import OscSender, packets
from pipeline.sources.base import Disconnected, SourceError
from pipeline.text import parse_address
from tests.models import spec_of
from tests.pipeline.sessions.scripted import Scripted, Traffic, steady
from tests.waiting import wait_until


def test_each_result_is_scaled_by_its_own_frame_when_a_larger_one_is_already_read(osc_inbox):
    host, port = osc_inbox.address.split(":")
    source = Scripted(steady(4), lambda number: (400, 300) if number else (200, 100))
    with Engine(source, Options()) as engine:
        engine.enable(spec_of(Traffic))
        OscSender(host, int(port)).attach(engine)
        engine.start()
        wait_until(lambda: len(osc_inbox.take()) == 6)
    buses = [arguments[2:6] for _, arguments in osc_inbox.take() if "bus" in arguments]
    assert buses == [pytest.approx([0.1, 0.2, 0.2, 0.2]), pytest.approx([23 / 400, 20 / 300, 0.1, 20 / 300])]


def somebody(number):
    hands = tuple(
        Hand(side=side, points=((40.0, 30.0, -16.0),) * 21, pose="thumb_down", pinch=0.25)
        for side in ("left", "right")
    )
    return Person(id=number, xyxy=(0, 0, 80, 60), distance_m=2.0, body=((80.0, 60.0, 0.5),) * 33, hands=hands)


class Seeing(Analyzer):
    name = "seeing"

    def load(self):
        pass

    def reset(self):
        pass

    def process(self, frame, upstream):
        face = FaceEvent(**frame.stamp(), state="tracked", xyxy=(0, 0, 80, 60))
        return Result.of(frame, face, PeopleEvent(**frame.stamp(), people=(somebody(7),)))


class Unpluggable(Scripted):
    def __init__(self):
        self.unplugged = threading.Event()
        super().__init__(steady(3000, fps=10), live=True)

    def open(self):
        if self.unplugged.is_set():
            raise SourceError("no camera.")
        super().open()

    def read(self):
        if self.unplugged.is_set():
            raise Disconnected("the camera is unplugged.")
        return super().read()


GONE = [("/kinesight/face", [0, 0, 0, 0, 0, 0, 0]), ("/kinesight/people", [0, 0])]


@pytest.fixture
def watched(osc_inbox):
    with (
        Engine(Unpluggable(), Options()) as engine,
        closing(OscSender(*parse_address(osc_inbox.address))) as sender,
    ):
        engine.enable(spec_of(Seeing))
        sender.attach(engine)
        sender.start()
        engine.start()
        wait_until(lambda: osc_inbox.take() and osc_inbox.statuses[-1][0] == 1)
        yield engine


def test_a_frames_messages_come_in_one_bundle_in_shares_of_the_frame(watched, osc_inbox):
    bundle = next(OscBundle(packet) for packet in osc_inbox.packets if OscBundle.dgram_is_bundle(packet))
    messages = [(message.address, message.params) for message in bundle]
    assert messages[1:5] == [
        ("/kinesight/people", [1, 2]),
        ("/kinesight/person", [7, 0.25, 0.25, 0.5, 0.5, 2.0]),
        ("/kinesight/body", [7, *[0.5, 0.5, 0.5] * 33]),
        ("/kinesight/hand", [7, "left", 0.25, 0.25, "thumb_down", 0.25]),
    ]
    assert messages[-1] == ("/kinesight/hand/points", [7, "right", *[0.25, 0.25, pytest.approx(-0.1)] * 21])


def test_a_lost_camera_reports_everyone_gone_and_keeps_saying_so_until_it_is_back(watched, osc_inbox):
    watched.source.unplugged.set()
    wait_until(lambda: osc_inbox.take()[-2:] == GONE and osc_inbox.statuses[-2:] == [[0, 0], [0, 0]])
    watched.source.unplugged.clear()
    wait_until(lambda: osc_inbox.take()[-2:] != GONE and osc_inbox.statuses[-1][0] == 1)


def test_a_model_that_is_switched_off_reports_everyone_gone(watched, osc_inbox):
    watched.disable("seeing")
    watched.announce(STOP_MODEL, "seeing")
    wait_until(lambda: osc_inbox.take()[-2:] == GONE)
    assert osc_inbox.statuses[-1][0] == 1


@pytest.mark.parametrize(("people", "bundles"), [(6, 1), (20, 4)])
def test_six_people_fit_one_datagram_and_more_messages_are_split_with_none_lost(people, bundles):
    messages = list(PeopleEvent(frame=0, time=0, people=tuple(map(somebody, range(people)))).osc(Scale(1, 1)))
    sent = list(packets(messages))
    assert len(sent) == bundles and max(bundle.size for bundle in sent) <= 9216
    assert [message.address for bundle in sent for message in bundle] == [address for address, _ in messages]
