"""From the network's coarse maps to one person's outline, head and distance, read off the depth picture."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from models_onnx.gesturer import MAP_WH, Maps

Cell = tuple[int, int]  # Row and column of the maps.
Box = tuple[int, int, int, int]
_CELL_PX = 10
_WORK_WH = (MAP_WH[0] * _CELL_PX, MAP_WH[1] * _CELL_PX)
_MARGIN_CELLS = 3


@dataclass(frozen=True, slots=True)
class BodySettings:
    core_share: float = 0.6  # Of the peak: cells that are surely the body.
    fringe_share: float = 0.1  # Cells that may hold a part of it.
    hand_m: float = 0.25  # How far past the fringe a hand may reach.
    min_person: float = 0.06  # Below this a cell is surely the room.
    nearer_m: float = 0.85  # An arm toward the sensor.
    farther_m: float = 0.4
    slope_span_m: float = 0.06
    floor_slope: float = 1.0  # Metres nearer for each metre down the picture.
    head_aside_m: float = 0.33  # From the trunk; a raised hand is farther out.
    min_head: float = 0.2
    face_wh_m: tuple[float, float] = (0.19, 0.23)


SETTINGS = BodySettings()


@dataclass(frozen=True, slots=True, eq=False)
class Body:
    """In pixels of the frame."""

    xy: tuple[int, int]
    xyxy: Box
    head_xyxy: Box | None
    distance_m: float
    outline: NDArray[np.float32]
    cells: NDArray[np.bool_]  # Those of the maps that it covers.


def _part_at(mask: NDArray[np.bool_], at: Cell) -> NDArray[np.bool_]:
    labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)[1]
    return np.equal(labels, labels[at]) & mask


def _enlarge(cells: NDArray[np.generic]) -> NDArray[np.float32]:
    return cv2.resize(cells.astype(np.float32), None, fx=_CELL_PX, fy=_CELL_PX)


def _upright(depth_mm: NDArray[np.uint16], px_per_m: float) -> NDArray[np.uint8]:
    """Leaves out the floor, which comes nearer row by row as legs do not. Thin leftovers of it go too."""
    rows = max(round(SETTINGS.slope_span_m * px_per_m), 2)
    nearing = cv2.subtract(np.roll(depth_mm, rows, axis=0), depth_mm)
    level = cv2.inRange(nearing, 1000 * SETTINGS.floor_slope * rows / px_per_m, 1e4)
    upright: NDArray[np.uint8] = cv2.morphologyEx(~level, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    return upright


def find_body(
    maps: Maps, peak: Cell, depth_mm: NDArray[np.uint16], frame_wh: tuple[int, int], focal_share: float
) -> Body | None:
    """The person under the gesturer map's `peak`. `focal_share` is focal length over picture width."""
    heat = maps.gesturer / maps.gesturer[peak]
    left, _, columns, _ = cv2.boundingRect(_part_at(heat >= SETTINGS.fringe_share, peak).view(np.uint8))
    # Only the strip of columns round the person is worked on.
    strip = slice(max(left - _MARGIN_CELLS, 0), left + columns + _MARGIN_CELLS)
    depth = cv2.resize(depth_mm, _WORK_WH, interpolation=cv2.INTER_NEAREST_EXACT)
    depth = np.ascontiguousarray(depth[:, strip.start * _CELL_PX : strip.stop * _CELL_PX])
    focal_px = focal_share * _WORK_WH[0]
    found = _silhouette(
        heat[:, strip], maps.person[:, strip], (peak[0], peak[1] - strip.start), depth, focal_px
    )
    if found is None:
        return None
    mask, body_mm = found

    def in_frame(points_xy: ArrayLike) -> NDArray[np.float64]:
        """From the middles of the strip's pixels."""
        return np.add(points_xy, (strip.start * _CELL_PX + 0.5, 0.5)) * frame_wh / _WORK_WH

    x, y, width, height = cv2.boundingRect(mask)
    contour = max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)[:, 0]
    outline = np.mean([np.roll(contour, shift, axis=0)[::2] for shift in range(-2, 3)], axis=0)
    inside = cv2.distanceTransform(np.pad(mask, 1), cv2.DIST_L1, 3, dstType=cv2.CV_8U)[1:-1, 1:-1]
    trunk = cv2.findNonZero((inside >= 0.6 * inside.max()).view(np.uint8)).reshape(-1, 2)
    middle = trunk[np.abs(trunk - trunk.mean(axis=0)).sum(axis=1).argmin()]
    cells = np.zeros(heat.shape, bool)
    cells[:, strip] = cv2.resize(
        mask * np.uint8(255), heat[:, strip].shape[::-1], interpolation=cv2.INTER_AREA
    )
    aside_m = ((np.arange(MAP_WH[0]) - strip.start + 0.5) * _CELL_PX - middle[0]) * body_mm / focal_px / 1000
    head_xyxy = None
    if head := _head((maps.head * cells * (abs(aside_m) < SETTINGS.head_aside_m))[:, strip], depth * mask):
        half = np.multiply(SETTINGS.face_wh_m, 500 * focal_share * frame_wh[0] / head[1])
        head_xyxy = _box(in_frame(head[0]) + np.array([-half, half]), frame_wh)
    return Body(
        xy=tuple(in_frame(middle).astype(int).tolist()),
        xyxy=_box(in_frame(np.array([[x, y], [x + width, y + height]]) - 0.5), frame_wh),
        head_xyxy=head_xyxy,
        distance_m=body_mm / 1000,
        outline=in_frame(outline).astype(np.float32),
        cells=cells,
    )


