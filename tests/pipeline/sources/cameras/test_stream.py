import functools
import http.server
import ssl
import subprocess
import threading
import time
from contextlib import nullcontext, suppress

import pytest

from pipeline.opening import await_source, open_source
from pipeline.options import Options
from pipeline.sources.base import SourceError
from pipeline.sources.cameras.stream import StreamSource
from tests.cameras import NetworkCamera
from tests.media import picture_number, write_video
from tests.pipeline.sources.contract import SourceContract
from tests.systems import program


class TestStream(SourceContract):
    @pytest.fixture(params=["http", "rtsp"])
    def source(self, request):
        with NetworkCamera(request.param, login="admin:hunter2") as camera:
            yield StreamSource(camera.url)


def test_frames_that_a_camera_leaves_out_still_take_their_time():
    with NetworkCamera("rtsp") as camera, open_source(camera.url) as source:
        camera.stalled = True
        time.sleep(0.3)
        camera.stalled = False
        for frame in source:
            number = picture_number(frame.color_rgb)
            assert frame.time_s == pytest.approx(number / 30)
            if number > frame.index:
                break


def test_a_video_file_at_a_url_is_a_file_and_not_live(tmp_path):
    write_video(tmp_path / "clip.mp4", options={"movflags": "faststart"})
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        with open_source(f"http://127.0.0.1:{server.server_port}/clip.mp4") as source:
            assert not source.info.live
            assert [picture_number(frame.color_rgb) for frame in source] == list(range(30))
        server.shutdown()


def test_https_opens_only_with_a_trusted_certificate(tmp_path, monkeypatch):
    write_video(tmp_path / "clip.mp4", options={"movflags": "faststart"})
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=camera -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [program("openssl"), *request.split(), "-keyout", key, "-out", certificate],
        capture_output=True,
        check=True,
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}/clip.mp4"
        with pytest.raises(SourceError, match="certificate is not trusted"):
            open_source(url)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        with open_source(url) as source:
            assert len(list(source)) == 30
        server.shutdown()


def test_a_camera_that_sends_nothing_decodable_is_given_up():
    part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: 4\r\n\r\nnone\r\n"

    class Endless(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            with suppress(OSError):
                while True:
                    self.wfile.write(part)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Endless) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        with pytest.raises(SourceError, match="no frame that can be decoded"):
            open_source(f"http://127.0.0.1:{server.server_port}/video")
        server.shutdown()


@pytest.mark.parametrize("scheme", ["http", "rtsp"])
def test_a_password_is_used_but_never_shown(scheme):
    with NetworkCamera(scheme, login="admin:hunter2") as camera:
        with open_source(camera.url) as source:
            assert "hunter2" not in repr(source.info)
        with pytest.raises(SourceError, match="user and password") as refusal:
            open_source(camera.url.replace("hunter2", "hunter3"))
    assert "hunter" not in str(refusal.value)
    assert refusal.value.__cause__ is None and refusal.value.__suppress_context__


@pytest.mark.parametrize(("status", "waits_s"), [(503, [0.25, 0.5, 1, 2, 2]), (401, []), (404, [])])
def test_a_server_that_is_starting_is_waited_for_and_a_mistake_is_not(status, waits_s):
    class Answer(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(status)

    slept, told = [], []

    def sleep(duration_s):
        slept.append(duration_s)
        return len(slept) < 5

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Answer) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/video"
        with nullcontext() if waits_s else pytest.raises(SourceError):
            assert await_source(url, Options(), told.append, sleep) is None
        server.shutdown()
    assert (slept, len(told)) == (waits_s, bool(waits_s))
