"""The default tracker: a correlation filter follows, the target model verifies, and the forest searches."""

import math

import numpy as np

from pipeline.face_tracker.contract import Depth, FaceDetail, Match
from pipeline.face_tracker.follower import Follower
from pipeline.face_tracker.memory import Look, Memory
from pipeline.face_tracker.patterns import encode
from pipeline.face_tracker.pose import Bytes, Pose
from pipeline.face_tracker.ranging import Ranger, distance_m
from pipeline.face_tracker.search import Search
from pipeline.face_tracker.settings import MIN_FACE_PX, HybridSettings


class HybridTracker:
    def __init__(self, rgb: Bytes, pose: Pose, settings: HybridSettings | None = None) -> None:
        self._settings = s = settings or HybridSettings()
        self._follower = Follower(rgb, pose, s.follower)
        first = self._follower.look(rgb, pose)
        self._memory = Memory(first, s.memory)
        self._ranger = Ranger(s.depth_jump_m, s.depth_speed_m_s, s.depth_size_pull)
        self._pose = pose
        self._motion = (0.0, 0.0)
        self._usual_peak = s.first_usual * first.peak
        self._usual_likeness = s.first_usual
        self._time_s = 0.0
        self._seen_at_s = 0.0
        self._patrolled_at_s = -math.inf
        self._held = 0
        self._lost = False
        self._lead: Pose | None = None
        self._search: Search | None = None
        self._patrol: Search | None = None

    def update(self, rgb: Bytes, elapsed_s: float, depth_mm: Depth | None = None) -> Match | None:
        frames = min(max(elapsed_s * 30, 0.1), 6)
        self._time_s += frames / 30
        look = self._follow(rgb)
        self.log = look, self._usual_peak, self._usual_likeness
        if not self._holds(look, rgb, depth_mm):
            found = self._find(rgb, depth_mm, look)
            if found is None:
                if self._time_s - self._seen_at_s > self._settings.grace_s:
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
        self._lead = self._search = self._patrol = None
        self._ranger.interrupt(zoom)

    def detail(self, rgb: Bytes) -> FaceDetail:
        model = self._memory.model
        return FaceDetail(self._follower.palette.map(rgb), model.positives.recent, model.negatives.recent)

    def _follow(self, rgb: Bytes) -> Look:
        expected = self._pose._replace(x=self._pose.x + self._motion[0], y=self._pose.y + self._motion[1])
        seen = self._follower.look(rgb, expected)
        if not self._lost and expected.boxes_from(seen.pose) > self._settings.recentre_boxes:
            seen = self._follower.look(rgb, seen.pose)
        return self._memory.examine(seen)

    def _evidence(self, look: Look, likeness: float) -> float:
        """Near 1 when the filter and the target model both answer as they usually do on this face."""
        peak = min(look.seen.peak / self._usual_peak, 1.1)
        weight = self._settings.peak_weight
        return weight * peak + (1 - weight) * likeness / self._usual_likeness

    def _holds(self, look: Look, rgb: Bytes, depth_mm: Depth | None) -> bool:
        """Whether this continues the face of a moment ago, which takes less proof than to recognise it."""
        s, pose = self._settings, look.seen.pose
        unseen_s = self._time_s - self._seen_at_s
        return (
            (not self._lost or unseen_s <= s.grace_s)
            and pose.share_inside(rgb.shape) >= s.least_inside
            and look.recent >= s.least_likeness
            and look.seen.peak >= s.least_peak * self._usual_peak
            and self._evidence(look, look.recent) >= s.hold
            and look.other < look.recent + s.other_margin
            and not self._ranger.is_hidden(distance_m(depth_mm, rgb.shape, pose), unseen_s)
        )

    def _recognises(self, look: Look, rgb: Bytes, depth_mm: Depth | None) -> bool:
        s, pose = self._settings, look.seen.pose
        misfit = self._ranger.misfit(pose, distance_m(depth_mm, rgb.shape, pose))
        proof = look.known + s.recognise_peak * min(look.seen.peak / self._usual_peak, 1)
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
        if s.forest:
            self._search = self._search or Search(self._memory.forest, self._pose, rgb.shape, s.search)
            windows = self._search.advance(rgb, s.search.tiles)
            places += [window.pose for window in self._memory.likeliest(windows)[: s.candidates]]
        looks = [in_place]
        for place in places:
            looks.append(self._examine(rgb, place))
            if self._recognises(looks[-1], rgb, depth_mm):
                return looks[-1]
        best = max(looks, key=lambda look: look.known)
        self._lead = None
        if best.known >= s.lead:
            self._lead = self._bounded(self._follower.fit(best.seen), rgb)
        return None

    def _examine(self, rgb: Bytes, place: Pose) -> Look:
        return self._memory.examine(self._follower.look(rgb, place, closely=True))

    def _check_rivals(self, rgb: Bytes, held: Look) -> Look:
        """Now and then, learn what else the forest takes for the face, unless that is the face after all."""
        s = self._settings
        if self._time_s - self._patrolled_at_s < s.patrol_s * min(self._held / 30, 1):
            return held
        self._patrolled_at_s = self._time_s
        if self._patrol is None or self._held % 90 < 8:
            self._patrol = Search(self._memory.forest, self._pose, rgb.shape, s.patrol)
        face = held.seen.pose
        rivals = [
            window
            for window in self._patrol.advance(rgb, s.patrol.tiles)
            if face.boxes_from(window.pose) > 0.6
        ]
        if not rivals:
            return held
        likeliest = self._memory.likeliest(rivals)[0]
        rival = self._examine(rgb, likeliest.pose)
        if rival.founding >= max(s.switch, held.founding + s.switch_margin):
            self._memory.forget_recent()
            self._lost = True
            return rival
        if self._evidence(held, held.recent) >= s.sure:
            self._memory.forest.add(encode(np.stack([window.patch for window in rivals])), positive=False)
            if face.boxes_from(rival.seen.pose) > 0.6:
                self._memory.reject(rival)
        return held

    def _accept(self, look: Look, rgb: Bytes, depth_mm: Depth | None, frames: float) -> Match:
        s = self._settings
        evidence = self._evidence(look, look.recent)
        pose = self._follower.follow(look.seen, frames)
        pose = self._bounded(self._ranger.follow(pose, distance_m(depth_mm, rgb.shape, pose)), rgb)
        whole = pose.share_inside(rgb.shape) >= s.whole
        self._memory.remember(look, self._time_s, sure=whole and evidence >= s.sure)
        self._held += 1
        rate = min(max(s.usual_rate * frames, 1 / (self._held + 1)), 1)
        self._usual_peak = max(self._usual_peak + rate * (look.seen.peak - self._usual_peak), 0.02)
        self._usual_likeness += rate * (look.recent - self._usual_likeness)
        if not self._lost:
            self._motion = (s.momentum * (pose.x - self._pose.x), s.momentum * (pose.y - self._pose.y))
        self._pose, self._seen_at_s, self._lost = pose, self._time_s, False
        self._lead = self._search = None
        return Match(pose, min(max(look.recent, 0.0) * min(evidence, 1), 1.0))

    def _bounded(self, pose: Pose, rgb: Bytes) -> Pose:
        size = min(max(pose.size, MIN_FACE_PX), 1.2 * max(rgb.shape[:2]))
        return pose.scaled(size / pose.size)
