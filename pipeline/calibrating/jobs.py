"""Whole calibrations from pictures and sources, for the commands and the dialogs alike."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.board import Board, Corners, Grey, find_corners, to_grey, why_not_found
from calibration.camera import SETTINGS, fit_camera
from calibration.collector import names_of, places_reached
from calibration.defaults import KINECT_V1_DEPTH, KINECT_V1_POSE
from calibration.disparity import fit_disparity, sample_board
from calibration.errors import CalibrationError
from calibration.floor import fit_floor, steady_depth
from calibration.model import Calibration, Point, Size
from calibration.stereo import fit_stereo
from pipeline import calibration_files
from pipeline.calibrating.board_files import picture_pairs
from pipeline.calibrating.report import Outcome
from pipeline.frame import Frame
from pipeline.sources.base import Damaged, Source, SourceInfo
from pipeline.sources.depth.calibrated import depth_camera
from pipeline.sources.files.images import read_image
from pipeline.sources.files.stills import orientation

Progress = Callable[[int, int], object]  # done, total

FLOOR_FRAMES = 9
_VIDEO_LOOKS = 120  # frames of a video that are searched for the board
_SEARCH_THREADS = 4
_MAIN_SIZE_SHARE = 0.75


@dataclass(frozen=True, slots=True)
class View:
    name: str
    size_wh: Size = (0, 0)
    corners: Corners | None = None
    problem: str = "no board found"


def _size(picture: NDArray[Any]) -> Size:
    return picture.shape[1], picture.shape[0]


def _search_files(files: Sequence[Path], board: Board, progress: Progress) -> list[View]:
    # EXIF turns the picture, not the lens. Only a camera that turns all alike is measured as it is shown.
    turning = cv2.IMREAD_IGNORE_ORIENTATION if len(set(map(orientation, files))) > 1 else 0

    def grey_of(file: Path) -> Grey:
        return to_grey(read_image(file, cv2.IMREAD_GRAYSCALE | cv2.IMREAD_ANYDEPTH | turning))

    def search(file: Path) -> View:
        try:
            grey = grey_of(file)
        except (Damaged, OSError):
            return View(file.name, problem="cannot be read")
        return View(file.name, _size(grey), find_corners(grey, board))

    views = []
    with ThreadPoolExecutor(_SEARCH_THREADS) as pool:
        for view in pool.map(search, files):
            views.append(view)
            progress(len(views), len(files))
    readable = [file for file, view in zip(files, views, strict=True) if view.size_wh[0]]
    return _checked(views, board, map(grey_of, readable[:: max(1, len(readable) // 5)]))


def _checked(views: list[View], board: Board, samples: Iterable[Grey]) -> list[View]:
    """The views, with any of a stray size left out. Refuses if too few show the board."""
    sizes = Counter(view.size_wh for view in views if view.corners is not None)
    if sizes.total() < min(SETTINGS.min_views, len(views)) or not sizes:
        raise CalibrationError(
            f"the {board} board was found in {sizes.total()} of {len(views)} pictures, and it takes "
            f"{SETTINGS.min_views}. {why_not_found(board, samples)}"
        )
    main_wh, count = sizes.most_common(1)[0]
    if count < _MAIN_SIZE_SHARE * sizes.total():
        listed = " and ".join(f"{width}×{height}" for width, height in sizes)
        raise CalibrationError(f"the pictures are {listed}. Give one camera's pictures, all of one size.")
    return [
        view if view.size_wh == main_wh or view.corners is None else View(view.name, problem="another size")
        for view in views
    ]


def camera_from_views(views: Sequence[View], board: Board) -> Outcome:
    found = [(view, view.corners) for view in views if view.corners is not None]
    fit = fit_camera(board, [corners for _, corners in found], found[0][0].size_wh if found else (1, 1))
    verdicts = iter(
        f"{error:.2f} px{'' if used else ', left out'}"
        for error, used in zip(fit.errors_px, fit.used, strict=True)
    )
    rows = tuple((view.name, view.problem if view.corners is None else next(verdicts)) for view in views)
    note = f"{sum(fit.used)} views fix the focal length to ±{100 * fit.focal_doubt:.2f}%."
    missed = ~places_reached(np.concatenate([corners for _, corners in found]), fit.intrinsics.size_wh)
    if missed.any():
        note += f" The lens distortion is only estimated where no board was: {names_of(missed)}."
    return Outcome(Calibration(color=fit.intrinsics), rows, (note,))


def camera_from_files(files: Sequence[Path], board: Board, progress: Progress) -> Outcome:
    return camera_from_views(_search_files(files, board, progress), board)


def readable_frames(source: Source) -> Iterator[Frame]:
    while True:
        try:
            frame = source.read()
        except Damaged:
            continue
        if frame is None:
            return
        yield frame


def camera_from_video(source: Source, board: Board, progress: Progress) -> Outcome:
    """From frames spread over a source that is not live."""
    total = source.info.frame_count or 0
    step = max(1, total // _VIDEO_LOOKS)
    views = []
    samples: list[Grey] = []
    for frame in readable_frames(source):
        progress(frame.index + 1, total)
        if frame.index % step == 0 and frame.color_rgb is not None:
            grey = to_grey(frame.color_rgb)
            views.append(View(f"frame {frame.index}", frame.size_wh, find_corners(grey, board, quick=True)))
            if len(views) % max(1, total // step // 5) == 0:
                samples = [*samples[-5:], grey]
    views = _checked(views, board, samples)
    return camera_from_views([view for view in views if view.corners is not None], board)


def depth_from_folder(folder: Path, board: Board, progress: Progress) -> Outcome:
    """Depth to colour from the folder's infrared pairs, and the disparity curve from its disparity pairs."""
    pairs = picture_pairs(folder)
    found = _search_files([files["color"] for files in pairs.values()], board, progress)
    color = dict(zip(pairs, found, strict=True))
    outcome = None
    if infrared := {shot: files["infrared"] for shot, files in pairs.items() if "infrared" in files}:
        found = _search_files(list(infrared.values()), board, progress)
        outcome = _stereo([(color[shot], view) for shot, view in zip(infrared, found, strict=True)], board)
    shots = [shot for shot, files in pairs.items() if "disparity" in files]
    if outcome is None or shots:
        raws = (read_image(pairs[shot]["disparity"], cv2.IMREAD_UNCHANGED) for shot in shots)
        outcome = depth_from_disparity([color[shot] for shot in shots], raws, board, outcome)
    return outcome


