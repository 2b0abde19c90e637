"""When a person's raised hands move, whatever the camera and the background do."""

import numpy as np

from pipeline.analyzers.signs.movement import Floats
from pipeline.analyzers.signs.track import Flags, Hands, length

LAG_S = 0.2
_TIPS = [4, 8, 12, 16, 20]
_PALM_M, _TIP_M, _ARM_M, _JITTER_PX = 0.022, 0.025, 0.05, 1.5  # what counts as a move within that lag


def unrest(hands: Hands) -> Floats:
    """For each frame: how far a raised palm or fingertip has gone in `LAG_S`. Over 1 is a move."""
    earlier = np.searchsorted(hands.times_s, hands.times_s - LAG_S - 0.02)
    before = np.minimum(earlier, np.maximum(np.arange(len(earlier)) - 1, 0))
    palms = hands.track["palms"]
    tips = hands.track["points"][:, :, _TIPS] - palms[:, :, None]
    # A camera that shakes moves a hand in the picture, and a neck that is misplaced moves it on the body.
    on_the_body = length(hands.palms_m - hands.palms_m[before])
    gone = np.minimum(on_the_body, length(palms - palms[before]) / hands.px_per_m)
    bent = length(tips - tips[before]).max(axis=2) / hands.px_per_m
    jitter_m = _JITTER_PX / hands.px_per_m
    least_m = np.where(hands.shaped & hands.shaped[before], _PALM_M, _ARM_M)
    levels = np.fmax(gone / (least_m + jitter_m), bent / (_TIP_M + 2 * jitter_m))
    return np.nan_to_num(levels * (hands.raised | hands.raised[before])).max(axis=1)


def runs(flags: Flags) -> list[slice]:
    """Each unbroken stretch of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]
