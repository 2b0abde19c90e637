"""Names the sign in a clip, from its pictures and its hands, or says why it names none."""

from dataclasses import dataclass

import cv2
import numpy as np

from models_onnx.signs import Backbone, PathNetwork, SequenceNetwork
from pipeline.analyzers.signs.clip import Clip
from pipeline.analyzers.signs.events import Reason, SignEvent
from pipeline.analyzers.signs.features import Describer, Features
from pipeline.analyzers.signs.finder import HandFinder
from pipeline.analyzers.signs.holds import find_hold
from pipeline.analyzers.signs.keyframes import KEYFRAMES, SIDE
from pipeline.analyzers.signs.movement import Floats, Image
from pipeline.analyzers.signs.paths import Paths
from pipeline.analyzers.signs.scores import (
    NULL_BELOW,
    blend,
    confidences,
    of_path,
    of_pose,
    with_hands,
    with_path,
)
from pipeline.analyzers.signs.track import Hands, Track, why_unseen
from pipeline.analyzers.signs.vocabulary import Vocabulary
from pipeline.errors import KinesightError
from pipeline.frame import Stamp

_AFTERWARDS = 5  # frames; a clip may end before the path network has made up its mind


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    label: str | None
    ranking: list[tuple[str, float]]  # Every sign with its confidence, best first. Under 0.5 is no match.
    keyframes_rgb: Image | None = None
    reason: Reason | None = None  # why there is no label

    @classmethod
    def refused(cls, reason: Reason) -> "Reading":
        return cls(None, [], reason=reason)

    @property
    def confidence(self) -> float:
        return self.ranking[0][1] if self.ranking else 0.0

    def event(self, stamp: Stamp, start_s: float, end_s: float, person: int | None = None) -> SignEvent:
        return SignEvent(
            **stamp,
            start=round(start_s, 3),
            end=round(end_s, 3),
            label=self.label,
            confidence=round(self.confidence, 3),
            person=person,
            reason=self.reason,
            nearest=self.ranking[0][0] if self.ranking and self.label is None else None,
        )


class Recognizer:
    def __init__(self, vocabulary: Vocabulary, device: str = "auto", threads: int = 1) -> None:
        if len(vocabulary.labels) < 2:
            raise KinesightError("This vocabulary has fewer than two signs. Teach it another to tell apart.")
        self.vocabulary, self.hands = vocabulary, vocabulary.hand_matcher()
        self.describer = Describer(Backbone(vocabulary.backbone, device, threads), vocabulary.streams)
        self._network = SequenceNetwork(vocabulary.network) if vocabulary.network else None
        self._paths = PathNetwork(vocabulary.path_network) if vocabulary.path_network else None
        self._finder = HandFinder()

    @property
    def reads_paths(self) -> bool:
        return self._paths is not None

    def classify(self, clip: Clip) -> Reading:
        """Of a clip that the user says is a sign. Its hands are looked for first."""
        clip = self._finder(clip) if "color" in self.vocabulary.streams else clip
        return self.judge(self.describer.describe(clip), clip.track)

    def judge(self, features: Features, track: Track | None) -> Reading:
        """The part of `classify` that depends on the vocabulary."""
        hands = None if track is None else Hands.of(track)
        if hands is not None and hands.bodied and not hands.raised.any():
            return Reading.refused(why_unseen(hands))
        scores = self._scores(features, hands)
        hold = find_hold(hands) if hands is not None and self.hands.poses is not None else None
        if hold is not None and hold.alone and self.hands.poses is not None:
            scores = np.maximum(scores, of_pose(self.hands.poses(hold.pair)))
        return self._reading(scores, features.pictures)

    def read(self, clip: Clip) -> Reading:
        """Of a movement that was spotted in a stream. Poses are not named here, since they are not held."""
        hands = None if clip.track is None else Hands.of(clip.track)
        if hands is not None and not (hands.raised if self.reads_paths else hands.shaped).any():
            return Reading.refused(why_unseen(hands))
        features = self.describer.describe(clip)
        scores = self._scores(features, hands)
        barred = self.hands.held | (hands is not None and self.hands.outlasts(hands))
        return self._reading(np.where(barred, np.minimum(scores, 0), scores), features.pictures)

    def follow(self, hands: Hands) -> Floats:
        """[frames, signs]: how likely it is that each has just been made."""
        assert self._paths is not None
        probabilities = self._paths(Paths.of(hands).inputs())[:, :-1] * ~hands.walking[:, None]
        return np.minimum(probabilities, np.roll(probabilities, 1, axis=0))  # One frame alone is no evidence.

    def is_sure(self, probabilities: Floats) -> bool:
        return bool(of_path(probabilities).max() >= NULL_BELOW)

    def path_reading(self, probabilities: Floats, clip: Clip) -> Reading:
        return self._reading(of_path(probabilities), _snapshots(clip))

    def pose_reading(self, matches: Floats, clip: Clip) -> Reading:
        return self._reading(of_pose(matches), _snapshots(clip))

    def _scores(self, features: Features, hands: Hands | None) -> Floats:
        matcher = self.vocabulary.matcher
        scores = np.full(len(self.vocabulary.labels), np.nan, np.float32)
        if matcher is not None:
            steps = {str(stream): each for stream, each in features.steps.items()}
            scores = blend(matcher(features.descriptor), self._network(steps) if self._network else None)
        if hands is not None and self.reads_paths:
            scores = with_path(scores, self.follow(hands.prolonged(_AFTERWARDS)).max(axis=0))
        elif hands is not None:
            scores = with_hands(scores, self.hands.distances(hands), self.hands.scatter)
        return np.nan_to_num(scores)

    def _reading(self, scores: Floats, pictures: Image) -> Reading:
        ranking = [(self.vocabulary.labels[at], float(confidences(scores[at]))) for at in np.argsort(-scores)]
        if scores.max() >= NULL_BELOW:
            return Reading(ranking[0][0], ranking, pictures)
        return Reading(None, ranking, pictures, "no_match")


def _snapshots(clip: Clip) -> Image:
    """Stand in for keyframes where the hands alone were read."""
    pictures = clip.streams["color"]
    height, width = pictures[0].shape[:2]
    picked = np.linspace(0, len(pictures) - 1, KEYFRAMES).round().astype(int)
    return np.stack([cv2.resize(pictures[at], (SIDE, SIDE * height // width or 1)) for at in picked])
