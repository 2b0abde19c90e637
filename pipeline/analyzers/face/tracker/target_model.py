"""The looks of the face and of what is not the face, compared by normalised cross-correlation."""

from collections import deque

import numpy as np

from pipeline.analyzers.face.tracker.pose import Bytes, Floats

_RECENT = 12


def standardise(vectors: Floats, *, together: bool = False) -> Floats:
    """Rows of zero mean and unit length, whose dot products are their NCC. `together` share one length."""
    centred = vectors - vectors.sum(axis=1, keepdims=True) / vectors.shape[1]
    energy = np.vecdot(centred, centred)[:, None]
    return centred / (np.sqrt(energy.sum() if together else energy) + 1e-3)


class Looks:
    """A bounded set of standardised vectors. When it is full, the most redundant one makes room."""

    def __init__(self, length: int, capacity: int, founders: int) -> None:
        """The first `founders` vectors stay for good."""
        self._vectors = np.zeros((capacity, length), np.float32)
        self._likeness = np.zeros((capacity, capacity), np.float32)
        self._founders = founders
        self._pictures: deque[Bytes] = deque(maxlen=_RECENT)
        self.count = 0
        self.recent: tuple[Bytes, ...] = ()

    def add(self, vector: Floats, picture: Floats) -> None:
        if self.count < len(self._vectors):
            slot = self.count
            self.count += 1
        else:
            slot = self._founders + int(self._likeness[self._founders :].max(axis=1).argmax())
        self._vectors[slot] = vector
        self._likeness[slot] = self._likeness[:, slot] = self._vectors @ vector
        self._likeness[slot, slot] = 0
        self._pictures.append(picture.astype(np.uint8))
        self.recent = tuple(self._pictures)

    def correlations(self, vectors: Floats) -> Floats:
        """The NCC of each vector (rows) with each look (columns), or with as much of it as they span."""
        return vectors @ self._vectors[: max(self.count, 1), : vectors.shape[1]].T

    def nearest(self, vectors: Floats) -> Floats:
        return self.correlations(vectors).max(axis=1)


class TargetModel:
    def __init__(self, length: int, capacity: int, founders: int) -> None:
        self.positives = Looks(length, capacity, founders)
        self.negatives = Looks(length, capacity, 0)

    def decision(self, vectors: Floats) -> Floats:
        """S+ / (S+ + S-), where S = (NCC + 1) / 2 with the nearest look of that kind."""
        positive, negative = self.positives.nearest(vectors) + 1, self.negatives.nearest(vectors) + 1
        return positive / (positive + negative)
