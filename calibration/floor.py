"""Finds the floor in a depth picture: the lowest large plane that faces up."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.defaults import nominal_camera
from calibration.errors import CalibrationError
from calibration.geometry import Floats, as_tuples, ray_grid
from calibration.model import Floor, Intrinsics, Point


@dataclass(frozen=True, slots=True)
class FloorSettings:
    grid_width: int = 160  # the picture is thinned to about this many columns
    normal_span: int = 2  # a surface's direction is measured over this many grid steps each way
    trials: int = 120
    trial_points: int = 2000
    max_planes: int = 8
    max_lean_deg: float = 62.0  # between the plane's normal and the picture's "up"
    max_roll_deg: float = 40.0
    max_normal_gap_deg: float = 25.0
    max_mean_gap_deg: float = 8.0
    tolerance_m: float = 0.02
    tolerance_per_m: float = 0.006  # sensors are noisier far away
    min_share: float = 0.012  # of the picture
    min_spread_m: float = 0.05  # standard deviation along the plane's narrower direction
    min_height_m: float = 0.15
    below_m: float = 0.12
    max_below_share: float = 0.02  # of the measured points


SETTINGS = FloorSettings()


@dataclass(frozen=True, slots=True)
class _Plane:
    normal: Floats
    height_m: float

    def heights(self, points: Floats) -> Floats:
        return points @ self.normal + self.height_m


def _tolerance_m(range_m: Floats) -> Floats:
    return SETTINGS.tolerance_m + SETTINGS.tolerance_per_m * range_m


class _Cloud:
    """A thinned depth picture as points, with the direction of the surface at those that have one."""

    def __init__(self, depth_mm: NDArray[np.uint16], camera: Intrinsics) -> None:
        self.step = step = max(1, round(depth_mm.shape[1] / SETTINGS.grid_width))
        depth_m = np.where(depth_mm[::step, ::step] > 0, depth_mm[::step, ::step] / 1000, np.nan)
        rays = ray_grid(camera)[::step, ::step].astype(float)
        grid: Floats = rays * depth_m[..., None]
        self.cells = depth_m.size
        self.everything = grid[np.isfinite(depth_m)]

        seen = np.isfinite(depth_m).astype(float)
        with np.errstate(invalid="ignore", divide="ignore"):
            # Inverse depth is linear over a plane, so blurring it does not bend one.
            smooth_m = cv2.blur(seen, (3, 3)) / cv2.blur(np.nan_to_num(1 / depth_m), (3, 3))
            smooth, k = rays * np.where(seen, smooth_m, np.nan)[..., None], SETTINGS.normal_span
            normals: Floats = np.full_like(smooth, np.nan)
            down, right = (
                smooth[2 * k :, k:-k] - smooth[: -2 * k, k:-k],
                smooth[k:-k, 2 * k :] - smooth[k:-k, : -2 * k],
            )
            normals[k:-k, k:-k] = np.cross(down, right)
            normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
        usable = np.isfinite(normals).all(axis=-1)
        self.points, self.normals = grid[usable], normals[usable]
        self.cells_yx = np.argwhere(usable)
        self.tolerance_m = _tolerance_m(self.points[:, 2])

    def support(self, plane: _Plane) -> NDArray[np.bool_]:
        facing = self.normals @ plane.normal > math.cos(math.radians(SETTINGS.max_normal_gap_deg))
        return facing & (np.abs(plane.heights(self.points)) < self.tolerance_m)

    def refined(self, plane: _Plane, among: NDArray[np.bool_]) -> _Plane:
        """Refit to the plane's own points, giving less weight to those at the edge of the tolerance."""
        for _ in range(8):
            chosen = self.support(plane) & among
            if chosen.sum() < 10:
                break
            points, tolerance_m = self.points[chosen], self.tolerance_m[chosen]
            weights = (1 - (plane.heights(points) / tolerance_m) ** 2) / tolerance_m
            solution = np.linalg.lstsq(points * weights[:, None], -weights, rcond=None)[0]
            length = float(np.linalg.norm(solution))
            plane = _Plane(solution / length, 1 / length)
        return plane

    def best_plane(
        self, seeds: NDArray[np.bool_], among: NDArray[np.bool_], rng: np.random.Generator
    ) -> _Plane:
        """Of the planes through single seed points, the best supported."""
        tried = rng.choice(np.flatnonzero(seeds), SETTINGS.trials)
        voters = rng.choice(np.flatnonzero(among), SETTINGS.trial_points)
        normals = self.normals[tried]
        heights_m = -np.einsum("ij,ij->i", normals, self.points[tried])
        near = np.abs(self.points[voters] @ normals.T + heights_m) < self.tolerance_m[voters, None]
        facing = self.normals[voters] @ normals.T > math.cos(math.radians(SETTINGS.max_normal_gap_deg))
        best = int((near & facing).sum(axis=0).argmax())
        return self.refined(_Plane(normals[best], float(heights_m[best])), among)

    def is_large(self, plane: _Plane) -> bool:
        """Whether the plane is a real surface of some size, not a slice through several."""
        chosen = self.support(plane)
        points = self.points[chosen]
        if len(points) < max(10, SETTINGS.min_share * self.cells):
            return False
        facing = self.normals[chosen].sum(axis=0)
        if facing @ plane.normal < np.linalg.norm(facing) * math.cos(math.radians(SETTINGS.max_mean_gap_deg)):
            return False
        return bool(np.linalg.eigvalsh(np.cov(points.T))[1] >= SETTINGS.min_spread_m**2)

    def share_below(self, plane: _Plane) -> float:
        margin_m = SETTINGS.below_m + 3 * SETTINGS.tolerance_per_m * self.everything[:, 2]
        return float(np.mean(plane.heights(self.everything) < -margin_m))


