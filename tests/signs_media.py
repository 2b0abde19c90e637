"""Drawn signs: a disc that moves in front of a figure, in colour and depth."""

import av
import cv2
import numpy as np

from pipeline.analyzers.signs.clip import Clip
from pipeline.frame import Frame

PATHS = {  # From a share of the sign, 0 to 1, to a place, -1 to 1 each way.
    "right": lambda t: (2 * t - 1, 0),
    "left": lambda t: (1 - 2 * t, 0),
    "up": lambda t: (0, 1 - 2 * t),
    "circle": lambda t: (np.cos(2 * np.pi * t), np.sin(2 * np.pi * t)),
}


def scene(hands, seed=0, size_wh=(160, 120)):
    """Colour and depth of a room, with a figure for each (centre in shares of the width, hand place)."""
    rng = np.random.default_rng(seed)
    width, height = size_wh
    color = cv2.resize(rng.integers(20, 120, (5, 6, 3), np.uint8), size_wh)
    depth = np.full((height, width), 4000, np.uint16)
    reach, radius = height * rng.uniform(0.16, 0.2), round(height * rng.uniform(0.07, 0.09))
    for centre, (x, y) in hands:
        body = (round(centre * width - height / 7), height // 4), (round(centre * width + height / 7), height)
        hand = round(centre * width + x * reach), round(height / 2 + y * reach)
        for picture, body_value, hand_value in ((color, (40, 60, 140), (240, 200, 170)), (depth, 2500, 2100)):
            cv2.rectangle(picture, *body, body_value, -1)
            cv2.circle(picture, hand, radius, hand_value, -1)
    return color, depth


def drawn_frames(sign, seed=0, frames=14, size_wh=(160, 120), fps=15, rest=0):
    shares = [0] * rest + np.linspace(0, 1, frames).tolist() + [1] * rest
    return [Frame(i, i / fps, *scene([(0.5, PATHS[sign](t))], seed, size_wh)) for i, t in enumerate(shares)]


def drawn_clip(sign, seed=0, **settings):
    return Clip.of(f"{sign} {seed}", drawn_frames(sign, seed, **settings))


def write_pictures(path, pictures, fps=15):
    """H.264 for colour, and lossless 16-bit video for depth."""
    path.parent.mkdir(parents=True, exist_ok=True)
    deep = pictures[0].ndim == 2
    with av.open(str(path), "w") as container:
        stream = container.add_stream("ffv1" if deep else "libx264", rate=fps)
        stream.cctx.height, stream.cctx.width = pictures[0].shape[:2]
        stream.cctx.pix_fmt = "gray16le" if deep else "yuv420p"
        for picture in pictures:
            frame = av.VideoFrame.from_ndarray(picture, format="gray16le" if deep else "rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def write_sign(path, sign, seed=0, fps=15, depth=False, **settings):
    frames = drawn_frames(sign, seed, **settings)
    write_pictures(path, [frame.color_rgb for frame in frames], fps)
    if depth:
        write_pictures(path.with_suffix(".depth.mkv"), [frame.depth_mm for frame in frames], fps)
    return path
