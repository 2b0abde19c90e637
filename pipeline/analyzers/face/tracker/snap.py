"""Turns one click on a face into a box, with OpenCV's cascades."""

import threading
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

import cv2

from pipeline.analyzers.face.tracker.pose import Bytes, Pose
from pipeline.events import XYXY
from pipeline.frame import Frame

# Squares around the click are searched at one size, so the cost hardly depends on the frame's.
_VIEW = 128
_FACE_IN_VIEW = (22, 72)
_FIRST_SQUARE_PX = 80
_SQUARE_RATIO = 2.4
_LEAST_VOTES = 3
_TILT_DEGREES = 25
# Cascade, mirrored, tilt. The profile cascade knows one side only.
_ATTEMPTS = (
    (("frontalface_alt2", False, 0),),
    (("profileface", False, 0), ("profileface", True, 0)),
    (("frontalface_alt2", False, _TILT_DEGREES), ("frontalface_alt2", False, -_TILT_DEGREES)),
)
_in_use = threading.Lock()  # A cascade keeps its work in progress inside itself.


def snap_to_face(frame: Frame, xy: tuple[float, float]) -> XYXY | None:
    """The box of the face under a point, seen from the front, from the side or tilted, or None."""
    if frame.color_rgb is None:
        return None
    with _in_use:
        for attempt in _ATTEMPTS:
            faces = [face for how in attempt for face in _faces_at(frame.color_rgb, xy, *how)]
            if faces:
                return max(faces)[1].xyxy
    return None


def _faces_at(
    rgb: Bytes, xy: tuple[float, float], name: str, mirrored: bool, tilt: float
) -> Iterator[tuple[int, Pose]]:
    """Each face that holds the point, with its number of votes."""
    side = float(_FIRST_SQUARE_PX)
    while side * _FACE_IN_VIEW[0] / _VIEW < min(rgb.shape[:2]):
        to_double = cv2.getRotationMatrix2D(xy, tilt, 2 * _VIEW / side)
        to_double[0] *= -1 if mirrored else 1
        to_double[:, 2] = _VIEW - to_double[:, :2] @ xy
        double = cv2.warpAffine(rgb, to_double, (2 * _VIEW, 2 * _VIEW), borderMode=cv2.BORDER_REPLICATE)
        view = cv2.resize(
            cv2.cvtColor(double, cv2.COLOR_RGB2GRAY), (_VIEW, _VIEW), interpolation=cv2.INTER_AREA
        )
        to_frame = cv2.invertAffineTransform(to_double / 2)
        least, most = _FACE_IN_VIEW
        boxes, votes = _cascade(name).detectMultiScale2(
            cv2.normalize(view, None, 0, 255, cv2.NORM_MINMAX),
            1.1,
            _LEAST_VOTES - 1,
            0,
            (least, least),
            (most, most),
        )
        for (left, top, width, _), count in zip(boxes, votes, strict=True):
            x, y = (to_frame @ (left + width / 2, top + width / 2, 1)).tolist()
            face = Pose(x, y, float(width * side / _VIEW), float(width * side / _VIEW))
            if face.boxes_from(Pose(*xy, 0, 0)) <= 0.55:
                yield int(count), face
        side *= _SQUARE_RATIO


@cache
def _cascade(name: str) -> cv2.CascadeClassifier:
    # Read here, because OpenCV cannot open a path with non-ASCII letters on Windows.
    text = (files("cv2") / "data" / f"haarcascade_{name}.xml").read_text(encoding="utf-8")
    storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    cascade = cv2.CascadeClassifier()
    cascade.read(storage.getFirstTopLevelNode())
    return cascade
