import pytest

from pipeline.engine.engine import Engine
from pipeline.options import Options
from pipeline.outputs.osc import OscSender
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
