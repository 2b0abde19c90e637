"""Reviewing the counts: which vehicles are doubtful, and the corrections that can be made."""

from bisect import bisect_left

from msgspec.structs import replace

from pipeline.traffic.counts import Counts, RoadUser, clip_at
from pipeline.traffic.crossings import Direction
from pipeline.traffic.site import CountLine
from pipeline.traffic.study import Camera, Correction, Study

_SURE_CLASS = 0.7  # of the votes
_SURE_SCORE = 0.5
_HIDDEN_S = 1.2
_BRIEF = 4  # sightings


def doubt(user: RoadUser, counts: Counts) -> tuple[float, str]:
    """How much it deserves a look, from 0, and why."""
    if (journey := user.journey) is None:
        return 0.0, ""
    if "score" not in journey.memo:
        scores = journey.points[:, 5]
        journey.memo["score"] = float(scores.max()), int((scores > 0).sum())
    score, sightings = journey.memo["score"]
    reasons = [
        (2 * (_SURE_CLASS - journey.class_share), "class unsure"),
        (3 * (_SURE_SCORE - score), "faint"),
        (0.2 * (_BRIEF - sightings), "seen briefly"),
    ]
    ways = [(crossing.line.name, crossing.direction) for crossing in user.crossings]
    reasons.append((0.8 * (len({name for name, _ in ways}) < len(ways)), "crossed a line twice"))
    for crossing in user.crossings:
        after = min(bisect_left(journey.path, (crossing.time_s,)), len(journey.path) - 1)
        before = max(after - 1, 0)
        inferred = not (journey.points[before, 5] and journey.points[after, 5])
        hidden = journey.path[after][0] - journey.path[before][0] > _HIDDEN_S
        reasons.append((0.4 * (inferred or hidden), "not seen at the line"))
        reasons.append(
            (0.5 * (not counts.watched_s(crossing.time_s - 0.01, crossing.time_s + 0.01)), "few frames")
        )
    weights = {why: weight for weight, why in sorted(reasons, reverse=True) if weight > 0}
    return sum(weights.values()), ", ".join(weights)


def for_review(counts: Counts) -> list[tuple[RoadUser, str]]:
    """Each with why it is doubtful: the most doubtful first, and then in order of time."""
    doubts = {user: doubt(user, counts) for user in counts.users}
    return [(user, doubts[user][1]) for user in sorted(doubts, key=lambda u: (-doubts[u][0], moment_s(u)))]


def moment_s(user: RoadUser) -> float:
    """When to look at it: as it crosses its first line."""
    if user.crossings or user.journey is None:
        return user.crossings[0].time_s
    return user.journey.path[len(user.journey.path) // 2][0]


def amendment(camera: Camera, user: RoadUser, label: str | None) -> Correction:
    """The correction that gives it this class, or that deletes it if there is none."""
    time_s, xyxy = moment_s(user), None
    if user.journey is not None:
        left, top, right, bottom = (user.journey.box_at(time_s) / (camera.size_wh * 2)).tolist()
        xyxy = left, top, right, bottom
    clip = clip_at(camera, time_s)
    return Correction(
        "reclassify" if label else "delete",
        clip.key,
        time_s - clip.start_s,
        xyxy,
        label,
        amends=user.addition,
    )


def addition(camera: Camera, time_s: float, line: CountLine, direction: Direction, label: str) -> Correction:
    clip = clip_at(camera, time_s)
    return Correction("add", clip.key, time_s - clip.start_s, None, label, line.name, direction)


def follow_renaming(study: Study, camera: Camera, old: str, new: str) -> None:
    """Vehicles that were added at a line stay with it."""
    for number, correction in study.corrections(camera).items():
        if correction.line == old:
            study.correct(replace(correction, line=new), number)
