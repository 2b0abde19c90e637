"""The one query on a study: who crossed which line and when, and who stayed in which zone."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from calibration.road import RoadPlane
from pipeline.text import clock
from pipeline.traffic.crossings import Direction, Passage, Passed
from pipeline.traffic.findings import box_ious, default_classes
from pipeline.traffic.journeys import Footage, Joiner, Journey
from pipeline.traffic.site import CountLine, Zone
from pipeline.traffic.spans import Span, length_s, within, without
from pipeline.traffic.speed import footprints, speed_kmh
from pipeline.traffic.study import Camera, Clip, Correction, Study
from pipeline.traffic.zones import stays

_SAME_IOU = 0.3  # of a correction's box with its vehicle's


@dataclass(eq=False, slots=True)
class RoadUser:
    number: int
    label: str
    journey: Journey | None  # None for one that the user added
    addition: int | None = None  # the correction that added it
    reclassified_from: str | None = None
    deleted: bool = False
    crossings: "list[Crossing]" = field(default_factory=list)  # in order of time

    @property
    def correction(self) -> str:
        """What the user did to it, in words; empty if nothing."""
        if self.deleted:
            return "deleted"
        if self.journey is None:
            return "added"
        return f"was {self.reclassified_from}" if self.reclassified_from else ""


@dataclass(eq=False, slots=True)
class Crossing:
    time_s: float
    line: CountLine
    direction: Direction
    user: RoadUser
    speed_kmh: float | None = None


@dataclass(frozen=True, slots=True)
class Visit:
    start_s: float
    end_s: float
    zone: Zone
    user: RoadUser


@dataclass(frozen=True)
class Counts:
    camera: Camera
    classes: tuple[str, ...]
    users: list[RoadUser]  # those of these classes that crossed a line or were in a zone; deleted ones too
    crossings: list[Crossing]  # that count, in order of time
    visits: list[Visit]  # the same
    seen: list[Span]  # time that had frames
    watched: list[Span]  # of that, time in which vehicles could be followed
    warnings: list[str]
    corrections: int  # how many the user has made

    def between(self, start_s: float, end_s: float) -> list[Crossing]:
        first, last = (bisect_left(self.crossings, t, key=lambda c: c.time_s) for t in (start_s, end_s))
        return self.crossings[first:last]

    def watched_s(self, start_s: float, end_s: float) -> float:
        return length_s(within(self.watched, start_s, end_s))

    @cached_property
    def totals(self) -> Counter[tuple[str, Direction, str]]:
        """By the line's name, direction and class."""
        return Counter((c.line.name, c.direction, c.user.label) for c in self.crossings)

    def total(self, line: CountLine, direction: Direction) -> int:
        return sum(self.totals[line.name, direction, label] for label in self.classes)

    @cached_property
    def movements(self) -> list[tuple[Crossing, Crossing]]:
        """The first and the last crossing of each vehicle that has more than one."""
        ways = [
            (u.crossings[0], u.crossings[-1]) for u in self.users if len(u.crossings) > 1 and not u.deleted
        ]
        return sorted(ways, key=lambda way: way[0].time_s)


def clip_at(camera: Camera, time_s: float) -> Clip:
    index = bisect_right(camera.clips, time_s, key=lambda clip: clip.start_s + clip.skip_s)
    return camera.clips[max(0, index - 1)]


