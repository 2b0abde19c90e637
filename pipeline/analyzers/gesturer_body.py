"""From the network's coarse maps to one person's outline, head and distance, read off the depth picture."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from models_onnx.gesturer import MAP_WH, Maps

Cell = tuple[int, int]  # Row and column of the maps.
Box = tuple[int, int, int, int]
_WORK_WH = (320, 240)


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
    return cv2.resize(cells.astype(np.float32), _WORK_WH, interpolation=cv2.INTER_LINEAR)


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
    depth = cv2.resize(depth_mm, _WORK_WH, interpolation=cv2.INTER_NEAREST_EXACT)
    core = (_enlarge(_part_at(heat >= SETTINGS.core_share, peak)) > 0.5) & (depth > 0)
    if not core.any():
        return None
    # Cells at the body's edge hold the room behind it too, so the body is on the near side of the median.
    body_mm = float(np.percentile(depth[core][::3], 40))
    px_per_m = focal_share * _WORK_WH[0] * 1000 / body_mm
    fringe = (_enlarge(heat * _part_at(heat >= SETTINGS.fringe_share, peak)) > SETTINGS.fringe_share).view(
        np.uint8
    )
    _, top, _, height = cv2.boundingRect(fringe)
    reach, waist = 2 * min(round(SETTINGS.hand_m * px_per_m), 40) + 1, top + height * 2 // 3
    allowed = cv2.dilate(fringe, np.ones((reach, reach), np.uint8))
    allowed[waist:] &= _upright(depth, px_per_m)[waist:]
    others = _enlarge(maps.person * (heat < SETTINGS.fringe_share)) > 0.5
    allowed &= (_enlarge(maps.person) > SETTINGS.min_person) & ~others
    band = cv2.inRange(depth, max(body_mm - 1000 * SETTINGS.nearer_m, 1), body_mm + 1000 * SETTINGS.farther_m)
    candidates = cv2.morphologyEx(band & allowed, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    labels = cv2.connectedComponents(candidates)[1]
    votes = np.bincount(labels[core], minlength=2)[1:]
    if not votes.any():
        return None
    mask = (labels == 1 + votes.argmax()).view(np.uint8)
    scale = np.divide(frame_wh, _WORK_WH)
    contour = max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)[:, 0]
    outline = np.mean([np.roll(contour, shift, axis=0)[::2] for shift in range(-2, 3)], axis=0)
    x, y, width, height = cv2.boundingRect(mask)
    inside = cv2.distanceTransform(np.pad(mask[y : y + height, x : x + width], 1), cv2.DIST_L1, 3)[1:-1, 1:-1]
    trunk = np.argwhere(inside >= 0.6 * inside.max())[:, ::-1]
    middle = trunk[np.abs(trunk - trunk.mean(axis=0)).sum(axis=1).argmin()] + (x, y)
    cover = cv2.resize(mask * np.uint8(255), MAP_WH, interpolation=cv2.INTER_AREA)
    aside_m = ((np.arange(MAP_WH[0]) + 0.5) * _WORK_WH[0] / MAP_WH[0] - middle[0]) / px_per_m
    heads = maps.head * (cover > 0) * (abs(aside_m) < SETTINGS.head_aside_m)
    return Body(
        xy=(int((middle[0] + 0.5) * scale[0]), int((middle[1] + 0.5) * scale[1])),
        xyxy=_box(np.array([[x, y], [x + width, y + height]]) * scale, frame_wh),
        head_xyxy=_head(heads, mask & band, depth, frame_wh, focal_share),
        distance_m=body_mm / 1000,
        outline=((outline + 0.5) * scale).astype(np.float32),
        cells=cover > 0,
    )


def _head(
    chances: NDArray[np.float32],
    mask: NDArray[np.uint8],
    depth_mm: NDArray[np.uint16],
    frame_wh: tuple[int, int],
    focal_share: float,
) -> Box | None:
    row, column = divmod(int(chances.argmax()), MAP_WH[0])
    if chances[row, column] < SETTINGS.min_head:
        return None
    weights = _enlarge(chances * _part_at(chances > chances[row, column] / 4, (row, column))) * mask
    moments = cv2.moments(weights)
    if not moments["m00"]:
        return None
    middle = (np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5) * frame_wh / _WORK_WH
    head_m = np.median(depth_mm[weights > weights.max() / 2]) / 1000
    half = np.multiply(SETTINGS.face_wh_m, focal_share * frame_wh[0] / head_m / 2)
    return _box(np.array([middle - half, middle + half]), frame_wh)


def _box(corners: NDArray[np.floating], frame_wh: tuple[int, int]) -> Box:
    x1, y1, x2, y2 = np.clip(corners, 0, frame_wh).round().astype(int).ravel().tolist()
    return x1, y1, x2, y2
