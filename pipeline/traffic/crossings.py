"""Decides when a vehicle has crossed a counting line. The middle of its box is what crosses."""

import math
from typing import Literal

Line = tuple[float, float, float, float]  # x1, y1, x2, y2
Direction = Literal["in", "out"]
DIRECTIONS: tuple[Direction, ...] = ("in", "out")

# In sizes of the vehicle's box:
_TRAVEL = 0.25  # towards the line and over it; a standing vehicle's box trembles by less
_RETURN = 0.5  # from the line, on either side, before a counted vehicle can be counted again


def inward(line: Line) -> tuple[float, float]:
    """The unit vector of "in": down the picture, for a line drawn from left to right."""
    x1, y1, x2, y2 = line
    length = math.hypot(x2 - x1, y2 - y1)
    return (y1 - y2) / length, (x2 - x1) / length


class Passage:
    """One vehicle's way past one line."""

    def __init__(self, line: Line) -> None:
        self._line, self._inward = line, inward(line)
        self._last: tuple[float, float] | None = None  # along the line from 0 to 1, and pixels past it
        self._side = 0.0  # that it comes from: -1 or 1
        self._run_up = 0.0  # the furthest that it has been on that side
        self._between_ends = False  # where it last went over
        self._counted = False

    def advance(self, x: float, y: float, size: float, confirmed: bool) -> Direction | None:
        """Gives each crossing once. That of a track which is not yet confirmed waits until it is."""
        (x1, y1, x2, y2), (nx, ny) = self._line, self._inward
        along = ((x - x1) * (x2 - x1) + (y - y1) * (y2 - y1)) / ((x2 - x1) ** 2 + (y2 - y1) ** 2)
        past = (x - x1) * nx + (y - y1) * ny
        side = 1.0 if past >= 0 else -1.0
        if self._last is None:
            self._side = side
        elif (self._last[1] >= 0) != (past >= 0):
            last_along, last_past = self._last
            self._between_ends = 0 <= last_along + (along - last_along) * last_past / (last_past - past) <= 1
        self._last = along, past

        if side == self._side:
            self._run_up = max(self._run_up, abs(past) / size)
            return None
        if self._counted and max(self._run_up, abs(past) / size) < _RETURN:
            return None  # it stands on the line
        if not confirmed or self._run_up + abs(past) / size < _TRAVEL:
            return None
        self._side, self._run_up = side, abs(past) / size
        if not self._between_ends:
            return None
        self._counted = True
        return "in" if side > 0 else "out"
