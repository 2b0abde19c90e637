"""The road plane: from points in the picture to metres on the ground."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from calibration.defaults import any_camera
from calibration.errors import CalibrationError
from calibration.geometry import Floats, as_tuples, project, rays
from calibration.model import Calibration, Intrinsics, Point, Road, Size

MAX_POINTS = 40
_MIN_TRIANGLE_SHAPE = 0.02  # a triangle's height over its longest side
_MIN_TRIANGLE_HEIGHT_PX = 3.0
_MAX_MISFIT_SHARE = 0.04  # of the points' extent in the picture
_MAX_DISTANCE_MISFIT = 0.05
_FREEDOMS = 5  # a homography's eight, less the ground's shift and turn


class RoadPlane:
    """Maps between a picture and the road. ``camera``, if known, removes the lens distortion first."""

    def __init__(self, road: Road, camera: Intrinsics | None = None) -> None:
        self._camera = camera.rescaled(road.size_wh) if camera else any_camera(road.size_wh)
        image_xy, ground_m = np.array(road.image_xy), np.array(road.ground_m)
        _check_points(image_xy, road.size_wh)
        if not np.isfinite(ground_m).all() or not _spread_out(ground_m, min_height=0.01):
            raise CalibrationError(
                "the road positions lie on one line, or repeat. Four of them must form a quadrilateral."
            )
        seen = rays(self._camera, image_xy)
        self._origin_m = ground_m.mean(axis=0)  # map coordinates would swamp OpenCV's 32-bit floats
        to_image, _ = cv2.findHomography(ground_m - self._origin_m, seen[:, :2])
        scale = np.zeros(1) if to_image is None else seen @ np.linalg.inv(to_image)[2]
        if not (scale > 0).all():
            raise CalibrationError(
                "no flat road fits these points: their order in the picture differs from their order on the "
                "ground. Check that each position belongs to its point."
            )
        self._to_image, self._to_ground = to_image, np.linalg.inv(to_image)
        misfit_px = np.linalg.norm(self.to_pixels(ground_m) - image_xy, axis=1)
        if not misfit_px.max() <= _MAX_MISFIT_SHARE * np.linalg.norm(np.ptp(image_xy, axis=0)):
            raise CalibrationError(
                f"no flat road fits these points: point {misfit_px.argmax() + 1} is "
                f"{misfit_px.max():.0f} pixels from where the others put it. Check the positions."
            )

    @classmethod
    def of(cls, calibration: Calibration | None) -> "RoadPlane | None":
        """The calibration's road, if it has one."""
        if calibration is None or calibration.road is None:
            return None
        return cls(calibration.road, calibration.color)

    def to_metres(self, pixels_xy: ArrayLike) -> Floats:
        """Where pixels lie on the road: (n, 2). NaN at and above the horizon."""
        ground = rays(self._camera, pixels_xy) @ self._to_ground.T
        return ground[:, :2] / np.where(ground[:, 2:] > 0, ground[:, 2:], np.nan) + self._origin_m

    def to_pixels(self, ground_m: ArrayLike) -> Floats:
        """Where road positions appear: (n, 2). NaN behind the camera."""
        ground = np.asarray(ground_m, dtype=float).reshape(-1, 2) - self._origin_m
        seen = np.column_stack([ground, np.ones(len(ground))]) @ self._to_image.T
        return np.where(seen[:, 2:] > 0, project(self._camera, seen), np.nan)


def _spread_out(points: Floats, min_height: float) -> bool:
    """Whether some four of the points have no three on a line, which a homography needs."""

    def is_triangle(a: Floats, b: Floats, c: Floats) -> bool:
        longest = max(np.hypot(*(p - q)) for p, q in ((a, b), (b, c), (c, a)))
        twice_area = abs((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]))
        return bool(twice_area > longest * max(min_height, _MIN_TRIANGLE_SHAPE * longest))

    indices = range(len(points))
    triangles = {three for three in itertools.combinations(indices, 3) if is_triangle(*points[list(three)])}
    return any(
        triangles.issuperset(itertools.combinations(four, 3)) for four in itertools.combinations(indices, 4)
    )


