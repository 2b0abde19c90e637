"""A vehicle's speed over a calibrated road."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from calibration.road import RoadPlane

_SPAN_S = 1.2  # the speed is the mean over this much of the past
_LEAST_SPAN_S = 0.4
_LEAST_POINTS = 4
_EDGE_PX = 3  # a box this near the picture's edge is cut off, so it does not move with its vehicle
_FOOT_NOISE = 0.02  # of the box's height
_TOLERANCE_KMH, _TOLERANCE_SHARE = 0.5, 0.02  # a speed less certain than both is not given


def footprints(road: RoadPlane, xyxy: NDArray, size_wh: tuple[int, int]) -> NDArray[np.float64]:
    """For each box: x and y of the middle of its foot, and how uncertain that is, in metres. Or NaN."""
    feet = np.column_stack([(xyxy[:, 0] + xyxy[:, 2]) / 2, xyxy[:, 3]])
    noise_px = np.maximum(0.3, _FOOT_NOISE * (xyxy[:, 3] - xyxy[:, 1]))
    here, beside = np.split(road.to_metres(np.concatenate([feet, feet - noise_px[:, None]])), 2)
    whole = (xyxy[:, [0, 2, 3]] > _EDGE_PX).all(1) & (xyxy[:, 2:] < np.array(size_wh) - _EDGE_PX).all(1)
    return np.where(whole[:, None], np.column_stack([here, np.linalg.norm(beside - here, axis=1)]), np.nan)


class Speedometer:
    """Fits a straight line to recent footprints against their real times."""

    def __init__(self) -> None:
        self._points: deque[tuple[float, ...]] = deque()

    def update(self, time_s: float, footprint: NDArray[np.float64]) -> float | None:
        """The speed in km/h, or None while it is uncertain."""
        if np.isfinite(footprint).all():
            self._points.append((time_s, *footprint))
        while self._points and self._points[0][0] < time_s - _SPAN_S:
            self._points.popleft()
        if len(self._points) < _LEAST_POINTS or self._points[-1][0] - self._points[0][0] < _LEAST_SPAN_S:
            return None
        points = np.array(self._points)
        weights = 1 / np.maximum(points[:, 3], 1e-6) ** 2
        centred = points[:, :3] - weights @ points[:, :3] / weights.sum()
        times, places = centred[:, 0], centred[:, 1:]
        leverage = weights @ times**2
        velocity = (weights * times) @ places / leverage
        misfit = weights @ ((places - times[:, None] * velocity) ** 2).sum(1) / (len(points) - 2)
        speed_kmh, error_kmh = 3.6 * np.hypot(*velocity), 3.6 * np.sqrt(max(misfit, 1.0) / leverage)
        return (
            round(float(speed_kmh), 1)
            if error_kmh <= max(_TOLERANCE_KMH, _TOLERANCE_SHARE * speed_kmh)
            else None
        )
