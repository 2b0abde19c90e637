"""Sends events as Open Sound Control messages. Addresses are fixed; users' labels travel as arguments."""

import socket
from collections.abc import Iterator
from dataclasses import dataclass

from pythonosc.udp_client import SimpleUDPClient

from pipeline.engine import Engine
from pipeline.errors import KinesightError
from pipeline.events import CrossingEvent, Event, FaceEvent, GesturerEvent, SignEvent, VehiclesEvent
from pipeline.frame import XYXY, Result
from pipeline.notice import Notice

Message = tuple[str, list[int | float | str]]


@dataclass(frozen=True, slots=True)
class _Scale:
    """Turns pixels into shares of the frame, which a patch can use with any camera."""

    width: int
    height: int

    def point(self, xy: tuple[float, float] | None) -> list[float]:
        return [0.0, 0.0] if xy is None else [xy[0] / self.width, xy[1] / self.height]

    def box(self, xyxy: XYXY | None) -> list[float]:
        x1, y1, x2, y2 = xyxy or (0, 0, 0, 0)
        return self.point(((x1 + x2) / 2, (y1 + y2) / 2)) + self.point((x2 - x1, y2 - y1))


def messages(event: Event, size_wh: tuple[int, int]) -> Iterator[Message]:
    scale = _Scale(*size_wh)
    match event:
        case FaceEvent():
            rest = _floats(event.confidence, event.distance_m)
            yield "/kinesight/face", [int(event.state == "tracked"), *scale.box(event.xyxy), *rest]
        case GesturerEvent():
            rest = _floats(event.confidence, event.distance_m)
            yield "/kinesight/gesturer", [int(event.active), *scale.point(event.xy), *rest]
        case SignEvent():
            yield "/kinesight/sign", [event.label or "", *_floats(event.confidence)]
        case VehiclesEvent():
            yield "/kinesight/vehicles", [len(event.objects)]
            for found in event.objects:
                number, rest = -1 if found.id is None else found.id, _floats(found.score, found.speed_kmh)
                box = _Scale(*found.mask.size[::-1]).box(found.xyxy)  # photos in one folder differ in size
                yield "/kinesight/vehicle", [number, found.label, *box, *rest]
        case CrossingEvent():
            yield "/kinesight/crossing", [event.line, event.id, event.label, event.direction]


def _floats(*values: float | None) -> list[float]:
    return [float(value or 0) for value in values]


class OscSender:
    def __init__(self, host: str, port: int) -> None:
        try:
            # Receivers mostly listen on IPv4 alone, while "localhost" may resolve to IPv6 first.
            found = sorted(socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM), key=lambda row: row[0])
        except (socket.gaierror, UnicodeError) as error:
            raise KinesightError(f"the OSC host {host} cannot be found. Check --osc HOST:PORT.") from error
        self._client = SimpleUDPClient(str(found[0][4][0]), port, allow_broadcast=True)
        self._name = f"{host}:{port}"
        self._failed = False

    def attach(self, engine: Engine) -> None:
        def send(_: str, result: Result) -> None:
            frame = engine.ring.latest
            try:
                for event in result.events:
                    for address, arguments in messages(event, (frame or engine.info).size_wh):
                        self._client.send_message(address, arguments)
            except OSError as error:
                if not self._failed:
                    engine.on_notice(Notice("warning", f"OSC to {self._name} failed: {error.strerror}."))
                self._failed = True

        engine.on_result.add(send)
