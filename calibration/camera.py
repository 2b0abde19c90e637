"""A camera's intrinsics and distortion, from views of a chessboard."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import msgspec
import numpy as np

from calibration.board import Board, Corners
from calibration.errors import CalibrationError
from calibration.geometry import Floats, as_tuples, opencv_model, project
from calibration.lens import with_calm_rim
from calibration.model import Intrinsics, Size


@dataclass(frozen=True, slots=True)
class FitSettings:
    min_views: int = 5
    max_views: int = 60  # more add time and no accuracy
    min_move: float = 0.02  # of the picture's diagonal, for a view to count as a new one
    min_turn_deg: float = 15.0  # between the two most different board directions
    max_focal_doubt: float = 0.02  # one standard deviation, as a share of the focal length
    max_error: float = 0.002  # RMS, as a share of the picture's diagonal
    outlier_factor: float = 3.0  # times the median view's error
    outlier_floor: float = 0.0006  # of the diagonal; no view below it is an outlier
    max_print_unknowns: int = 300  # corners × 3, above which solving for the print's errors takes too long


SETTINGS = FitSettings()
# OpenCV's default solver, by Schur complement, cannot release the board's points.
_PRINT_FLAGS = (
    cv2.CALIB_USE_INTRINSIC_GUESS | cv2.CALIB_USE_LU | getattr(cv2, "CALIB_DISABLE_SCHUR_COMPLEMENT", 0)
)


@dataclass(frozen=True, slots=True)
class CameraFit:
    intrinsics: Intrinsics
    errors_px: tuple[float, ...]  # RMS, one for each view given
    used: tuple[bool, ...]  # false for a view left out as a repeat or an outlier
    focal_doubt: float  # one standard deviation, as a share of the focal length


@dataclass(frozen=True, slots=True)
class _Solution:
    intrinsics: Intrinsics
    points_m: Floats
    focal_doubt: float


def board_pose(points_m: Floats | Corners, corners: Corners, camera: Intrinsics) -> tuple[Floats, Floats]:
    """The rotation matrix and translation that put a board's points in the camera's axes."""
    _, turn, shift = cv2.solvePnP(points_m, corners, *opencv_model(camera), flags=cv2.SOLVEPNP_ITERATIVE)
    return cv2.Rodrigues(turn)[0], shift.ravel()


def movement(board: Board, a: Corners, b: Corners, size_wh: Size) -> float:
    """How far the board's farthest corner moved between two views, as a share of the picture's diagonal."""
    gaps = np.linalg.norm(board.outline(a)[:, None] - board.outline(b), axis=2)
    return float(gaps.min(axis=1).max()) / math.hypot(*size_wh)


def turn_deg(points_m: Floats | Corners, views: Sequence[Corners], camera: Intrinsics) -> float:
    """The angle between the two most different directions that the board faced."""
    facing = np.array([board_pose(points_m, view, camera)[0][:, 2] for view in views])
    return math.degrees(math.acos(min(1.0, np.abs(facing @ facing.T).min())))


def distinct_views(board: Board, views: Sequence[Corners], size_wh: Size) -> list[int]:
    """Indices of views that differ from one another. Repeats would make a poor fit look certain."""
    kept: list[int] = []
    for index in np.unique(np.linspace(0, len(views) - 1, min(len(views), 4 * SETTINGS.max_views)).round()):
        view = views[int(index)]
        if all(movement(board, view, views[other], size_wh) >= SETTINGS.min_move for other in kept):
            kept.append(int(index))
    return [kept[round(i)] for i in np.linspace(0, len(kept) - 1, min(len(kept), SETTINGS.max_views))]


def fit_camera(board: Board, views: Sequence[Corners], size_wh: Size) -> CameraFit:
    """Intrinsics from the board's corners in several pictures. Refuses views that cannot fix them."""
    if len(views) < SETTINGS.min_views:
        raise CalibrationError(
            f"too few views: the board was found in {len(views)}, and it takes {SETTINGS.min_views} "
            "(15 are better)."
        )
    chosen = distinct_views(board, views, size_wh)
    diagonal_px = math.hypot(*size_wh)
    while True:
        if len(chosen) < SETTINGS.min_views:
            raise CalibrationError(
                f"the views are too alike, or blurred: only {len(chosen)} of {len(views)} add anything. "
                "Move and tilt the board between views."
            )
        solution = _solve(board, [views[i] for i in chosen], size_wh)
        errors = np.array([_error_px(solution, views[i]) for i in chosen])
        limit_px = max(
            SETTINGS.outlier_factor * float(np.median(errors)), SETTINGS.outlier_floor * diagonal_px
        )
        if errors.max() <= limit_px:
            break
        # A bad view bends the fit and raises the others' errors, so only the worst few go each round.
        chosen = [
            i for i, error in zip(chosen, errors, strict=True) if error <= max(limit_px, errors.max() / 2)
        ]

    kept = [views[i] for i in chosen]
    _check(solution, kept, diagonal_px)
    solution = _with_print_errors(board, kept, solution)
    solution = replace(solution, intrinsics=with_calm_rim(solution.intrinsics, np.concatenate(kept)))
    errors_px = tuple(_error_px(solution, view) for view in views)
    used = tuple(i in chosen for i in range(len(views)))
    error_px = math.sqrt(np.mean([errors_px[i] ** 2 for i in chosen]))
    camera = msgspec.structs.replace(solution.intrinsics, error_px=error_px)
    return CameraFit(camera, errors_px, used, solution.focal_doubt)


