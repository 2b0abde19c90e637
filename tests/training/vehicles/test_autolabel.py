from dataclasses import replace

import numpy as np
from pycocotools import mask as rle

from models_onnx.vehicles import LABELS, PERSON
from pipeline.analyzers.vehicles.tracks import box_ious
from training.vehicles.autolabel import Labeller, incomplete
from training.vehicles.datasets import read_scenes


def test_detr_and_sam_label_a_photo_as_people_did(data):
    scene = next(
        scene
        for scene in read_scenes(data / "vehicles/test.json")
        if scene.source == "coco-masks"
        and len(scene.vehicles) == 1
        and scene.vehicles[0].pixels().mean() > 0.2
    )
    bare = replace(scene, vehicles=(), labelled=False)
    labelled = Labeller().complete(bare)
    (true,), found = scene.vehicles, next(v for v in labelled.vehicles if LABELS[v.class_index] != PERSON)
    assert (incomplete([bare]), incomplete([labelled])) == (1, 0)
    assert (found.class_index, found.box_by, found.mask_by) == (true.class_index, "model", "model")
    assert box_ious(np.array([found.xyxy]), np.array([true.xyxy]))[0, 0] > 0.8
    assert rle.iou([found.mask], [true.mask], [0])[0, 0] > 0.7
