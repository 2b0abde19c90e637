"""Rendered boards and rooms, whose true geometry is known."""

import math

import cv2
import numpy as np

from calibration.board import Board
from calibration.defaults import KINECT_V1_DEPTH, KINECT_V1_POSE
from calibration.geometry import project, ray_grid
from calibration.model import Disparity, Intrinsics

BOARD = Board(9, 6, 40)
CAMERA = Intrinsics.pinhole((640, 480), 540.0)
DISPARITY = Disparity(3.09, -0.00283)
_TILTS = [(0.45, 0), (0, 0.45), (-0.4, 0.2), (0.2, -0.45), (-0.35, -0.35)]


def board_poses(camera=CAMERA):
    """Fifteen poses: every part of the picture, tilted five ways, from 0.6 to 1.4 m."""
    places = [(x, y, 1.2 + 0.1 * x) for y in (-1, 0, 1) for x in (-1, 0, 1)]
    places += [
        (0.2, 0, 0.6),
        (-0.5, 0.4, 0.8),
        (0.5, -0.4, 0.8),
        (-0.5, -0.5, 1.4),
        (0.5, 0.5, 0.9),
        (0, 0, 0.75),
    ]
    poses = []
    for i, (x, y, z) in enumerate(places):
        rotation = cv2.Rodrigues(np.array([*_TILTS[i % 5], 0.1 * (i % 3 - 1)], float))[0]
        centre = np.array([x * 175 / camera.focal_xy[0], y * 135 / camera.focal_xy[0], 1]) * z
        poses.append((rotation, centre - rotation @ BOARD.points_m.mean(axis=0)))
    return poses


def corners_at(pose, camera=CAMERA, noise_px=0.05, seed=0):
    pixels = project(camera, BOARD.points_m @ pose[0].T + pose[1])
    return (pixels + np.random.default_rng(seed).normal(0, noise_px, pixels.shape)).astype(np.float32)


def board_picture(pose, camera=CAMERA):
    """The board as RGB, through a camera without distortion."""
    cell = 24
    squares = np.indices((BOARD.rows + 1, BOARD.columns + 1)).sum(axis=0) % 2 * 210 + 20
    texture = np.pad(np.kron(squares, np.ones((cell, cell))), cell, constant_values=230).astype(np.uint8)
    metres = BOARD.square_mm / 1000 / cell
    to_board = np.array(
        [[metres, 0, (0.5 - 2 * cell) * metres], [0, metres, (0.5 - 2 * cell) * metres], [0, 0, 1]]
    )
    fine = camera.rescaled((camera.size_wh[0] * 2, camera.size_wh[1] * 2))
    warp = np.array(fine.camera_matrix) @ np.column_stack([pose[0][:, :2], pose[1]]) @ to_board
    grey = cv2.warpPerspective(texture, warp, fine.size_wh, borderValue=150)
    return cv2.cvtColor(cv2.resize(grey, camera.size_wh, interpolation=cv2.INTER_AREA), cv2.COLOR_GRAY2RGB)


def board_disparity(pose):
    """What a Kinect v1 with the curve `DISPARITY` reads on the board's plane."""
    normal = pose[0][:, 2]
    inverse_m = ray_grid(KINECT_V1_DEPTH) @ normal / (normal @ (pose[1] - KINECT_V1_POSE.translation_m))
    return np.clip(np.rint((inverse_m - DISPARITY.offset) / DISPARITY.slope), 1, 2047).astype(np.uint16)


def room_depth(height_m, tilt_deg, roll_deg=0.0, wall_m=5.0, table=None, size_wh=(320, 240)):
    """A floor and a wall through a Kinect. A table is (height, near edge, far edge), in metres."""
    rays = ray_grid(KINECT_V1_DEPTH.rescaled(size_wh))
    tilt, roll = math.radians(tilt_deg), math.radians(roll_deg)
    upright_down = np.array([math.sin(roll), math.cos(roll), 0])
    down = rays @ (math.cos(tilt) * upright_down + [0, 0, math.sin(tilt)])
    ahead = rays @ (-math.sin(tilt) * upright_down + [0, 0, math.cos(tilt)])
    depth_m = np.minimum(height_m / np.maximum(down, 1e-6), wall_m / np.maximum(ahead, 1e-6))
    if table:
        top_m = (height_m - table[0]) / np.maximum(down, 1e-6)
        depth_m = np.where((top_m * ahead > table[1]) & (top_m * ahead < table[2]), top_m, depth_m)
    noise_m = np.random.default_rng(0).normal(0, 0.0015, depth_m.shape) * depth_m**2
    return np.where(depth_m < 9, 1000 * (depth_m + noise_m), 0).astype(np.uint16)
