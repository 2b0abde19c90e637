"""A part of the picture that one detector watches. It is searched rarely, and where something is new."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from models_onnx.people import Crop
from pipeline.analyzers.people.picture import Picture
from pipeline.analyzers.people.schedule import Job
from pipeline.analyzers.people.settings import SETTINGS

_MAX_IDLE_URGENCY = 2.0
_IMPATIENCE = 1.5  # the power of the wait, so that busy hands cannot starve a search
_STRAY_SHARE = 0.05  # of the changed cells on each side, which the zoom may leave out
_MARGIN = 1.5
_ONE_TILE_ASPECT, _TILE_ASPECT, _MAX_TILES = 1.8, 1.4, 8
_FINE_TILES_FROM_PX = 480


class Window:
    def __init__(
        self, crop: Crop, interval_s: float, cost_ms: float, search: Callable[[Picture, Crop], None]
    ) -> None:
        self._crop, self._interval_s, self._cost_ms, self._search = crop, interval_s, cost_ms, search
        self._searched: Picture | None = None
        self._whole_s = -math.inf  # when all of it was last searched

    def job(self, picture: Picture, unexplained: NDArray[np.bool_]) -> Job:
        """`unexplained` has the thumbnail's cells where a change is not of something already followed."""
        idle = min((picture.time_s - self._whole_s) / SETTINGS.idle_search_s, _MAX_IDLE_URGENCY)
        waited = (picture.time_s - self._searched.time_s) / self._interval_s if self._searched else 0
        if self._searched and waited >= 1:
            cells = picture.cells(self._crop.xyxy)
            new = picture.changed_since(self._searched)[cells] & unexplained[cells]
            if np.count_nonzero(new) > SETTINGS.search_change * new.size:
                zoom = None if idle >= 1 else (new, cells)
                return Job(max(waited**_IMPATIENCE, idle), self._cost_ms, partial(self._run, picture, zoom))
        return Job(idle, self._cost_ms, partial(self._run, picture, None))

    def _run(self, picture: Picture, zoom: tuple[NDArray[np.bool_], tuple[slice, slice]] | None) -> None:
        crop = self._crop
        if zoom is not None:
            new, (rows, columns) = zoom
            xy = np.sort(np.argwhere(new)[:, ::-1] + (columns.start + 0.5, rows.start + 0.5), axis=0)
            stray = int(_STRAY_SHARE * len(xy))
            near = Crop.around(xy[[stray, -1 - stray]].ravel() * picture.cell_px, _MARGIN)
            if near.side * _MARGIN < crop.side:
                crop = Crop(near.x, near.y, max(near.side, crop.side / SETTINGS.search_zoom))
        if crop is self._crop:
            self._whole_s = picture.time_s
        self._searched = picture
        self._search(picture, crop)


def tiles(size_wh: tuple[int, int]) -> list[Crop]:
    """Squares that cover a picture. An ordinary one needs one; a panorama, several that overlap."""
    long, short = max(size_wh), min(size_wh)
    if long <= _ONE_TILE_ASPECT * short:
        return [Crop(size_wh[0] / 2, size_wh[1] / 2, long)]
    return _grid(size_wh, max(_TILE_ASPECT * short, long / _MAX_TILES * _TILE_ASPECT))


def fine_tiles(size_wh: tuple[int, int]) -> list[Crop]:
    """Smaller squares, for what is far away, where the picture has the pixels."""
    side = tiles(size_wh)[0].side
    return _grid(size_wh, 0.58 * side) if side >= _FINE_TILES_FROM_PX else []


def _grid(size_wh: tuple[int, int], side: float) -> list[Crop]:
    def centres(length: int) -> list[float]:
        steps = math.ceil((length - side) / (0.75 * side))
        return (
            [side / 2 + (length - side) * i / steps for i in range(steps + 1)] if steps > 0 else [length / 2]
        )

    return [Crop(x, y, side) for y in centres(size_wh[1]) for x in centres(size_wh[0])]
