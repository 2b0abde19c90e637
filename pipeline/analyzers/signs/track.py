"""One person's hands over time: all that is kept of a signer besides the pictures."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pipeline.analyzers.people.person import (
    INDEX_FINGERS,
    LITTLE_FINGERS,
    SHOULDERS,
    SIDES,
    WRISTS,
    TrackedPerson,
)
from pipeline.analyzers.signs.events import Reason
from pipeline.analyzers.signs.movement import FPS, Floats

# A row for each frame, in pixels, with NaN for what was not seen. Vocabulary files hold such rows.
# A hand keeps its place in a pair while it is followed, whichever side the people model takes it for.
ROW = np.dtype(
    [
        ("time_s", "<f8"),
        ("face", "?"),
        ("neck", "<f4", 2),
        ("px_per_m", "<f4"),  # of the body
        ("palms", "<f4", (2, 2)),  # from the hand, or else from the end of the arm
        ("points", "<f4", (2, 21, 2)),
        ("world_m", "<f4", (2, 21, 3)),
        ("blur", "<f4", 4),  # what changed within reach: x, y, and the roots of its area and its spread
    ]
)
Track = NDArray[np.void]
Flags = NDArray[np.bool_]

HANGING_M = 0.4  # A hand this far below the neck is at rest.
_PALM_ON_A_HAND = [0, 5, 17]
_VISIBLE = 0.5
_JUMP_M = 0.3
_SMALLEST = 0.6  # of the size that its body gives it; a smaller hand is an ear or a collar
_STEP_M, _STEP_S = 0.4, 0.8  # A neck that goes this far in this time walks.
_HEAD_M, _NEARER = 0.25, 1.5
_LEAST_PX_PER_M = 100


def unseen(times_s: NDArray[np.float64] | list[float]) -> Track:
    track = np.full(len(times_s), np.nan, ROW)
    track["time_s"], track["face"] = times_s, False
    return track


def observe(person: TrackedPerson, time_s: float, before: Track) -> Track:
    """The row that follows those `before`."""
    row = unseen([time_s])
    if person.body is not None:
        row["face"], row["px_per_m"] = person.face_xyxy is not None, person.px_per_m
        row["neck"] = person.body[SHOULDERS, :2].mean(axis=0)
        ends = person.body[[WRISTS, LITTLE_FINGERS, INDEX_FINGERS], :2].mean(axis=0)
        row["palms"] = np.where(person.body[WRISTS, 2:] > _VISIBLE, ends, np.nan)
    for hand in person.hands:
        if apparent_px_per_m(hand.points, hand.world_m) < _SMALLEST * row["px_per_m"][0]:
            continue
        at = 0, SIDES.index(hand.side)
        row["points"][at], row["world_m"][at] = hand.points[:, :2], hand.world_m
        row["palms"][at] = hand.points[_PALM_ON_A_HAND, :2].mean(axis=0)
    if len(before):
        steps_m = length(before["palms"][-1][:, None] - row["palms"][0]) / person.px_per_m
        costs = np.fmin(steps_m, _JUMP_M)
        if costs[0, 1] + costs[1, 0] < costs.trace():
            for name in ("palms", "points", "world_m"):
                row[name] = row[name][:, ::-1].copy()
    return row


def mirrored(track: Track) -> Track:
    """About the left edge of the picture. Only places relative to one another are ever read."""
    track = track.copy()
    for name in ("neck", "palms", "points", "world_m", "blur"):
        track[name][..., 0] *= -1
    return track


def length(vectors: Floats) -> Floats:
    return np.sqrt((vectors * vectors).sum(axis=-1))


def filled(values: Floats) -> Floats:
    """With each gap along the first axis bridged by a straight line. What is never known stays NaN."""
    columns = values.reshape(len(values), -1).copy()
    steps, known = np.arange(len(values)), np.isfinite(columns)
    for at in np.flatnonzero(known.any(axis=0) & ~known.all(axis=0)):
        columns[:, at] = np.interp(steps, steps[known[:, at]], columns[known[:, at], at])
    return columns.reshape(values.shape)


@dataclass(frozen=True, slots=True, eq=False)
class Hands:
    """A track in metres about the person's neck, or about the hands' usual place where there is no body."""

    track: Track
    bodied: bool
    px_per_m: float
    origin: Floats  # [frames, 2], in pixels
    palms_m: Floats  # [frames, 2, 2]
    walking: Flags  # [frames]
    raised: Flags  # [frames, 2]: seen, if only as the end of an arm, and neither hanging nor swung in walking
    shaped: Flags  # [frames, 2]: raised, and its fingers are seen

    @classmethod
    def of(cls, track: Track) -> Self:
        fingers = np.isfinite(track["points"][:, :, 0, 0])
        sizes = apparent_px_per_m(track["points"][fingers], track["world_m"][fingers])
        bodied, palms, times_s = _has_a_body(track, sizes), track["palms"], track["time_s"]
        if bodied:
            origin, sizes = filled(track["neck"]), track["px_per_m"][np.isfinite(track["px_per_m"])]
        else:
            palms = np.where(fingers[..., None], palms, np.float32(np.nan))
            origin = np.zeros_like(track["neck"]) + (palms[fingers].mean(axis=0) if fingers.any() else 0)
        px_per_m = float(np.median(sizes)) if len(sizes) else 1.0
        palms_m = (palms - origin[:, None]) / px_per_m
        before = np.searchsorted(times_s, times_s - _STEP_S)
        strides = np.concatenate([[0], np.cumsum(length(origin - origin[before]) > _STEP_M * px_per_m)])
        walking = strides[1:] > strides[before]
        raised = (palms_m[..., 1] < (HANGING_M if bodied else np.inf)) & ~walking[:, None]
        return cls(track, bodied, px_per_m, origin, palms_m, walking, raised, raised & fingers)

    @property
    def times_s(self) -> NDArray[np.float64]:
        return self.track["time_s"]

    @property
    def far(self) -> bool:
        """A palm is under ten pixels: it is often missed, and its fingers are guesses."""
        return self.bodied and self.px_per_m < _LEAST_PX_PER_M

    def prolonged(self, frames: int) -> "Hands":
        """As if they stayed where they are for so many more frames."""
        after = self.track[-1:].repeat(frames)
        after["time_s"] += np.arange(1, frames + 1) / FPS
        after["blur"] = np.nan
        return Hands.of(np.concatenate([self.track, after]))


def _has_a_body(track: Track, hand_px_per_m: Floats) -> bool:
    """The people model takes some forearms for bodies. A true one has a face, or else its back is turned:
    it is there throughout, with room for a head, and its hands are of its own size."""
    seen = track[np.isfinite(track["px_per_m"])]
    if not len(seen) or track["face"].any():
        return 2 * len(seen) >= len(track) > 0
    px_per_m = np.median(seen["px_per_m"])
    in_proportion = not len(hand_px_per_m) or np.median(hand_px_per_m) < _NEARER * px_per_m
    return bool(
        len(seen) > 0.8 * len(track) and seen["neck"][:, 1].min() > _HEAD_M * px_per_m and in_proportion
    )


def why_unseen(hands: Hands) -> Reason:
    return "too_far" if hands.far else "no_hand"


def apparent_px_per_m(points: Floats, world_m: Floats) -> Floats:
    """How large each of many hands appears."""
    spread_px, spread_m = (each[..., :2].var(axis=-2).sum(axis=-1) for each in (points, world_m))
    return np.maximum(np.sqrt(spread_px / np.maximum(spread_m, 1e-6)), 1)
