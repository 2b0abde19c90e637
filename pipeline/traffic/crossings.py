"""Decides when a vehicle has crossed a counting line. The middle of its box is what crosses."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

Line = tuple[float, float, float, float]  # x1, y1, x2, y2
Direction = Literal["in", "out"]
DIRECTIONS: tuple[Direction, ...] = ("in", "out")

# In sizes of the vehicle's box:
_TRAVEL = 0.35  # towards the line and over it; a standing vehicle's box trembles by less
_RETURN = 0.5  # from the line, on either side, before a counted vehicle can be counted again
_LEAST_SIZE = 0.06  # of the picture's diagonal: a small box trembles as much as one of this size


class Passed(NamedTuple):
    direction: Direction
    time_s: float  # when it was on the line


def inward(line: Line) -> tuple[float, float]:
    """The unit vector of "in": down the picture, for a line drawn from left to right."""
    x1, y1, x2, y2 = line
    length = math.hypot(x2 - x1, y2 - y1)
    return (y1 - y2) / length, (x2 - x1) / length


def middle_of(point: Sequence[float], size_wh: tuple[int, int]) -> tuple[float, float, float, float]:
    """What `Passage.advance` takes, from a `findings.Point` in the pixels of such a picture."""
    time_s, x1, y1, x2, y2, _ = point
    size = math.sqrt(abs((x2 - x1) * (y2 - y1)))
    return time_s, (x1 + x2) / 2, (y1 + y2) / 2, max(size, _LEAST_SIZE * math.hypot(*size_wh))


class Passage:
    """One vehicle's way past one line."""

    def __init__(self, line: Line) -> None:
        self._line, self._inward = line, inward(line)
        self._last: tuple[float, float, float, float] | None = None  # time, x, y, and pixels past the line
        self._ahead = False  # whether it comes from the side that "in" points to
        self._run_up = 0.0  # the furthest that it has been on that side
        self._over_s: float | None = None  # when it last went over, if that was between the line's ends
        self._counted = False

    def advance(self, time_s: float, x: float, y: float, size: float) -> Passed | None:
        """Gives each crossing once, as soon as it is beyond doubt."""
        (x1, y1, x2, y2), (nx, ny), last = self._line, self._inward, self._last
        past = (x - x1) * nx + (y - y1) * ny
        ahead, clear = past >= 0, abs(past) / size
        self._last = time_s, x, y, past
        if last is None:
            self._ahead = ahead
        elif (last[3] >= 0) != ahead:
            share = last[3] / (last[3] - past)
            at_s, at_x, at_y = (a + (b - a) * share for a, b in zip(last, (time_s, x, y), strict=False))
            along = ((at_x - x1) * (x2 - x1) + (at_y - y1) * (y2 - y1)) / ((x2 - x1) ** 2 + (y2 - y1) ** 2)
            self._over_s = at_s if 0 <= along <= 1 else None

        if ahead == self._ahead:
            if clear > self._run_up:
                self._run_up = clear
            return None
        if self._counted and max(self._run_up, clear) < _RETURN:
            return None  # it stands on the line
        if self._run_up + clear < _TRAVEL:
            return None
        self._ahead, self._run_up = ahead, clear
        if self._over_s is None:
            return None
        self._counted = True
        return Passed("in" if ahead else "out", self._over_s)
