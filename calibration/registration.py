"""Moves a depth picture into the colour camera's view, so that a pixel means one place in both."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from calibration.errors import CalibrationError
from calibration.geometry import ray_grid, rays
from calibration.model import Intrinsics, Pose, Size

_MAX_MAGNIFICATION = 1.6  # of output pixels per depth pixel; each depth pixel paints at most 2×2
_OVERLAP = 1.2  # footprints overlap a little, so that a slanted surface has no cracks to see through


class Registration:
    """Registers depth pictures of ``depth.size_wh``.

    The output covers the colour picture exactly. Where colour is much finer than depth it is smaller by a
    whole factor: a Kinect v2's 1920×1080 gives 960×540. ``camera`` describes it.
    """

    def __init__(self, depth: Intrinsics, color: Intrinsics, depth_to_color: Pose) -> None:
        shrink = math.ceil(color.focal_xy[0] / depth.focal_xy[0] / _MAX_MAGNIFICATION)
        self.size_wh: Size = (round(color.size_wh[0] / shrink), round(color.size_wh[1] / shrink))
        self.camera = camera = color.rescaled(self.size_wh)
        turned = ray_grid(depth) @ np.array(depth_to_color.rotation, np.float32).T
        self._rays = np.ascontiguousarray(turned.transpose(0, 2, 1))
        self._shift_mm = 1000 * np.array(depth_to_color.translation_m, np.float32)

        width, height = self.size_wh
        # Beyond the picture's corners a distortion polynomial can fold far-off points back into view.
        widest = np.sum(rays(camera, [(0, 0), (width, 0), (0, height), (width, height)])[:, :2] ** 2, axis=1)
        half = np.clip(_OVERLAP / 2 * camera.focal_xy[0] / depth.focal_xy[0], 0.5, 0.99)
        distortion = (*camera.distortion, *[0.0] * 8)[:8]
        self._lens = np.array(
            [*camera.focal_xy, *camera.centre_xy, *distortion, 1.1 * widest.max(), half], "f4"
        )
        self(np.zeros(depth.size_wh[::-1], np.uint16))  # compiles now, not in the way of the first frame

    def __call__(self, depth_mm: NDArray[np.uint16]) -> NDArray[np.uint16]:
        """Millimetres along the colour camera's axis; 0 where the depth camera saw nothing."""
        height, _, width = self._rays.shape
        if depth_mm.shape != (height, width):
            raise CalibrationError(
                f"the depth picture changed from {width}×{height} to {depth_mm.shape[1]}×{depth_mm.shape[0]}."
            )
        source = np.ascontiguousarray(depth_mm, np.uint16).view()
        source.flags.writeable = False  # one array type, so one compilation
        return _register(source, self._rays, self._shift_mm, self._lens, *self.size_wh)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _register(
    depth_mm: NDArray[np.uint16],
    rays: NDArray[np.float32],
    shift_mm: NDArray[np.float32],
    lens: NDArray[np.float32],
    width: int,
    height: int,
) -> NDArray[np.uint16]:
    fx, fy, cx, cy, k1, k2, p1, p2, k3, k4, k5, k6, max_r2, half = lens
    tx, ty, tz = shift_mm
    one, two = np.float32(1), np.float32(2)
    # The canvas has a border, and holds depth - 1, which makes a hole the largest value and so the farthest.
    stride = np.int32(width + 2)
    canvas = np.full((height + 2) * stride, 0xFFFF, np.uint16)
    max_u, max_v = np.float32(width), np.float32(height)
    columns = depth_mm.shape[1]
    places = np.empty((3, columns), np.uint32)
    values = np.empty(columns, np.uint16)
    for row in range(depth_mm.shape[0]):
        for i in range(columns):  # free of branches, so that it is vectorised
            d = np.float32(depth_mm[row, i])
            z = rays[row, 2, i] * d + tz
            inverse = one / max(z, one)
            x, y = (rays[row, 0, i] * d + tx) * inverse, (rays[row, 1, i] * d + ty) * inverse
            r2 = x * x + y * y
            s = min(r2, max_r2)
            radial = (one + s * (k1 + s * (k2 + s * k3))) / (one + s * (k4 + s * (k5 + s * k6)))
            u = fx * (x * radial + two * p1 * x * y + p2 * (r2 + two * x * x)) + cx + one
            v = fy * (y * radial + two * p2 * x * y + p1 * (r2 + two * y * y)) + cy + one
            seen = (d > 0) & (z >= one) & (z < np.float32(65535)) & (r2 <= max_r2)
            seen &= (u + half >= one) & (u - half < max_u) & (v + half >= one) & (v - half < max_v)
            u, v = (u if seen else one), (v if seen else one)
            left, top = np.int32(u - half + one), np.int32(v - half + one)
            places[0, i] = top * stride + left
            places[1, i] = np.int32(u + half) > left
            places[2, i] = stride if np.int32(v + half) > top else 0
            values[i] = np.int32(z - np.float32(0.5)) if seen else 0xFFFF
        for i in range(columns):
            first, value = places[0, i], values[i]
            below = first + places[2, i]
            canvas[first] = min(canvas[first], value)
            canvas[below] = min(canvas[below], value)
            if places[1, i]:
                canvas[first + 1] = min(canvas[first + 1], value)
                canvas[below + 1] = min(canvas[below + 1], value)
    registered = np.empty((height, width), np.uint16)
    for row in range(height):
        line = canvas[(row + 1) * stride + 1 :]
        for i in range(width):
            registered[row, i] = line[i] + 1
    return registered
