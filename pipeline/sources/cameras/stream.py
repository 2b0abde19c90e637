"""Video at a URL: a network camera, or a file on a server."""

import errno
import os
import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import av

from pipeline.frame import Frame
from pipeline.sources.base import Disconnected, Source, SourceError
from pipeline.sources.files.video import VideoSource
from pipeline.urls import public_url, url_key

_OPEN_TIMEOUT_S = 8.0
_READ_TIMEOUT_S = 5.0
_MAX_BARREN_PACKETS = 600  # a camera may send what cannot be decoded for ever, and so never time out
# No route, no name, no answer, or a server that is still starting. A refusal or a wrong path is none of them.
_DOWN = (OSError, EOFError, av.ExitError, av.HTTPServerError, av.UndefinedError)
# A camera's first frame waits for no long probe. RTSP over TCP loses no packets and opens no ports.
_STREAM_OPTIONS = {"rtsp_transport": "tcp", "analyzeduration": "500000", "fpsprobesize": "5"}
_CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"  # PyAV's Linux wheel looks only where Red Hat has them


class StreamSource(VideoSource):
    """A URL that has no duration is live. One that has is read as a file is."""

    def __init__(self, url: str, fps: float | None = None) -> None:
        super().__init__(Path(), fps)
        self._url = url
        self.name = public_url(url)
        self._live = False
        self._barren = 0  # packets since the last frame

    def open(self) -> None:
        self._barren = 0
        self._origin_s: float | None = None  # the timestamp of time 0
        super().open()
        if self._live:
            self.info = replace(self.info, live=True, started_at=datetime.now().astimezone())

    def read(self) -> Frame | None:
        if not self._live:
            return super().read()
        picture = self._ahead.pop(0) if self._ahead else next(self._pictures, None)
        if picture is None:
            raise Disconnected(f"The connection to {self.name} was lost.")
        self._barren = 0
        self._time_s = self._live_time_of(picture)
        self._index += 1
        return self._frame(picture, self._index, self._time_s)

    def seek(self, time_s: float) -> None:
        return Source.seek(self, time_s) if self._live else super().seek(time_s)

    def _open_container(self) -> tuple[av.container.InputContainer, str]:
        timeout = (_OPEN_TIMEOUT_S, _READ_TIMEOUT_S)
        try:
            container = av.open(self._url, options=_stream_options(), timeout=timeout)
        except av.FFmpegError as error:
            kind = Disconnected if isinstance(error, _DOWN) else SourceError
            raise kind(self._explain(error)) from None  # FFmpeg's error holds the whole URL
        self._live = not (container.duration or any(stream.duration for stream in container.streams.video))
        self._untimed = "jpeg" in container.format.name  # Motion JPEG over HTTP has no times of its own
        return container, url_key(self._url)

    def _wants_threads(self) -> bool:
        return not self._live and super()._wants_threads()  # frame threads would hold a live frame back

    def _packets(self, container: av.container.InputContainer) -> Iterator[av.Packet[Any]]:
        for packet in super()._packets(container):
            self._barren += 1
            if self._live and self._barren > _MAX_BARREN_PACKETS:
                return
            yield packet

    def _live_time_of(self, picture: av.VideoFrame) -> float:
        next_s = self._time_s + 1 / self.info.fps if self._index >= 0 else 0.0
        stamp_s = time.perf_counter() if self._untimed else picture.time
        if stamp_s is None:  # as the first frame of RTSP often is
            return next_s
        if self._origin_s is None:
            self._origin_s = stamp_s - next_s
        return stamp_s - self._origin_s

    def _explain(self, error: av.FFmpegError) -> str:
        scheme = self.name.partition(":")[0]
        if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
            return f"{self.name} refused access. Check the user and password: {scheme}://USER:PASSWORD@HOST/…"
        if isinstance(error, av.ExitError):
            return f"{self.name} did not answer within {_OPEN_TIMEOUT_S:.0f} s."
        if isinstance(error, av.UndefinedError):  # FFmpeg has no words for the socket errors of Windows
            return f"{self.name} cannot be reached."
        if error.errno == errno.EIO and scheme in ("https", "rtsps"):
            return (
                f"{self.name} cannot be reached, or its certificate is not trusted.\n"
                "For a camera with a certificate of its own, set SSL_CERT_FILE to a copy of that."
            )
        return f"{self.name} cannot be opened: {error.strerror}."


def _stream_options() -> dict[str, str]:
    certificates = os.environ.get("SSL_CERT_FILE", _CERTIFICATES)
    return _STREAM_OPTIONS | {"ca_file": certificates} if Path(certificates).is_file() else _STREAM_OPTIONS
