"""A vehicle's speed over a calibrated road."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from calibration.road import RoadPlane

Footprint = Sequence[float]  # time, x and y in metres, and how uncertain that place is

LONGEST_SPAN_S = 4.8
_SPANS_S = (1.2, 2.4, LONGEST_SPAN_S)  # the speed is the mean over the shortest that makes it certain
_LEAST_SPAN_S = 0.3
_EDGE_PX = 3  # a box this near the picture's edge is cut off, so it does not move with its vehicle
_FOOT_NOISE = 0.02  # of the box's height
_TOLERANCE_KMH, _TOLERANCE_SHARE = 0.5, 0.02  # a speed less certain than both is not given
_LENIENCE = 5  # for a crossing, which has only one chance of a speed


def footprints(road: RoadPlane, points: NDArray, size_wh: tuple[int, int]) -> NDArray[np.float64]:
    """The footprint of each row of `findings.Point`, by the middle of its box's foot. NaN if it has none."""
    xyxy = points[:, 1:5]
    feet = np.column_stack([(xyxy[:, 0] + xyxy[:, 2]) / 2, xyxy[:, 3]])
    noise_px = np.maximum(0.3, _FOOT_NOISE * (xyxy[:, 3] - xyxy[:, 1]))
    here, beside = np.split(road.to_metres(np.concatenate([feet, feet - noise_px[:, None]])), 2)
    whole = (xyxy[:, [0, 2, 3]] > _EDGE_PX).all(1) & (xyxy[:, 2:] < np.array(size_wh) - _EDGE_PX).all(1)
    found = np.column_stack([points[:, 0], here, np.linalg.norm(beside - here, axis=1)])
    found[~(whole & (points[:, 5] > 0) & np.isfinite(found).all(1))] = np.nan
    return found


def speed_kmh(feet: Sequence[Footprint], time_s: float, final: bool = False) -> float | None:
    """The speed up to a moment, or None while it is uncertain. A `final` one is of the time round it."""
    best: tuple[float, float] | None = None  # error in tolerances, and speed
    for span_s in _SPANS_S:
        end_s = time_s + span_s / 2 * final
        first = bisect_left(feet, end_s - span_s, key=lambda foot: foot[0])
        near = feet[first : bisect_right(feet, end_s, key=lambda foot: foot[0])]
        if len(near) >= 3 - final and near[-1][0] - near[0][0] >= _LEAST_SPAN_S:
            speed, error = _fit(near)
            fit = error / max(_TOLERANCE_KMH, _TOLERANCE_SHARE * speed), round(speed, 1)
            if fit[0] <= 1:
                return fit[1]
            best = min(best or fit, fit)
    return best[1] if final and best and best[0] <= _LENIENCE else None


def _fit(feet: Sequence[Footprint]) -> tuple[float, float]:
    """The speed along the straight line that fits best, and its standard error."""
    t0, x0, y0, _ = feet[0]
    total = st = sx = sy = stt = stx = sty = squares = 0.0
    for t, x, y, noise in feet:
        t, x, y, weight = t - t0, x - x0, y - y0, 1 / (noise * noise + 1e-12)
        total, st, sx, sy = total + weight, st + weight * t, sx + weight * x, sy + weight * y
        stt, stx, sty = stt + weight * t * t, stx + weight * t * x, sty + weight * t * y
        squares += weight * (x * x + y * y)
    leverage = stt - st * st / total
    speed = math.hypot(stx - st * sx / total, sty - st * sy / total) / leverage
    misfit = (squares - (sx * sx + sy * sy) / total - speed * speed * leverage) / max(len(feet) - 2, 1)
    return 3.6 * speed, 3.6 * math.sqrt(max(misfit, 1.0) / leverage)
