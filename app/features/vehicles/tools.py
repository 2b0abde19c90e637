"""Drawing lines and zones with the mouse, and moving them."""

from collections.abc import Callable

import numpy as np

from app.features.vehicles.layer import ZONE_COLOR, paint_shape
from app.features.vehicles.study import OpenStudy
from app.overlay.canvas import Canvas
from app.theme import ACCENT
from app.window.view import XY, Tool, VideoView
from pipeline.frame import Frame
from pipeline.traffic.site import MAX_CORNERS, CountLine, Shape, Zone

Drawn = Callable[[Shape, tuple[int, int]], object]  # a shape, and the size of the frame that it is on

_REACH_PX = 9  # on the screen


def _whole(xy: XY) -> XY:
    return round(xy[0]), round(xy[1])


def _reach(view: VideoView) -> float:
    return _REACH_PX / abs(view.to_view().m22())


class LineTool(Tool):
    hint = "Drag a line across the road. Its arrow points the way that counts as in."

    def __init__(self, drawn: Drawn) -> None:
        self._drawn = drawn

    def drag(self, frame: Frame, start: XY, end: XY) -> None:
        if _whole(start) != _whole(end):
            self._drawn(CountLine((*_whole(start), *_whole(end))), frame.size_wh)

    def paint_drag(self, canvas: Canvas, start: XY, end: XY) -> None:
        if start != end:
            paint_shape(canvas, CountLine((*start, *end)), ACCENT)


class ZoneTool(Tool):
    hint = "Click the zone's corners, and then the first or the last again."

    def __init__(self, view: VideoView, drawn: Drawn) -> None:
        self._view, self._drawn, self._corners = view, drawn, list[XY]()

    def click(self, frame: Frame, xy: XY) -> None:
        corners = self._corners
        again = any(
            np.hypot(*np.subtract(xy, end)) < _reach(self._view) for end in corners[:1] + corners[-1:]
        )
        if not again:
            corners.append(_whole(xy))
        if (again and len(corners) > 2) or len(corners) == MAX_CORNERS:
            try:
                zone = Zone(tuple(corners))
            except ValueError:  # they lie on one line so far
                return
            self._drawn(zone, frame.size_wh)

    def drag(self, frame: Frame, start: XY, end: XY) -> None:
        self.click(frame, end)

    def paint_drag(self, canvas: Canvas, start: XY, end: XY) -> None:
        canvas.polyline([*self._corners[-1:], end], ZONE_COLOR)

    def paint(self, canvas: Canvas) -> None:
        canvas.polyline(self._corners, ZONE_COLOR)
        for x, y in self._corners:
            canvas.polyline([(x, y), (x + 0.01, y)], ZONE_COLOR, 8)


class EditTool(Tool):
    """Takes what begins on a line or a zone's border, and leaves the rest to the tool that was there."""

    def __init__(self, view: VideoView, study: OpenStudy, chosen: Callable[[Shape], object]) -> None:
        self._view, self._study, self._chosen, self._other = view, study, chosen, view.tool

    def click(self, frame: Frame, xy: XY) -> None:
        if held := self._grab(xy):
            self._chosen(self._study.site.shapes[held[0]])
        else:
            self._other.click(frame, xy)

    def drag(self, frame: Frame, start: XY, end: XY) -> None:
        if (held := self._grab(start)) is None:
            self._other.drag(frame, start, end)
        elif moved := self._moved(*held, start, end):
            site = self._study.site
            scale = np.divide(site.size_wh, frame.size_wh)
            moved = moved.at([(x, y) for x, y in (np.array(moved.xy) * scale).round().tolist()])
            self._study.set_site(site.having(moved if i == held[0] else s for i, s in enumerate(site.shapes)))
            self._chosen(moved)

    def paint_drag(self, canvas: Canvas, start: XY, end: XY) -> None:
        if (held := self._grab(start)) is None:
            self._other.paint_drag(canvas, start, end)
        elif moved := self._moved(*held, start, end):
            paint_shape(canvas, moved, ACCENT)

    def _shapes(self) -> tuple[Shape, ...]:
        scene = self._view.scene
        return self._study.site.rescaled(scene.frame.size_wh).shapes if scene and self._study.is_shown else ()

    def _grab(self, xy: XY) -> tuple[int, int | None] | None:
        """The shape at that point, and its corner if it is at one."""
        found: list[tuple[bool, float, int, int | None]] = []
        for index, shape in enumerate(self._shapes()):
            starts = np.array(shape.xy, float)
            sides = np.roll(starts, -1, axis=0) - starts
            along = (((xy - starts) * sides).sum(1) / (sides**2).sum(1).clip(1e-9)).clip(0, 1)
            to_corners = np.linalg.norm(starts - xy, axis=1)
            to_side = np.linalg.norm(starts + along[:, None] * sides - xy, axis=1).min()
            found += [
                (False, to_corners.min(), index, int(to_corners.argmin())),
                (True, to_side, index, None),
            ]
        near = [each for each in found if each[1] <= _reach(self._view)]
        return min(near, key=lambda each: each[:2])[2:] if near else None

    def _moved(self, index: int, corner: int | None, start: XY, end: XY) -> Shape | None:
        shape = self._shapes()[index]
        points = np.array(shape.xy, float)
        points[slice(None) if corner is None else corner] += np.subtract(end, start)
        if len(np.unique((points / 2).round(), axis=0)) < len(points):
            return None
        try:
            return shape.at([(x, y) for x, y in points.tolist()])
        except ValueError:
            return None
