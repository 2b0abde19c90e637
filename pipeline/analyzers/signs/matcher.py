"""Ridge regression from descriptors to signs: it learns in a moment, and it can say "none of these"."""

from dataclasses import dataclass
from itertools import cycle

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

from pipeline.analyzers.signs.features import DESCRIPTOR_LENGTH, PARTS, unit
from pipeline.analyzers.signs.movement import Floats

RIDGE = 0.1
NO_SIGN = -1  # The class of rows that show no sign.
MAX_ROWS = 6000  # Fitting takes their number squared in memory.


@dataclass(frozen=True, slots=True, eq=False)
class Matcher:
    mean: Floats  # [descriptor]
    weights: Floats  # [descriptor, signs]

    def __call__(self, descriptors: NDArray[np.floating]) -> Floats:
        """A match for each sign: about 1 for a copy of a take, and about 0 for anything unrelated."""
        return _standardised(descriptors, self.mean) @ self.weights


class Fit:
    """The regression for rows of descriptors and their classes, each class weighing the same."""

    def __init__(self, rows: NDArray[np.floating], classes: NDArray[np.intp], count: int) -> None:
        mean = rows[classes != NO_SIGN].mean(axis=0, dtype=np.float32)
        inputs = _standardised(rows, mean)
        member = classes[:, None] == np.arange(count)
        self._targets = np.where(member, 1, -1 / (count - 1)).astype(np.float32)
        self._targets[classes == NO_SIGN] = 0
        sizes = member.sum(axis=0)
        penalty = RIDGE * np.where(classes == NO_SIGN, 1, sizes[classes] / sizes.mean())
        kernel = inputs @ inputs.T
        kernel[np.diag_indices_from(kernel)] += penalty
        self._factor = cho_factor(kernel, overwrite_a=True)
        self._signs = (classes != NO_SIGN).astype(np.float32)
        self.matcher = Matcher(mean, inputs.T @ cho_solve(self._factor, self._targets))

    def held_out(self, groups: list[slice]) -> Floats:
        """The matches that each group's first row would get, had the whole group been left out."""
        inverse = cho_solve(self._factor, np.eye(len(self._signs), dtype=np.float32))
        # The centred rows sum to nothing, so a group would be matched as minus all the others wherever
        # the signs differ in size. A free intercept stands in for centring anew without the group.
        shared = inverse @ self._signs
        inverse -= np.outer(shared, shared / (shared @ self._signs))
        duals = inverse @ self._targets
        return np.stack([(self._targets[g] - np.linalg.solve(inverse[g, g], duals[g]))[0] for g in groups])


def _standardised(descriptors: NDArray[np.floating], mean: Floats) -> Floats:
    """Each part less its mean, at the length that its weight gives it; the whole has length one."""
    centred = descriptors - mean
    streams = len(mean) // DESCRIPTOR_LENGTH
    total, at = streams * sum(weight for _, weight in PARTS), 0
    for _, (length, weight) in zip(range(streams * len(PARTS)), cycle(PARTS)):
        centred[..., at : at + length] = unit(centred[..., at : at + length]) * (weight / total) ** 0.5
        at += length
    return centred
