"""Cuts the one person out of a depth recording."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from calibration.floor import heights_m
from calibration.model import Floor

_ABOVE_FLOOR_M = 0.07
_STEP_MM, _STEP_SHARE = 40, 0.02  # Neighbouring pixels that differ by more lie on two surfaces.
_BODY_M2 = (0.12, 1.4)
_LIMB_M2 = 0.3
_ARM_MM, _BEHIND_MM = 1000, 300
_MOVED_MM = 100
_MAX_JUMP = 0.3
_LOOK_BACK = range(3, 7)  # Frames.


def _surfaces(depth_mm: NDArray[np.int32]) -> NDArray[np.int32]:
    """A label for each stretch of unbroken surface."""
    index = np.arange(depth_mm.size).reshape(depth_mm.shape)
    starts = np.r_[index[:, :-1].ravel(), index[:-1].ravel()]
    ends = np.r_[index[:, 1:].ravel(), index[1:].ravel()]
    here, there = depth_mm.flat[starts], depth_mm.flat[ends]
    joined = abs(here - there) < _STEP_MM + _STEP_SHARE * here
    links = coo_array((np.ones(joined.sum(), bool), (starts[joined], ends[joined])), (depth_mm.size,) * 2)
    labels: NDArray[np.int32] = connected_components(links, directed=False)[1].reshape(depth_mm.shape)
    return labels


def _person(depth_mm: NDArray[np.int32], evidence: NDArray[np.float64], focal_px: float) -> NDArray[np.bool_]:
    """The body is found by its size, never by being nearest: the nearest thing may be a hand alone."""
    labels = _surfaces(depth_mm)

    def total(values: NDArray[np.generic]) -> NDArray[np.float64]:
        return np.bincount(labels.ravel(), values.ravel().astype(float)).astype(float)

    pixels, area_m2 = total(np.ones_like(depth_mm)), total((depth_mm / 1000 / focal_px) ** 2)
    mean_mm = total(depth_mm) / pixels
    fitness = total(evidence) * (area_m2 > _BODY_M2[0]) * (area_m2 < _BODY_M2[1])
    if not fitness.any():
        return np.zeros(depth_mm.shape, bool)
    chosen = np.arange(len(pixels)) == fitness.argmax()
    gap_mm = mean_mm - mean_mm[chosen]
    limbs = (mean_mm > 0) & (area_m2 < _LIMB_M2) & (gap_mm > -_ARM_MM) & (gap_mm < _BEHIND_MM)
    # A hand, the arm behind it, and what they cut off from the trunk; each across a shadow.
    for _ in range(3):
        chosen |= limbs & (total(cv2.dilate(chosen[labels].view(np.uint8), np.ones((7, 7), np.uint8))) > 0)
    person: NDArray[np.bool_] = chosen[labels]
    return person


def stirring(frames_mm: NDArray[np.uint16]) -> NDArray[np.bool_]:
    """Where a surface has newly come. Flicker is left out: it is thin, and it returns within a few frames."""
    newly = np.zeros(frames_mm.shape, bool)
    for t in range(_LOOK_BACK.stop - 1, len(frames_mm)):
        before = frames_mm[[t - back for back in _LOOK_BACK]].astype(np.int32)
        changed = (before == 0) | (before - frames_mm[t] > _MOVED_MM)
        arrived = np.all(changed, axis=0) & (frames_mm[t] > 0) & (frames_mm[t - 1] > 0)
        newly[t] = cv2.erode(arrived.view(np.uint8), np.ones((2, 2), np.uint8))
    return newly


def cut_out(frames_mm: NDArray[np.uint16], floor: Floor | None, focal_px: float) -> NDArray[np.uint16]:
    """The frames of a still camera with everything but the person set to 0."""
    # Movement tells the person from a chair of the same size, so the search spreads from the liveliest frame.
    moving, people = stirring(frames_mm), np.zeros_like(frames_mm)
    start = int(np.count_nonzero(moving, axis=(1, 2)).argmax())
    middle = 1e-3 * np.hanning(frames_mm.shape[2])
    for t in (*range(start, len(frames_mm)), *range(start - 1, -1, -1)):
        frame, neighbour = frames_mm[t], people[t - np.sign(t - start)]
        standing = frame if floor is None else frame * (heights_m(frame, floor) > _ABOVE_FLOOR_M)
        same = (neighbour > 0) & (cv2.absdiff(neighbour, frame) < _BEHIND_MM)
        people[t] = frame * _person(standing.astype(np.int32), moving[t] + 0.2 * same + middle, focal_px)
    # Where the person brushes furniture, the outline jumps in size; a frame near it stands in.
    pixels = np.count_nonzero(people, axis=(1, 2))
    usual = ndimage.median_filter(pixels, 15, mode="mirror")
    jumped = abs(pixels - usual) > _MAX_JUMP * usual
    return people[ndimage.distance_transform_edt(jumped, return_distances=False, return_indices=True)[0]]
