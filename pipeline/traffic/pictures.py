"""The pictures that a study keeps."""

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline.traffic.crossings import inward
from pipeline.traffic.site import CountLine, Shape, Site

_LINE_RGB, _ZONE_RGB = (255, 214, 64), (90, 225, 200)
VIEW_PX = 1280  # the long side of a camera's picture


def jpeg(rgb: NDArray[np.uint8], long_side: int = VIEW_PX) -> bytes:
    """Scaled down to that size, if it is larger."""
    scale = long_side / max(rgb.shape[:2])
    size_wh = [max(1, round(side * scale)) for side in rgb.shape[1::-1]]
    small = cv2.resize(rgb, size_wh, interpolation=cv2.INTER_AREA) if scale < 1 else rgb
    return cv2.imencode(".jpg", cv2.cvtColor(small, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 82])[
        1
    ].tobytes()


def rgb_of(picture: bytes | None, size_wh: tuple[int, int]) -> NDArray[np.uint8]:
    """A stored picture at that size; a grey one if there is none."""
    rgb = cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_COLOR_RGB) if picture else None
    return np.full((*size_wh[::-1], 3), 96, np.uint8) if rgb is None else cv2.resize(rgb, size_wh)


def mark_of(shape: Shape, site: Site) -> str:
    """What stands by it on the site's picture, where only ASCII can be written."""
    return shape.title if shape.title.isascii() else f"#{site.shapes.index(shape) + 1}"


def site_picture(picture: bytes | None, site: Site) -> tuple[bytes, tuple[int, int]]:
    """The camera's view with its lines and zones, as a JPEG, and its size."""
    scale = VIEW_PX / max(site.size_wh)
    size_wh = max(1, round(site.size_wh[0] * scale)), max(1, round(site.size_wh[1] * scale))
    rgb = rgb_of(picture, size_wh)
    for shape in site.shapes:
        points, is_line = np.array(shape.xy) * scale, isinstance(shape, CountLine)
        middle = points.clip(0, size_wh).mean(0)
        for color, width in (((0, 0, 0), 8), (_LINE_RGB if is_line else _ZONE_RGB, 4)):
            cv2.polylines(rgb, [points.astype(np.int32)], not is_line, color, width, cv2.LINE_AA)
            if isinstance(shape, CountLine):
                tip = middle + 50 * np.array(inward(shape.xyxy))
                cv2.arrowedLine(
                    rgb, middle.astype(int), tip.astype(int), color, width, cv2.LINE_AA, tipLength=0.35
                )
    for shape in site.shapes:
        text, font = mark_of(shape, site), (cv2.FONT_HERSHEY_SIMPLEX, 0.9)
        (width, height), _ = cv2.getTextSize(text, *font, 2)
        at = np.array(shape.xy[0]) * scale + (8, -16)
        x, y = (
            at.clip((8, height + 8), (max(8, size_wh[0] - width - 8), size_wh[1] - 10)).astype(int).tolist()
        )
        color = _LINE_RGB if isinstance(shape, CountLine) else _ZONE_RGB
        cv2.rectangle(rgb, (x - 6, y - height - 4), (x + width + 6, y + 9), color, cv2.FILLED)
        cv2.putText(rgb, text, (x, y), *font, (0, 0, 0), 2, cv2.LINE_AA)
    return jpeg(rgb), size_wh
