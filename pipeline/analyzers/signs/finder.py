"""Finds the signer's hands in a clip, as the people model finds them in a stream."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from pipeline.analyzers.people.person import TrackedPerson
from pipeline.analyzers.people.tracker import PeopleTracker
from pipeline.analyzers.signs.blur import Blur
from pipeline.analyzers.signs.clip import Clip
from pipeline.analyzers.signs.movement import Image
from pipeline.analyzers.signs.track import Hands, Track, observe, unseen


class HandFinder:
    """Threads may share it: each gets networks of its own."""

    def __init__(self) -> None:
        self._local = threading.local()

    def __call__(self, clip: Clip) -> Clip:
        """The clip with its track. One without colour has none."""
        if clip.track is not None or "color" not in clip.streams:
            return clip
        if not hasattr(self._local, "tracker"):
            self._local.tracker = PeopleTracker()
        tracker: PeopleTracker = self._local.tracker
        tracker.reset()
        pictures = zip(clip.times_s, clip.streams["color"], strict=True)
        return replace(clip, track=signer_track((t, rgb, tracker.update(rgb, t)) for t, rgb in pictures))


def signer_track(frames: Iterable[tuple[float, Image, Sequence[TrackedPerson]]]) -> Track:
    """A clip shows one signer, under whatever numbers: in each frame, whoever has hands up the longest."""
    blur = Blur()
    seen = [(time_s, people, blur(rgb, people)) for time_s, rgb, people in frames]
    showing: dict[int, int] = {}
    for time_s, people, _ in seen:
        for person in people:
            hands = Hands.of(observe(person, time_s, unseen([])))
            showing[person.id] = showing.get(person.id, 0) + int(hands.raised.any())
    track = unseen([time_s for time_s, _, _ in seen])
    for at, (time_s, people, blurs) in enumerate(seen):
        if people:
            signer = int(np.argmax([showing[person.id] for person in people]))
            track[at] = observe(people[signer], time_s, track[:at])[0]
            track["blur"][at] = blurs[signer]
    return track
