"""Cuts resampled views out of a frame, at a cost that does not depend on the frame's size."""

import math

import cv2
import numpy as np

from pipeline.analyzers.face.tracker.kernel import kernel
from pipeline.analyzers.face.tracker.pose import Bytes, Floats, Pose

_ALIASING = 4  # Source pixels for each one of a view, above which a view is cut at twice its size and shrunk.


def crop(image: Bytes, pose: Pose, size_wh: tuple[int, int], *, antialias: bool = True) -> Bytes:
    """The pixels under `pose`, upright, at `size_wh`. The frame's edge is repeated outwards."""
    factor = 2 if antialias and pose.width * pose.height > _ALIASING * size_wh[0] * size_wh[1] else 1
    columns, rows = size_wh[0] * factor, size_wh[1] * factor
    cos, sin = math.cos(pose.angle), math.sin(pose.angle)
    step_x, step_y = pose.width / columns, pose.height / rows
    left, top = (step_x - pose.width) / 2, (step_y - pose.height) / 2
    to_image = np.array(
        [
            [cos * step_x, -sin * step_y, pose.x - 0.5 + cos * left - sin * top],
            [sin * step_x, cos * step_y, pose.y - 0.5 + sin * left + cos * top],
        ]
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    view = cv2.warpAffine(image, to_image, (columns, rows), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return view if factor == 1 else cv2.resize(view, size_wh, interpolation=cv2.INTER_AREA)


def to_grey(rgb: Bytes) -> Floats:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)


def patches(grey: Floats, poses: np.ndarray | list[Pose], side: int) -> Floats:
    """A square patch for each pose, stacked."""
    out = np.empty((len(poses), side, side), np.float32)
    _resample(grey, np.asarray(poses, np.float32), out)
    return out


@kernel("void(f4[:, ::1], f4[:, ::1], f4[:, :, ::1])")
def _resample(grey: Floats, poses: Floats, out: Floats) -> None:
    side = out.shape[1]
    zero, last_x, last_y = np.float32(0), np.float32(grey.shape[1] - 1.001), np.float32(grey.shape[0] - 1.001)
    for index in range(len(poses)):
        cos, sin = math.cos(poses[index, 4]), math.sin(poses[index, 4])
        step_x, step_y = poses[index, 2] / side, poses[index, 3] / side
        left = step_x * (1 - side) / 2
        along_x, along_y = np.float32(cos * step_x), np.float32(sin * step_x)
        for row in range(side):
            down = step_y * (row + (1 - side) / 2)
            start_x = np.float32(poses[index, 0] - 0.5 + cos * left - sin * down)
            start_y = np.float32(poses[index, 1] - 0.5 + sin * left + cos * down)
            for column in range(side):
                x = min(max(start_x + along_x * np.float32(column), zero), last_x)
                y = min(max(start_y + along_y * np.float32(column), zero), last_y)
                x0, y0 = np.uint32(x), np.uint32(y)
                x1, y1 = x0 + np.uint32(1), y0 + np.uint32(1)
                right, lower = x - np.float32(x0), y - np.float32(y0)
                above = grey[y0, x0] + right * (grey[y0, x1] - grey[y0, x0])
                below = grey[y1, x0] + right * (grey[y1, x1] - grey[y1, x0])
                out[index, row, column] = above + lower * (below - above)