def _silhouette(
    heat: NDArray[np.float32],
    person: NDArray[np.float32],
    peak: Cell,
    depth_mm: NDArray[np.uint16],
    focal_px: float,
) -> tuple[NDArray[np.uint8], float] | None:
    """The pixels under the warm cells that are at the body's depth, and that depth."""
    core = (_enlarge(_part_at(heat >= SETTINGS.core_share, peak)) > 0.5) & (depth_mm > 0)
    if not core.any():
        return None
    # Cells at the body's edge hold the room behind it too, so the body is on the near side of the median.
    depths_mm = np.sort(depth_mm[core][::3])
    body_mm = float(depths_mm[len(depths_mm) * 2 // 5])
    px_per_m = focal_px * 1000 / body_mm
    warm = heat * _part_at(heat >= SETTINGS.fringe_share, peak)
    fringe = (_enlarge(warm) > SETTINGS.fringe_share).view(np.uint8)
    _, top, _, height = cv2.boundingRect(fringe)
    reach, waist = 2 * min(round(SETTINGS.hand_m * px_per_m), 40) + 1, top + height * 2 // 3
    allowed = cv2.dilate(fringe, np.ones((reach, reach), np.uint8))
    allowed[waist:] &= _upright(depth_mm, px_per_m)[waist:]
    others = _enlarge(person * (heat < SETTINGS.fringe_share)) > 0.5
    allowed &= (_enlarge(person) > SETTINGS.min_person) & ~others
    nearest_mm, farthest_mm = body_mm - 1000 * SETTINGS.nearer_m, body_mm + 1000 * SETTINGS.farther_m
    allowed &= cv2.inRange(depth_mm, max(nearest_mm, 1), farthest_mm)
    labels = cv2.connectedComponents(cv2.morphologyEx(allowed, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)))[1]
    votes = np.bincount(labels[core], minlength=2)[1:]
    return ((labels == 1 + int(votes.argmax())).view(np.uint8), body_mm) if votes.any() else None


def _head(
    chances: NDArray[np.float32], body_mm: NDArray[np.uint16]
) -> tuple[tuple[float, float], float] | None:
    """The head's middle and depth, from its map and the body's own pixels."""
    best = divmod(int(chances.argmax()), chances.shape[1])
    if chances[best] < SETTINGS.min_head:
        return None
    weights = _enlarge(chances * _part_at(chances > chances[best] / 4, best)) * (body_mm > 0)
    moments = cv2.moments(weights)
    if not moments["m00"]:
        return None
    middle_xy = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    return middle_xy, float(np.median(body_mm[weights > weights.max() / 2]))


def _box(corners: NDArray[np.floating], frame_wh: tuple[int, int]) -> Box:
    x1, y1, x2, y2 = np.clip(corners, 0, frame_wh).round().astype(int).ravel().tolist()
    return x1, y1, x2, y2
