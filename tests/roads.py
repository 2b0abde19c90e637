"""Traffic with known paths: as tracks in a study, and as detections that a tracker must follow."""

import numpy as np

from models_onnx.vehicles import LABELS, Detections
from pipeline.counting.scan import scan
from pipeline.frame import Frame
from pipeline.traffic.counts import Query
from pipeline.traffic.findings import Findings, Trace
from pipeline.traffic.pictures import jpeg
from pipeline.traffic.site import CountLine, Site
from pipeline.traffic.study import Camera, Clip, Piece, Study

SIZE_WH = (640, 360)
ACROSS = CountLine((0, 180, 640, 180), "Across")


def at(path, time_s):
    """Where a path of (time, x, y) corners is at that time, or None."""
    times, xs, ys = zip(*path, strict=True)
    return (
        (np.interp(time_s, times, xs), np.interp(time_s, times, ys))
        if times[0] <= time_s <= times[-1]
        else None
    )


def trace(path, label="car", size=40, step_s=0.2, score=0.8):
    times = np.arange(path[0][0], path[-1][0] + 1e-6, step_s).clip(max=path[-1][0]).tolist()
    boxes = [(np.tile(at(path, t), 2) + np.array([-1, -1, 1, 1]) * size / 2) / (SIZE_WH * 2) for t in times]
    points = [(t, *box.tolist(), score) for t, box in zip(times, boxes, strict=True)]
    return Trace(points, {label: 1.0}, 1.0, thumbnail=jpeg(np.full((40, 40, 3), 200, np.uint8)))


def down(time_s, label="car", x=320, **more):
    """Crosses the middle of the picture at that time, going in."""
    return trace([(time_s - 1, x, 30), (time_s + 1, x, 330)], label, **more)


def camera_of(shapes=(ACROSS,), calibration=None, **facts):
    site = Site(size_wh=SIZE_WH, calibration=calibration).having(shapes)
    return Camera("camera", "gate", SIZE_WH, site, LABELS, (Clip("clip", "gate.mp4", None, None),), **facts)


def study_of(path, traces, seen=((0, 60),), blind=(), camera=None):
    study = Study(path, create=True)
    study.keep_camera(camera or camera_of())
    study.add(Piece("clip", 0, 0, seen[-1][1]), Findings(dict(enumerate(traces, 1)), list(seen), list(blind)))
    return study


def detections(things, size_wh=SIZE_WH):
    """A picture and what is found in it. A thing is a box, then optionally a class, score and grey level."""
    rgb, rows = np.full((*size_wh[::-1], 3), 90, np.uint8), []
    for box, *rest in things:
        label, score, grey = (*rest, *("car", 0.8, 200)[len(rest) :])
        left, top, right, bottom = np.clip(box, 0, size_wh * 2)
        if min(right - left, bottom - top) > 4:
            rgb[int(top) : int(bottom), int(left) : int(right)] = grey
            rows.append(
                (left, top, right, bottom, score, *(0.9 if name == label else 0.02 for name in LABELS))
            )
    table = np.array(rows, np.float32).reshape(-1, 5 + len(LABELS))
    ones = np.ones(len(table), np.float32)
    return rgb, Detections(table[:, :4], table[:, 5:], table[:, 4], ones, ones)


def box(x, y, width=40, height=40):
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def follow(scene, start_s, end_s, fps=5, searched=None):
    """What counting finds, where `scene(time)` gives the things in view."""
    found = {}

    def frames():
        for index in range(round(start_s * fps), round(end_s * fps)):
            rgb, seen = detections(scene(index / fps))
            found[id(rgb)] = seen
            yield Frame(index, index / fps, rgb)

    def detect(rgb):
        if searched is not None:
            searched.append(1)
        return found[id(rgb)]

    return scan(frames(), detect, LABELS, SIZE_WH)


def count_scene(path, scene, end_s, shapes=(ACROSS,), classes=(), fps=5):
    with Study(path / "scene.study", create=True) as study:
        study.add(Piece("clip", 0, 0, end_s), follow(scene, 0, end_s, fps), replacing=True)
        return Query(study).counts(camera_of(shapes), classes)


def ways(counts):
    return [(crossing.user.label, crossing.direction) for crossing in counts.crossings]
