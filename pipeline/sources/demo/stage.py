"""The demo's pictures and ground truth, as pure functions of time."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline.events import XYXY
from pipeline.sources.demo import camera, script
from pipeline.sources.demo.figure import Figure
from pipeline.sources.demo.looks import LOOKS
from pipeline.sources.demo.skeleton import Joint


@dataclass(frozen=True, slots=True)
class Truth:
    """What one instant of the demo shows. The floor and the camera are in ``camera``."""

    faces_xyxy: tuple[XYXY | None, ...]  # By figure; None while the face's middle is off the picture.
    distances_m: tuple[float, ...]  # Depth of each figure's neck.
    gesturer: int | None


def _picture(name: str) -> NDArray[np.generic]:
    return cv2.imdecode(np.fromfile(Path(__file__).with_name(name), np.uint8), cv2.IMREAD_UNCHANGED)


def _label(rgba: NDArray[np.uint8]) -> None:
    ink = (34, 38, 46, 255)
    cv2.line(rgba, (24, 458), (132, 458), ink, 22, cv2.LINE_AA)
    cv2.putText(rgba, "Synthetic scene", (25, 463), (255, 255, 255, 255), cv2.FontFace("sans"), 13, 500)


class Stage:
    """A furnished room with three figures."""

    def __init__(self) -> None:
        self._room_rgba = cv2.cvtColor(_picture("room_color.png"), cv2.COLOR_BGR2RGBA)
        _label(self._room_rgba)
        self.room_depth_mm: NDArray[np.uint16] = _picture("room_depth.png").astype(np.uint16)
        self._figures = [Figure(look) for look in LOOKS]

    def render(self, time_s: float) -> tuple[NDArray[np.uint8], NDArray[np.uint16]]:
        """New RGB and registered depth pictures. Depth is 0 through the window."""
        rgba, depth_mm = self._room_rgba.copy(), self.room_depth_mm.copy()
        poses = [script.pose_at(i, time_s) for i in range(len(self._figures))]
        for figure, pose in zip(self._figures, poses, strict=True):
            figure.draw_shadow(pose, rgba)
        for i in sorted(range(len(poses)), key=lambda i: -poses[i].z_m):
            self._figures[i].draw(poses[i], script.blinks(i, time_s), rgba, depth_mm)
        return cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), depth_mm

    def truth(self, time_s: float) -> Truth:
        """The ground truth. A face behind another figure still has its box."""
        posed = [(figure, script.pose_at(i, time_s)) for i, figure in enumerate(self._figures)]
        boxes = [figure.face_xyxy(pose) for figure, pose in posed]
        turn = script.turn_at(time_s)
        return Truth(
            tuple(box if 0 <= (box[0] + box[2]) / 2 < camera.SIZE_WH[0] else None for box in boxes),
            tuple(float(figure.skeleton(pose)[Joint.NECK, 2]) for figure, pose in posed),
            None if turn is None else turn.figure,
        )
