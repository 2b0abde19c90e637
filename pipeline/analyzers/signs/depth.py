"""Cut the moving person out of depth frames, and draw them as pictures that an image network can read."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline.analyzers.signs.movement import Image

Depth = NDArray[np.uint16]

MOVED_MM = 120
BEHIND_MM = 450  # The person's slab, measured from the body.
REACH_MM = 1100
BODY_MM = 200  # Half a body's thickness, and some.
BESIDE_MM = 450  # How far the body extends beside its moving arm.
FOCAL_WIDTHS = 0.9  # Near enough for any depth sensor.
ROOM_SHARE = 0.05  # With less of the picture outside the slab, the background has been removed already.
RANGE_MM = 1100  # The span of distances that the grey levels cover.
# From 0.4 m to 5 m by ratio, since a sensor's noise grows with distance. Holes count as far.
_NEARNESS = (255 * np.clip(np.log(5000 / np.r_[5000, 1:65536]) / np.log(5000 / 400), 0, 1)).astype(np.uint8)


def nearness(depth_mm: Depth) -> Image:
    """A whole depth frame as grey levels, for spotting movement."""
    return cv2.medianBlur(_NEARNESS.take(depth_mm), 3)


def person_pictures(frames: Sequence[Depth]) -> list[Image]:
    """Grey pictures of the person who moves most: black elsewhere, brighter nearer the sensor."""
    # Unsigned arithmetic turns a hole into the farthest distance.
    depth = np.stack(frames) - np.uint16(1)
    nearest = depth.min(axis=0)
    sample = np.sort(depth[:: max(1, len(depth) // 8)], axis=0)
    usual = sample[len(sample) // 2]
    mover = _largest_mover(depth, nearest, usual)
    hands_mm = float(np.median(nearest[mover])) if mover.any() else 0.0
    body_mm = _body_distance(depth, mover, hands_mm)
    slab = (depth > max(0, body_mm - REACH_MM)) & (depth < min(body_mm + BEHIND_MM, 65535))
    places = slab.any(axis=0)
    if mover.any() and np.mean((usual < 65535) & ~places) > ROOM_SHARE:
        slab &= depth < body_mm + BODY_MM
        places = _without_the_room(usual, mover, body_mm)
    _, regions = cv2.connectedComponents(places.astype(np.uint8))
    votes = np.bincount(regions[mover], minlength=2)
    slab &= regions == 1 + votes[1:].argmax()
    levels = np.clip((body_mm + BEHIND_MM - np.arange(65536)) / RANGE_MM, 0.1, 1) * 255
    return list(levels.astype(np.uint8)[depth] * slab)


def _without_the_room(usual: Depth, mover: NDArray[np.bool_], body_mm: float) -> NDArray[np.bool_]:
    """The floor, walls and furniture reach into the slab too. Of what stays still, keep a body's worth."""
    still = np.abs(usual - body_mm) < BODY_MM
    columns = np.flatnonzero(mover.any(axis=0))
    reach = round(FOCAL_WIDTHS * usual.shape[1] * BESIDE_MM / max(body_mm, 500))
    still[:, : max(0, columns[0] - reach)] = still[:, columns[-1] + reach :] = False
    # A hand that hovers in one place is part of the usual view, and lies beside what moves.
    return still | (cv2.dilate(mover.astype(np.uint8), np.ones((reach // 3 | 1,) * 2, np.uint8)) > 0)


def _largest_mover(depth: Depth, nearest: Depth, usual: Depth) -> NDArray[np.bool_]:
    """The patch where something came closer than the usual view; the nearest things, if nothing did."""
    moved = (usual - nearest > MOVED_MM + nearest // 50).astype(np.uint8)
    # Outlines flicker in thin lines, and holes in specks; an arm sweeps an area.
    size = max(3, round(depth.shape[2] / 64))
    moved = cv2.morphologyEx(moved, cv2.MORPH_OPEN, np.ones((size, size), np.uint8))
    count, regions = cv2.connectedComponents(moved)
    if count > 1:
        # A flickering hole shows one distance or none; something that moves shows many.
        spread = np.minimum((depth + np.uint16(1)).max(axis=0) - nearest, MOVED_MM).astype(np.float64)
        return regions == 1 + np.bincount(regions.ravel(), spread.ravel())[1:].argmax()
    seen = nearest < 65535
    return seen & (nearest <= np.quantile(nearest[seen], 0.1)) if seen.any() else seen


def _body_distance(depth: Depth, mover: NDArray[np.bool_], hands_mm: float) -> float:
    """The distance of the still surface that lies next to the movement and within an arm's length."""
    size = depth.shape[2] // 10 | 1
    beside = cv2.dilate(mover.astype(np.uint8), np.ones((size, size), np.uint8)) > 0
    values = depth[:: max(1, len(depth) // 4)][:, beside]
    values = values[(values > hands_mm - 300) & (values < hands_mm + 750)]
    # The lower part of the range, so that a wall close behind the person does not win.
    return float(np.quantile(values, 0.4)) if values.size else hands_mm
