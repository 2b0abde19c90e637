"""What the takes of a vocabulary say of their signs' hands. Nothing is fitted: the takes are the model."""

from collections.abc import Sequence

import numpy as np

from pipeline.analyzers.signs.activity import unrest
from pipeline.analyzers.signs.holds import Poses, find_hold
from pipeline.analyzers.signs.movement import Floats
from pipeline.analyzers.signs.shapes import shapes
from pipeline.analyzers.signs.track import Flags, Hands, Track
from pipeline.analyzers.signs.warping import distances, outline

_SHARED_FRAMES = 3
_REVIEWED, _SAMPLED = 200, 40  # takes
_SCATTER = (0.35, 0.75)
_MUCH_LONGER = 3.0


class HandMatcher:
    def __init__(self, tracks: Sequence[tuple[int, Track]], signs: int) -> None:
        """Each track has a raised hand, and comes with the number of its sign, out of so many."""
        takes = [(sign, Hands.of(track)) for sign, track in tracks]
        self._holds = holds = [(sign, find_hold(hands)) for sign, hands in takes]
        alone = [(sign, hold) for sign, hold in holds if hold is not None and hold.alone]
        sizes, still = (np.bincount([sign for sign, _ in each], minlength=signs) for each in (holds, alone))
        self.held = 2 * still > sizes  # which signs are poses
        posed = [(sign, hold) for sign, hold in alone if self.held[sign]]
        self.poses = Poses(posed, signs) if posed else None
        self.shared_poses = frozenset(
            pose for sign, hands in takes if not self.held[sign] for pose in self._poses_in(hands)
        )
        self._classes = np.array([sign for sign, _ in takes], np.intp)
        self._outlines = np.array([outline(hands) for _, hands in takes])
        self._briefest_s = self._nearest(np.array([_moving_s(hands) for _, hands in takes], np.float32))
        some = range(0, len(takes), 1 + len(takes) // _SAMPLED)
        own = np.array([self.held_out(at)[self._classes[at]] for at in some])
        own = own[np.isfinite(own)]
        self.scatter = float(np.clip(np.median(own), *_SCATTER)) if len(own) else float(np.mean(_SCATTER))

    def distances(self, hands: Hands) -> Floats:
        """To each sign's nearest take. NaN where the takes or these hands were not seen."""
        if not (len(self._classes) and hands.raised.any()):
            return np.full(len(self.held), np.nan, np.float32)
        return self._nearest(distances(outline(hands), self._outlines))

    def outlasts(self, hands: Hands) -> Flags:
        """The signs whose every take moves for several times as long as these hands do."""
        return self._briefest_s > _MUCH_LONGER * _moving_s(hands)

    def held_out(self, at: int) -> Floats:
        """The distances that a take would get, had it been left out."""
        # In a large vocabulary it meets only some of the others, or a review would be quadratic.
        others = np.arange(len(self._classes))
        stride = 1 + len(others) // _REVIEWED
        others = others[(others % stride == at % stride) & (others != at)]
        apart = np.full(len(self._classes), np.nan, np.float32)
        apart[others] = distances(self._outlines[at], self._outlines[others])
        return self._nearest(apart)

    def pose_matches(self, at: int) -> Floats | None:
        """How well a take fits each pose, if it is one."""
        sign, hold = self._holds[at]
        return self.poses(hold.pair) if self.poses and hold and self.held[sign] else None

    def _nearest(self, apart: Floats) -> Floats:
        found = np.full(len(self.held), np.nan, np.float32)
        np.fmin.at(found, self._classes, apart)
        return found

    def _poses_in(self, hands: Hands) -> list[int]:
        if self.poses is None:
            return []
        matches = np.array([self.poses(pair) for pair in shapes(hands)])
        counts = np.bincount(matches.argmax(axis=1), matches.max(axis=1) > 0)
        return np.flatnonzero(counts >= _SHARED_FRAMES).tolist()


def _moving_s(hands: Hands) -> float:
    return float(np.diff(hands.times_s)[unrest(hands)[1:] > 1].sum())
