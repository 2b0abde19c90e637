"""A Kinect v1's raw disparity to metres, from boards whose distance the colour camera gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.board import Board, Corners
from calibration.camera import board_pose
from calibration.defaults import KINECT_V1_DISPARITY
from calibration.errors import CalibrationError
from calibration.geometry import DISPARITY_HOLE, Floats, as_tuples, project, rays
from calibration.model import Disparity, Intrinsics, Pose

MIN_VIEWS = 4
_MIN_RANGE_RATIO = 1.4  # farthest board over nearest
_MAX_GAP_SHARE = 0.03  # of a board's distance
_MAX_SCALE_GAP = 0.1  # Kinects differ from the built-in curve by a few percent
_NOISE_PER_M = 0.003  # of inverse distance: about one step of disparity
_POSE_SPREAD = np.array([0.02] * 3 + [0.002] * 3)  # how far Kinects differ: radians, then metres


@dataclass(frozen=True, slots=True)
class DisparityFit:
    disparity: Disparity
    depth_to_color: Pose
    distances_m: tuple[tuple[float, float] | None, ...]  # each board's, from colour and from disparity


@dataclass(frozen=True, slots=True)
class BoardSamples:
    """A board's plane in the colour camera's axes, and what the depth camera read on it."""

    normal: Floats
    offset_m: float
    rays: Floats
    raw: Floats

    def inverse_m(self, rotation: Floats, shift: Floats) -> Floats:
        """One over the distance at which each depth ray meets the plane."""
        return (self.rays @ (rotation.T @ self.normal)) / (self.offset_m - self.normal @ shift)

    def distances_m(self, pose: Pose, disparity: Disparity) -> tuple[float, float]:
        """The board's mean distance from the depth camera: by colour, and by disparity."""
        from_color = 1 / self.inverse_m(np.array(pose.rotation), np.array(pose.translation_m))
        return float(from_color.mean()), float(np.mean(1 / (disparity.offset + disparity.slope * self.raw)))


def sample_board(
    board: Board, corners: Corners, raw: NDArray[np.uint16], color: Intrinsics, depth: Intrinsics, pose: Pose
) -> BoardSamples | None:
    """The disparity under each corner; ``None`` if most are holes or outside the depth picture."""
    depth = depth.rescaled((raw.shape[1], raw.shape[0]))
    rotation, shift = board_pose(board.points_m, corners, color)
    in_depth_axes = (board.points_m @ rotation.T + shift - pose.translation_m) @ np.array(pose.rotation)
    pixels = np.rint(project(depth, in_depth_axes)).astype(int)
    pixels = pixels[((pixels >= 0) & (pixels < depth.size_wh)).all(axis=1)]
    values = raw[pixels[:, 1], pixels[:, 0]]
    seen = (values > 0) & (values < DISPARITY_HOLE)
    if seen.sum() < len(corners) / 2:
        return None
    normal = rotation[:, 2]
    return BoardSamples(normal, float(normal @ shift), rays(depth, pixels[seen]), values[seen].astype(float))


def fit_disparity(samples: Sequence[BoardSamples | None], pose: Pose, *, refine_pose: bool) -> DisparityFit:
    """The disparity curve. ``refine_pose`` also adjusts a pose that is nominal and not measured."""
    from scipy.optimize import least_squares

    boards = [board for board in samples if board is not None]
    if len(boards) < MIN_VIEWS:
        raise CalibrationError(
            f"too few views: {len(boards)} have disparity on the board, and it takes {MIN_VIEWS}. The "
            "pictures must be the Kinect's raw 11-bit values, not millimetres, of boards over 0.5 m away."
        )
    rotation, shift = np.array(pose.rotation), np.array(pose.translation_m)
    inverse_m = [board.inverse_m(rotation, shift).mean() for board in boards]
    if max(inverse_m) < _MIN_RANGE_RATIO * min(inverse_m):
        raise CalibrationError("the boards are all at about one distance. Take views from 0.6 m out to 2 m.")

    def moved(p: Floats) -> tuple[Floats, Floats]:
        step = p[2:] * _POSE_SPREAD * refine_pose
        return cv2.Rodrigues(step[:3])[0] @ rotation, shift + step[3:]

    def misfit(p: Floats) -> Floats:
        trial = moved(p)
        # A board's errors go together, so it counts as three readings however many corners it has.
        gaps = [
            (board.inverse_m(*trial) - p[0] - p[1] / 1000 * board.raw) * np.sqrt(3 / len(board.raw))
            for board in boards
        ]
        return np.concatenate([np.concatenate(gaps) / _NOISE_PER_M, p[2:]])

    start = [KINECT_V1_DISPARITY.offset, KINECT_V1_DISPARITY.slope * 1000, *[0.0] * 6]
    best = least_squares(misfit, start, loss="soft_l1").x
    disagree = CalibrationError(
        "the disparity pictures do not agree with the boards' distances. They must be the Kinect's raw "
        "11-bit values, unmirrored, each taken with its colour picture; check the size of the squares too."
    )
    try:
        disparity, pose = Disparity(float(best[0]), float(best[1]) / 1000), Pose(*map(as_tuples, moved(best)))
    except ValueError as error:
        raise disagree from error
    distances = tuple(board.distances_m(pose, disparity) if board else None for board in samples)
    if any(abs(pair[1] / pair[0] - 1) > _MAX_GAP_SHARE for pair in distances if pair):
        raise disagree
    by_color, by_nominal = np.array([board.distances_m(pose, KINECT_V1_DISPARITY) for board in boards]).T
    if abs((scale := float(np.median(by_nominal / by_color))) - 1) > _MAX_SCALE_GAP:
        raise CalibrationError(
            f"by the sensor's own reading, the squares are {scale:.2f} times the size given. Measure one."
        )
    return DisparityFit(disparity, pose, distances)
