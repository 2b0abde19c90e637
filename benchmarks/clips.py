"""Real footage at other sizes and lengths, for timing."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import av
import cv2

from pipeline.frame import Frame
from pipeline.opening import open_source
from pipeline.storage import atomic_write

FPS = 30
_CACHE = Path("runs/clips")


def scaled_clip(video: Path, size_wh: tuple[int, int], seconds: float) -> tuple[Path, tuple[float, float]]:
    """The video at that size and 30 fps, repeated to that length; and its scale in x and y."""
    path = _CACHE / f"{video.parent.name}-{video.stem}-{size_wh[0]}x{size_wh[1]}-{seconds:g}s.mp4"
    with open_source(video) as source:
        width, height = source.info.size_wh
    if not path.exists():
        _CACHE.mkdir(parents=True, exist_ok=True)
        with (
            atomic_write(path) as draft,
            av.open(str(draft), "w", options={"movflags": "faststart"}) as container,
        ):
            stream = container.add_stream("libx264", rate=FPS, options={"preset": "superfast", "g": "60"})
            stream.cctx.width, stream.cctx.height = size_wh
            stream.cctx.pix_fmt = "yuv420p"
            for frame in islice(_endless(video), round(seconds * FPS)):
                picture = av.VideoFrame.from_ndarray(cv2.resize(frame.color_rgb, size_wh), format="rgb24")
                container.mux(stream.encode(picture))
            container.mux(stream.encode(None))
    return path, (size_wh[0] / width, size_wh[1] / height)


def _endless(video: Path) -> Iterator[Frame]:
    while True:
        with open_source(video) as source:
            yield from source
