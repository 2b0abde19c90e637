"""Small shaded pictures of rounded body parts, and how they are laid into a frame. Lengths are metres."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

PX_PER_M = 300
_PAINT_PX_PER_M = 420
_NOTHING_MM = 1e6
#: A solid's outline from the top down: height, half width, half thickness, and its centre's offset forward.
Outline = Sequence[tuple[float, float, float, float]]


def rgb(color: str) -> NDArray[np.float32]:
    """A colour written as six hexadecimal digits."""
    return np.frombuffer(bytes.fromhex(color), np.uint8).astype(np.float32)


class Painting:
    """A solid's colours from the front or the back: RGBA, premultiplied, with y up from its middle."""

    def __init__(self, half_m: float, color: str | None = None) -> None:
        self.middle = round(half_m * _PAINT_PX_PER_M)
        self.rgba = np.zeros((2 * self.middle + 1, 2 * self.middle + 1, 4), np.float32)
        if color is not None:
            self.rgba[:] = *rgb(color), 255

    def oval(
        self, x: float, y: float, rx: float, ry: float, color: str, opacity: float = 1, blur: float = 0
    ) -> None:
        """Paint an ellipse."""
        angles = np.linspace(0, 2 * np.pi, 28)
        self.shape(np.c_[x + rx * np.cos(angles), y + ry * np.sin(angles)], color, opacity, blur)

    def arc(
        self,
        x: float,
        y: float,
        rx: float,
        bow: float,
        thick: float,
        color: str,
        opacity: float = 1,
        slope: float = 0,
    ) -> None:
        """Paint a crescent whose middle lies ``bow`` above its tips."""
        along = np.cos(np.linspace(0, 2 * np.pi, 33))
        belly = np.sin(np.linspace(0, 2 * np.pi, 33)) * thick / 2
        self.shape(
            np.c_[x + rx * along, y + bow * (1 - along**2) + belly + slope * rx * along], color, opacity
        )

    def shape(
        self,
        corners: Sequence[tuple[float, float]] | NDArray[np.float64],
        color: str,
        opacity: float = 1,
        blur: float = 0,
    ) -> None:
        """Paint a polygon."""
        points = np.multiply(corners, (_PAINT_PX_PER_M, -_PAINT_PX_PER_M)) + self.middle
        margin = 3 * blur * _PAINT_PX_PER_M + 2
        left, top = np.maximum(points.min(0) - margin, 0).astype(int)
        right, bottom = (points.max(0) + margin).astype(int)
        region = self.rgba[top:bottom, left:right]
        fine = np.zeros((region.shape[0] * 4, region.shape[1] * 4), np.uint8)
        cv2.fillPoly(fine, [((points - (left, top)) * 4 + 2).astype(np.int32)], 255)
        cover = cv2.resize(fine, region.shape[1::-1], interpolation=cv2.INTER_AREA) * np.float32(
            opacity / 255
        )
        if blur:
            cover = cv2.GaussianBlur(cover, (0, 0), blur * _PAINT_PX_PER_M)
        region += cover[..., None] * (np.append(rgb(color), np.float32(255)) - region)


@dataclass(frozen=True, slots=True)
class Sprite:
    """A part's picture at ``PX_PER_M``, centred on its axis, and how far each pixel stands out."""

    rgba: NDArray[np.uint8]  # Premultiplied.
    relief_mm: NDArray[np.float32]  # Negative toward the camera; vast off the part.

    def under(self, *others: "Sprite") -> "Sprite":
        """This sprite with others of its size laid over it."""
        rgba, relief = self.rgba, self.relief_mm
        for other in others:
            rgba, relief = _over(other.rgba, rgba), np.minimum(relief, other.relief_mm)
        return Sprite(rgba, relief)


def _over(
    top: NDArray[np.uint8], bottom: NDArray[np.uint8], out: NDArray[np.uint8] | None = None
) -> NDArray[np.uint8]:
    clear = cv2.bitwise_not(cv2.extractChannel(top, 3))
    return cv2.add(top, cv2.multiply(bottom, cv2.merge([clear] * 4), scale=1 / 255), dst=out)


