"""Calibration files: reading, writing, and remembering one for each camera."""

from pathlib import Path

import msgspec

from calibration.errors import CalibrationError
from calibration.model import FORMAT_VERSION, Calibration, Size
from pipeline.memory import remembered_file
from pipeline.storage import write_json

MAX_FILE_BYTES = 2_000_000
OPENCV_SUFFIXES = (".yml", ".yaml")


class _Header(msgspec.Struct):
    version: int = FORMAT_VERSION


def load(path: Path | str, size_wh: Size | None = None) -> Calibration:
    """Read a Kinesight JSON file, an OpenCV YAML file, or an iai_kinect2 folder.

    ``size_wh`` stands in for the picture size, which some OpenCV files leave out.
    """
    path = Path(path)
    try:
        if path.is_dir() or path.suffix.lower() in OPENCV_SUFFIXES:
            from calibration import opencv_files

            if path.is_dir():
                texts = {name: _text(path / name) for name in opencv_files.KINECT2_FILES}
                return opencv_files.parse_kinect2(texts)
            return opencv_files.parse(_text(path), size_wh)
        return _parse(_text(path))
    except OSError as error:
        raise CalibrationError(f"cannot read the calibration {error.filename}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise CalibrationError(f"{path} is not a calibration: it is not UTF-8 text.") from error
    except (ValueError, msgspec.DecodeError) as error:
        raise CalibrationError(f"{path} is not a usable calibration: {error}") from error


def _text(path: Path) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"it is larger than {MAX_FILE_BYTES // 1_000_000} MB.")
    return path.read_text(encoding="utf-8-sig")


def _parse(text: str) -> Calibration:
    if not text.strip():
        raise ValueError("it is empty.")
    version = msgspec.json.decode(text, type=_Header, strict=False).version
    if version > FORMAT_VERSION:
        raise ValueError(f"its format version is {version}, newer than this release's. Upgrade Kinesight.")
    calibration = msgspec.json.decode(text, type=Calibration, strict=False)  # 640.0 is a size too
    if not calibration.parts:
        raise ValueError("it has none of color, depth, depth_to_color, disparity, floor and road.")
    return calibration


def check_writable(path: Path, parts: tuple[str, ...], *, overwrite: bool = False) -> Calibration:
    """What ``path`` holds already. Raises if saving ``parts`` there would lose something."""
    if path.suffix.lower() in OPENCV_SUFFIXES or path.is_dir():
        raise CalibrationError(f"calibrations are saved as JSON files: choose a name like {path.stem}.json.")
    if not path.exists():
        return Calibration()
    try:
        held = load(path)
    except CalibrationError as error:
        raise CalibrationError(f"{path} exists and is left alone; choose another name. ({error})") from error
    taken = [part for part in parts if part in held.parts]
    if taken and not overwrite:
        raise CalibrationError(
            f"{path} already has {' and '.join(taken)}. Choose another file, or replace that with --force."
        )
    return held


def save(calibration: Calibration, path: Path | str, *, overwrite: bool = False) -> Calibration:
    """Add the calibration's parts to a file, which keeps its other parts. Returns all that it now holds."""
    path = Path(path)
    held = check_writable(path, ())
    changed = tuple(part for part in calibration.parts if getattr(calibration, part) != getattr(held, part))
    merged = check_writable(path, changed, overwrite=overwrite).updated(calibration)
    _write(merged, path)
    return merged


def _write(calibration: Calibration, path: Path) -> None:
    fields = {name: getattr(calibration, name) for name in ("version", *calibration.parts)}
    path = path.resolve()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_json(path, fields)
    except OSError as error:
        raise CalibrationError(f"cannot write {path}: {error.strerror}.") from error


def remembered_path(camera_key: str) -> Path:
    return remembered_file("calibrations", camera_key)


def recall(camera_key: str) -> Calibration | None:
    """The calibration remembered for a camera, if there is one."""
    path = remembered_path(camera_key)
    return load(path) if path.exists() else None


def remember(camera_key: str, calibration: Calibration) -> Calibration:
    """Add parts to what is remembered for a camera. Returns all that is now remembered."""
    return save(calibration, remembered_path(camera_key), overwrite=True)


def forget(camera_key: str) -> bool:
    """Stop using a camera's remembered calibration, if it has one. The file stays, renamed to `.old`."""
    path = remembered_path(camera_key)
    existed = path.exists()
    if existed:
        path.replace(path.with_suffix(".old"))
    return existed
