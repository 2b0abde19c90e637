"""Names the sign in a clip, or says that it matches nothing known."""

from dataclasses import dataclass

import numpy as np

from models_onnx.signs import Backbone, SequenceNetwork
from pipeline.analyzers.signs.clip import Clip
from pipeline.analyzers.signs.features import Describer
from pipeline.analyzers.signs.movement import Floats, Image
from pipeline.analyzers.signs.vocabulary import Vocabulary
from pipeline.errors import KinesightError

NULL_BELOW = 0.3  # The one threshold on the best score, for every vocabulary.
NETWORK_WEIGHT = 0.2
_CONFIDENCE_SCALE = 0.1


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    label: str | None
    ranking: list[tuple[str, float]]  # Every sign with its confidence, best first. Under 0.5 is no match.
    keyframes_rgb: Image

    @property
    def confidence(self) -> float:
        return self.ranking[0][1]


def blend(matches: Floats, probabilities: Floats | None) -> Floats:
    """A softmax is sure even of what it has never seen, so the network votes and the matcher can refuse."""
    return matches if probabilities is None else matches + NETWORK_WEIGHT * (probabilities - 0.7)


class Recognizer:
    def __init__(self, vocabulary: Vocabulary, device: str = "auto", threads: int = 1) -> None:
        if vocabulary.matcher is None:
            raise KinesightError("This vocabulary has fewer than two signs. Teach it another to tell apart.")
        self.vocabulary, self._matcher = vocabulary, vocabulary.matcher
        self.describer = Describer(Backbone(vocabulary.backbone, device, threads), vocabulary.streams)
        self._network = SequenceNetwork(vocabulary.network) if vocabulary.network else None

    def read(self, clip: Clip) -> Reading:
        features = self.describer.describe(clip)
        steps = {str(stream): each for stream, each in features.steps.items()}
        scores = blend(self._matcher(features.descriptor), self._network(steps) if self._network else None)
        confidences = 0.5 + 0.5 * np.tanh((scores - NULL_BELOW) / (2 * _CONFIDENCE_SCALE))
        ranking = [(self.vocabulary.labels[at], float(confidences[at])) for at in np.argsort(-scores)]
        return Reading(ranking[0][0] if scores.max() >= NULL_BELOW else None, ranking, features.pictures)
