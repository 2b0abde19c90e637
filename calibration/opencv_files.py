"""Calibrations that other tools saved as OpenCV's YAML, and ROS camera files."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
import yaml

from calibration.model import Calibration, Size

KINECT2_FILES = ("calib_color.yaml", "calib_ir.yaml", "calib_pose.yaml")
_KINECT2_COLOR_WH = (1920, 1080)
_KINECT2_DEPTH_WH = (512, 424)
_KINECT1_DEPTH_WH = (640, 480)

# Names are compared in lower case and without underscores.
_MATRIX_NAMES = ("cameramatrix", "k", "mtx", "intrinsics", "intrinsicmatrix", "rk1")
_DISTORTION_NAMES = ("distortioncoefficients", "distcoeffs", "distcoeff", "distortion", "dist", "d", "rkc1")


class _Storage:
    """A YAML file whose entries are read as flat lists of numbers."""

    def __init__(self, text: str) -> None:
        # OpenCV's own parser refuses valid YAML, and its "%YAML:1.0" line is not valid YAML.
        text = re.sub(r"^%YAML.*$", "", text, flags=re.MULTILINE)
        try:
            entries = yaml.load(text, yaml.BaseLoader)  # only strings, lists and dicts, whatever the tags
        except (yaml.YAMLError, RecursionError) as error:
            raise ValueError(f"it is not valid YAML ({' '.join(str(error).split())}).") from error
        if not isinstance(entries, dict):
            raise ValueError("it has no camera_matrix.")
        self._entries = {name.lower().replace("_", ""): value for name, value in entries.items()}

    def numbers(self, *names: str) -> list[float]:
        """The first of these entries that exists; empty if none does."""
        for name in names:
            if (entry := self._entries.get(name)) is not None:
                try:
                    values = entry["data"] if isinstance(entry, dict) else entry
                    rows = msgspec.convert(values, str | list[str | list[str]])
                    return np.array(rows, dtype=float).ravel().tolist()
                except (KeyError, ValueError) as error:
                    raise ValueError(f"its {name} is not a matrix of numbers.") from error
        return []

    def matrix(self, *names: str) -> list[list[float]]:
        numbers = self.numbers(*names)
        if len(numbers) != 9:
            raise ValueError("it has no 3×3 camera_matrix." if "k" in names else f"{names[0]} is not 3×3.")
        return np.reshape(numbers, (3, 3)).tolist()

    def is_fisheye(self) -> bool:
        named = self._entries.get("distortionmodel") in ("equidistant", "fisheye")
        return named or self._entries.get("fisheyemodel") == "1"

    def size_wh(self) -> list[int]:
        size = (
            self.numbers("imagewidth", "width") + self.numbers("imageheight", "height")
            or self.numbers("imagesize", "cameraresolution", "resolution")
            or self.numbers("rsize1")[1::-1]
        )
        return [round(side) for side in size]

    def intrinsics(self, size_wh: Size | None) -> dict[str, Any]:
        matrix, size = self.matrix(*_MATRIX_NAMES), self.size_wh() or size_wh
        if self.is_fisheye():
            raise ValueError("it uses OpenCV's fisheye model, which Kinesight does not support.")
        if not (distortion := self.numbers(*_DISTORTION_NAMES)):
            raise ValueError("it has no distortion_coefficients.")
        if not size:
            raise ValueError(
                "it does not state the picture size. Add image_width and image_height to it, or convert it: "
                "kinesight calibrate import FILE --size WxH --output camera.json"
            )
        return {"camera_matrix": matrix, "distortion": distortion, "size_wh": size}


def parse(text: str, size_wh: Size | None = None) -> Calibration:
    """One camera's file, or the file of Herrera's Kinect calibration toolbox. Raises ``ValueError``."""
    storage = _Storage(text)
    parts: dict[str, Any] = {"color": storage.intrinsics(size_wh)}
    if storage.numbers("dk"):
        parts["depth"] = {
            "camera_matrix": storage.matrix("dk"),
            "distortion": storage.numbers("dkc"),
            "size_wh": _KINECT1_DEPTH_WH,
        }
        parts["depth_to_color"] = {"rotation": storage.matrix("dr"), "translation_m": storage.numbers("dt")}
        parts["disparity"] = dict(zip(("offset", "slope"), storage.numbers("dc"), strict=False))
    return msgspec.convert(parts, Calibration)


def parse_kinect2(texts: Mapping[str, str]) -> Calibration:
    """The three files that iai_kinect2 keeps for a Kinect v2."""
    color, infrared, pose = (_Storage(texts[name]) for name in KINECT2_FILES)
    parts = {
        "color": color.intrinsics(_KINECT2_COLOR_WH),
        "depth": infrared.intrinsics(_KINECT2_DEPTH_WH),
        "depth_to_color": {"rotation": pose.matrix("rotation"), "translation_m": pose.numbers("translation")},
    }
    return msgspec.convert(parts, Calibration)
