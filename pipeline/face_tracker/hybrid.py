"""The default tracker: a correlation filter follows, the target model verifies, and the forest searches."""

import math

import numpy as np

from pipeline.face_tracker.contract import Depth, FaceDetail, Match
from pipeline.face_tracker.follower import Follower
from pipeline.face_tracker.habit import Habit
from pipeline.face_tracker.memory import Look, Memory
from pipeline.face_tracker.patterns import encode
from pipeline.face_tracker.pose import Bytes, Pose
from pipeline.face_tracker.ranging import Ranger, distance_m
from pipeline.face_tracker.search import Search, scan_around
from pipeline.face_tracker.settings import MIN_FACE_PX, HybridSettings


class HybridTracker:
    def __init__(self, rgb: Bytes, pose: Pose, settings: HybridSettings | None = None) -> None:
        self._settings = s = settings or HybridSettings()
        self._follower = Follower(rgb, pose, s.follower)
        first = self._follower.look(rgb, pose, s.exact_reach)
        self._memory = Memory(first, s.memory)
        self._ranger = Ranger(s.depth_jump_m, s.depth_speed_m_s, s.depth_size_pull)
        self._pose = pose
        self._motion = (0.0, 0.0)
        self._habit = Habit(self._memory.first, s.habit)
        self._time_s = 0.0
        self._seen_at_s = 0.0
        self._patrolled_at_s = -math.inf
        self._held = self._patrols = 0
        self._lead_was = 0.0
        self._shown = pose.size
        self._usual_miss = s.most_reach / s.reach_per_miss
        self._lost = False
        self._lead: Pose | None = None
        self._search = Search(self._memory.forest, self._follower.palette, s.search)
        self._patrol = Search(self._memory.forest, self._follower.palette, s.patrol)

    def update(self, rgb: Bytes, elapsed_s: float, depth_mm: Depth | None = None) -> Match | None:
        frames = min(max(elapsed_s * 30, 0.1), 6)
        self._time_s += frames / 30
        look = self._follow(rgb)
        self.log = look, self._habit.peak_share(look), self._habit.surprise(look)
        if not self._holds(look, rgb, depth_mm):
            found = self._find(rgb, depth_mm, look)
            if found is None:
                if self._pose.share_inside(rgb.shape) < self._settings.whole:
                    self._memory.trust_waiting()  # It left by the edge, so nothing was sliding over it.
                elif self._time_s - self._seen_at_s > self._settings.grace_s:
                    self._memory.forget_recent()
                self._lost, self._motion = True, (0.0, 0.0)
                return None
            look = found
        elif self._settings.forest:
            look = self._check_rivals(rgb, look)
        return self._accept(look, rgb, depth_mm, frames)

    def interrupt(self, zoom: float = 1.0) -> None:
        x, y, width, height, _ = self._pose
        self._pose = Pose(x * zoom, y * zoom, width * zoom, height * zoom)
        self._lost, self._seen_at_s, self._motion = True, -math.inf, (0.0, 0.0)
        self._lead = None
        self._search.restart()
        self._patrol.restart()
        self._ranger.interrupt(zoom)

    def detail(self, rgb: Bytes) -> FaceDetail:
        model = self._memory.model
        return FaceDetail(self._follower.palette.map(rgb), model.positives.recent, model.negatives.recent)

    def _follow(self, rgb: Bytes) -> Look:
        expected = self._pose._replace(x=self._pose.x + self._motion[0], y=self._pose.y + self._motion[1])
        seen = self._follower.look(rgb, expected, self._reach())
        if self._lost or expected.boxes_from(seen.pose) <= self._settings.recentre_boxes:
            return self._memory.examine(seen)
        leap = self._examine(rgb, seen.pose, self._settings.close_reach)
        if leap.recent >= self._settings.leap_likeness:
            return leap
        return min(leap, self._examine(rgb, expected, self._settings.close_reach), key=lambda look: self._habit.surprise(look) + 0.4 * (look is leap))

    def _reach(self) -> float:
        """How far from the expected place to look: further for a face that has been moving erratically."""
        s = self._settings
        return s.most_reach if self._lost else min(s.least_reach + s.reach_per_miss * self._usual_miss, s.most_reach)

    def _holds(self, look: Look, rgb: Bytes, depth_mm: Depth | None) -> bool:
        """Whether this continues the face of a moment ago, which takes less proof than to recognise it."""
        s, pose = self._settings, look.seen.pose
        unseen_s = self._time_s - self._seen_at_s
        distance = distance_m(depth_mm, rgb.shape, pose)
        leeway = s.depth_leeway if self._ranger.continues(distance, unseen_s) else 1
        return (
            (not self._lost or unseen_s <= s.grace_s)
            and pose.share_inside(rgb.shape) >= s.least_inside
            and self._habit.peak_share(look) >= s.least_peak
            and self._habit.surprise(look) <= leeway * (s.resume if self._lost else s.hold)
            and self._habit.strain(look) <= leeway * s.strain
            and look.other < max(look.known, s.other_least)
            and look.recent >= (s.resume_likeness if self._lost else s.least_likeness)
            and not self._ranger.is_hidden(distance, unseen_s)
        )

    def _recognises(self, look: Look, rgb: Bytes, depth_mm: Depth | None) -> bool:
        s, pose = self._settings, look.seen.pose
        misfit = self._ranger.misfit(pose, distance_m(depth_mm, rgb.shape, pose))
        proof = look.known + s.recognise_peak * min(self._habit.peak_share(look), 1)
        proof -= s.recognise_skin * (1 - min(max(self._habit.skin_share(look), 0.6), 1))
        return (
            pose.share_inside(rgb.shape) >= s.least_inside
            and proof >= s.recognise
            and look.known > look.other + s.other_margin
            and 1 / s.depth_misfit < misfit < s.depth_misfit
        )

    def _find(self, rgb: Bytes, depth_mm: Depth | None, in_place: Look) -> Look | None:
        """Try the old place, the last frame's best lead, and the forest's best windows."""
        s = self._settings
        if self._recognises(in_place, rgb, depth_mm):
            return in_place
        places = [self._lead] if self._lead else []
        if in_place.known >= s.lead or not places:
            places.append(in_place.seen.pose)
        if s.forest:
            windows = self._search.advance(rgb, self._pose, self._habit.skin)
            places += [window.pose for window in self._memory.likeliest(windows)[: s.candidates]]
        resemblance, place = max(self._memory.align(rgb, place) for place in places)
        # A lead that has stopped improving makes way for others.
        is_promising = resemblance >= s.lead and (self._lead is None or resemblance > self._lead_was + 0.01)
        self._lead, self._lead_was = self._bounded(place, rgb) if is_promising else None, resemblance
        if resemblance < s.lead:
            return None
        look = self._examine(rgb, place, s.exact_reach)
        return look if self._recognises(look, rgb, depth_mm) else None

    def _examine(self, rgb: Bytes, place: Pose, reach: float) -> Look:
        return self._memory.examine(self._follower.look(rgb, place, reach))

    def _check_rivals(self, rgb: Bytes, held: Look) -> Look:
        """Now and then, learn what else the forest takes for the face, unless that is the face after all."""
        s = self._settings
        if self._time_s - self._patrolled_at_s < s.patrol_s * min(self._held / 30, 1):
            return held
        self._patrolled_at_s = self._time_s
        self._patrols += 1
        face, forest = held.seen.pose, self._memory.forest
        if held.founding < s.switch and self._patrols % 3:
            sizes = s.drift_sizes[self._patrols % 2]
            windows = [w for size in sizes for w in scan_around(forest, rgb, face.scaled(size), s.patrol)]
        else:
            windows = [w for w in self._patrol.advance(rgb, face, self._habit.skin) if face.boxes_from(w.pose) > 0.6]
        if not windows:
            return held
        resemblance, place = self._memory.align(rgb, self._memory.likeliest(windows, founders=True)[0].pose, founders=True)
        is_elsewhere = face.boxes_from(place) > 0.6 and place.boxes_from(face) > 0.6
        if resemblance >= (s.lead if is_elsewhere else held.founding + s.switch_margin / 2):
            rival = self._examine(rgb, place, s.exact_reach)
            if rival.founding >= max(s.switch_elsewhere if is_elsewhere else s.switch, max(held.founding, rival.other) + s.switch_margin):
                self._memory.forget_recent()
                self._lost = True
                return rival
            if is_elsewhere and self._habit.surprise(held) <= s.sure:
                self._memory.reject(rival)
        if is_elsewhere and self._habit.surprise(held) <= s.sure:
            self._memory.forest.add(encode(np.stack([w.patch for w in windows if face.boxes_from(w.pose) > 0.6] or [windows[0].patch])), positive=False)
        return held

    def _accept(self, look: Look, rgb: Bytes, depth_mm: Depth | None, frames: float) -> Match:
        s = self._settings
        surprise = self._habit.surprise(look)
        hurry = max(1, 1 / self._habit.peak_share(look)) ** s.hurry if look.recent > 0.65 else 1
        pose = self._follower.follow(look.seen, s.catch_up if self._lost else frames, hurry, min(max((look.known - 0.25) / 0.35, 0.1), 1))
        pose = self._bounded(self._ranger.follow(pose, distance_m(depth_mm, rgb.shape, pose)), rgb)
        whole = pose.share_inside(rgb.shape) >= s.whole
        self._memory.remember(look, self._time_s, sure=whole and surprise <= s.sure)
        self._held += 1
        if not self._lost:
            self._habit.learn(look, frames)
        if not self._lost:
            miss = math.hypot(pose.x - self._pose.x - self._motion[0], pose.y - self._pose.y - self._motion[1])
            self._usual_miss += s.habit.rate * frames * (miss / pose.size - self._usual_miss)
            self._motion = (s.momentum * (pose.x - self._pose.x), s.momentum * (pose.y - self._pose.y))
        was_lost = self._lost
        self._pose, self._seen_at_s, self._lost = pose, self._time_s, False
        self._lead = None
        self._search.restart()
        self._shown += (1 if was_lost else 1 - math.exp(-frames / 30 / s.size_s)) * (pose.size - self._shown)
        return Match(pose.scaled(self._shown / pose.size), min(max(look.recent, 0.0) * math.exp(-max(surprise, 0) / 2), 1.0))

    def _bounded(self, pose: Pose, rgb: Bytes) -> Pose:
        size = min(max(pose.size, MIN_FACE_PX), 1.2 * max(rgb.shape[:2]))
        return pose.scaled(size / pose.size)
