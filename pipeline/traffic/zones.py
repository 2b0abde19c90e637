"""When a vehicle was in a zone, and how full a zone was. The middle of the box is what is inside."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import cv2
import numpy as np

from pipeline.traffic.journeys import Journey
from pipeline.traffic.site import Zone
from pipeline.traffic.spans import Span

_CLEAR = 0.25  # in sizes of its box: one that goes no further out than this stands on the border


def stays(journey: Journey, zone: Zone) -> list[Span]:
    left, top, right, bottom = journey.bounds
    xs, ys = zip(*zone.xy, strict=True)
    if right < min(xs) or left > max(xs) or bottom < min(ys) or top > max(ys):
        return []
    outline = np.array(zone.xy, np.float32)
    depths = [(t, cv2.pointPolygonTest(outline, (x, y), True), size) for t, x, y, size in journey.path]
    found: list[Span] = []
    entered_s, has_left = depths[0][0], True
    for (before_s, before, _), (now_s, now, size) in pairwise(depths):
        if (before >= 0) != (now >= 0):
            border_s = before_s + (now_s - before_s) * before / (before - now)
            if now < 0:
                found.append((entered_s, border_s))
            else:
                entered_s = border_s if has_left else found.pop()[0]
            has_left = False
        has_left |= now < -_CLEAR * size
    return [*found, (entered_s, depths[-1][0])] if depths[-1][1] >= 0 else found


def most_at_once(spans: Iterable[Span]) -> int:
    changes: Sequence[tuple[float, int]] = sorted(
        change for start, end in spans for change in ((start, 1), (end, -1))
    )
    return int(np.cumsum([step for _, step in changes]).max(initial=0))
