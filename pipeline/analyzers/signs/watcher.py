"""Watches each person's hands for signs. Where there are no people to see, it watches all movement."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pipeline.analyzers.gesturer.events import GesturerEvent
from pipeline.analyzers.people.analyzer import PeopleDetail
from pipeline.analyzers.people.person import TrackedPerson
from pipeline.analyzers.signs.blur import Blur
from pipeline.analyzers.signs.clip import Clip, Pacer, reduced
from pipeline.analyzers.signs.events import Reason
from pipeline.analyzers.signs.focus import EVERYWHERE, Focus
from pipeline.analyzers.signs.signer import SETTINGS, Signer
from pipeline.analyzers.signs.spotter import Span, Spotter
from pipeline.analyzers.signs.track import Hands, observe, unseen, why_unseen
from pipeline.events import XYXY
from pipeline.frame import Frame, Result

_LEAD_S = 0.3  # A clip begins this long before its hands rise, and ends this long after.
_RECENT_S = 2.0
_REACH_M = np.array([-0.95, -0.8, 0.95, 0.8])


class Watcher:
    def __init__(self, by_hands: bool, by_movement: bool, depth_registered: bool = False) -> None:
        """With both, movement counts only while nobody is in view."""
        self._by_hands, self._spotter = by_hands, Spotter() if by_movement else None
        self._focus, self._pacer, self._blur = Focus(depth_registered), Pacer(), Blur()
        self._frames: deque[Frame] = deque()
        self._size_wh = (1, 1)
        self._seen_s = -math.inf
        self.signers: dict[int, Signer] = {}
        self.fresh = False  # whether the signers were fed the last frame

    @property
    def moving(self) -> bool:
        if self.signers:
            return any(signer.start_s is not None for signer in self.signers.values())
        return self._spotter is not None and self._spotter.moving

    @property
    def blind(self) -> Reason | None:
        """Why nothing can be read: no hand has been up of late."""
        signers = self.signers.values()
        if any(signer.time_s - signer.shaped_s < SETTINGS.idle_s for signer in signers):
            return None
        if not signers:
            return "no_hand" if self._spotter is None else None
        return why_unseen(max((signer.hands for signer in signers), key=lambda hands: hands.px_per_m))

    def feed(self, frame: Frame, results: Mapping[str, Result]) -> list[Span]:
        """The spans that this frame closes."""
        frame, region = self._focus(frame, results)
        spans = self._unattended(self._spotter.feed(frame, region)) if self._spotter else []
        detail = results["people"].detail if "people" in results else None
        self.fresh = False
        if self._by_hands and isinstance(detail, PeopleDetail) and self._pacer.takes(frame.time_s):
            spans += self._follow(frame, detail.people, results.get("gesturer"))
        return spans

    def flush(self) -> list[Span]:
        """Close the spans that are open, at the end of a stream."""
        spans = self._unattended(self._spotter.flush()) if self._spotter else []
        return spans + [
            span for signer in self.signers.values() for span in self._span(signer, signer.close())
        ]

    def clip(self, signer: Signer, start_s: float, end_s: float = math.inf) -> Clip:
        """That person's part of the recent frames."""
        first_s, last_s = start_s - _LEAD_S, end_s + _LEAD_S
        frames = [frame for frame in self._frames if first_s <= frame.time_s <= last_s]
        times_s = signer.track["time_s"]
        track = signer.track[(times_s >= first_s) & (times_s <= last_s)]
        track["face"] |= signer.hands.bodied  # A hand may hide it for the whole sign.
        return replace(Clip.of("the movement", frames, self._region(signer.hands)), track=track)

    def _follow(self, frame: Frame, people: Sequence[TrackedPerson], gesturer: Result | None) -> list[Span]:
        if frame.color_rgb is None:
            return []
        time_s, self._size_wh, self.fresh = frame.time_s, frame.size_wh, True
        self.signers = {n: each for n, each in self.signers.items() if time_s - each.seen_s < _RECENT_S}
        rows = {number: unseen([time_s]) for number in self.signers}
        for person, blur in zip(people, self._blur(frame.color_rgb, people), strict=True):
            signer = self.signers.get(person.id) or self.signers.setdefault(person.id, Signer(person.id))
            rows[person.id] = observe(person, time_s, signer.track)
            rows[person.id]["blur"] = blur
            signer.seen_s = self._seen_s = time_s
            if gesturer is None or _names(gesturer.event(GesturerEvent), person):
                signer.named_s = time_s
        starts_s = [each.start_s for each in self.signers.values() if each.start_s is not None]
        oldest_s = max(min([time_s - _RECENT_S, *starts_s]), time_s - SETTINGS.longest_s - SETTINGS.pause_s)
        while self._frames and self._frames[0].time_s < oldest_s - _LEAD_S:
            self._frames.popleft()
        if rows:
            self._frames.append(reduced(frame))
        return [s for n, row in rows.items() for s in self._span(self.signers[n], self.signers[n].feed(row))]

    def _span(self, signer: Signer, bounds_s: tuple[float, float] | None) -> list[Span]:
        if bounds_s is None or signer.named_s < bounds_s[0]:
            return []
        brief = bounds_s[1] - bounds_s[0] <= SETTINGS.longest_s
        return [Span(*bounds_s, self.clip(signer, *bounds_s) if brief else None, signer.number)]

    def _unattended(self, span: Span | None) -> list[Span]:
        return [span] if span is not None and self._seen_s < span.start_s else []

    def _region(self, hands: Hands) -> XYXY:
        """Within reach of the body, so that what moves elsewhere is left out."""
        if not hands.bodied:
            return EVERYWHERE
        box = np.tile(np.median(hands.origin, axis=0), 2) + _REACH_M * hands.px_per_m
        left, top, right, bottom = (box / np.tile(self._size_wh, 2)).clip(0, 1).tolist()
        return left, top, right, bottom


def _names(event: GesturerEvent | None, person: TrackedPerson) -> bool:
    if event is None or not event.active or event.xyxy is None:
        return False
    if event.person is not None:
        return event.person == person.id
    return event.xyxy[0] <= (person.xyxy[0] + person.xyxy[2]) / 2 <= event.xyxy[2]