def _error_px(solution: _Solution, corners: Corners) -> float:
    rotation, shift = board_pose(solution.points_m, corners, solution.intrinsics)
    misses = project(solution.intrinsics, solution.points_m @ rotation.T + shift) - corners
    return math.sqrt(np.mean(np.sum(misses**2, axis=1)))


def _alike() -> CalibrationError:
    return CalibrationError(
        "the views are too alike to fix the focal length. Tilt the board by about 30° up, down, left and "
        "right, and hold it near enough to fill a third of the picture."
    )


def intrinsics_from(matrix: Floats, distortion: Floats, size_wh: Size, error_px: float) -> Intrinsics:
    """OpenCV's results as ``Intrinsics``."""
    try:
        return Intrinsics(as_tuples(matrix), as_tuples(distortion.ravel()[:5]), size_wh, float(error_px))
    except ValueError as error:
        raise _alike() from error


def _focal_doubt(matrix: Floats, deviations: Floats) -> float:
    return float(np.max(deviations.ravel()[:2] / matrix.diagonal()[:2]))


def _solve(board: Board, views: list[Corners], size_wh: Size) -> _Solution:
    try:
        error_px, matrix, distortion, _, _, deviations, _, _ = cv2.calibrateCameraExtended(
            [board.points_m] * len(views), views, size_wh, None, None
        )
    except cv2.error as error:
        raise _alike() from error
    camera = intrinsics_from(matrix, distortion, size_wh, error_px)
    return _Solution(camera, board.points_m.astype(float), _focal_doubt(matrix, deviations))


def _check(solution: _Solution, views: list[Corners], diagonal_px: float) -> None:
    error_px = solution.intrinsics.error_px or 0.0
    if error_px > SETTINGS.max_error * diagonal_px:
        raise CalibrationError(
            f"no camera fits these views: corners are {error_px:.1f} pixels off. Check that the board is "
            "flat and its size right, and that all views come from one camera at one zoom."
        )
    turned_deg = turn_deg(solution.points_m, views, solution.intrinsics)
    if turned_deg < SETTINGS.min_turn_deg or not solution.focal_doubt <= SETTINGS.max_focal_doubt:
        raise _alike()


def _with_print_errors(board: Board, views: list[Corners], plain: _Solution) -> _Solution:
    """Solve for the board's own printing errors too (Strobl and Hirzinger), where that leaves less doubt."""
    if board.points_m.size > SETTINGS.max_print_unknowns:
        return plain
    size_wh = plain.intrinsics.size_wh
    try:
        error_px, matrix, distortion, _, _, points_m, deviations, *_ = cv2.calibrateCameraROExtended(
            [board.points_m] * len(views),
            views,
            size_wh,
            board.columns - 1,
            *opencv_model(plain.intrinsics),
            flags=_PRINT_FLAGS,
            criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-6),
        )
        camera = intrinsics_from(matrix, distortion, size_wh, error_px)
    except (cv2.error, CalibrationError):
        return plain
    doubt = _focal_doubt(matrix, deviations)
    return (
        _Solution(camera, points_m.reshape(-1, 3).astype(float), doubt)
        if doubt < plain.focal_doubt
        else plain
    )
