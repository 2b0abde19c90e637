"""Drives the real command on an X server of its own, and knows only what is on the screen."""

import os
import subprocess
from fractions import Fraction
from itertools import islice

import av
import numpy as np
import pytest
from PIL import ImageGrab

from pipeline.opening import open_source
from tests.app.conftest import COMMAND
from tests.faces import DAVID_XYXY, david, iou
from tests.systems import needs_linux
from tests.waiting import wait_until

pytestmark = needs_linux("it drives an X server with xdotool")

FRAMES = 20
MARKS = {(255, 0, 255): DAVID_XYXY[:2], (0, 255, 0): DAVID_XYXY[2:]}


@pytest.fixture(scope="module")
def display():
    arguments = ["Xvfb", "-displayfd", "1", "-screen", "0", "2000x1400x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@pytest.fixture(scope="module")
def marked_clip(data, tmp_path_factory):
    """The real clip, held for ten minutes on a first picture that has a dot at two corners of the face."""
    path = tmp_path_factory.mktemp("clip") / "marked.mkv"
    with open_source(david(data)[0]) as source:
        pictures = [frame.color_rgb.copy() for frame in islice(source, FRAMES)]
    for color, (x, y) in MARKS.items():
        pictures[0][y - 2 : y + 2, x - 2 : x + 2] = color
    with av.open(str(path), "w") as container:
        stream = container.add_stream("ffv1", rate=25)
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = 320, 240, "bgr0"
        for index, picture in enumerate([pictures[0], *pictures]):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = index and 15000 + index, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def find_marks(display):
    screen = np.asarray(ImageGrab.grab(xdisplay=display))
    found = [np.argwhere((screen == color).all(axis=2)) for color in MARKS]
    return np.array([dots.mean(axis=0)[::-1] + 0.5 for dots in found]) if all(map(len, found)) else None


@pytest.mark.parametrize("scale", [1, 2])
def test_a_drag_on_a_zoomed_and_mirrored_face_tracks_the_right_pixels(
    display, marked_clip, data, osc_inbox, scale
):
    environment = os.environ | {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb", "QT_SCALE_FACTOR": str(scale)}

    def xdotool(*words):
        subprocess.run(["xdotool", *map(str, words)], env=environment, check=True, timeout=30)

    def spread():
        marks = find_marks(display)
        return np.zeros(2) if marks is None else marks[1] - marks[0]

    with subprocess.Popen([*COMMAND, marked_clip, "--osc", osc_inbox.address], env=environment) as window:
        try:
            wait_until(lambda: spread().all(), 120)
            plain = spread()
            xdotool("search", "--onlyvisible", "--name", "marked.mkv", "windowfocus", "--sync")
            xdotool("mousemove", *find_marks(display)[0].astype(int), "click", "--repeat", 2, 4)
            xdotool("key", "ctrl+m", "space")
            wait_until(lambda: spread()[0] < 0)
            assert -spread()[0] > 1.3 * plain[0]

            start, end = find_marks(display).round().astype(int)
            xdotool("mousemove", *start, "mousedown", 1, "mousemove", *end, "mouseup", 1)
            wait_until(osc_inbox.take, 120)
            xdotool("key", "space")
            wait_until(lambda: len(osc_inbox.take()) >= FRAMES - 4)
            xdotool("key", "ctrl+q")
            assert window.wait(10) == 0
        finally:
            window.kill()

    def box(message):
        _, x, y, width, height, *_ = message[1]
        return np.array([x - width / 2, y - height / 2, x + width / 2, y + height / 2]) * [320, 240, 320, 240]

    messages, truth = [message for message in osc_inbox.take() if message[1][0]], david(data)[1]
    assert box(messages[0]) == pytest.approx(DAVID_XYXY, abs=1.01)
    assert max(iou(box(messages[-1]), true) for true in truth[FRAMES - 5 : FRAMES]) > 0.6
