import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as rle

from benchmarks.vehicles_road import cut_out_car, empty_road
from models_onnx.errors import ModelError
from models_onnx.vehicles import SHIPPED, VehicleModel, decode_mask, encode_mask, paste_mask
from pipeline.analyzers.vehicles.analyzer import DEFAULT_MIN_SCORE
from pipeline.analyzers.vehicles.tracks import box_ious
from pipeline.opening import open_source


@pytest.fixture(scope="module")
def detect():
    model = VehicleModel()
    return lambda rgb: model.detect(rgb, DEFAULT_MIN_SCORE)


@pytest.fixture(scope="module")
def motorway(data):
    with open_source(data / "vehicles/videos/motorway-overpass.mp4") as source:
        source.seek(4.0)
        return source.read().color_rgb


NEAR_CARS = np.array([[503, 158, 567, 226], [632, 166, 709, 245]])  # in that frame, by DETR


@pytest.mark.parametrize(
    ("change", "scale", "left"),
    [
        pytest.param(lambda rgb: rgb, 1, 0, id="as it is"),
        pytest.param(lambda rgb: rgb[:, 450:750], 1, 450, id="portrait"),
        pytest.param(lambda rgb: np.dstack([cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)] * 3), 1, 0, id="grey"),
        pytest.param(
            lambda rgb: cv2.resize(rgb, (160, 90), interpolation=cv2.INTER_AREA), 1 / 6, 0, id="tiny"
        ),
        pytest.param(lambda rgb: cv2.resize(rgb, (3840, 2160)), 4, 0, id="4K"),
    ],
)
def test_finds_the_near_cars_in_any_kind_of_frame(detect, motorway, change, scale, left):
    found = detect(change(motorway))
    ious = box_ious((NEAR_CARS - [left, 0, left, 0]) * scale, found.xyxy)
    assert (ious.max(1) > 0.5).all()
    assert found.class_odds[ious.argmax(1)].argmax(1).tolist() == [0, 0]
    assert 0.5 < (found.masks[ious.argmax(1)] > 0.5).mean() < 0.95


@pytest.mark.parametrize("size_hw", [(1, 1), (2, 3000), (3000, 2), (33, 31), (480, 640)])
@pytest.mark.parametrize("grey", [0, 255])
def test_a_blank_frame_of_any_shape_has_no_vehicles(detect, size_hw, grey):
    assert len(detect(np.full((*size_hw, 3), grey, np.uint8))) == 0


def test_an_empty_road_has_no_vehicles(detect):
    assert len(detect(empty_road())) == 0


def test_finds_each_of_120_vehicles(detect, data):
    car = cv2.resize(cut_out_car(data), (36, 36), interpolation=cv2.INTER_AREA)
    alpha = car[..., 3:] / 255
    cell = np.full((48, 53, 3), 110, np.uint8)
    cell[6:42, 8:44] = car[..., :3] * alpha + 110 * (1 - alpha)
    boxes = np.array([(x + 8, y + 6, x + 44, y + 42) for y in range(0, 480, 48) for x in range(0, 636, 53)])
    found = detect(np.tile(cell, (10, 12, 1)))
    assert len(found) == 120
    assert (box_ious(boxes, found.xyxy).max(1) > 0.5).all()


def test_another_kind_of_model_is_refused_by_name(tmp_path):
    (tmp_path / "other.onnx").write_bytes(SHIPPED.read_bytes().replace(b"vehicles", b"bicycles"))
    with pytest.raises(ModelError, match=r"other\.onnx is not a vehicle model"):
        VehicleModel(tmp_path / "other.onnx")


@given(
    corner=st.tuples(st.floats(-30, 60), st.floats(-30, 50)),
    sides=st.tuples(st.floats(1, 120), st.floats(1, 120)),
    fill=st.sampled_from([0.0, 0.5, 0.8, 1.0]),
)
def test_run_length_codes_are_those_of_pycocotools(corner, sides, fill):
    mask = (np.random.default_rng(0).random((28, 28)) < fill).astype(np.float32)
    xyxy = np.array([*corner, *np.add(corner, sides)])

    def in_frame(pixels, left, top):
        frame = np.zeros((40, 50), np.uint8, order="F")
        frame[top : top + pixels.shape[0], left : left + pixels.shape[1]] = pixels
        return frame

    expected, counts = in_frame(*paste_mask(mask, xyxy, (50, 40))), encode_mask(mask, xyxy, (50, 40))
    assert counts == rle.encode(expected)["counts"].decode()
    assert (in_frame(*decode_mask(counts, 40)) == expected).all()
