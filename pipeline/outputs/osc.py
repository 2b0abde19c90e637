"""Sends events as Open Sound Control messages."""

import socket

from pythonosc.udp_client import SimpleUDPClient

from pipeline.engine.engine import Engine
from pipeline.errors import KinesightError
from pipeline.events import Scale
from pipeline.frame import Published
from pipeline.notice import Notice


class OscSender:
    def __init__(self, host: str, port: int) -> None:
        try:
            # Receivers mostly listen on IPv4 alone, while "localhost" may resolve to IPv6 first.
            found = sorted(socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM), key=lambda row: row[0])
        except (socket.gaierror, UnicodeError) as error:
            raise KinesightError(f"the OSC host {host} cannot be found. Check --osc HOST:PORT.") from error
        self._client = SimpleUDPClient(str(found[0][4][0]), port, allow_broadcast=True)
        self._name = f"{host}:{port}"

    def attach(self, engine: Engine) -> None:
        """Sends that run's results. A network that is down gets one warning, and may come back."""
        warned = False

        def send(published: Published) -> None:
            nonlocal warned
            scale = Scale(*(published.result.size_wh or engine.info.size_wh))
            try:
                for event in published.result.events:
                    for address, arguments in event.osc(scale):
                        self._client.send_message(address, arguments)
            except OSError as error:
                if not warned:
                    engine.notify(Notice("warning", f"OSC to {self._name} failed: {error.strerror}."))
                warned = True

        engine.results.subscribe("OSC", send)
