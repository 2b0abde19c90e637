import gc

import numpy as np
from PySide6.QtGui import QImage

from app.features.sessions.painting import ExportPainter
from app.overlay.canvas import as_image
from app.pictures import depth_rgb
from pipeline.analyzers.face.events import FaceEvent
from pipeline.frame import Frame, Result, Scene


def test_an_image_keeps_the_array_that_it_borrows():
    image = as_image(np.full((500, 500), 77, np.uint8), QImage.Format.Format_Grayscale8)
    gc.collect()
    others = [np.zeros((500, 500), np.uint8) + 1 for _ in range(20)]
    assert others and image.pixelColor(250, 250).red() == 77


def test_a_face_is_drawn_where_it_is_until_it_is_stale(qapp):
    black = np.zeros((240, 320, 3), np.uint8)
    first, later = Frame(0, 0.0, black), Frame(30, 1.0, black)
    event = FaceEvent(**first.stamp(), state="tracked", xyxy=(100, 80, 160, 150), confidence=0.9)
    results = {"face": Result.of(first, event)}
    drawn = ExportPainter()(Scene(first, results), [], (320, 240)).any(axis=2)
    assert drawn[149, 101] and drawn[149, 159] and not drawn[115, 130] and not drawn[160:].any()
    assert not ExportPainter()(Scene(later, results), [], (320, 240)).any()


def test_depth_is_black_in_holes_alone_and_warm_when_near():
    hole, closest, near, far, farthest = depth_rgb(np.array([[0, 1, 900, 6000, 65535]], np.uint16))[0]
    assert not hole.any() and closest.any() and farthest.any()
    assert (near.argmax(), far.argmax()) == (0, 2)
