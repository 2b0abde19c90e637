"""Reads COCO files, Labelme folders and unlabelled footage as scenes, and writes scenes as COCO."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any, TypeVar

import cv2
import msgspec
import numpy as np
from pycocotools import mask as rle

from models_onnx.vehicles import LABELS
from pipeline.errors import KinesightError
from pipeline.opening import open_source
from pipeline.sources.files.images import image_files, is_images
from pipeline.text import natural_key
from training.vehicles.scenes import Scene, Vehicle

FRAMES_PER_VIDEO = 24  # at most, evenly spaced
FRAME_GAP_S = 0.5  # at least
T = TypeVar("T")


class _Code(msgspec.Struct):
    size: tuple[int, int]
    counts: str | list[int]


class _Image(msgspec.Struct):
    id: int | str
    file_name: str
    width: int
    height: int
    scene: str = ""
    set: str = ""
    classes: list[int] | None = None  # the categories that were looked for in it, if not all


class _Annotation(msgspec.Struct):
    image_id: int | str
    category_id: int
    bbox: tuple[float, float, float, float]
    id: int | str = 0
    area: float | None = None
    iscrowd: int | bool = 0
    segmentation: _Code | list[list[float]] | None = None
    box_by: str = "people"
    mask_by: str | None = None


class _Category(msgspec.Struct):
    id: int
    name: str


class _Coco(msgspec.Struct):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]


class _Shape(msgspec.Struct):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = "polygon"
    group_id: int | None = None


class _Labelme(msgspec.Struct, rename="camel"):
    shapes: list[_Shape]
    image_path: str
    image_width: int
    image_height: int


def read_scenes(path: Path, labels: Sequence[str] = LABELS) -> list[Scene]:
    """A COCO file; a folder with a COCO or Labelme files; or a video or images, which have no labels."""
    if path.is_dir():
        files = [p for p in path.glob("[!.]*") if p.suffix.lower() == ".json"]
        files.sort(key=lambda p: natural_key(p.name))
        keys: dict[Path, Any] = {
            p: _parse(p, dict[str, msgspec.Raw] | list[msgspec.Raw], "JSON") for p in files
        }
        coco, labelme = ([p for p in files if key in keys[p]] for key in ("annotations", "shapes"))
        if len(coco) > 1:
            names = ", ".join(p.name for p in coco)
            raise KinesightError(f"{path} holds several COCO files ({names}). Name the one to use.")
        if coco or labelme:
            return _read_coco(coco[0], labels) if coco else _read_labelme_folder(labelme, labels)
    return _read_coco(path, labels) if path.suffix.lower() == ".json" else _read_footage(path)


def _parse(path: Path, kind: type[T] | Any, name: str) -> T:
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=kind, strict=False)
    except UnicodeDecodeError:
        raise KinesightError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except msgspec.DecodeError as error:
        raise KinesightError(f"{path} is not a {name} file: {error}.") from None


def _class_index(name: str, labels: Sequence[str]) -> int | None:
    name = name.strip().casefold()
    return labels.index(name) if name in labels else None


def _picture(labels: Path, name: str) -> Path:
    path = labels.parent / PureWindowsPath(name).as_posix()  # tools on Windows write backslashes
    if not path.is_file():
        raise KinesightError(
            f"{labels} names the image {path}, which does not exist. Names are read from that file's folder."
        )
    return path


def _code(shape: _Code | list[list[float]] | None, height: int, width: int) -> dict[str, Any] | None:
    if isinstance(shape, _Code):
        code = {"size": list(shape.size), "counts": shape.counts}
        return code if isinstance(shape.counts, str) else rle.frPyObjects(code, *shape.size)
    polygons = [polygon for polygon in shape or [] if len(polygon) >= 6]
    return rle.merge(rle.frPyObjects(polygons, height, width)) if polygons else None


def _read_coco(path: Path, labels: Sequence[str]) -> list[Scene]:
    coco: _Coco = _parse(path, _Coco, "COCO")
    names = {category.id: category.name for category in coco.categories}
    classes = {number: _class_index(name, labels) for number, name in names.items()}
    if all(index is None for index in classes.values()):
        listed = ", ".join([*names.values()][:10]) or "none"
        raise KinesightError(
            f"{path} has none of the classes {', '.join(labels)}. It has: {listed}. --classes adds your own."
        )
    annotations = defaultdict(list)
    for annotation in coco.annotations:
        annotations[annotation.image_id].append(annotation)
    scenes = []
    for image in coco.images:
        vehicles, others = [], []
        for a in annotations[image.id]:
            if (index := classes.get(a.category_id)) is None:
                others.append(names.get(a.category_id, str(a.category_id)))
            else:
                x, y, w, h = a.bbox
                mask = _code(a.segmentation, image.height, image.width)
                xyxy = (x, y, x + w, y + h)
                vehicles.append(Vehicle(index, xyxy, mask, bool(a.iscrowd), a.box_by, a.mask_by or "people"))
        picture = _picture(path, image.file_name)
        place, source = image.scene or image.file_name, image.set or path.stem
        looked_for = {classes.get(number) for number in image.classes or classes}
        unlabelled = frozenset(index for index in range(len(labels)) if index not in looked_for)
        scenes.append(Scene(picture, tuple(vehicles), place, source, True, unlabelled, tuple(others)))
    return scenes


def _read_labelme_folder(files: Sequence[Path], labels: Sequence[str]) -> list[Scene]:
    """Labelme lists no classes, so those that nobody drew in the whole folder count as not looked for."""
    scenes = [_read_labelme(file, labels) for file in files]
    unlabelled = frozenset(range(len(labels))) - {v.class_index for scene in scenes for v in scene.vehicles}
    return [replace(scene, unlabelled_classes=unlabelled) for scene in scenes]


def _read_labelme(path: Path, labels: Sequence[str]) -> Scene:
    drawing: _Labelme = _parse(path, _Labelme, "Labelme")
    groups = defaultdict(list)  # the visible parts of a partly hidden vehicle share a group id
    for number, shape in enumerate(drawing.shapes):
        if (index := _class_index(shape.label, labels)) is not None and shape.points:
            shape.shape_type = (shape.shape_type or "polygon").lower()
            if shape.shape_type not in ("polygon", "rectangle", "mask"):
                raise KinesightError(
                    f"{path} has a {shape.label} drawn as a {shape.shape_type}. Use a polygon or a rectangle."
                )
            groups[index, -1 - number if shape.group_id is None else shape.group_id].append(shape)
    vehicles = []
    for (index, _), shapes in groups.items():
        points = np.concatenate([shape.points for shape in shapes])
        polygons = [np.ravel(s.points).tolist() for s in shapes if s.shape_type == "polygon"]
        mask = _code(polygons, drawing.image_height, drawing.image_width)
        (left, top), (right, bottom) = points.min(0).tolist(), points.max(0).tolist()
        vehicles.append(Vehicle(index, (left, top, right, bottom), mask))
    picture, source = _picture(path, drawing.image_path), path.resolve().parent.name
    others = tuple(shape.label for shape in drawing.shapes if _class_index(shape.label, labels) is None)
    return Scene(picture, tuple(vehicles), path.stem, source, other_labels=others)


def _read_footage(path: Path) -> list[Scene]:
    name = path.resolve().name
    with open_source(path) as source:
        if is_images(path):
            files = image_files(path) if path.is_dir() else [path]
            return [Scene(file, (), file.name, name, labelled=False) for file in files]
        duration_s = source.info.duration_s or FRAMES_PER_VIDEO * FRAME_GAP_S
        scenes = []
        for time_s in np.arange(0, duration_s, max(FRAME_GAP_S, duration_s / FRAMES_PER_VIDEO)):
            source.seek(float(time_s))
            if (frame := source.read()) is not None and frame.color_rgb is not None:
                scenes.append(Scene(frame.color_rgb, (), name, name, labelled=False))
        return scenes


def write_coco(scenes: Sequence[Scene], path: Path, labels: Sequence[str] = LABELS) -> None:
    """Frames of videos are saved in a folder named after the file. Image files stay where they are."""
    coco = _Coco([], [], [_Category(number, name) for number, name in enumerate(labels, 1)])
    for number, scene in enumerate(scenes, 1):
        rgb, picture = scene.rgb(), scene.picture
        if not isinstance(picture, Path):
            picture = path.with_suffix("") / f"{number:05}.jpg"
            picture.parent.mkdir(parents=True, exist_ok=True)
            picture.write_bytes(cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes())
        picture, folder = picture.resolve(), path.resolve().parent
        name = (picture.relative_to(folder) if picture.is_relative_to(folder) else picture).as_posix()
        classes = [index + 1 for index in range(len(labels)) if index not in scene.unlabelled_classes]
        coco.images.append(
            _Image(number, name, rgb.shape[1], rgb.shape[0], scene.place, scene.source, classes)
        )
        for v in scene.vehicles:
            x, y, w, h = (round(n, 1) for n in (*v.xyxy[:2], v.xyxy[2] - v.xyxy[0], v.xyxy[3] - v.xyxy[1]))
            entry = _Annotation(number, v.class_index + 1, (x, y, w, h), len(coco.annotations) + 1, w * h)
            entry.iscrowd, entry.box_by, entry.segmentation = int(v.ignored), v.box_by, []
            if v.mask:
                counts = v.mask["counts"]
                entry.segmentation = _Code(
                    v.mask["size"], counts if isinstance(counts, str) else counts.decode()
                )
                entry.mask_by = v.mask_by
            coco.annotations.append(entry)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(msgspec.json.encode(coco))
