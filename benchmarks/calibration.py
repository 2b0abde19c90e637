"""Calibration accuracy on published data, the floor in real rooms, and the speed of registration."""

import csv
from collections import Counter
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import data_parser, median_ms, print_table
from calibration.board import Board, find_corners
from calibration.camera import fit_camera
from calibration.defaults import KINECT_V1_COLOR, KINECT_V1_DEPTH, KINECT_V1_DISPARITY, KINECT_V1_POSE
from calibration.disparity import fit_disparity, sample_board
from calibration.errors import CalibrationError
from calibration.floor import fit_floor
from calibration.geometry import disparity_to_mm, opencv_model
from calibration.registration import Registration
from pipeline import calibration_files as files
from pipeline.calibrating import jobs
from pipeline.calibrating.board_files import camera_pictures, picture_pairs
from pipeline.opening import open_source
from pipeline.sources.demo.camera import FLOOR
from pipeline.sources.files.images import read_image

_KINECT1_BOARD = Board(8, 6, 40)


def _quiet(_done: int, _total: int) -> None:
    """No progress is shown."""


def focal_lengths(folder: Path) -> None:
    rows = []
    for name, board, reference in (
        ("opencv", Board(9, 6, 25), "left_intrinsics.yml"),
        ("kinect1", _KINECT1_BOARD, "reference_calibration.yml"),
    ):
        ours = jobs.camera_from_files(camera_pictures([folder / name]), board, _quiet).calibration.color
        published = files.load(folder / name / reference).color
        assert ours and published
        for axis, a, b in zip(("fx", "fy"), ours.focal_xy, published.focal_xy, strict=True):
            rows.append((f"{name} {axis}", f"{a:.1f}", f"{b:.1f}", f"{a / b - 1:+.2%}", ours.error_px))
    print_table(("focal length", "ours", "published", "gap", "our error, px"), rows)


def disparity(folder: Path) -> None:
    pairs = picture_pairs(folder / "kinect1").values()
    found = [find_corners(read_image(pair["color"], cv2.IMREAD_GRAYSCALE), _KINECT1_BOARD) for pair in pairs]
    views = [corners for corners in found if corners is not None]
    raws = [read_image(pair["disparity"], cv2.IMREAD_UNCHANGED) for pair in pairs]
    color = fit_camera(_KINECT1_BOARD, views, (1280, 1024)).intrinsics
    sampled = (
        sample_board(_KINECT1_BOARD, view, raw, color, KINECT_V1_DEPTH, KINECT_V1_POSE)
        for view, raw in zip(views, raws, strict=True)
    )
    boards = [board for board in sampled if board]
    fit = partial(fit_disparity, pose=KINECT_V1_POSE, refine_pose=True)
    whole, others = fit(boards), [fit(boards[:i] + boards[i + 1 :]) for i in range(len(boards))]
    rows = []
    for title, models in (
        ("built-in Kinect v1 figures", [(KINECT_V1_POSE, KINECT_V1_DISPARITY)] * len(boards)),
        ("calibrated on all boards", [(whole.depth_to_color, whole.disparity)] * len(boards)),
        ("curve and pose from the other boards", [(each.depth_to_color, each.disparity) for each in others]),
    ):
        distances_m = [board.distances_m(*model) for board, model in zip(boards, models, strict=True)]
        gaps_mm = 1000 * np.abs(np.diff(distances_m))
        rows.append((title, f"{gaps_mm.mean():.1f}", f"{gaps_mm.max():.1f}"))
    span = f"{len(boards)} boards, {np.min(distances_m):.1f} to {np.max(distances_m):.1f} m"
    print_table((span, "mean gap, mm", "largest gap, mm"), rows)


def baseline(folder: Path) -> None:
    pose = jobs.depth_from_folder(folder / "kinect2", Board(5, 7, 30), _quiet).calibration.depth_to_color
    assert pose
    shift_mm = ", ".join(f"{1000 * metres:.1f}" for metres in pose.translation_m)
    print_table(("Kinect v2 baseline, mm", "x, y, z"), [(f"{1000 * pose.baseline_m:.1f}", shift_mm)])


def floors(folder: Path) -> None:
    rooms = np.load(folder / "depth.npz")
    total: Counter[str] = Counter()
    found: Counter[str] = Counter()
    with (folder / "index.csv").open() as index:
        for row in csv.DictReader(index):
            total[row["shows_floor"]] += 1
            try:
                fit_floor(rooms[row["key"]])
            except CalibrationError:
                continue
            found[row["shows_floor"]] += 1
    print_table(
        ("shows a floor", "views", "floor found"), [(kind, total[kind], found[kind]) for kind in total]
    )
    with open_source("demo") as demo:
        floor = jobs.floor_from_frames(list(islice(demo, jobs.FLOOR_FRAMES)), demo.info).calibration.floor
    assert floor
    angle_deg = float(np.degrees(np.arccos(min(1.0, np.dot(floor.normal, FLOOR.normal)))))
    print_table(
        ("demo: normal's error, °", "height's error, mm"),
        [(angle_deg, 1000 * (floor.height_m - FLOOR.height_m))],
    )


def speed(folder: Path) -> None:
    raw = read_image(folder / "kinect1/0021-disparity.png", cv2.IMREAD_UNCHANGED)
    depth_mm = disparity_to_mm(raw, KINECT_V1_DISPARITY)
    register = Registration(KINECT_V1_DEPTH, KINECT_V1_COLOR, KINECT_V1_POSE)
    motion = np.eye(4)
    motion[:3, 3] = KINECT_V1_POSE.translation_m
    cameras = (opencv_model(KINECT_V1_DEPTH)[0], *opencv_model(KINECT_V1_COLOR))
    room_mm = np.load(folder.parent / "depth/rooms/depth.npz")["nyu_raw"].repeat(2, axis=0).repeat(2, axis=1)
    jobs_by_name = {
        "registration": lambda: register(depth_mm),
        "cv2.registerDepth": lambda: cv2.registerDepth(*cameras, motion, depth_mm, (640, 480)),
        "disparity to millimetres": lambda: disparity_to_mm(raw, KINECT_V1_DISPARITY),
        "finding the floor": lambda: fit_floor(room_mm),
    }
    print_table(
        ("640×480, one thread", "ms"), [(name, median_ms(job, 50)) for name, job in jobs_by_name.items()]
    )


def main() -> None:
    data = data_parser(__doc__).parse_args().data
    cv2.setNumThreads(1)
    for measure in (focal_lengths, disparity, baseline, speed):
        measure(data / "calibration")
    floors(data / "depth/rooms")


if __name__ == "__main__":
    main()
