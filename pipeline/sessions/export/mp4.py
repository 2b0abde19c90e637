"""The session as an MP4 with its overlay drawn in, which plays at true speed in browsers."""

import math
from pathlib import Path

import av

from pipeline.frame import Scene, in_square_pixels
from pipeline.sessions.encoding import Encoder
from pipeline.sessions.export.job import Job
from pipeline.sessions.format import SessionError
from pipeline.sessions.labels import labels_at
from pipeline.sessions.source import SessionSource

_MIN_SIDE = 240  # a smaller picture is enlarged, so that text on it can be read
_MAX_GROWTH = 4
_ENCODER_OPTIONS = {"preset": "veryfast", "crf": "21", "g": "60", "bf": "0", "threads": "0"}


def write(job: Job, path: Path) -> None:
    if job.paint is None:
        raise SessionError("an MP4 export needs a painter.")
    session, lost = job.session, 0
    source = SessionSource(session)
    source.open()
    with source, av.open(str(path), "w", "mp4", container_options={"movflags": "+faststart"}) as container:
        size_wh = _video_size(in_square_pixels(source.info.size_wh, source.info.pixel_aspect))
        encoder = Encoder(container, "libx264", "yuv420p", size_wh, session.fps, _ENCODER_OPTIONS)
        encoder.stream.cctx.thread_type = "FRAME"

        def mux(packets: list[av.Packet]) -> None:
            for packet in packets:
                packet.duration = max(1, round(1000 / session.fps))  # only the last frame's is used
            container.mux(packets)

        for index in job.frames:
            job.reach(index)
            if frame := source.frame_at(index, depth=False):
                labels = labels_at(job.labels, frame.time_s)
                picture = job.paint(Scene(frame, frame.stored), labels, size_wh)
                mux(encoder.encode(picture, round(frame.time_s * 1000) - job.first_ms))
            else:
                lost += 1
        if lost == len(job.frames):
            raise SessionError(f"no frame of {session.folder.name} in that time can be decoded.")
        mux(encoder.stream.encode(None))
    job.note_lost(lost)


def _video_size(size_wh: tuple[int, int]) -> tuple[int, int]:
    """Browsers play only 4:2:0 video, whose sides are even."""
    growth = min(_MAX_GROWTH, math.ceil(_MIN_SIDE / min(size_wh)))
    width, height = (side * growth + side * growth % 2 for side in size_wh)
    return width, height
