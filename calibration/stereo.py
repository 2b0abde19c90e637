"""Where the depth camera stands beside the colour camera, from board views that both took at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.board import Board, Corners
from calibration.camera import SETTINGS, board_pose, fit_camera, intrinsics_from
from calibration.errors import CalibrationError
from calibration.geometry import Floats, as_tuples, opencv_model
from calibration.lens import with_calm_rim
from calibration.model import Calibration, Intrinsics, Pose, Size

_MAX_TURN_GAP_DEG = 10.0  # between one pair's turn from camera to camera and the typical pair's


@dataclass(frozen=True, slots=True)
class StereoFit:
    calibration: Calibration  # color, depth and depth_to_color
    errors_px: tuple[float | None, ...]  # for each pair, in its worse picture; None where it was left out


def fit_stereo(
    board: Board, color: Sequence[Corners], infrared: Sequence[Corners], color_wh: Size, infrared_wh: Size
) -> StereoFit:
    """Both cameras and the pose between them, refined together."""
    color_fit, infrared_fit = fit_camera(board, color, color_wh), fit_camera(board, infrared, infrared_wh)
    cameras = color_fit.intrinsics, infrared_fit.intrinsics
    chosen = [i for i in range(len(color)) if color_fit.used[i] and infrared_fit.used[i]]
    matched = {i: _in_same_order(board, color[i], infrared[i], *cameras) for i in chosen}
    turns = np.array([turn for _, turn in matched.values()]).reshape(-1, 3)
    gaps_deg = np.degrees(np.linalg.norm(turns - np.median(turns, axis=0), axis=1)) if chosen else turns[:, 0]
    chosen = [i for i, gap in zip(chosen, gaps_deg, strict=True) if gap < _MAX_TURN_GAP_DEG]

    diagonals_px = np.array([math.hypot(*infrared_wh), math.hypot(*color_wh)])
    while len(chosen) >= SETTINGS.min_views:
        _, *lenses, rotation, shift, _, _, _, _, errors = cv2.stereoCalibrateExtended(
            [board.points_m] * len(chosen),
            [matched[i][0] for i in chosen],
            [color[i] for i in chosen],
            *opencv_model(cameras[1]),
            *opencv_model(cameras[0]),
            color_wh,
            np.eye(3),
            np.zeros((3, 1)),
            flags=cv2.CALIB_USE_INTRINSIC_GUESS,
            criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-9),
        )
        shares = (errors / diagonals_px).max(axis=1)
        if shares.max() > max(SETTINGS.outlier_factor * np.median(shares), SETTINGS.outlier_floor):
            del chosen[shares.argmax()]
            continue
        if shares.max() > SETTINGS.max_error:
            break
        infrared_px, color_px = np.sqrt(np.mean(errors**2, axis=0))
        depth_camera = intrinsics_from(lenses[0], lenses[1], infrared_wh, infrared_px)
        color_camera = intrinsics_from(lenses[2], lenses[3], color_wh, color_px)
        calibration = Calibration(
            color=with_calm_rim(color_camera, np.concatenate([color[i] for i in chosen])),
            depth=with_calm_rim(depth_camera, np.concatenate([infrared[i] for i in chosen])),
            depth_to_color=_pose(rotation, shift),
        )
        by_pair = dict(zip(chosen, errors.max(axis=1).tolist(), strict=True))
        return StereoFit(calibration, tuple(by_pair.get(i) for i in range(len(color))))
    raise CalibrationError(
        "the colour and infrared views do not agree on where the cameras stand. Each pair must show the "
        "board in one place, and neither picture may be mirrored."
    )


def _pose(rotation: Floats, shift: Floats) -> Pose:
    try:
        return Pose(as_tuples(rotation), as_tuples(shift.ravel()))
    except ValueError as error:
        raise CalibrationError("the cameras come out metres apart. Check the size of the squares.") from error


def _in_same_order(
    board: Board, color: Corners, infrared: Corners, color_camera: Intrinsics, infrared_camera: Intrinsics
) -> tuple[Corners, Floats]:
    """The infrared corners in the colour ones' order, and the turn between the cameras that this implies.

    A board looks the same upside down, so each picture's numbering may start at any corner. The cameras
    face nearly the same way, which settles it.
    """
    grid = board.grid(infrared)
    orders = [grid, grid[::-1], grid[:, ::-1], grid[::-1, ::-1]]
    if board.columns == board.rows:
        orders += [order.swapaxes(0, 1) for order in orders]
    to_color, _ = board_pose(board.points_m, color, color_camera)
    candidates = []
    for order in orders:
        corners = np.ascontiguousarray(order.reshape(-1, 2))
        to_infrared, _ = board_pose(board.points_m, corners, infrared_camera)
        candidates.append((corners, cv2.Rodrigues(to_color @ to_infrared.T)[0].ravel()))
    return min(candidates, key=lambda candidate: float(np.linalg.norm(candidate[1])))
