"""Where and when a clip moves: the crop, the keyframes and the attention all come from here."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Floats = NDArray[np.float32]

FPS = 15  # Faster sources are thinned to this.
MAP_PIXELS = 160 * 120
NOISE_LEVELS = 8  # Changes of fewer grey levels are sensor noise.
BOX_QUANTILES = (0.03, 0.97)
BOX_MARGIN = 1.35
SMALLEST_BOX = 0.2  # Of the picture's shorter side.
_SPECKLE = np.ones((3, 3), np.uint8)


def downscale(image: NDArray, pixels: int, *, blend: bool = True) -> NDArray:
    """Scale down to about `pixels`. Depth must not be blended, or edges gain false distances."""
    height, width = image.shape[:2]
    scale = (pixels / (height * width)) ** 0.5
    if scale > 0.85:
        return image
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    if not blend:
        return cv2.resize(image, size, interpolation=cv2.INTER_NEAREST)
    # Area averaging is fast only for a factor of exactly two, so that is the last step or the first.
    if scale < 0.25:
        image = cv2.resize(image, (2 * size[0], 2 * size[1]), interpolation=cv2.INTER_LINEAR)
    elif scale < 0.5:
        image = cv2.resize(image, (max(1, width // 2), max(1, height // 2)), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)


def thumbnail(image: Image) -> Image:
    """The small, smooth picture on which change is measured."""
    return cv2.GaussianBlur(downscale(image, MAP_PIXELS), (3, 3), 0)


def change(before: Image, after: Image, gain: int = 1) -> Image:
    """How much each pixel of two thumbnails differs, less noise and changes of exposure."""
    difference = cv2.absdiff(before, after)
    if gain != 1:
        difference = cv2.convertScaleAbs(difference, alpha=gain)
    if difference.ndim == 3:
        red, green, blue = cv2.split(difference)
        difference = cv2.max(cv2.max(red, green), blue)
    else:  # A depth picture: every outline flickers.
        difference = cv2.morphologyEx(difference, cv2.MORPH_OPEN, _SPECKLE)
    sample = difference[::6, ::6].ravel()
    typical = int(np.partition(sample, len(sample) // 2)[len(sample) // 2])
    return cv2.subtract(difference, max(NOISE_LEVELS, 2 * typical))


@dataclass(frozen=True, slots=True)
class Movement:
    """The movement of one clip."""

    energy: Floats  # [frames - 1, height, width], at thumbnail size
    progress: NDArray[np.float64]  # [frames]: the share of all movement made so far, rising from 0 to 1
    centre_xy: tuple[float, float]  # Of the square round the movement, in the clip's pixels.
    side: float
    scale: float  # Thumbnail pixels per clip pixel.

    @classmethod
    def of(cls, images: Sequence[Image]) -> "Movement":
        """Measure two or more pictures of one size."""
        before = thumbnail(images[0])
        energy = np.empty((len(images) - 1, *before.shape[:2]), np.float32)
        total, amount = np.full(before.shape[:2], 1e-6, np.float32), np.empty(len(energy))
        for at, after in enumerate(map(thumbnail, images[1:])):  # A frame at a time stays in the cache.
            changed, before = change(before, after), after
            amount[at] = np.count_nonzero(changed > 4) ** 0.5
            # Squaring lets the fast, sharp hands outweigh a swaying body.
            total += np.square(cv2.boxFilter(changed, cv2.CV_32F, (7, 7)), out=energy[at])
        amount += 1e-3 + 0.05 * amount.mean()  # A clip that never moves is sampled evenly.
        scale = energy.shape[-1] / images[0].shape[1]
        (left, right), (top, bottom) = (
            (np.searchsorted(np.cumsum(profile) / profile.sum(), BOX_QUANTILES) + 0.5) / scale
            for profile in (total.sum(axis=0), total.sum(axis=1))
        )
        side = max(BOX_MARGIN * max(right - left, bottom - top), SMALLEST_BOX * min(images[0].shape[:2]))
        progress = np.concatenate([[0.0], np.cumsum(amount)]) / amount.sum()
        return cls(energy, progress, ((left + right) / 2, (top + bottom) / 2), side, scale)

    def frames_at(self, shares: NDArray[np.float64]) -> NDArray[np.intp]:
        """The frames by which these shares of the movement are made."""
        return np.rint(np.interp(shares, self.progress, np.arange(len(self.progress)))).astype(np.intp)

    def around(self, frames: NDArray[np.intp]) -> Floats:
        """The energy just before and after each of `frames`, with a little of the whole clip's."""
        offsets = np.arange(len(self.energy)) + 0.5 - frames[:, None]
        weights = np.exp(-0.5 * (offsets / 0.95) ** 2)
        weights = weights / weights.sum(axis=1, keepdims=True) + 0.02 / len(self.energy)
        return np.tensordot(weights.astype(np.float32), self.energy, axes=1)
