"""Spreads the forest's search of the whole frame, at many sizes, over as many frames as it needs."""

import math
from collections.abc import Iterator
from itertools import cycle

from pipeline.face_tracker.forest import Forest
from pipeline.face_tracker.pose import Bytes, Pose, Xyxy
from pipeline.face_tracker.scanning import Window, scan
from pipeline.face_tracker.settings import MIN_FACE_PX, SearchSettings


class Search:
    """An endless tour of tiles that starts where the face was, and returns most often to the size it had."""

    def __init__(
        self, forest: Forest, face: Pose, frame_shape: tuple[int, ...], settings: SearchSettings
    ) -> None:
        self._forest = forest
        self._settings = settings
        self._face = face
        self._frame_shape = frame_shape
        self._tour = self._tiles_at_every_size()

    def advance(self, rgb: Bytes, tiles: float) -> list[Window]:
        """The best windows, best first, in as many further pixels as `tiles` whole tiles have."""
        s = self._settings
        found: list[Window] = []
        for box, centres in self._tour:
            found += scan(self._forest, rgb, centres, box, stride=s.stride, floor=s.floor, keep=s.keep)
            area = Pose.from_xyxy(centres)
            tiles -= max(
                (area.width / box.width + 1) * (area.height / box.height + 1) / (s.tile_boxes + 1) ** 2, 0.3
            )
            if tiles < 0.3:
                break
        return sorted(found, key=lambda window: -window.score)

    def _tiles_at_every_size(self) -> Iterator[tuple[Pose, Xyxy]]:
        s = self._settings
        for step in cycle(s.size_steps):
            box = self._face.scaled(s.size_ratio**step)
            if step == 0 or 1.5 * MIN_FACE_PX <= box.size <= min(self._frame_shape[:2]):
                for centres in self._tiles(box):
                    yield box, centres

    def _tiles(self, box: Pose) -> Iterator[Xyxy]:
        """Tiles of window centres, from the face's last place onwards."""
        rows, columns = self._frame_shape[:2]
        across = self._spans(columns, box.width, self._face.x)
        for top, bottom in self._spans(rows, box.height, self._face.y):
            for left, right in across:
                yield left, top, right, bottom

    def _spans(self, length: int, box: float, near: float) -> list[tuple[float, float]]:
        margin = min(0.3 * box, length / 2 - 0.5)
        count = math.ceil((length - 2 * margin) / (box * self._settings.tile_boxes))
        span = (length - 2 * margin) / count
        starts = sorted(
            (margin + span * index for index in range(count)), key=lambda at: abs(at + span / 2 - near)
        )
        return [(start, start + span) for start in starts]
