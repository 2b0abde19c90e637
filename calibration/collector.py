"""Takes board views from a live picture by itself, and says what is still wanted."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.board import Board, Corners, Grey, find_corners
from calibration.camera import SETTINGS as FIT
from calibration.camera import movement, turn_deg
from calibration.defaults import any_camera
from calibration.model import Size

PLACES = (
    ("top left", "top", "top right"),
    ("left", "middle", "right"),
    ("bottom left", "bottom", "bottom right"),
)
EDGES = np.array([0, 0.25, 0.75, 1])  # between the places; narrow outer ones draw the board to the rim


@dataclass(frozen=True, slots=True)
class CollectorSettings:
    max_shake: float = 0.03  # picture diagonals a second; a faster board is blurred
    min_move: float = 0.06  # of the diagonal, from every view so far
    min_turn_deg: float = 30.0
    min_range_ratio: float = 1.8  # between the board's largest and smallest size in the picture
    min_corners_a_place: int = 4


SETTINGS = CollectorSettings()


def places_reached(corners: Corners, size_wh: Size) -> NDArray[np.bool_]:
    edges = (EDGES * size_wh[1], EDGES * size_wh[0])
    return np.histogram2d(corners[:, 1], corners[:, 0], edges)[0] >= SETTINGS.min_corners_a_place


def names_of(places: NDArray[np.bool_]) -> str:
    return ", ".join(np.array(PLACES)[places])


class ViewCollector:
    """``near_and_far`` also asks for a spread of distances, which a disparity curve needs."""

    def __init__(self, board: Board, size_wh: Size, wanted: int = 15, *, near_and_far: bool = False) -> None:
        self.board, self.size_wh, self.wanted = board, size_wh, wanted
        self.views: list[Corners] = []
        self.covered = np.zeros((3, 3), bool)
        self.seen: Corners | None = None  # in the last picture
        self._near_and_far = near_and_far
        self._seen_at_s = 0.0
        self._lack: str | None = "Hold the board up to the camera."

    @property
    def done(self) -> bool:
        return self._lack is None or len(self.views) >= FIT.max_views

    @property
    def hint(self) -> str:
        """What to do next."""
        return "That is enough views." if self.done or self._lack is None else self._lack

    def offer(self, grey: Grey, time_s: float) -> bool:
        """Look at a picture. Returns whether it was taken: a board held still, in a new place."""
        before, elapsed_s = self.seen, abs(time_s - self._seen_at_s)
        self.seen = corners = find_corners(grey, self.board, quick=True)
        self._seen_at_s = time_s
        if corners is None or before is None or self.done:
            return False
        if movement(self.board, corners, before, self.size_wh) > SETTINGS.max_shake * min(elapsed_s, 0.5):
            return False
        places = places_reached(corners, self.size_wh)
        min_move = FIT.min_move if (places & ~self.covered).any() else SETTINGS.min_move
        if any(movement(self.board, corners, view, self.size_wh) < min_move for view in self.views):
            return False
        self.views = [*self.views, corners]
        self.covered = self.covered | places
        self._lack = self._find_lack()
        return True

    def _find_lack(self) -> str | None:
        if not self.covered.all():
            return f"Still to cover: {names_of(~self.covered)}."
        if turn_deg(self.board.points_m, self.views, any_camera(self.size_wh)) < SETTINGS.min_turn_deg:
            return "Tilt the board: up, down, left and right."
        sizes = [cv2.arcLength(self.board.outline(view), True) for view in self.views]
        if self._near_and_far and max(sizes) < SETTINGS.min_range_ratio * min(sizes):
            return "Show the board both near (0.6 m) and far (2 m)."
        return "Go on: new places and new tilts." if len(self.views) < self.wanted else None
