"""Re-identification: decides whether a sighting is the face that was lost."""

import math

from pipeline.analyzers.face.tracker.baseline import Baseline
from pipeline.analyzers.face.tracker.memory import Look
from pipeline.analyzers.face.tracker.settings import ReidentifySettings


def is_same_face(
    look: Look,
    baseline: Baseline,
    settings: ReidentifySettings,
    *,
    growth: float,
    unseen_s: float,
    is_usurped: bool,
) -> bool:
    """`growth` is its size over the face's last, and `is_usurped` that something else was just seen there.

    The filter's peak counts most. The filter is trained against the surroundings and takes in hair and
    outline, so it survives a new pose better than the NCC, which is high for any face in a known pose.
    """
    s = settings
    peak_share = min(baseline.peak_share(look), 1)
    skin = s.skin[0] * max(s.skin[1] - baseline.skin_share(look), 0)
    tones = min(s.tones * max(baseline.colour_surprise(look), 0), s.most_tones)
    doubt = min(max(skin, s.usurper * is_usurped) + tones, s.most_doubt)
    score = (
        look.seen.peak
        + s.of_peak_share * peak_share
        + s.of_likeness * look.known
        - s.unlike[0] * max(s.unlike[1] - look.known, 0)
        - s.rival[0] * max(look.other - s.rival[1], 0)
        - min(s.size[0] * max(abs(math.log(growth)) - s.size[1], 0), s.most_size)
        - doubt
    )
    # A longer absence tests more candidates, so the threshold rises to hold false matches down.
    needed = s.needed + s.later * min(unseen_s / s.later_s, 1)
    return (score >= needed or look.known >= s.clear_likeness) and look.known > look.other + s.rival_margin