def solid(
    outline: Outline,
    half_wh: tuple[float, float],
    skin: str | tuple[Painting, Painting],
    yaw: float = 0.0,
    side_m: float = 0.0,
    side_light: float = 0.3,
    tube: tuple[float, float] | None = None,
) -> Sprite:
    """Shade a stack of ellipses, turned by ``yaw``, in one colour or with a front and a back painting.

    ``tube`` gives the top and bottom radii of a tube to be lit as, so that no seam shows where limbs meet.
    """
    columns, rows = (round(half * PX_PER_M) for half in half_wh)
    x = np.arange(-columns, columns + 1, dtype=np.float32)[None] / PX_PER_M
    y = np.arange(rows, -rows - 1, -1, dtype=np.float32) / PX_PER_M
    heights, *measures = np.array(outline)[::-1].T
    wide, thick, forward = (
        cv2.blur(np.interp(y, heights, measure).astype(np.float32)[:, None], (1, 5)) for measure in measures
    )
    sin, cos = math.sin(yaw), math.cos(yaw)
    radius = np.hypot(wide * cos, thick * sin) + 1e-5
    x = x - forward * sin - side_m * cos
    flare = np.clip(np.gradient(radius, axis=0) * PX_PER_M, -3, 3)
    ends = np.clip(np.minimum(y - heights[0], heights[-1] - y) * PX_PER_M + 0.5, 0, 1).astype(np.float32)
    cover = np.clip((radius - abs(x)) * PX_PER_M / np.hypot(1, flare) + 0.5, 0, 1) * ends[:, None]
    across = np.clip(x / radius, -1, 1)
    facing = np.sqrt(1 - across**2)
    light = 0.66 + 0.36 * facing - 0.5 * side_light * across + 0.2 * side_light * np.tanh(flare)
    if tube is not None:
        round_x = np.clip(x / np.linspace(*tube, len(y), dtype=np.float32)[:, None], -1, 1)
        light = 0.66 + 0.36 * np.sqrt(1 - round_x**2) - 0.5 * side_light * round_x
    if isinstance(skin, str):
        rgba = cv2.merge([cover * channel for channel in (*rgb(skin), 255)])
    else:
        around = np.arcsin(across) - np.arctan2(thick * sin, wide * cos)
        map_x = wide * np.sin(around) * _PAINT_PX_PER_M + skin[0].middle
        map_y = np.repeat(skin[0].middle - y[:, None] * _PAINT_PX_PER_M, x.shape[1], 1)
        front, back = (
            cv2.remap(p.rgba, map_x, map_y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE) for p in skin
        )
        rgba = np.where((np.cos(around) > -0.02)[..., None], front, back) * cover[..., None]
    rgba = cv2.convertScaleAbs(rgba * cv2.merge([light, light**1.08, light**1.1, np.ones_like(light)]))
    relief = -1000 * (facing * np.hypot(wide * sin, thick * cos) + forward * cos)
    return Sprite(rgba, np.where(rgba[..., 3] > 127, relief, np.float32(_NOTHING_MM)))


def lay(
    sprite: Sprite,
    top: Sequence[float],
    bottom: Sequence[float],
    px_per_m: float,
    rgba: NDArray[np.uint8],
    depth_mm: NDArray[np.uint16],
) -> None:
    """Draw a sprite with its axis from ``top`` to ``bottom``, each a column, a row and a depth in metres."""
    height, width = sprite.relief_mm.shape
    down_x, down_y = (bottom[0] - top[0]) / (height - 1), (bottom[1] - top[1]) / (height - 1)
    scale = px_per_m / PX_PER_M / math.hypot(down_x, down_y)
    right_x, right_y, half = down_y * scale, -down_x * scale, (width - 1) / 2
    pad_x, pad_y = abs(right_x) * half + 1, abs(right_y) * half + 1
    x0, x1 = (
        max(int(min(top[0], bottom[0]) - pad_x), 0),
        min(int(max(top[0], bottom[0]) + pad_x) + 1, rgba.shape[1]),
    )
    y0, y1 = (
        max(int(min(top[1], bottom[1]) - pad_y), 0),
        min(int(max(top[1], bottom[1]) + pad_y) + 1, rgba.shape[0]),
    )
    if x0 >= x1 or y0 >= y1:
        return
    warp = np.array(
        [[right_x, down_x, top[0] - right_x * half - x0], [right_y, down_y, top[1] - right_y * half - y0]]
    )
    size, region = (x1 - x0, y1 - y0), rgba[y0:y1, x0:x1]
    _over(cv2.warpAffine(sprite.rgba, warp, size), region, region)
    axis_mm = (
        np.arange(height, dtype=np.float32)[:, None] * (1000 * (bottom[2] - top[2]) / height) + 1000 * top[2]
    )
    near = cv2.warpAffine(
        sprite.relief_mm + axis_mm, warp, size, None, cv2.INTER_NEAREST, borderValue=_NOTHING_MM
    )
    np.copyto(depth_mm[y0:y1, x0:x1], near, "unsafe", near < _NOTHING_MM / 2)
