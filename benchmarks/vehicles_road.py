"""Speeds on a rendered road: a real car's picture drives at known speeds, with uneven frame times."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from benchmarks.common import data_parser, print_table
from calibration.model import Calibration
from calibration.road import road_from_positions
from models_onnx.vehicles import VehicleModel, paste_mask
from pipeline.analyzers.vehicles.analyzer import VehiclesAnalyzer
from pipeline.analyzers.vehicles.events import VehiclesEvent
from pipeline.frame import Frame
from pipeline.opening import open_source
from pipeline.options import Options
from pipeline.sources.base import SourceInfo

SIZE_WH = (640, 360)
FOCAL_PX, CAMERA_HEIGHT_M, TILT = 700.0, 7.0, np.radians(17)
NEAR_M, FAR_M = 14.0, 42.0
CAR_WIDTH_M = 2.0
FRAME_GAPS_S = (0.02, 0.11)


def project(ground_m: ArrayLike) -> NDArray[np.float64]:
    """Pixels of points on the road, given as metres to the right and ahead."""
    right, ahead = np.array(ground_m, float).T
    depth = ahead * np.cos(TILT) + CAMERA_HEIGHT_M * np.sin(TILT)
    down = CAMERA_HEIGHT_M * np.cos(TILT) - ahead * np.sin(TILT)
    return np.column_stack([right, down]) * FOCAL_PX / depth[:, None] + np.array(SIZE_WH) / 2


def empty_road() -> NDArray[np.uint8]:
    rgb = np.full((*SIZE_WH[::-1], 3), (88, 116, 64), np.uint8)
    strips = [(-6.0, 6.0, 5.0, 500.0, 104), (-5.6, -5.45, 5.0, 500.0, 225), (5.45, 5.6, 5.0, 500.0, 225)]
    strips += [(x, x + 0.15, y, y + 3.0, 225) for x in (-1.9, 1.75) for y in range(6, 150, 9)]
    for left, right, near, far, grey in strips:
        corners = project([(left, near), (right, near), (right, far), (left, far)])
        cv2.fillConvexPoly(rgb, (16 * corners).astype(np.int32), (grey,) * 3, cv2.LINE_AA, shift=4)
    return (rgb + np.random.default_rng(0).integers(0, 10, (*rgb.shape[:2], 1))).astype(np.uint8)


def cut_out_car(data: Path) -> NDArray[np.uint8]:
    """The largest car of a frame of the motorway, as RGBA."""
    with open_source(data / "vehicles" / "videos" / "motorway-overpass.mp4") as source:
        source.seek(4.2)
        rgb = next(frame.color_rgb for frame in source if frame.color_rgb is not None)
        found = VehicleModel().detect(rgb, 0.4)
        largest = (found.xyxy[:, 2] - found.xyxy[:, 0]).argmax()
        mask, left, top = paste_mask(found.masks[largest], found.xyxy[largest], source.info.size_wh)
    x, y, width, height = cv2.boundingRect(mask)
    rgba = np.dstack([rgb[top : top + mask.shape[0], left : left + mask.shape[1]], 255 * mask])
    return rgba[y : y + height, x : x + width]


def drive(car: NDArray[np.uint8], speed_kmh: float, lane_m: float) -> Iterator[Frame]:
    """A negative speed drives away from the camera."""
    road, random = empty_road(), np.random.default_rng(abs(int(speed_kmh)))
    index, time_s, start_m = 0, 0.0, FAR_M if speed_kmh > 0 else NEAR_M
    while NEAR_M <= (ahead_m := start_m - speed_kmh / 3.6 * time_s) <= FAR_M:
        (left, foot), (right, _) = project([(lane_m + side * CAR_WIDTH_M / 2, ahead_m) for side in (-1, 1)])
        scale = (right - left) / car.shape[1]
        place = np.array([[scale, 0, left], [0, scale, foot - scale * car.shape[0]]])
        drawn = cv2.warpAffine(car, place, SIZE_WH)
        alpha = drawn[..., 3] / np.float32(255)
        yield Frame(index, time_s, cv2.blendLinear(drawn[..., :3].copy(), road, alpha, 1 - alpha))
        index, time_s = index + 1, time_s + random.uniform(*FRAME_GAPS_S)


def measured_kmh(car: NDArray[np.uint8], speed_kmh: float, lane_m: float) -> NDArray[np.float64]:
    """Every speed that the analyzer gives while the car passes."""
    marks_m = [(-5.5, 15.0), (5.5, 15.0), (5.5, 42.0), (-5.5, 42.0)]
    road = road_from_positions([(x, y) for x, y in project(marks_m).tolist()], marks_m, SIZE_WH)
    analyzer = VehiclesAnalyzer(
        SourceInfo("road", "road", SIZE_WH, 15, calibration=Calibration(road=road)), Options()
    )
    analyzer.load()
    results = filter(None, (analyzer.process(frame, {}) for frame in drive(car, speed_kmh, lane_m)))
    seen = [v for result in results for e in result.events if isinstance(e, VehiclesEvent) for v in e.objects]
    return np.array([vehicle.speed_kmh for vehicle in seen if vehicle.speed_kmh is not None])


def main() -> None:
    car, rows = cut_out_car(data_parser(__doc__).parse_args().data), []
    for speed_kmh, lane_m in ((20, 0.0), (50, -3.6), (-50, 3.6), (90, 0.0), (-90, -3.6), (130, 3.6)):
        readings = measured_kmh(car, speed_kmh, lane_m)
        errors = np.abs(readings / abs(speed_kmh) - 1)
        way = "towards" if speed_kmh > 0 else "away"
        rows.append(
            (f"{abs(speed_kmh)}, {way}", len(errors), f"{np.median(errors):.1%}", f"{errors.max():.1%}")
        )
    print_table(["True km/h", "Readings", "Median error", "Worst error"], rows)


if __name__ == "__main__":
    main()
