import json

import cv2
import numpy as np
import pytest

from models_onnx.vehicles import LABELS
from pipeline.errors import KinesightError
from tests.media import write_video
from training.vehicles.datasets import read_scenes, write_coco
from training.vehicles.evaluation import FOUR_WHEELERS, FOUR_WHEELERS_BY_CLASS, Outcome, average_precision
from training.vehicles.samples import Sampler
from training.vehicles.scenes import Scene, Vehicle, split

SQUARE = [[10, 20], [50, 20], [50, 60], [10, 60]]
COCO = {
    "images": [{"id": 7, "file_name": "väg.png", "width": 120, "height": 80}],
    "categories": [{"id": 3, "name": "Truck"}, {"id": 1, "name": "dog"}],
    "annotations": [
        {
            "image_id": 7,
            "category_id": 3,
            "bbox": [10, 20, 40, 40],
            "segmentation": [np.ravel(SQUARE).tolist()],
        },
        {"image_id": 7, "category_id": 1, "bbox": [0, 0, 5, 5]},
    ],
}
LABELME = {
    "imagePath": "..\\data\\väg.png",
    "imageWidth": 120,
    "imageHeight": 80,
    "shapes": [
        {"label": "truck", "points": SQUARE[:3], "shape_type": "polygon", "group_id": 1},
        {"label": "truck", "points": [*SQUARE[2:], SQUARE[0]], "shape_type": "polygon", "group_id": 1},
        {"label": "tree", "points": SQUARE, "shape_type": "polygon"},
    ],
}


@pytest.fixture
def folder(tmp_path):
    picture = np.zeros((80, 120, 3), np.uint8)
    picture[20:60, 10:50] = 255
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "väg.png").write_bytes(cv2.imencode(".png", picture)[1].tobytes())
    (tmp_path / "data" / "._labels.json").write_bytes(b"\0\5\x16\7")
    return tmp_path / "data"


def save(folder, labels, encoding="utf-8"):
    text = json.dumps(labels, indent=1, ensure_ascii=False) if isinstance(labels, dict) else labels
    (folder / "labels.json").write_text(text, encoding=encoding, newline="\r\n")
    return folder


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("labels", [COCO, LABELME], ids=["COCO", "Labelme"])
def test_both_formats_give_the_same_vehicle_and_it_survives_writing(folder, labels, encoding):
    write_coco(read_scenes(save(folder, labels, encoding)), folder.parent / "copy" / "out.json")
    for path in (folder, folder.parent / "copy" / "out.json"):
        (scene,) = read_scenes(path)
        (truck,) = scene.vehicles
        assert (truck.class_index, truck.xyxy, truck.mask_by) == (2, (10, 20, 50, 60), "people")
        assert (truck.pixels() == scene.rgb()[..., 0] // 255).all()


@pytest.mark.parametrize(
    ("labels", "encoding", "cause"),
    [
        ("{", "utf-8", "is not a JSON file"),
        (COCO, "utf-16", "not UTF-8"),
        (COCO | {"categories": [{"id": 3, "name": "lorry"}]}, "utf-8", "It has: lorry"),
        (COCO | {"images": [COCO["images"][0] | {"file_name": "gone.png"}]}, "utf-8", "gone.png"),
        (COCO | {"annotations": [{"image_id": 7, "category_id": 3, "bbox": [1]}]}, "utf-8", "bbox"),
    ],
)
def test_bad_labels_are_refused_with_the_cause(folder, labels, encoding, cause):
    with pytest.raises(KinesightError, match=cause):
        read_scenes(save(folder, labels, encoding))


@pytest.mark.parametrize("labels", [COCO, LABELME], ids=["COCO", "Labelme"])
def test_classes_that_a_data_set_never_names_count_as_not_looked_for(folder, labels):
    (scene,) = read_scenes(save(folder, labels))
    assert {LABELS[index] for index in scene.unlabelled_classes} == set(LABELS) - {"truck"}


def test_a_video_gives_spaced_frames_that_await_labels(tmp_path):
    scenes = read_scenes(write_video(tmp_path / "street.mp4", frames=60))
    assert [scene.labelled for scene in scenes] == [False] * 4


def test_no_place_is_on_both_sides_of_the_split():
    training, validation = split([Scene(np.zeros(0), (), f"camera {n // 3}") for n in range(900)])
    assert 30 <= len(validation) <= 120
    assert not {scene.place for scene in training} & {scene.place for scene in validation}


def test_samples_keep_boxes_and_masks_on_their_vehicles(folder):
    sampler, fills, brightness = Sampler(read_scenes(save(folder, COCO)), LABELS, 192, 160, seed=1), [], []
    for draw in [sampler.mosaic, sampler.whole] * 15:
        sample = draw()
        for (left, top, right, bottom), number in zip(
            sample.xyxy.round().astype(int), sample.mask_ids, strict=True
        ):
            mask = sample.instances == number
            fills.append(mask[top:bottom, left:right].sum() / mask.sum())
            brightness.append(sample.rgb[mask].mean())
    assert len(fills) > 30 and min(fills) > 0.9
    assert np.percentile(brightness, 10) > 130 and min(brightness) > 40  # a few tiles are dimmed


def test_average_precision_of_one_right_one_misnamed_and_one_missed():
    true = tuple(Vehicle(0, (x, 0, x + 10, 10)) for x in (0, 20, 40))
    found = (true[0], Vehicle(1, true[1].xyxy))
    outcomes = [Outcome(Scene(np.zeros(0), true, ""), (60, 10), found, np.array([0.9, 0.8]))]
    assert average_precision(outcomes, FOUR_WHEELERS)[0] == pytest.approx(2 / 3, abs=0.01)
    assert average_precision(outcomes, FOUR_WHEELERS_BY_CLASS)[0] == pytest.approx(1 / 3, abs=0.01)
    assert average_precision(outcomes, FOUR_WHEELERS, counted=lambda vehicle, _: vehicle is true[1])[
        0
    ] == pytest.approx(1)
