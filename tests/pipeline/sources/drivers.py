"""Recordings for the real depth drivers to play."""

import os
import subprocess
import sys

from tests.systems import program

_RECORD_AGAIN = """
import os, sys
from pipeline.sources.depth import openni_driver
from pipeline.sources.depth.openni_binding import openni2
openni_driver.status()
device = openni2.Device(os.fsencode(sys.argv[1]))
device.playback.speed = -1.0
stream = device.create_depth_stream()
stream.start()
recorder = openni2.Recorder(os.fsencode(sys.argv[2]))
recorder.attach(stream)
recorder.start()
for _ in range(8):
    stream.read_frame()
recorder.stop()
recorder.close()
os._exit(0)
"""


def record_again(recording, path):
    """The first depth frames of a recording, through OpenNI2's own recorder."""
    subprocess.run([sys.executable, "-c", _RECORD_AGAIN, recording, path], check=True, timeout=60)
    return path


def write_fakenect(folder, shots, frames_each=1, depth_lag_s=0.005):
    """A folder that fakenect plays at 30 fps. `shots` are pairs of RGB and raw disparity."""
    program("fakenect")
    folder.mkdir(exist_ok=True)
    index = []
    for number, (rgb, raw) in enumerate(shots):
        (folder / f"{number}.ppm").write_bytes(b"P6 640 480 255\n" + rgb.tobytes())
        (folder / f"{number}.pgm").write_bytes(b"P5 640 480 65535\n" + raw.astype("<u2").tobytes())
        for frame in range(number * frames_each, (number + 1) * frames_each):
            for kind, lag_s, suffix in (("r", 0, "ppm"), ("d", depth_lag_s, "pgm")):
                index.append(f"{kind}-{1 + frame / 30 + lag_s:.6f}-{frame * 2_000_000 % 2**32}.{suffix}")
                (folder / index[-1]).symlink_to(f"{number}.{suffix}")
    (folder / "INDEX.txt").write_text("\n".join(index) + "\n")
    return folder


def plug_in_fakenect(folder, monkeypatch):
    """Gives this test, and the processes that it starts, the environment that `fakenect FOLDER` would."""
    for name in ("FAKENECT_PATH", "LD_LIBRARY_PATH"):
        value = subprocess.check_output(["fakenect", os.fspath(folder), "printenv", name], text=True)
        monkeypatch.setenv(name, value.strip().rstrip(":"))
