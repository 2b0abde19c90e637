"""A user's own recordings, in the folders `gestures`, `bystanders` and `rooms`."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from calibration.errors import CalibrationError
from calibration.floor import fit_floor, steady_depth
from calibration.model import Intrinsics
from models_onnx.gesturer import DEPTH_WH, WINDOW, WINDOW_FPS, downsample_depth
from pipeline.analyzers.gesturer.depth import depth_trouble
from pipeline.analyzers.gesturer.spec import GESTURER
from pipeline.errors import KinesightError
from pipeline.opening import open_source
from pipeline.options import Options
from pipeline.sources.depth.calibrated import depth_camera
from training.gesturer.clips import Role, Take, clip_from_depth
from training.gesturer.cutout import cut_out, stirring
from training.gesturer.rooms import Room, level_floor, recorded_room

MAX_RECORDING_S = 300
_SUFFIXES = {".mkv", ".avi", ".nut", ".mov", ".mp4", ".oni", ".png", ".pgm", ".tif", ".tiff"}
_HAND_MM2 = 1500
_TAKE_FRAMES = 60  # Long stretches are cut up, so that they weigh more than short ones.


def _recordings(folder: Path) -> list[Path]:
    paths = sorted(folder.iterdir()) if folder.is_dir() else []
    return [p for p in paths if not p.name.startswith(".") and (p.is_dir() or p.suffix.lower() in _SUFFIXES)]


def _read(path: Path, first_s: float | None = None) -> tuple[NDArray[np.uint16], Intrinsics]:
    """Shrunk depth at 30 fps, of the whole recording or its first seconds, and the camera that saw it."""
    frames: list[NDArray[np.uint16]] = []
    with open_source(path) as source:
        if refusal := GESTURER.refusal(source.info, Options()):
            raise KinesightError(refusal.splitlines()[0])
        for frame in source:
            if first_s is not None and frame.time_s > first_s:
                break
            if max(frame.time_s, 0 if first_s else source.info.duration_s or 0) > MAX_RECORDING_S:
                raise KinesightError(
                    f"{path} is longer than {MAX_RECORDING_S // 60} minutes. Cut it into parts."
                )
            if frame.depth_mm is not None:
                camera = depth_camera(source.info, (frame.depth_mm.shape[1], frame.depth_mm.shape[0]))
                frames += [downsample_depth(frame.depth_mm)] * (
                    round(frame.time_s * WINDOW_FPS) + 1 - len(frames)
                )
    if trouble := depth_trouble(np.array(frames) if frames else np.zeros(1, np.uint16), str(path)):
        raise KinesightError(trouble)
    return np.array(frames), Intrinsics.pinhole(
        DEPTH_WH, camera.focal_xy[0] * DEPTH_WH[0] / camera.size_wh[0]
    )


def _takes(path: Path, when_stirring: Role) -> Iterator[Take]:
    frames, camera = _read(path)
    floor = None
    with suppress(CalibrationError):
        floor = fit_floor(steady_depth(list(frames[:: max(len(frames) // 30, 1)])), camera)
    people = cut_out(frames, floor, camera.focal_xy[0])
    if people.any(axis=(1, 2)).mean() < 0.5:
        raise KinesightError(
            f"no person was found in {path}. Stand alone, half a metre from walls and furniture."
        )
    clip = clip_from_depth(people, floor or level_floor(camera), measured=floor is not None)
    pixel_mm = np.median(people[people > 0]) / camera.focal_xy[0]
    area_mm2 = np.count_nonzero(stirring(people), axis=(1, 2)) * pixel_mm**2
    active = ndimage.grey_closing(area_mm2, WINDOW // 2) > _HAND_MM2
    present = np.diff(clip.starts) > 0
    roles: tuple[tuple[Role, NDArray[np.bool_]], ...] = ((when_stirring, active), ("still", ~active))
    for role, when in roles:
        for (run,) in ndimage.find_objects(ndimage.label(when & present)[0]):
            for first in range(run.start, run.stop - WINDOW + 1, _TAKE_FRAMES - WINDOW):
                yield Take(clip, first, min(first + _TAKE_FRAMES, run.stop) - 1, role, path.stem)


def own_takes(folder: Path) -> list[Take]:
    """In `gestures` all movement counts as a gesture, and in `bystanders` none does."""
    takes = []
    for path in _recordings(folder / "gestures"):
        found = list(_takes(path, "gesture"))
        if not any(take.role == "gesture" for take in found):
            raise KinesightError(
                f"nobody moves for half a second in {path}. If that is meant, put it in bystanders."
            )
        takes += found
    for path in _recordings(folder / "bystanders"):
        takes += _takes(path, "moving")
    return takes


def own_rooms(folder: Path) -> list[Room]:
    rooms = (_read(path, first_s=1.0) for path in _recordings(folder / "rooms"))
    return [recorded_room(steady_depth(list(frames)), camera) for frames, camera in rooms]
