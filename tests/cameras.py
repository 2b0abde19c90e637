"""Network cameras on the loopback address, which can stop, stall, restart, and change size or clock."""

import base64
import re
import socket
import socketserver
import struct
import threading
import time
from contextlib import suppress
from fractions import Fraction
from itertools import count

import av
import cv2

from tests.media import numbered_picture

FPS = 30
_MAX_FRAMES = 1000


class NetworkCamera:
    """Serves Motion JPEG for the scheme `http`, and H.264 for `rtsp`."""

    def __init__(self, scheme, login=None):
        self.scheme, self.login, self.port = scheme, login, 0
        self.size_wh = (160, 120)
        self.stalled = False
        self.clock_s = 0  # added to the timestamps of RTSP
        self.refusals = 0
        self._server = None

    @property
    def url(self):
        return f"{self.scheme}://{self.login + '@' if self.login else ''}127.0.0.1:{self.port}/live"

    def start(self):
        camera, stopped = self, threading.Event()

        class Handler(socketserver.StreamRequestHandler):
            def handle(self):
                self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                with suppress(OSError):
                    (camera._rtsp if camera.scheme == "rtsp" else camera._http)(self, stopped)

        class Server(socketserver.ThreadingTCPServer):
            allow_reuse_address = daemon_threads = True

        self._server, self._stopped = Server(("127.0.0.1", self.port), Handler), stopped
        self.port = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def stop(self):
        if self._server:
            self._stopped.set()
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def _pictures(self, stopped):
        started = time.monotonic()
        for number in range(_MAX_FRAMES):
            if stopped.wait(max(0, started + number / FPS - time.monotonic())):
                return
            if not self.stalled:
                yield number, numbered_picture(number, self.size_wh)

    def _request(self, client):
        """The text of the request, and whether its password is right."""
        text = b"".join(iter(lambda: client.rfile.readline().strip(b"\r\n") + b"\n", b"\n")).decode()
        allowed = not self.login or base64.b64encode(self.login.encode()).decode() in text
        self.refusals += bool(text) and not allowed and "Authorization" in text
        return text, allowed

    def _http(self, client, stopped):
        if not self._request(client)[1]:
            client.wfile.write(b'HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm="camera"\r\n\r\n')
            return
        client.wfile.write(
            b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=next\r\n\r\n"
        )
        for _, picture in self._pictures(stopped):
            jpeg = cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes()
            head = b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
            client.wfile.write(head + jpeg + b"\r\n")

    def _rtsp(self, client, stopped):
        sdp = "v=0\r\ns=camera\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"
        answers = {
            "DESCRIBE": f"Content-Type: application/sdp\r\nContent-Length: {len(sdp)}\r\n\r\n{sdp}",
            "SETUP": "Session: 1\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n\r\n",
        }
        while True:
            text, allowed = self._request(client)
            if not text:
                return
            method, number = text.split()[0], re.search(r"CSeq: (\d+)", text)[1]
            status, rest = "200 OK", answers.get(method, "\r\n")
            if not allowed:
                status, rest = "401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"\r\n\r\n'
            client.wfile.write(f"RTSP/1.0 {status}\r\nCSeq: {number}\r\n{rest}".encode())
            if allowed and method == "PLAY":
                return self._send_rtp(client, stopped)

    def _send_rtp(self, client, stopped):
        encoder = av.CodecContext.create("libx264", "w")
        encoder.width, encoder.height = self.size_wh
        encoder.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, FPS)
        encoder.options = {"tune": "zerolatency", "preset": "ultrafast", "g": "10", "threads": "1"}
        sequence = count()
        for number, picture in self._pictures(stopped):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts = number
            for packet in encoder.encode(frame):
                units = re.split(b"\0?\0\0\1", bytes(packet))[1:]
                for unit in units:
                    kind = 96 | (0x80 if unit is units[-1] else 0)
                    stamp = (number * 90000 // FPS + self.clock_s * 90000) % 2**32
                    rtp = struct.pack(">BBHII", 0x80, kind, next(sequence), stamp, 1) + unit
                    client.wfile.write(b"$\0" + struct.pack(">H", len(rtp)) + rtp)
