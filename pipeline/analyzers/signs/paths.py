"""What the path network reads: each frame's hands and blur, about the body, and how far they have moved."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pipeline.analyzers.signs.movement import FPS, Floats
from pipeline.analyzers.signs.shapes import FINGERS, POINTING, shapes
from pipeline.analyzers.signs.track import Hands, apparent_px_per_m, length

HAND_INPUTS, SHARED_INPUTS = 14, 13
PATH_INPUTS = 2 * HAND_INPUTS + SHARED_INPUTS
_FORGOTTEN_S = 0.6


@dataclass(frozen=True, slots=True, eq=False)
class Paths:
    """In metres from the neck, with NaN for what is not seen. It is simple enough to be made up."""

    times_s: NDArray[np.float64]
    bodied: bool
    palms_m: Floats  # [frames, 2, 2]
    grips: Floats  # [frames, 2, 4]: how open the hand is, where it points, and the log of its apparent size
    blur_m: Floats  # [frames, 4]

    @classmethod
    def of(cls, hands: Hands) -> Self:
        shape, track = shapes(hands), hands.track
        size = np.log(apparent_px_per_m(track["points"], track["world_m"]) / hands.px_per_m)
        grips = np.dstack([shape[..., FINGERS].mean(axis=2), shape[..., POINTING] / 0.4, size])
        blur_m = (track["blur"] - np.pad(hands.origin, ((0, 0), (0, 2)))) / hands.px_per_m
        return cls(
            hands.times_s, hands.bodied, hands.palms_m, grips, blur_m if hands.bodied else blur_m * np.nan
        )

    def inputs(self) -> Floats:
        """[frames, PATH_INPUTS]: one hand, the other, and then what they share."""
        columns = []
        for palm, grip in zip(self.palms_m.swapaxes(0, 1), self.grips.swapaxes(0, 1), strict=True):
            columns += [np.isfinite(palm[:, 0]), np.isfinite(grip[:, 0]), 3 * palm * self.bodied, grip]
            columns += [self._steps(palm, 12), self._steps(grip[:, 1:3], 4)]
        gap = self.palms_m[:, 0] - self.palms_m[:, 1]
        columns += [np.isfinite(gap[:, 0]), 3 * length(gap), self._steps(length(gap)[:, None], 12)]
        columns += [np.isfinite(self.blur_m[:, 0]), 4 * self.blur_m, self._steps(self.blur_m[:, :2], 12)]
        columns += [np.full(len(gap), self.bodied)]
        return np.nan_to_num(np.column_stack(columns)).clip(-4, 4).astype(np.float32)

    def _steps(self, values: Floats, gain: float) -> Floats:
        """The change since it was last seen, and how many frames ago that was, on a log scale."""
        seen = np.flatnonzero(np.isfinite(values[:, 0]))
        waits_s = np.diff(self.times_s[seen])
        steps = np.column_stack(
            [gain * np.diff(values[seen], axis=0), np.log(np.maximum(waits_s * FPS, 0.5))]
        )
        found = np.zeros((len(values), steps.shape[1]), np.float32)
        found[seen[1:]] = steps * (waits_s < _FORGOTTEN_S)[:, None]
        return found
