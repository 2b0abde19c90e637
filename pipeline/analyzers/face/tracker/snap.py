"""Chooses a face with the people model's detector: the one under a click, or the most prominent."""

import math
import threading
from collections.abc import Iterator
from functools import cache

from models_onnx.people import Crop, FaceDetector
from pipeline.analyzers.face.tracker.pose import Bytes, Pose
from pipeline.events import XYXY
from pipeline.frame import Frame

# Ever larger squares round the click are searched, so a face of any size fills a good part of one.
_FIRST_SQUARE_PX = 64.0
_SQUARE_RATIO = 2
_TILTS = (0.0, math.radians(35), math.radians(-35))
_CLICKED_SCORE = 0.5
_UNASKED_SCORE = 0.7  # Higher, since nobody has said that there is a face.
_in_use = threading.Lock()  # A network keeps its work in progress inside itself.


def snap_to_face(frame: Frame, xy: tuple[float, float]) -> XYXY | None:
    """The box of the face under a point, seen from the front, from the side or tilted, or None."""
    if frame.color_rgb is None:
        return None
    for tilt in _TILTS:
        faces = [
            (score, face)
            for side in _sides(frame)
            for score, face in _faces(frame.color_rgb, Crop(*xy, side, tilt), _CLICKED_SCORE)
            if face.boxes_from(Pose(*xy, 0, 0)) <= 0.55
        ]
        if faces:
            return max(faces)[1].xyxy
    return None


def most_prominent_face(rgb: Bytes) -> XYXY | None:
    """The box of the face whose size times the detector's score is greatest, or None."""
    faces = _faces(rgb, Crop.whole(rgb), _UNASKED_SCORE)
    return max((score * face.size, face) for score, face in faces)[1].xyxy if faces else None


def _sides(frame: Frame) -> Iterator[float]:
    side = _FIRST_SQUARE_PX
    while side < 4 * min(frame.size_wh):
        yield side
        side *= _SQUARE_RATIO


def _faces(rgb: Bytes, crop: Crop, min_score: float) -> list[tuple[float, Pose]]:
    with _in_use:
        return [(face.score, Pose.from_xyxy(face.xyxy)) for face in _detector()(rgb, crop, min_score)]


@cache
def _detector() -> FaceDetector:
    return FaceDetector(full_range=True)