class Query:
    """Counts one camera of a study, again and again. One thread uses it at a time."""

    def __init__(self, study: Study) -> None:
        self._study, self._joiner = study, Joiner(study)

    def counts(self, camera: Camera, classes: Collection[str] = ()) -> Counts:
        """By the site that `camera` has, which need not be the one that is stored."""
        footage, site = self._joiner.footage(camera), camera.site
        chosen = tuple(c for c in camera.labels if c in classes) or default_classes(camera.labels)
        users = [RoadUser(number, j.label, j) for number, j in enumerate(footage.journeys, 1)]
        corrections = self._study.corrections(camera)
        unused = self._correct(users, corrections, camera)
        counted, visits = [], list[Visit]()
        for user in users:
            if user.label not in chosen:
                continue
            own = list[Visit]()
            if (journey := user.journey) is not None:
                user.crossings = [
                    Crossing(passed.time_s, line, passed.direction, user)
                    for line in site.lines
                    for passed in _passings(journey, line)
                ]
                user.crossings.sort(key=lambda crossing: crossing.time_s)
                own = [Visit(*span, zone, user) for zone in site.zones for span in _stays(journey, zone)]
            if user.crossings or own:
                counted.append(user)
                visits += [] if user.deleted else own
        crossings = [crossing for user in counted if not user.deleted for crossing in user.crossings]
        crossings.sort(key=lambda crossing: crossing.time_s)
        visits.sort(key=lambda visit: visit.start_s)
        _time(crossings, camera)
        watched, warnings = without(footage.seen, footage.blind), list(_warnings(camera, footage, unused))
        return Counts(
            camera, chosen, counted, crossings, visits, footage.seen, watched, warnings, len(corrections)
        )

    @staticmethod
    def _correct(users: list[RoadUser], corrections: dict[int, Correction], camera: Camera) -> int:
        """Applies the corrections in the order that they were made. Returns how many fit nothing."""
        starts_s = {clip.key: clip.start_s for clip in camera.clips}
        if not corrections:
            return 0
        lines, found = {line.name: line for line in camera.site.lines}, list(users)
        lives = np.array([(j.path[0][0], j.path[-1][0]) for u in found if (j := u.journey)]).reshape(-1, 2)
        added: dict[int, RoadUser] = {}
        unused = 0
        for number, correction in corrections.items():
            time_s, user = starts_s[correction.clip] + correction.time_s, None
            if correction.kind != "add":
                there = np.flatnonzero((lives[:, 0] - 0.5 <= time_s) & (time_s <= lives[:, 1] + 0.5))
                user = added.get(correction.amends or -1) or _meant(
                    correction, time_s, [found[index] for index in there], camera
                )
            elif correction.line in lines and correction.label and correction.direction:
                user = added[number] = RoadUser(len(users) + 1, correction.label, None, number)
                user.crossings.append(Crossing(time_s, lines[correction.line], correction.direction, user))
                users.append(user)
            if user is None:
                unused += 1
            elif correction.kind != "add":
                user.deleted, user.label = correction.kind == "delete", correction.label or user.label
                if user.journey is not None:
                    user.reclassified_from = None if user.label == user.journey.label else user.journey.label
        return unused


def _meant(correction: Correction, time_s: float, users: list[RoadUser], camera: Camera) -> RoadUser | None:
    if correction.xyxy is None or not users:
        return None
    boxes = np.array([user.journey.box_at(time_s) for user in users if user.journey])
    ious = box_ious(np.array([correction.xyxy]) * (camera.size_wh * 2), boxes)[0]
    return users[ious.argmax()] if ious.max() >= _SAME_IOU else None


def _passings(journey: Journey, line: CountLine) -> list[Passed]:
    found: list[Passed] | None = journey.memo.get(line.xyxy)
    if found is None:
        (x1, y1, x2, y2), (left, top, right, bottom) = line.xyxy, journey.bounds
        if right < min(x1, x2) or left > max(x1, x2) or bottom < min(y1, y2) or top > max(y1, y2):
            return []
        advance = Passage(line.xyxy).advance
        found = journey.memo[line.xyxy] = [passed for point in journey.path if (passed := advance(*point))]
    return found


def _stays(journey: Journey, zone: Zone) -> list[Span]:
    if zone.xy not in journey.memo:
        journey.memo[zone.xy] = stays(journey, zone)
    found: list[Span] = journey.memo[zone.xy]
    return found


def _time(crossings: Sequence[Crossing], camera: Camera) -> None:
    """Gives each crossing its speed. The road is asked about all vehicles at once, which is far quicker."""
    calibration = camera.site.calibration
    if calibration is None or (road := RoadPlane.of(calibration.rescaled(camera.size_wh))) is None:
        return
    key = "speeds", hash(calibration)
    untimed: defaultdict[Journey, list[Crossing]] = defaultdict(list)
    for crossing in crossings:
        if (journey := crossing.user.journey) is not None:
            speeds = journey.memo.setdefault(key, {})
            crossing.speed_kmh = speeds.get(crossing.time_s)
            if crossing.time_s not in speeds:
                untimed[journey].append(crossing)
    if not untimed:
        return
    every, first = footprints(road, np.concatenate([j.points for j in untimed]), camera.size_wh), 0
    for journey, waiting in untimed.items():
        rows, first = every[first : first + len(journey.points)], first + len(journey.points)
        feet = rows[~np.isnan(rows[:, 0])].tolist()
        for crossing in waiting:
            crossing.speed_kmh = speed_kmh(feet, crossing.time_s, final=True)
            journey.memo[key][crossing.time_s] = crossing.speed_kmh


def _warnings(camera: Camera, footage: Footage, unused: int) -> Iterator[str]:
    yield from footage.problems
    if footage.blind:
        yield (
            f"{camera.name} has too few frames for its traffic for {length_s(footage.blind):.1f} s, first at "
            f"{clock(max(0, footage.blind[0][0]))}. Vehicles were missed, and that time is not watched."
        )
    if unused:
        yield f"{camera.name}: {unused} of the corrections fit no vehicle or line that there is now."
