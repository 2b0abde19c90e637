"""Brings what pictures, paths and hand shapes say to one scale, which has one threshold."""

import numpy as np

from pipeline.analyzers.signs.movement import Floats

NULL_BELOW = 0.3  # The one threshold on the best score, for every vocabulary.
NETWORK_WEIGHT = 0.2
_CONFIDENCE_SCALE = 0.1
_SURE = 0.9  # the probability at which a path needs no pictures


def confidences(scores: Floats) -> Floats:
    return (0.5 + 0.5 * np.tanh((scores - NULL_BELOW) / (2 * _CONFIDENCE_SCALE))).astype(np.float32)


def blend(matches: Floats, probabilities: Floats | None) -> Floats:
    """A softmax is sure even of what it has never seen, so the network votes and the matcher can refuse."""
    return matches if probabilities is None else matches + NETWORK_WEIGHT * (probabilities - 0.7)


def of_pose(matches: Floats) -> Floats:
    return NULL_BELOW + 0.5 * matches


def of_path(probabilities: Floats) -> Floats:
    return (NULL_BELOW + 3 * (probabilities - _SURE)).astype(np.float32)


def with_path(pictures: Floats, probabilities: Floats) -> Floats:
    """Pictures settle what the path leaves in doubt. Alone, they must be all but a copy."""
    return (NULL_BELOW + 0.6 * (pictures + np.sqrt(probabilities) - 0.85)).astype(np.float32)


def with_hands(pictures: Floats, distances: Floats, scatter: float) -> Floats:
    """Hands that are close to a take's add to what the pictures say, and unlike ones take away.

    `scatter` is the usual distance between two takes of a sign. Where a distance is NaN, the pictures decide.
    """
    seen = np.isfinite(distances)
    if not seen.any():
        return pictures
    apart = 0.63 * distances + 0.37 * np.median(distances[seen])
    return np.where(seen, np.nan_to_num(pictures) + 0.62 * (0.95 + 0.44 * scatter - apart), pictures)
