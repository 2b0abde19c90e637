"""The default tracker: a correlation filter follows, the target model verifies, and the forest searches."""

import math

from pipeline.analyzers.face.tracker.baseline import Baseline
from pipeline.analyzers.face.tracker.contract import Depth, FaceDetail, Match
from pipeline.analyzers.face.tracker.follower import Follower
from pipeline.analyzers.face.tracker.lighting import Lighting
from pipeline.analyzers.face.tracker.memory import Look, Memory
from pipeline.analyzers.face.tracker.motion import Motion
from pipeline.analyzers.face.tracker.pose import Bytes, Pose
from pipeline.analyzers.face.tracker.ranging import Ranger, distance_m
from pipeline.analyzers.face.tracker.reidentify import is_same_face
from pipeline.analyzers.face.tracker.scanning import Window
from pipeline.analyzers.face.tracker.search import Search
from pipeline.analyzers.face.tracker.settings import MIN_FACE_PX, NOMINAL_FPS, HybridSettings


class HybridTracker:
    def __init__(self, rgb: Bytes, pose: Pose, settings: HybridSettings | None = None) -> None:
        self._settings = s = settings or HybridSettings()
        self._follower = Follower(rgb, pose, s.follower)
        first = self._follower.look(rgb, pose, s.exact_reach)
        self._memory = Memory(first, s.memory)
        self._baseline = Baseline(first, s.baseline)
        self._motion = Motion(pose, s.motion)
        self._ranger = Ranger(s.depth)
        self._lighting = Lighting(rgb, s.lighting)
        self._search = Search(self._memory.forest, self._follower.palette, s.search)
        self._patrol = Search(self._memory.forest, self._follower.palette, s.patrol)
        self._time_s = 0.0
        self._frames = 0
        self._unseen_s = 0.0
        self._lost = False
        self._lead: tuple[float, Pose] | None = None  # The last frame's best place, after its promise.
        self._usurper: Look | None = None  # Whatever took the face's place.
        self._patrols = 0
        self._patrol_due_s = 0.0

    def update(self, rgb: Bytes, elapsed_s: float, depth_mm: Depth | None = None) -> Match | None:
        s = self._settings
        frames = min(elapsed_s * NOMINAL_FPS, s.most_frames)
        self._time_s += elapsed_s
        self._unseen_s += elapsed_s
        self._frames += 1
        if (log_gain := self._lighting.change(rgb, frames)) is not None:
            self._follower.palette.relight(log_gain)
            self._memory.relight(log_gain)
        # Once the face has been away for a while, its old place is hardly likelier than any other.
        is_stale = self._lost and self._unseen_s > s.stale_s and self._frames % s.stale_every != 1
        held = None if is_stale else self._follow(rgb, frames)
        is_held = held is not None and self._holds(held, rgb, depth_mm)
        if held and not is_held and not self._lost and (closer := self._second_opinion(held, rgb)):
            held, is_held = closer, self._holds(closer, rgb, depth_mm)
        if held and is_held:
            look = self._check_rivals(held, rgb) if s.forest else held
        elif found := self._find(held, rgb, depth_mm):
            look = found
        else:
            self._lose(held, rgb, frames)
            return None
        return self._accept(look, rgb, depth_mm, frames, unbroken=look is held and not self._lost)

    def interrupt(self, zoom: float = 1.0) -> None:
        x, y, width, height, _ = self._motion.pose
        self._motion.jump(Pose(x * zoom, y * zoom, width * zoom, height * zoom))
        self._ranger.interrupt(zoom)
        self._lost, self._unseen_s, self._lead = True, math.inf, None
        self._frames, self._usurper = 0, None
        self._search.restart()
        self._patrol.restart()

    def detail(self, rgb: Bytes) -> FaceDetail:
        model = self._memory.model
        return FaceDetail(self._follower.palette.map(rgb), model.positives.recent, model.negatives.recent)

    def _examine(self, rgb: Bytes, place: Pose, reach: float) -> Look:
        return self._memory.examine(self._follower.look(rgb, place, reach))

    def _follow(self, rgb: Bytes, frames: float) -> Look:
        """The filter's answer. A long leap is looked at again, and must beat staying put."""
        s = self._settings
        if self._lost:
            return self._examine(rgb, self._motion.pose, s.motion.most_reach)
        expected = self._motion.expected(frames)
        seen = self._follower.look(rgb, expected, self._motion.reach)
        if expected.boxes_from(seen.pose) <= s.apart_boxes:
            return self._memory.examine(seen)
        leap = self._examine(rgb, seen.pose, s.close_reach)
        if leap.recent >= s.leap_likeness:
            return leap
        stay = self._examine(rgb, expected, s.close_reach)
        return (
            leap if self._baseline.surprise(leap) + s.leap_surprise < self._baseline.surprise(stay) else stay
        )

    def _second_opinion(self, doubtful: Look, rgb: Bytes) -> Look | None:
        """The filter averages over seconds and can misplace a turning head, so try the last look too."""
        starts = (doubtful.seen.pose, self._motion.expected(1))
        promise, place = max(self._memory.align(rgb, start, "last") for start in starts)
        if promise < self._settings.second_opinion:
            return None
        place = doubtful.seen.pose._replace(x=place.x, y=place.y, angle=place.angle)
        return self._examine(rgb, place, self._settings.exact_reach / 3)

    def _holds(self, look: Look, rgb: Bytes, depth_mm: Depth | None) -> bool:
        """Whether this continues the face of a moment ago, which takes less evidence than to recognise it."""
        s, baseline, pose = self._settings, self._baseline, look.seen.pose
        if self._lost and not self._can_resume(pose):
            return False
        distance = distance_m(depth_mm, rgb.shape, pose)
        leeway = s.depth.leeway if self._ranger.continues(distance, self._unseen_s) else 1
        return (
            pose.share_inside(rgb.shape) >= s.least_inside
            and look.recent >= baseline.likeness / 2 - (s.resume_slack if self._lost else s.hold_slack)
            and look.other < max(look.known, s.other_likeness)
            and baseline.peak_share(look) >= s.least_peak
            and not self._is_usurper(look)
            and baseline.surprise(look) <= leeway * (s.resume_surprise if self._lost else s.most_surprise)
            and baseline.strain(look) <= leeway * s.most_strain
            and not self._ranger.is_hidden(distance, self._unseen_s)
        )

    def _can_resume(self, pose: Pose) -> bool:
        s = self._settings
        return self._unseen_s <= s.grace_s and pose.boxes_from(self._motion.pose) <= s.resume_boxes

    def _recognises(self, look: Look, rgb: Bytes, depth_mm: Depth | None) -> bool:
        s, pose = self._settings, look.seen.pose
        distance = distance_m(depth_mm, rgb.shape, pose)
        is_usurped = self._usurper is not None and pose.boxes_from(self._usurper.seen.pose) < s.apart_boxes
        growth = pose.size / self._motion.pose.size
        return (
            pose.share_inside(rgb.shape) >= s.least_inside
            and is_same_face(
                look,
                self._baseline,
                s.reidentify,
                growth=growth,
                unseen_s=self._unseen_s,
                is_usurped=is_usurped,
            )
            and self._ranger.fits(pose, distance)
            and not self._ranger.is_hidden(distance, self._unseen_s)
        )

    def _is_near_miss(self, look: Look) -> bool:
        """Whether a sighting that did not hold may yet be the face, blurred or turning fast."""
        s, baseline = self._settings, self._baseline
        return baseline.surprise(look) < s.near_surprise and look.recent > baseline.likeness - s.near_fall

    def _is_usurper(self, look: Look) -> bool:
        """Whether this is still whatever took the face's place. Staying there must not earn it more tries."""
        needed = max(self._settings.usurper_likeness, look.recent)
        return self._usurper is not None and float(look.vector @ self._usurper.vector) > needed

    def _find(self, in_place: Look | None, rgb: Bytes, depth_mm: Depth | None) -> Look | None:
        """Try the old place, the last frame's lead, and the forest's best window."""
        s = self._settings
        if in_place:
            is_there = self._unseen_s <= s.grace_s or not self._lost or self._is_usurper(in_place)
            is_other = self._usurper is not None or not self._is_near_miss(in_place)
            self._usurper = in_place if is_there and is_other else None
        if in_place and self._recognises(in_place, rgb, depth_mm):
            return in_place
        places = [self._lead[1]] if self._lead else []
        if in_place and in_place.known >= s.lead and not places:
            places.append(in_place.seen.pose)
        if s.forest and (windows := self._search.advance(rgb, self._motion.pose, self._baseline.skin)):
            places.append(self._memory.likeliest(windows).pose)
        promise, place = max(
            (self._memory.align(rgb, place) for place in places), default=(0.0, self._motion.pose)
        )
        # A lead that has stopped improving makes way for others.
        needed = self._lead[0] + s.lead_gain if self._lead else s.lead
        self._lead = (promise, place) if promise > needed else None
        if promise < s.lead:
            return None
        look = self._examine(rgb, place, s.find_reach)
        return look if self._recognises(look, rgb, depth_mm) else None

    def _check_rivals(self, held: Look, rgb: Bytes) -> Look:
        """Learn what else the forest takes for the face, or go there if it is the face after all."""
        s, face = self._settings, held.seen.pose
        windows = self._rivals(held, rgb)
        if not windows:
            return held
        likeliest = self._memory.likeliest(windows, "founders")
        promise, place = self._memory.align(rgb, likeliest.pose, "founders")
        is_elsewhere = min(face.boxes_from(place), place.boxes_from(face)) > s.apart_boxes
        if promise >= (s.lead if is_elsewhere else held.founding + s.switch_margin / 2):
            rival = self._examine(rgb, place, s.exact_reach)
            needed = s.switch_elsewhere if is_elsewhere else s.switch
            if rival.founding >= max(needed, max(held.founding, rival.other) + s.switch_margin):
                self._memory.forget_waiting()
                return rival
            if rival.recent >= s.twin_likeness:  # A mirror or a screen shows the face itself.
                return held
            if is_elsewhere:
                self._memory.reject(rival)
        if is_elsewhere:
            self._memory.reject_windows([w for w in windows if face.boxes_from(w.pose) > s.apart_boxes])
        return held

    def _rivals(self, held: Look, rgb: Bytes) -> list[Window]:
        """Windows around the box if it no longer shows the first looks, else windows from the whole frame."""
        s, face = self._settings, held.seen.pose
        # While the face is in doubt, neither it nor a rival can be labelled.
        if self._time_s < self._patrol_due_s or self._lost or self._baseline.surprise(held) > s.sure_surprise:
            return []
        self._patrol_due_s = self._time_s + min(s.patrol_s, self._time_s / 4)  # Often at first.
        self._patrols += 1
        if held.founding < s.switch and (turn := self._patrols % (len(s.drift_sizes) + 1)):
            return [
                w for size in s.drift_sizes[turn - 1] for w in self._patrol.around(rgb, face.scaled(size))
            ]
        windows = self._patrol.advance(rgb, face, self._baseline.skin)
        return [window for window in windows if face.boxes_from(window.pose) > s.apart_boxes]

    def _lose(self, doubtful: Look | None, rgb: Bytes, frames: float) -> None:
        s = self._settings
        self._lost = True
        self._baseline.rest(frames)
        # Keep up with a near miss for a moment, so that a fast face is still within reach when it clears.
        if doubtful and self._can_resume(doubtful.seen.pose) and self._is_near_miss(doubtful):
            self._motion.jump(doubtful.seen.pose)
        if self._motion.pose.share_inside(rgb.shape) < s.whole:
            self._memory.trust_waiting()  # It left by the edge, so nothing was sliding over it.
        elif self._unseen_s > s.grace_s:
            self._memory.forget_waiting()

    def _accept(
        self, look: Look, rgb: Bytes, depth_mm: Depth | None, frames: float, *, unbroken: bool
    ) -> Match:
        s = self._settings
        surprise = self._baseline.surprise(look)
        # A weak peak on a look that barely changed means that the filter is falling behind a turning head.
        hurry = 1 / min(self._baseline.peak_share(look), 1) ** 2 if look.recent > s.hurry_likeness else 1
        pose = self._follower.follow(look.seen, look.known, frames if unbroken else s.catch_up_frames, hurry)
        pose = self._ranger.follow(pose, distance_m(depth_mm, rgb.shape, pose))
        pose = pose.scaled(min(max(pose.size, MIN_FACE_PX), s.most_size * max(rgb.shape)) / pose.size)
        is_whole = pose.share_inside(rgb.shape) >= s.whole
        self._memory.remember(look, self._time_s, sure=is_whole and surprise <= s.sure_surprise)
        if unbroken:
            self._baseline.learn(look, frames)
            self._motion.move(pose, frames)
        else:
            self._baseline.relax()
            self._motion.jump(pose)
            self._search.restart()
        self._lost, self._unseen_s, self._lead = False, 0.0, None
        self._usurper = None
        return Match(self._motion.steadied, min(max(look.recent, 0) * math.exp(-max(surprise, 0) / 2), 1))
