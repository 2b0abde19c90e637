"""2bitBP: for each 2x2 block, whether its left half is the brighter, and whether its top half is."""

import cv2
import numpy as np

from pipeline.analyzers.face.tracker.kernel import kernel
from pipeline.analyzers.face.tracker.pose import Bytes, Floats, Pose
from pipeline.analyzers.face.tracker.sampling import crop, to_grey

PATCH = 20  # A box is resampled to this many pixels a side,
SIDE = PATCH - 1  # which gives this many codes a side.
CODES = SIDE * SIDE


def smooth(grey: Floats) -> Floats:
    """Blur a view that shows a box at about twice PATCH, so that it can be sampled at PATCH."""
    return cv2.GaussianBlur(grey, (5, 5), 1.3)


def sample_grey(rgb: Bytes, region: Pose, size_wh: tuple[int, int]) -> Floats:
    """A region's smoothed grey levels at `size_wh`."""
    double = crop(rgb, region, (2 * size_wh[0], 2 * size_wh[1]), antialias=False)
    return cv2.resize(smooth(to_grey(double)), size_wh, interpolation=cv2.INTER_AREA)


def encode(grey: Floats) -> Bytes:
    """(images, rows, columns) to codes 0 to 3, with one row and one column fewer."""
    out = np.empty((len(grey), grey.shape[1] - 1, grey.shape[2] - 1), np.uint8)
    _encode(grey, out)
    return out


def as_vectors(codes: Bytes) -> Floats:
    """The two bits of each code as separate features, one row for each map."""
    flat = codes.reshape(len(codes), -1)
    return np.hstack([flat & 1, flat >> 1], dtype=np.float32)


@kernel("void(f4[:, :, ::1], u1[:, :, ::1])")
def _encode(grey: Floats, out: Bytes) -> None:
    level = np.float32(0.01)  # Rounding noise on a flat patch is no pattern.
    for image in range(len(grey)):
        for row in range(out.shape[1]):
            top, bottom = grey[image, row], grey[image, row + 1]
            for x in range(out.shape[2]):
                falling, rising = top[x] - bottom[x + 1], bottom[x] - top[x + 1]
                out[image, row, x] = (falling + rising > level) + 2 * (falling - rising > level)
