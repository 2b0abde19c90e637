"""A COCO data set: `annotations.json`, and the frames in `images/`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import msgspec
from pycocotools import mask as rle

from pipeline.frame import Frame
from pipeline.sessions.export.boxes import Boxes, NumberedBox
from pipeline.sessions.export.job import Job
from pipeline.sessions.source import SessionSource

_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 95]


def write(job: Job, folder: Path) -> None:
    (folder / "images").mkdir(parents=True)
    source, boxes = SessionSource(job.session), Boxes(job)
    source.open()
    images: list[dict[str, Any]] = []
    count = lost = 0
    # The annotations come first and go straight to the file, so that no masks pile up in memory.
    with source, (folder / "annotations.json").open("wb") as file:
        file.write(b'{"annotations":[')
        for index, found in _frames(job, boxes):
            frame = source.frame_at(index, depth=False)
            if frame is None:
                lost += 1
                continue
            images.append(_save_image(frame, folder))
            for box in found:
                count += 1
                file.write(b",\n" if count > 1 else b"\n")
                file.write(msgspec.json.encode({"id": count, "image_id": index + 1, **_annotation(box)}))
        rest = {
            "images": images,
            "categories": [{"id": number, "name": name} for name, number in boxes.classes.items()],
            "info": {"description": f"Kinesight session {job.session.folder.name}, model-labelled"},
            "licenses": [],
        }
        file.write(b"],\n" + msgspec.json.encode(rest)[1:] + b"\n")
    job.note_lost(lost)


def _frames(job: Job, boxes: Boxes) -> Iterator[tuple[int, list[NumberedBox]]]:
    """Where a detector ran, only the frames that it took: the others would pass for empty ones."""
    detections = (series for series in job.session.log.series.values() if series.kind.exhaustive)
    if any(len(series.at[series.between(job.first_ms, job.last_ms)]) for series in detections):
        yield from ((index, found) for index, exhaustive, found in boxes.by_frame() if exhaustive)
        return
    results = boxes.by_frame()
    ahead = next(results, None)
    for index in job.frames:
        if ahead is not None and ahead[0] == index:
            yield index, ahead[2]
            ahead = next(results, None)
        else:
            job.reach(index)
            yield index, []


def _save_image(frame: Frame, folder: Path) -> dict[str, Any]:
    if frame.color_rgb is not None:
        suffix, pixels, settings = ".jpg", cv2.cvtColor(frame.color_rgb, cv2.COLOR_RGB2BGR), _JPEG
    else:
        suffix, pixels, settings = ".png", frame.depth_mm, []
    name = f"images/{frame.index:06}{suffix}"
    (folder / name).write_bytes(cv2.imencode(suffix, pixels, settings)[1])  # OpenCV cannot open every path
    width, height = frame.size_wh
    place = {
        "frame": frame.index,
        "time": frame.time_s,
        **({"source_file": frame.file} if frame.file else {}),
    }
    return {"id": frame.index + 1, "file_name": name, "width": width, "height": height, **place}


def _annotation(numbered: NumberedBox) -> dict[str, Any]:
    box = numbered.box
    x1, y1, x2, y2 = box.xyxy
    if box.mask is not None:
        outline: Any = {"size": list(box.mask.size), "counts": box.mask.counts}
        area = float(rle.area(outline))
    else:
        outline, area = [[x1, y1, x2, y1, x2, y2, x1, y2]], (x2 - x1) * (y2 - y1)
    found = {
        "category_id": numbered.class_id,
        "bbox": numbered.xywh,
        "area": area,
        "segmentation": outline,
        "iscrowd": 0,
    }
    return found | {"score": box.score, "track_id": numbered.track}
