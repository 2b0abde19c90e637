"""Slides the forest over a region of the frame."""

from typing import NamedTuple

import cv2
import numpy as np

from pipeline.analyzers.face.tracker.forest import Forest
from pipeline.analyzers.face.tracker.patterns import PATCH, encode, sample_grey
from pipeline.analyzers.face.tracker.pose import Bytes, Floats, Pose, Xyxy


class Window(NamedTuple):
    score: float
    pose: Pose
    patch: Floats


def scan(
    forest: Forest,
    rgb: Bytes,
    centres: Xyxy,
    box: Pose,
    *,
    stride: int,
    floor: float,
    keep: int,
    mask: Bytes | None = None,
) -> list[Window]:
    """The best separate windows of `box`'s size whose centres lie in `centres`, best first.

    `stride` is in twentieths of the box.
    `mask` spans `centres` at any resolution, and is 0 where not to look.

    """
    step_x, step_y = box.width / PATCH, box.height / PATCH
    area = Pose.from_xyxy(centres)
    columns, rows = int(area.width / step_x / stride) + 1, int(area.height / step_y / stride) + 1
    size_wh = ((columns - 1) * stride + PATCH, (rows - 1) * stride + PATCH)
    region = Pose(area.x, area.y, size_wh[0] * step_x, size_wh[1] * step_y)
    grey = sample_grey(rgb, region, size_wh)
    wanted = np.ones((rows, columns), np.bool_)
    if mask is not None:
        wanted = cv2.resize(mask, (columns, rows), interpolation=cv2.INTER_NEAREST) > 0
    scores = forest.scan(encode(grey[None])[0], wanted, stride, floor)
    # Among equal votes, prefer the middle of a cluster.
    ranks = scores + 0.3 * cv2.blur(scores, (3, 3))
    left, top = region.xyxy[:2]
    apart = PATCH // 2 // stride
    found: list[Window] = []
    while len(found) < keep:
        row, column = divmod(int(ranks.argmax()), columns)
        if ranks[row, column] <= 0 or scores[row, column] < floor:
            break
        ranks[max(row - apart, 0) : row + apart + 1, max(column - apart, 0) : column + apart + 1] = 0
        x, y = column * stride, row * stride
        pose = Pose(left + (x + PATCH / 2) * step_x, top + (y + PATCH / 2) * step_y, box.width, box.height)
        found.append(Window(float(scores[row, column]), pose, grey[y : y + PATCH, x : x + PATCH].copy()))
    return found
