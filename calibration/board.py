"""The chessboard, and finding its corners in a picture."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.errors import CalibrationError

Corners = NDArray[np.float32]  # (columns × rows, 2), row by row
Grey = NDArray[np.uint8]

MAX_CORNERS_A_SIDE = 40
_SEARCH_SIDE_PX = 1920  # larger photos are shrunk for the search, and refined at full size
_QUICK_SIDE_PX = 960
_WINDOW_SHARE = 0.35  # of the smallest square; a wider window is pulled toward the next corner
_MAX_WINDOW_PX = 11
_MIN_REFINED_SQUARE_PX = 8  # in smaller squares the finders' own corners are the better ones
_CLASSIC_FLAGS = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK


@dataclass(frozen=True, slots=True)
class Board:
    """A chessboard, counted by its inner corners: 10×7 squares make a 9×6 board."""

    columns: int
    rows: int
    square_mm: float

    def __post_init__(self) -> None:
        if not all(3 <= side <= MAX_CORNERS_A_SIDE for side in self.pattern):
            raise CalibrationError(f"a board has 3 to {MAX_CORNERS_A_SIDE} inner corners a side, not {self}.")
        if not 1 <= self.square_mm <= 1000:
            raise CalibrationError(f"a square is 1 to 1000 millimetres wide, not {self.square_mm:g}.")

    @classmethod
    def parse(cls, text: str, square_mm: float) -> Self:
        if not (match := re.fullmatch(r"\s*(\d{1,4})\s*[xX×*]\s*(\d{1,4})\s*", text)):
            raise CalibrationError(f"give the board's inner corners as COLUMNSxROWS, like 9x6, not {text!r}.")
        return cls(int(match[1]), int(match[2]), square_mm)

    def __str__(self) -> str:
        return f"{self.columns}x{self.rows}"

    @property
    def pattern(self) -> tuple[int, int]:
        return self.columns, self.rows

    @property
    def points_m(self) -> NDArray[np.float32]:
        """The corners in the board's own axes: (n, 3), with z = 0."""
        x, y = np.meshgrid(np.arange(self.columns), np.arange(self.rows))
        return (np.stack([x, y, 0 * x], axis=-1).reshape(-1, 3) * self.square_mm / 1000).astype(np.float32)

    def grid(self, corners: Corners) -> Corners:
        return corners.reshape(self.rows, self.columns, 2)

    def outline(self, corners: Corners) -> Corners:
        """The four outermost corners, in order round the board."""
        return self.grid(corners)[[0, 0, -1, -1], [0, -1, -1, 0]]


def to_grey(image: NDArray[Any]) -> Grey:
    """An RGB, grey or 16-bit infrared picture as 8-bit grey."""
    if image.ndim == 3:
        image = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    if image.dtype == np.uint8:
        return image
    # Infrared is dark but for a few glints, so it is scaled by a percentile, not by its maximum.
    white = max(1.0, float(np.percentile(image, 99.5)))
    return (255 * np.sqrt(np.clip(image / white, 0, 1))).astype(np.uint8)


def _shrunk(grey: Grey, side_px: int) -> Grey:
    scale = side_px / max(grey.shape)
    return grey if scale >= 1 else cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def find_corners(grey: Grey, board: Board, *, quick: bool = False) -> Corners | None:
    """The board's corners, or ``None`` unless the whole of a board of just this size is in view.

    ``quick`` is for live pictures, where a miss costs nothing.
    """
    small = _shrunk(grey, _QUICK_SIDE_PX if quick else _SEARCH_SIDE_PX)
    if min(small.shape) < 32:
        return None
    found, corners = cv2.findChessboardCorners(small, board.pattern, flags=_CLASSIC_FLAGS)
    if not found and not quick:
        found, corners = cv2.findChessboardCornersSB(small, board.pattern, flags=cv2.CALIB_CB_ACCURACY)
    if not found or _pattern_goes_on(small, board.grid(corners)):
        return None
    corners = (corners.reshape(-1, 2) + 0.5) * (grey.shape[1] / small.shape[1]) - 0.5
    return _refined(grey, board, corners)


def _pattern_goes_on(grey: Grey, grid: Corners) -> bool:
    """Whether squares go on past the outer ones: OpenCV also finds a board inside a larger one."""

    def alternation(side: Corners, rows_out: float) -> float:
        line = side[0] + rows_out * (side[0] - side[1])
        x, y = np.rint((line[:-1] + line[1:]) / 2).astype(int).T
        shades = grey[y.clip(0, grey.shape[0] - 1), x.clip(0, grey.shape[1] - 1)].astype(float)
        return float(np.median(np.diff(shades) * (-1) ** np.arange(len(shades) - 1)))

    turned = grid.swapaxes(0, 1)
    for side in (grid, grid[::-1], turned, turned[::-1]):
        inside = alternation(side, -0.5)
        if alternation(side, 1.3) * inside > 0.5 * inside**2:
            return True
    return False


def _refined(grey: Grey, board: Board, corners: Corners) -> Corners:
    grid = board.grid(corners)
    square_px = min(np.linalg.norm(np.diff(grid, axis=axis), axis=2).min() for axis in (0, 1))
    if square_px < _MIN_REFINED_SQUARE_PX:
        return corners
    limit_px = _MAX_WINDOW_PX * math.ceil(max(grey.shape) / _SEARCH_SIDE_PX)
    half = int(np.clip(square_px * _WINDOW_SHARE, 2, limit_px))
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1.0)
    criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 0.001)
    return cv2.cornerSubPix(smooth, corners.astype(np.float32), (half, half), (-1, -1), criteria).reshape(
        -1, 2
    )


def guess_pattern(pictures: Iterable[Grey]) -> tuple[int, int] | None:
    """The size of board that the pictures most often show, longer side first."""
    seen: Counter[tuple[int, int]] = Counter()
    for grey in pictures:
        if min(grey.shape) >= 32:
            found, _, cells = cv2.findChessboardCornersSBWithMeta(
                _shrunk(grey, _QUICK_SIDE_PX), (3, 3), cv2.CALIB_CB_LARGER
            )
            if found and cells.size > 9:
                seen[max(cells.shape), min(cells.shape)] += 1
    return seen.most_common(1)[0][0] if seen else None


def why_not_found(board: Board, pictures: Iterable[Grey]) -> str:
    """A sentence or two on why ``board`` was not found in these pictures."""
    pattern = guess_pattern(pictures)
    if pattern and sorted(pattern) != sorted(board.pattern):
        return (
            f"The board in view seems to be {pattern[0]}x{pattern[1]}, not {board}. "
            "Count the inner corners, where four squares meet."
        )
    return "The whole board must be in view, sharp and evenly lit, with a white margin round it."
