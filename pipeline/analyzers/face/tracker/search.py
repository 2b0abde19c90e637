"""Spreads the forest's search of the whole frame, at many sizes, over as many frames as it needs."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from pipeline.analyzers.face.tracker.forest import Forest
from pipeline.analyzers.face.tracker.palette import Palette
from pipeline.analyzers.face.tracker.pose import Bytes, Pose, Xyxy
from pipeline.analyzers.face.tracker.sampling import crop
from pipeline.analyzers.face.tracker.scanning import Window, scan
from pipeline.analyzers.face.tracker.settings import MIN_FACE_PX, SearchSettings

_SKIN_PER_BOX = 6  # Skin samples along a box's side.
_LEAST_BUDGET = 0.4
_TILE_OVERHEAD = 0.1  # What a tile costs even if it has no skin, as a share of a whole one.


class Search:
    """An endless tour of tiles that starts where the face was, and returns most often to the size it had.

    Most passes look only where the face's colours are. Some look everywhere, in case the light has changed.
    """

    def __init__(self, forest: Forest, palette: Palette, settings: SearchSettings) -> None:
        self._forest = forest
        self._palette = palette
        self._settings = settings
        self.restart()

    def restart(self) -> None:
        self._passes = 0
        self._tiles: Iterator[tuple[Pose, Xyxy, bool]] = iter(())

    def advance(self, rgb: Bytes, face: Pose, usual_skin: float) -> list[Window]:
        """The best windows in this frame's share of the tour."""
        s = self._settings
        found: list[Window] = []
        budget = s.tiles
        while budget > _LEAST_BUDGET:
            tile = next(self._tiles, None)
            if tile is None:
                self._tiles = self._next_pass(face, rgb.shape)
                continue
            box, centres, by_skin = tile
            mask = None
            if by_skin:
                centres, mask = self._skin_part(rgb, centres, box, s.least_skin * usual_skin)
            budget -= _TILE_OVERHEAD
            if mask is None or mask.size:
                found += scan(
                    self._forest, rgb, centres, box, stride=s.stride, floor=s.floor, keep=s.keep, mask=mask
                )
                area = Pose.from_xyxy(centres)
                budget -= (
                    _TILE_OVERHEAD
                    + (area.width / box.width + 1) * (area.height / box.height + 1) / (s.tile_boxes + 1) ** 2
                )
        return found

    def around(self, rgb: Bytes, box: Pose) -> list[Window]:
        """The best windows of this box's size that overlap it."""
        s = self._settings
        return scan(self._forest, rgb, box.scaled(1.2).xyxy, box, stride=s.stride, floor=s.floor, keep=2)

    def _skin_part(self, rgb: Bytes, centres: Xyxy, box: Pose, least: float) -> tuple[Xyxy, Bytes]:
        """The bounding box of the centres around which there is skin, and their mask. It may be empty."""
        area = Pose.from_xyxy(centres)
        step_x, step_y = box.width / _SKIN_PER_BOX, box.height / _SKIN_PER_BOX
        columns, rows = int(area.width / step_x) + 5, int(area.height / step_y) + 5
        region = Pose(area.x, area.y, columns * step_x, rows * step_y)
        skin = cv2.blur(self._palette.chances(crop(rgb, region, (columns, rows))), (5, 5))
        mask = (skin[2:-2, 2:-2] >= least).astype(np.uint8)
        x, y, width, height = cv2.boundingRect(mask)
        left, top = region.xyxy[0] + (x + 2) * step_x, region.xyxy[1] + (y + 2) * step_y
        return (left, top, left + width * step_x, top + height * step_y), mask[y : y + height, x : x + width]

    def _next_pass(self, face: Pose, frame_shape: tuple[int, ...]) -> Iterator[tuple[Pose, Xyxy, bool]]:
        """The whole frame at one size, in tiles of window centres, from the face's last place onwards."""
        s, index = self._settings, self._passes
        self._passes += 1
        step = s.size_steps[index % len(s.size_steps)]
        box = face.scaled(s.size_ratio**step)
        if step == 0 or 1.5 * MIN_FACE_PX <= box.size <= min(frame_shape[:2]):
            across = self._spans(frame_shape[1], box.width, face.x)
            for top, bottom in self._spans(frame_shape[0], box.height, face.y):
                for left, right in across:
                    yield box, (left, top, right, bottom), (index + 1) % s.everywhere_every != 0

    def _spans(self, length: int, box: float, near: float) -> list[tuple[float, float]]:
        margin = min(0.3 * box, length / 2 - 0.5)
        parts = math.ceil((length - 2 * margin) / (box * self._settings.tile_boxes))
        span = (length - 2 * margin) / parts
        starts = sorted(
            (margin + span * index for index in range(parts)), key=lambda at: abs(at + span / 2 - near)
        )
        return [(start, start + span) for start in starts]
