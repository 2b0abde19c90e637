"""Small real videos whose frames say which frame they are."""

from fractions import Fraction

import av
import numpy as np

_BITS = 10


def numbered_picture(number, size_wh=(160, 120)):
    """Stripes that spell the number in binary, above a red corner that shows which way is up."""
    width, height = size_wh
    picture = np.zeros((height, width, 3), np.uint8)
    picture[:, [bool(number >> (x * _BITS // width) & 1) for x in range(width)]] = 255
    picture[: height // 4] = 0
    picture[: height // 4, : width // 4] = (255, 0, 0)
    return picture


def picture_number(picture):
    height, width = picture.shape[:2]
    samples = picture[height * 3 // 4, [(2 * bit + 1) * width // (2 * _BITS) for bit in range(_BITS)], 1]
    return sum(int(sample > 127) << bit for bit, sample in enumerate(samples))


def write_video(path, frames=30, size_wh=(160, 120), fps=30, times_s=None, codec="libx264", options=None):
    times_s = times_s or [index / fps for index in range(frames)]
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=fps, options={"g": "12"})
        stream.cctx.width, stream.cctx.height = size_wh
        stream.cctx.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        clock = fps if path.suffix in (".avi", ".h264") else 90000
        stream.cctx.time_base = Fraction(1, clock)
        for index, time_s in enumerate(times_s):
            frame = av.VideoFrame.from_ndarray(numbered_picture(index, size_wh), format="rgb24")
            frame.pts, frame.time_base = round(time_s * clock), Fraction(1, clock)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path
