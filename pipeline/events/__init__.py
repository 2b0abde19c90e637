"""Events: one JSON object a line, the same on stdout and in a session."""

import msgspec

from pipeline.events.base import ActionEvent, Event
from pipeline.events.face import FaceEvent
from pipeline.events.gesturer import GesturerEvent
from pipeline.events.signs import SignEvent
from pipeline.events.vehicles import CrossingEvent, VehiclesEvent

AnyEvent = FaceEvent | GesturerEvent | SignEvent | VehiclesEvent | CrossingEvent | ActionEvent


def encode_line(event: Event) -> bytes:
    return msgspec.json.encode(event) + b"\n"