def _faces_up(normals: Floats) -> NDArray[np.bool_]:
    up = -normals[..., 1]
    upright = np.abs(normals[..., 0]) < up * math.tan(math.radians(SETTINGS.max_roll_deg))
    return upright & (up > math.cos(math.radians(SETTINGS.max_lean_deg)))


def _level_planes(cloud: _Cloud) -> Iterator[_Plane]:
    rng = np.random.default_rng(0)
    left = _faces_up(cloud.normals)
    for _ in range(SETTINGS.max_planes):
        if left.sum() < max(10, SETTINGS.min_share * cloud.cells):
            return
        plane = cloud.best_plane(left, left, rng)
        left &= ~cloud.support(plane)
        plane = cloud.refined(plane, np.ones_like(left))
        if _faces_up(plane.normal) and plane.height_m > SETTINGS.min_height_m and cloud.is_large(plane):
            yield plane


def _lowest_plane(cloud: _Cloud) -> _Plane:
    planes = list(_level_planes(cloud))
    if not planes:
        raise CalibrationError(
            "no floor is in view. Aim the camera so that it sees a square metre of it. "
            "For a camera that looks straight down, name a point on the floor."
        )
    lowest = [plane for plane in planes if cloud.share_below(plane) <= SETTINGS.max_below_share]
    if not lowest:
        raise CalibrationError(
            "the level surface in view has things below it, so it is a table or a step, not the floor. "
            "Aim the camera at more of the floor, or name a point on it."
        )
    return max(lowest, key=lambda plane: int(cloud.support(plane).sum()))


def _plane_at(cloud: _Cloud, at_xy: Point) -> _Plane:
    seeds = np.abs(cloud.cells_yx - np.array(at_xy[::-1]) / cloud.step).max(axis=1) <= SETTINGS.normal_span
    where = f"{at_xy[0]:.0f},{at_xy[1]:.0f}"
    if not seeds.any():
        raise CalibrationError(f"there is no depth at {where}. Choose another point on the floor.")
    plane = cloud.best_plane(seeds, np.ones_like(seeds), np.random.default_rng(0))
    if not cloud.is_large(plane) or not cloud.support(plane)[seeds].any():
        raise CalibrationError(f"the surface at {where} is too small or too uneven to be the floor.")
    return plane


def fit_floor(
    depth_mm: NDArray[np.uint16], camera: Intrinsics | None = None, at_xy: Point | None = None
) -> Floor:
    """The floor in one depth picture, or the plane at ``at_xy`` if given. Raises if there is none.

    Without ``camera``, the picture is taken to be as wide as a Kinect's.
    """
    size_wh = (depth_mm.shape[1], depth_mm.shape[0])
    camera = camera.rescaled(size_wh) if camera else nominal_camera(size_wh)
    if not depth_mm.any():
        raise CalibrationError("the depth picture is all holes, so the floor cannot be found.")
    cloud = _Cloud(depth_mm, camera)
    plane = _lowest_plane(cloud) if at_xy is None else _plane_at(cloud, at_xy)
    return Floor(as_tuples(plane.normal), plane.height_m, camera)


def steady_depth(frames_mm: Sequence[NDArray[np.uint16]]) -> NDArray[np.uint16]:
    """Each pixel's median over a still camera's frames, leaving out holes. It calms noise and passers-by."""
    ordered = np.sort(np.stack(frames_mm), axis=0)
    holes = (ordered == 0).sum(axis=0)
    middle = np.minimum((holes + len(ordered)) // 2, len(ordered) - 1)
    return np.take_along_axis(ordered, middle[None], axis=0)[0]


def heights_m(depth_mm: NDArray[np.uint16], floor: Floor) -> NDArray[np.float32]:
    """How far each pixel is above the floor; NaN at holes. The picture may be scaled from the floor's."""
    camera = floor.camera.rescaled((depth_mm.shape[1], depth_mm.shape[0]))
    rise_per_mm = ray_grid(camera) @ (np.array(floor.normal, np.float32) / 1000)
    return np.where(depth_mm > 0, rise_per_mm * depth_mm + np.float32(floor.height_m), np.float32("nan"))


def floor_mask(depth_mm: NDArray[np.uint16], floor: Floor) -> NDArray[np.bool_]:
    """The pixels that lie on the floor, within the sensor's noise."""
    return np.abs(heights_m(depth_mm, floor)) < _tolerance_m(depth_mm / 1000.0)
