"""Sorts a folder of board pictures into colour, infrared and disparity by their names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from calibration.errors import CalibrationError
from pipeline.sources.files.images import image_files

MAX_PICTURES = 1000

_ROLES = {
    "color": "color", "colour": "color", "rgb": "color", "c1": "color",
    "ir": "infrared", "infrared": "infrared",
    "disparity": "disparity", "disp": "disparity", "raw": "disparity", "d": "disparity",
    "depth": "depth",
}  # fmt: skip
_ROLE_WORD = re.compile(rf"(?<![a-z])({'|'.join(_ROLES)})(?![a-z])")


def _role_and_shot(file: Path) -> tuple[str | None, str]:
    """`0007_ir.png` and `ir/0007.png` are both the infrared picture of shot 0007."""
    stem = file.stem.casefold()
    if words := list(_ROLE_WORD.finditer(stem)):
        word = words[-1]
        return _ROLES[word[0]], (stem[: word.start()] + stem[word.end() :]).strip(" _-.")
    return _ROLES.get(file.parent.name.casefold()), stem


def _check_count(files: list[Path], where: object) -> list[Path]:
    if not files:
        raise CalibrationError(f"{where} holds no pictures.")
    if len(files) > MAX_PICTURES:
        raise CalibrationError(
            f"there are {len(files)} pictures, and the limit is {MAX_PICTURES}; 20 are plenty."
        )
    return files


def camera_pictures(paths: Sequence[Path]) -> list[Path]:
    """The pictures named, and those in the folders named. Of a folder of pairs, the colour ones."""
    files: list[Path] = []
    for path in paths:
        if not path.exists():
            raise CalibrationError(f"{path} does not exist.")
        found = image_files(path) if path.is_dir() else [path]
        files += [file for file in found if _role_and_shot(file)[0] == "color"] or found
    return _check_count(files, paths[0])


def picture_pairs(folder: Path) -> dict[str, dict[str, Path]]:
    """For each shot that has a colour picture and a partner, its files by role."""
    if not folder.is_dir():
        raise CalibrationError(f"{folder} is not a folder.")
    folders = [
        folder,
        *(sub for sub in sorted(folder.iterdir()) if sub.is_dir() and sub.name.casefold() in _ROLES),
    ]
    shots: dict[str, dict[str, Path]] = defaultdict(dict)
    for file in _check_count([file for each in folders for file in image_files(each)], folder):
        role, shot = _role_and_shot(file)
        if role:
            shots[shot].setdefault(role, file)
    pairs = {
        shot: files
        for shot, files in shots.items()
        if "color" in files and {"infrared", "disparity"} & set(files)
    }
    if not pairs:
        raise CalibrationError(
            f"{folder} holds no pairs. Name them like 01_color.jpg and 01_ir.png, or 01_disparity.png for a "
            "Kinect v1's raw depth."
        )
    return pairs
