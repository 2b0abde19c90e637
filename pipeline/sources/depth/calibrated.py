"""The wrapper that gives every source its calibration, and registers depth that needs it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from calibration.defaults import nominal_camera
from calibration.errors import CalibrationError
from calibration.model import Calibration, Intrinsics, Size
from calibration.road import RoadPlane
from pipeline import calibration_files as files
from pipeline.frame import Frame
from pipeline.memory import migrate
from pipeline.sources.base import Damaged, Source, SourceError, SourceInfo
from pipeline.sources.depth.paired import PairedSource
from pipeline.sources.depth.process import DriverSource


def depth_camera(info: SourceInfo, size_wh: Size) -> Intrinsics:
    """The camera that a source's depth pictures are seen through; a Kinect's where nothing is known."""
    known = info.calibration or Calibration()
    camera = known.color if info.depth_registered else known.depth
    return camera.rescaled(size_wh) if camera else nominal_camera(size_wh, registered=info.depth_registered)


class CalibratedSource(Source):
    """Part by part, a given calibration outranks a remembered one, which outranks the source's own.

    A given one that does not fit the source is an error. A remembered one is set aside with a warning,
    so that it never locks anybody out of their camera.
    """

    def __init__(self, source: Source, calibration: Calibration | None = None) -> None:
        self.inner, self._given = source, calibration
        self._register: Callable[[Any], Any] | None = None
        self._ahead: list[Frame | Damaged | None] = []
        self._depth_wh: Size | None = None

    def open(self) -> None:
        self.inner.open()
        self._ahead, self._depth_wh = [], None
        try:
            self._calibrate()
        except BaseException:
            self.close()
            raise

    def read(self) -> Frame | None:
        frame = self._ahead.pop(0) if self._ahead else self.inner.read()
        if isinstance(frame, Damaged):
            raise frame
        if frame is None or frame.depth_mm is None or self._register is None:
            return frame
        try:
            return replace(frame, depth_mm=self._register(frame.depth_mm))
        except CalibrationError as error:
            raise Damaged(f"{frame.file or self.info.name}: {error}") from None

    def seek(self, time_s: float) -> None:
        self.inner.seek(time_s)
        self._ahead = []

    def close(self) -> None:
        self.inner.close()

    def _calibrate(self) -> None:
        info = self.inner.info
        own = info.calibration or Calibration()
        notes, warnings = list(info.notes), list(info.warnings)
        if info.path is not None:
            warnings += migrate(info.path, info.key)
        try:
            if (remembered := files.recall(info.key)) is None:
                self._apply_or_refuse(own.updated(self._given))
            else:
                self._apply(own.updated(remembered).updated(self._given))
                if parts := [p for p in remembered.parts if p not in (self._given or Calibration()).parts]:
                    notes.append(f"Using the calibration remembered for {info.name} ({', '.join(parts)}).")
        except CalibrationError as error:
            self._apply_or_refuse(own.updated(self._given))
            warnings.append(f"The calibration remembered for {info.name} is not used: {error}")
        self.info = replace(self.info, notes=tuple(notes), warnings=tuple(warnings))

    def _apply_or_refuse(self, calibration: Calibration) -> None:
        try:
            self._apply(calibration)
        except CalibrationError as error:
            raise SourceError(f"The calibration does not fit {self.inner.info.name}: {error}") from None

    def _apply(self, calibration: Calibration) -> None:
        info = self.inner.info
        if isinstance(self.inner, DriverSource) and calibration.disparity:
            self.inner.disparity = calibration.disparity
        calibration = calibration.rescaled(info.size_wh if info.has_color else None)
        RoadPlane.of(calibration)  # refuses a road that was edited into nonsense
        # That two files line up is only an assumption, which a measured pose overrules.
        lined_up = info.depth_registered and not isinstance(self.inner, PairedSource)
        register = None
        if info.has_depth and not lined_up and calibration.depth:
            calibration = calibration.rescaled(None, self._depth_size())
            if info.has_color and calibration.color and calibration.depth and calibration.depth_to_color:
                from calibration.registration import Registration

                register = Registration(calibration.depth, calibration.color, calibration.depth_to_color)
        if info.has_depth and calibration.floor:
            calibration.floor.camera.rescaled(register.size_wh if register else self._depth_size())
        self._register = register
        self.info = replace(
            info,
            calibration=calibration if calibration.parts else None,
            depth_registered=info.depth_registered or register is not None,
        )

    def _depth_size(self) -> Size:
        """Only a frame can tell, so one is read ahead."""
        while self._depth_wh is None:
            try:
                frame = self.inner.read()
            except Damaged as damage:
                self._ahead.append(damage)
                continue
            self._ahead.append(frame)
            depth = None if frame is None else frame.depth_mm
            self._depth_wh = self.inner.info.size_wh if depth is None else (depth.shape[1], depth.shape[0])
        return self._depth_wh