def _check_points(image_xy: Floats, size_wh: Size) -> None:
    if not 4 <= len(image_xy) <= MAX_POINTS:
        raise CalibrationError(f"a road needs 4 to {MAX_POINTS} points, and there are {len(image_xy)}.")
    for number, (x, y) in enumerate(image_xy, start=1):
        if not (-1 <= x <= size_wh[0] and -1 <= y <= size_wh[1]):
            raise CalibrationError(
                f"road point {number} ({x:g},{y:g}) is outside the {size_wh[0]}×{size_wh[1]} picture."
            )
    if not _spread_out(image_xy, _MIN_TRIANGLE_HEIGHT_PX):
        raise CalibrationError(
            "the road points lie on one line, or three of the four do. Use both sides of the road."
        )


def road_from_positions(
    image_xy: Sequence[Point], ground_m: Sequence[Point], size_wh: Size, camera: Intrinsics | None = None
) -> Road:
    """A checked road, from each point's position on the ground."""
    _check_points(np.array(image_xy), size_wh)
    if len(ground_m) != len(image_xy):
        raise CalibrationError(f"there are {len(image_xy)} road points but {len(ground_m)} positions.")
    road = Road(as_tuples(image_xy), as_tuples(ground_m), size_wh)
    RoadPlane(road, camera)
    return road


def rectangle(first_side_m: float, second_side_m: float) -> list[Point]:
    """Positions for four points that go round a rectangle: the first side joins points 1 and 2."""
    return [(0.0, 0.0), (first_side_m, 0.0), (first_side_m, second_side_m), (0.0, second_side_m)]


def road_from_distances(
    image_xy: Sequence[Point],
    distances_m: Mapping[tuple[int, int], float],
    size_wh: Size,
    camera: Intrinsics | None = None,
) -> Road:
    """A checked road, from five or more distances between its points, which are counted from 0."""
    _check_points(np.array(image_xy), size_wh)
    for (a, b), metres in distances_m.items():
        if a == b or not (min(a, b) >= 0 and max(a, b) < len(image_xy) and 0 < metres < np.inf):
            raise CalibrationError(
                f"the distance from point {a + 1} to point {b + 1} must be positive, and join two of the "
                f"{len(image_xy)} points."
            )
    if len({frozenset(pair) for pair in distances_m}) < _FREEDOMS:
        raise CalibrationError(
            f"{len(distances_m)} distances do not fix the road's shape; it takes five. "
            "With four points, give the four sides and a diagonal."
        )
    seen = rays(camera.rescaled(size_wh) if camera else any_camera(size_wh), image_xy)[:, :2]
    ground_m = _lay_out(seen, np.array(list(distances_m)), np.array(list(distances_m.values())))
    return road_from_positions(image_xy, as_tuples(ground_m), size_wh, camera)


def _lay_out(seen: Floats, pairs: NDArray[np.intp], metres: Floats) -> Floats:
    """The ground positions, among all flat views of the points, that have these distances."""
    from scipy.optimize import least_squares

    points = seen - seen.mean(axis=0)
    points /= np.linalg.norm(points, axis=1).max()
    first, second = pairs.T

    def positions(p: Floats) -> Floats:
        flat = points / (1 + points @ p[:2])[:, None]
        return metres.mean() * flat @ np.array([[np.exp(p[2]), 0], [p[3], -np.exp(p[4])]])

    def lengths(p: Floats, a: NDArray[Any] = first, b: NDArray[Any] = second) -> Floats:
        ground = positions(p)
        return np.linalg.norm(ground[a] - ground[b], axis=1)

    starts = itertools.product((-0.4, 0.4), (-0.3, 0.7), (-1.0,), (-1.0, 1.0), (0.0,))
    with np.errstate(all="ignore"):
        fits = [least_squares(lambda p: lengths(p) / metres - 1, start, max_nfev=100) for start in starts]
    fits = sorted((fit for fit in fits if (points @ fit.x[:2] > -1).all()), key=lambda fit: fit.cost)
    if not fits or np.abs(fits[0].fun).max() > _MAX_DISTANCE_MISFIT:
        raise CalibrationError("no flat road fits these distances. Check each against its two points.")
    best, every_pair = fits[0], np.triu_indices(len(points), 1)
    rivals = [fit for fit in fits[1:] if fit.cost < best.cost + 1e-5]
    ambiguous = any(
        not np.allclose(lengths(fit.x, *every_pair), lengths(best.x, *every_pair), rtol=0.02)
        for fit in rivals
    )
    if ambiguous or np.linalg.cond(best.jac) > 1e4:
        raise CalibrationError(
            "these distances fit more than one road. Give some along it, across it and diagonally."
        )
    ground = positions(best.x)
    return ground - ground[0]
