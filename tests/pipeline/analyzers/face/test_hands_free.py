import cv2
import numpy as np
import pytest

from benchmarks.tracker.clips import load_clip
from pipeline.analyzers.face import analyzer as module
from pipeline.analyzers.face.spec import AUTO, TRACK, Target
from pipeline.frame import Frame
from pipeline.options import Options
from pipeline.sources.base import SourceInfo

FPS = 10


@pytest.fixture(scope="module")
def scene(data):
    """Gives a picture with a large face on the left, a smaller one on the right, both or neither."""
    large, small = (load_clip(data, name).bounced(0) for name in ("ytf_aishwarya0", "faceocc2"))

    def picture(left, right):
        rgb = np.full((240, 480, 3), 90, np.uint8)
        for shown, (source, face), x, side in ((left, large, 0, 240), (right, small, 300, 160)):
            if shown:
                around = cv2.getRectSubPix(source, (round(2 * face.size),) * 2, face[:2])
                rgb[:side, x : x + side] = cv2.resize(around, (side, side))
        return rgb

    return picture


def followed(pictures):
    info = SourceInfo("scene", "scene", (480, 240), FPS)
    analyzer = module.FaceAnalyzer(info, Options().set(TRACK, TRACK.parse("auto")))
    analyzer.load()
    results = [analyzer.process(Frame(i, i / FPS, rgb), {}) for i, rgb in enumerate(pictures)]
    boxes = [result and result.events[0].xyxy for result in results]
    return [box and ("left" if box[0] < 240 else "right") for box in boxes], analyzer.summary()


def test_it_takes_the_larger_face_and_moves_on_after_two_seconds(scene):
    sides, _ = followed([scene(True, True)] * 10 + [scene(False, True)] * 25)
    assert sides[:10] == ["left"] * 10
    assert sides[10:30] == [None] * 20
    assert sides[31:] == ["right"] * 4


def test_the_next_face_has_the_next_number(scene):
    analyzer = module.FaceAnalyzer(SourceInfo("scene", "scene", (480, 240), FPS), Options().set(TRACK, AUTO))
    analyzer.load()
    pictures = [scene(True, False)] * 2 + [scene(False, True)] * 25
    numbers = [analyzer.process(Frame(i, i / FPS, rgb), {}).events[0].id for i, rgb in enumerate(pictures)]
    assert list(dict.fromkeys(numbers)) == [1, None, 2]


def test_a_larger_newcomer_does_not_take_over(scene):
    assert followed([scene(False, True)] * 5 + [scene(True, True)] * 25)[0] == ["right"] * 30


def test_an_empty_scene_is_looked_at_a_few_times_a_second(scene, monkeypatch):
    looks, look = [], module.most_prominent_face
    monkeypatch.setattr(module, "most_prominent_face", lambda rgb: looks.append(1) or look(rgb))
    assert followed([scene(False, False)] * 2 * FPS) == ([None] * 2 * FPS, "Face: none was found.")
    assert 4 <= len(looks) <= 8


def test_auto_outlasts_the_moment_and_a_box_does_not():
    assert Options().set(TRACK, AUTO).later()[TRACK] == AUTO
    assert Options().set(TRACK, Target((0, 0, 9, 9))).later()[TRACK] is None