def _stereo(pairs: Sequence[tuple[View, View]], board: Board) -> Outcome:
    both = [(a.corners, b.corners) for a, b in pairs if a.corners is not None and b.corners is not None]
    color_wh, infrared_wh = (
        next(v.size_wh for v in side if v.corners is not None) for side in zip(*pairs, strict=True)
    )
    fit = fit_stereo(board, [a for a, _ in both], [b for _, b in both], color_wh, infrared_wh)
    verdicts = iter("left out" if error is None else f"{error:.2f} px" for error in fit.errors_px)
    rows = []
    for a, b in pairs:
        missing = next((view for view in (a, b) if view.corners is None), None)
        rows.append((missing.name, missing.problem) if missing else (a.name, next(verdicts)))
    return Outcome(fit.calibration, tuple(rows))


def depth_from_disparity(
    views: Sequence[View], raws: Iterable[NDArray[Any]], board: Board, stereo: Outcome | None = None
) -> Outcome:
    """Without a stereo calibration, the depth camera is taken to be a Kinect v1's."""
    known = (stereo or camera_from_views(views, board)).calibration
    assert known.color
    depth, pose = known.depth or KINECT_V1_DEPTH, known.depth_to_color or KINECT_V1_POSE
    samples = []
    for view, raw in zip(views, raws, strict=True):
        if raw.dtype != np.uint16 or raw.ndim != 2:
            raise CalibrationError(f"the disparity picture of {view.name} must have one 16-bit channel.")
        samples.append(
            None if view.corners is None else sample_board(board, view.corners, raw, known.color, depth, pose)
        )
    fit = fit_disparity(samples, pose, refine_pose=stereo is None)
    rows = [
        (view.name, f"{1000 * (pair[1] - pair[0]):+z.1f} mm at {pair[0]:.2f} m" if pair else "left out")
        for view, pair in zip(views, fit.distances_m, strict=True)
    ]
    worst_mm = max(1000 * abs(pair[0] - pair[1]) for pair in fit.distances_m if pair)
    calibration = Calibration(
        color=known.color, depth=depth, depth_to_color=fit.depth_to_color, disparity=fit.disparity
    )
    note = f"The boards' distances by colour and by disparity agree within {worst_mm:.0f} mm."
    return Outcome(calibration, (*(stereo.views if stereo else ()), *rows), (note,))


def floor_from_frames(frames: Sequence[Frame], info: SourceInfo, at_xy: Point | None = None) -> Outcome:
    """``at_xy`` is a point on the floor, in pixels of the frame."""
    pictures = [frame.depth_mm for frame in frames if frame.depth_mm is not None]
    if not pictures:
        raise CalibrationError(f"the floor is found from depth, and {info.name} has none.")
    first = pictures[0]
    steady = steady_depth([picture for picture in pictures if picture.shape == first.shape])
    # A camera that moved, or unrelated pictures, have a median that is no scene at all.
    changed = np.abs(steady.astype(float) - first) > 0.05 * first
    depth_mm = first if (changed & (first > 0)).sum() > 0.2 * (first > 0).sum() else steady
    if at_xy is not None:
        (width, height), (frame_width, frame_height) = _size(first), frames[0].size_wh
        at_xy = (at_xy[0] * width / frame_width, at_xy[1] * height / frame_height)
    floor = fit_floor(depth_mm, depth_camera(info, _size(first)), at_xy)
    known = info.calibration and (info.calibration.color if info.depth_registered else info.calibration.depth)
    notes = () if known else ("The camera is not calibrated, so it was taken to be as wide as a Kinect v1.",)
    return Outcome(Calibration(floor=floor), notes=notes)


def remember(calibration: Calibration, info: SourceInfo) -> None:
    """Remember a calibration for a source, if it fits that source's picture."""
    color_wh = info.size_wh if info.has_color else None
    try:
        calibration.rescaled(color_wh)
    except CalibrationError as error:
        raise CalibrationError(f"it cannot be used for {info.name}: {error}") from None
    try:
        (calibration_files.recall(info.key) or Calibration()).rescaled(color_wh)
    except CalibrationError:
        # Unreadable, or of another shape, it would keep the new parts from being used.
        calibration_files.forget(info.key)
    calibration_files.remember(info.key, calibration)
