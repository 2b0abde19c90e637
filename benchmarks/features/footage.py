"""One size and length of every kind of input, from footage that nothing was tuned to."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from pathlib import Path
from threading import Thread

import cv2
import numpy as np
from numpy.typing import NDArray

from benchmarks.clips import FPS, scaled_clip
from pipeline.opening import open_source

_FACE_XYXY = (108, 108, 135, 142)  # in the signer's first frame
_LARGEST_DEPTH_WH = (640, 480)


@dataclass(frozen=True, slots=True)
class Footage:
    data: Path
    size_wh: tuple[int, int]
    seconds: int
    scratch: Path  # an empty folder

    def street(self) -> Path:
        return self._clip("vehicles/tracks/london_1/video.mp4")[0]

    def signer(self) -> tuple[Path, tuple[float, ...]]:
        """The clip, and the box of the face in its first frame."""
        path, scale = self._clip("signs/utd_spliced/s2.mp4")
        return path, tuple(np.multiply(_FACE_XYXY, scale * 2).round().tolist())

    def room(self) -> tuple[Path, Path]:
        """Colour, and a folder of depth that is no larger than a Kinect's."""
        depth_mm = np.load(self.data / "depth/walkers/filinha.npz")["depth"]
        width = min(self.size_wh[0], _LARGEST_DEPTH_WH[0])
        size_wh = width, width * self.size_wh[1] // self.size_wh[0]
        pictures = (
            cv2.resize(depth_mm[..., i], size_wh, interpolation=cv2.INTER_NEAREST) for i in range(FPS)
        )
        return self._clip("depth/walkers/filinha.mp4")[0], self._folder("depth", ".png", pictures)

    def photos(self) -> Path:
        with open_source(self.street()) as source:
            pictures = (cv2.cvtColor(frame.color_rgb, cv2.COLOR_RGB2BGR) for frame in islice(source, FPS))
            return self._folder("photos", ".jpg", pictures)

    def lessons(self) -> Path:
        """A folder for each of three signs, with two clips of a second for each second of the length."""
        folder = self.scratch / "lessons"
        for label in ("clap", "swipe_left", "wave"):
            (folder / label).mkdir(parents=True)
            for number in range(2 * self.seconds):
                take = self.data / f"signs/utd_gestures/{label}/s{2 + number % 2 * 2}_t1.mp4"
                (folder / label / f"{number}.mp4").symlink_to(scaled_clip(take, self.size_wh, 1)[0].resolve())
        return folder

    def boards(self) -> Path:
        """The 13 photos of a board, once for each second of the length."""
        photos = sorted((self.data / "calibration/opencv").glob("*.jpg"))
        size_wh = self.size_wh[0], self.size_wh[0] * 3 // 4
        pictures = (cv2.resize(cv2.imread(str(photo)), size_wh) for photo in photos)
        return self._folder("boards", ".jpg", pictures)

    @contextmanager
    def street_url(self) -> Iterator[str]:
        """The street, served from this machine."""
        clip = self.street()
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Silent, directory=str(clip.parent))) as server:
            Thread(target=server.serve_forever, daemon=True).start()
            yield f"http://127.0.0.1:{server.server_port}/{clip.name}"
            server.shutdown()

    def _clip(self, name: str) -> tuple[Path, tuple[float, float]]:
        return scaled_clip(self.data / name, self.size_wh, self.seconds)

    def _folder(self, name: str, suffix: str, pictures: Iterator[NDArray]) -> Path:
        folder = self.scratch / name
        if not folder.exists():
            folder.mkdir()
            for number, picture in enumerate(pictures):
                cv2.imwrite(str(first := folder / f"0-{number}{suffix}"), picture)
                for second in range(1, self.seconds):
                    os.link(first, folder / f"{second}-{number}{suffix}")
        return folder


class _Silent(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass
