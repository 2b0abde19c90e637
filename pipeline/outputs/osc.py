"""Sends events as Open Sound Control messages, with a status that tells a quiet room from a dead camera."""

import socket
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from pythonosc.osc_bundle import OscBundle
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message import OscMessage as Message
from pythonosc.osc_message_builder import build_msg
from pythonosc.udp_client import UDPClient

from pipeline.engine.channel import Consumer
from pipeline.engine.engine import Engine
from pipeline.errors import KinesightError
from pipeline.events import ActionEvent, Event, OscMessage, Scale
from pipeline.frame import Published
from pipeline.model import registry
from pipeline.notice import Notice

_STATUS_S, _WATCH_S = 1.0, 0.1
_MAX_BUNDLE_BYTES = 9000  # macOS sends no datagram over 9,216
_SIZE_BYTES = 4  # before each message of a bundle


def packets(messages: Sequence[OscMessage]) -> Iterator[Message | OscBundle]:
    """One message as it is, and several as a bundle, or as few bundles as datagrams allow."""
    built = [build_msg(address, arguments) for address, arguments in messages]
    if len(built) == 1:
        yield built.pop()
    while built:
        bundle, size = OscBundleBuilder(IMMEDIATELY), 0
        while built and (not size or size + built[0].size + _SIZE_BYTES <= _MAX_BUNDLE_BYTES):
            size += built[0].size + _SIZE_BYTES
            bundle.add_content(built.pop(0))
        yield bundle.build()


class OscSender:
    """It sends the status from `start` to `close`, and the results of the run that is attached."""

    def __init__(self, host: str, port: int) -> None:
        try:
            # Receivers mostly listen on IPv4 alone, while "localhost" may resolve to IPv6 first.
            found = sorted(socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM), key=lambda row: row[0])
        except (socket.gaierror, UnicodeError) as error:
            raise KinesightError(f"the OSC host {host} cannot be found. Check the HOST:PORT.") from error
        self._client = UDPClient(str(found[0][4][0]), port, allow_broadcast=True)
        self.name = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        self._engine: Engine | None = None
        self._consumer: Consumer[Published] | None = None
        self._gone: dict[str, list[OscMessage]] = {}  # by model: what says that it sees nothing any more
        self._warned = False
        self._lock, self._closed = threading.RLock(), threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="OSC status", daemon=True)

    def start(self) -> None:
        self._watcher.start()

    def attach(self, engine: Engine) -> None:
        """Sends that run's results. A network that is down gets one warning, and may come back."""
        with self._lock:
            self.detach()
            self._engine, self._warned = engine, False
            self._consumer = engine.results.subscribe("OSC", partial(self._take, engine))

    def detach(self) -> None:
        """The run is over, and all that it saw is reported gone."""
        with self._lock:
            if self._consumer is not None:
                self._consumer.close()
            self._report_gone(list(self._gone))
            self._engine = self._consumer = None

    def close(self) -> None:
        self._closed.set()
        if self._watcher.is_alive():
            self._watcher.join()
            self.detach()
            self._send_status(False)
        self._client.close()

    def _take(self, engine: Engine, published: Published) -> None:
        events, scale = published.result.events, Scale(*(published.result.size_wh or engine.info.size_wh))
        with self._lock:
            if engine is not self._engine:
                return
            self._send(_messages(events, scale))
            if states := [event for event in events if not event.occurrence]:
                self._gone[published.model] = _messages(filter(None, (e.gone() for e in states)), scale)
            self._report_gone(registry.model_stopped(e) for e in events if isinstance(e, ActionEvent))

    def _watch(self) -> None:
        was_alive, due_at = None, 0.0
        while not self._closed.is_set():
            with self._lock:
                engine = self._engine
                alive = engine is not None and engine.capture.is_alive
                # A file that has ended keeps its last picture, and what was seen in it.
                if engine is not None and engine.info.live and not alive:
                    self._report_gone(list(self._gone))
                elif engine is not None:
                    self._report_gone(name for name, worker in engine.workers.items() if worker.failure)
                if alive != was_alive or time.monotonic() >= due_at:
                    self._send_status(alive)
                    was_alive, due_at = alive, time.monotonic() + _STATUS_S - _WATCH_S / 2
            self._closed.wait(_WATCH_S)

    def _send_status(self, alive: bool) -> None:
        fps = self._engine.capture.meter.figures().rate_hz if self._engine and alive else 0.0
        self._send([("/kinesight/status", [int(alive), fps])])

    def _report_gone(self, models: Iterable[str | None]) -> None:
        self._send([message for model in models if model for message in self._gone.pop(model, ())])

    def _send(self, messages: Sequence[OscMessage]) -> None:
        try:
            for packet in packets(messages):
                self._client.send(packet)
        except OSError as error:
            if self._engine is not None and not self._warned:
                self._engine.notify(Notice("warning", f"OSC to {self.name} failed: {error.strerror}."))
                self._warned = True


def _messages(events: Iterable[Event], scale: Scale) -> list[OscMessage]:
    return [message for event in events for message in event.osc(scale)]
