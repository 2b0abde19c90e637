"""Incremental extremely randomised trees over 2bitBP maps, in a fixed amount of memory.

Leaves keep their samples, and a leaf that turns impure is replaced by a subtree grown from them. Once a class
has filled its share of the sample store, each new sample evicts a random old one, so old looks fade slowly
and never all at once. The trees take turns to be regrown, which drops the splits that evicted samples made.
"""

import numpy as np
from numpy.typing import NDArray

from pipeline.analyzers.face.tracker.kernel import kernel
from pipeline.analyzers.face.tracker.patterns import CODES, SIDE
from pipeline.analyzers.face.tracker.pose import Bytes, Floats
from pipeline.analyzers.face.tracker.settings import ForestSettings

Ints = NDArray[np.int32]

# The columns of a node. A split sends a sample to CHILD, or to CHILD + 1 if bit BIT of the code at
# ROW, COLUMN is set. A leaf has CHILD 0.
CHILD, ROW, COLUMN, BIT, NEGATIVES, POSITIVES = range(6)
NOWHERE = -1


class Forest:
    def __init__(self, settings: ForestSettings, rng: np.random.Generator) -> None:
        self._settings = s = settings
        self._rng = rng
        slots = 2 * s.samples_per_class  # Negatives, then positives.
        self.samples = np.zeros((slots, SIDE, SIDE), np.uint8)
        self.leaf_of = np.full((s.trees, slots), NOWHERE, np.int32)
        self.nodes = np.zeros((s.trees, 4 * slots, 6), np.int32)
        self.nodes_used = np.ones(s.trees, np.int32)
        self.stored = [0, 0]
        self._added = 0

    def add(self, codes: Bytes, positive: bool) -> None:
        s = self._settings
        for sample in codes:
            slot = self.stored[positive]
            if slot < s.samples_per_class:
                self.stored[positive] += 1
            else:
                slot = int(self._rng.integers(s.founders, s.samples_per_class))
            slot += positive * s.samples_per_class
            self.samples[slot] = sample
            self._added += 1
            turn, due = divmod(self._added, s.regrow_every)
            regrow = NOWHERE if due else turn % s.trees
            _insert(
                self.samples, self.leaf_of, self.nodes, self.nodes_used, slot, regrow,
                s.max_gini, s.min_split, s.tests_per_split, int(self._rng.integers(1, 2**31)),
            )  # fmt: skip

    def score(self, codes: Bytes) -> Floats:
        """For each map, the share of positives in its leaf, averaged over the trees."""
        column = codes.reshape(-1, SIDE)
        return self.scan(column, np.ones((len(codes), 1), np.bool_), SIDE, floor=0.0)[:, 0]

    def scan(self, codes: Bytes, wanted: NDArray[np.bool_], stride: int, floor: float) -> Floats:
        """Score the window at `stride` times each wanted index of a large map.

        A window is given up, and scores 0, once it falls well behind the pace needed to reach `floor`.
        """
        out = np.zeros(wanted.shape, np.float32)
        _scan(self.nodes, codes, wanted, stride, floor, out)
        return out


@kernel("i8(i4[:, ::1], u1[:, ::1], i8, i8)")
def _descend(tree: Ints, codes: Bytes, top: int, left: int) -> int:
    node = np.uint32(0)
    while tree[node, CHILD]:
        code = codes[np.uint32(top + tree[node, ROW]), np.uint32(left + tree[node, COLUMN])]
        node = np.uint32(tree[node, CHILD] + (code >> tree[node, BIT] & 1))
    return node  # type: ignore[return-value]


@kernel("void(i4[:, :, ::1], u1[:, ::1], b1[:, ::1], i8, f4, f4[:, ::1])")
def _scan(
    nodes: Ints, codes: Bytes, wanted: NDArray[np.bool_], stride: int, floor: float, out: Floats
) -> None:
    for row in range(out.shape[0]):
        scores = out[row]
        for index in range(len(nodes)):
            tree, needed = nodes[index], floor * index - 1.2
            for column in range(len(scores)):
                if wanted[row, column] and scores[column] >= needed:
                    leaf = _descend(tree, codes, row * stride, column * stride)
                    positives = tree[leaf, POSITIVES]
                    scores[column] += np.float32(positives) / np.float32(
                        max(positives + tree[leaf, NEGATIVES], 1)
                    )
        for column in range(len(scores)):
            scores[column] /= len(nodes)


@kernel("f8(i8, i8)")
def _gini(positives: int, count: int) -> float:
    return 2 * positives * (count - positives) / max(count * count, 1)


@kernel("i8(u1[:, :, ::1], i4[::1], i4[:, ::1], i8, i4[::1], i8, i8, i8, i8, i8)")
def _grow(
    samples: Bytes, leaf_of: Ints, tree: Ints, used: int, members: Ints, count: int, root: int,
    min_split: int, tests: int, random: int,
) -> int:  # fmt: skip
    """Grow a subtree at `root` from the first `count` members. Returns how many nodes are then in use."""
    first_positive = len(samples) // 2
    node, waiting = root, used
    # Until its turn comes, a node's two counts hold the span of `members` that belongs to it.
    tree[root, NEGATIVES], tree[root, POSITIVES] = 0, count
    while node < used:
        start, stop = tree[node, NEGATIVES], tree[node, POSITIVES]
        size, positives = stop - start, 0
        for index in range(start, stop):
            positives += members[index] >= first_positive
            leaf_of[members[index]] = node
        tree[node, CHILD], tree[node, NEGATIVES], tree[node, POSITIVES] = 0, size - positives, positives
        least, tried = 1e9, 0
        for _ in range(8 * tests if size >= min_split and 0 < positives < size else 0):
            random = random * 48271 % 2147483647
            bit, place = random & 1, (random >> 1) % CODES
            row, column = place // SIDE, place % SIDE
            high, high_positives = 0, 0
            for index in range(start, stop):
                is_set = samples[members[index], row, column] >> bit & 1
                high += is_set
                high_positives += is_set & (members[index] >= first_positive)
            if 0 < high < size:
                low = size - high
                impurity = high * _gini(high_positives, high) + low * _gini(positives - high_positives, low)
                if impurity < least:
                    least = impurity
                    tree[node, ROW], tree[node, COLUMN], tree[node, BIT] = row, column, bit
                tried += 1
                if tried == tests:
                    break
        if tried:
            middle = start + 0  # An int64 like the indices.
            for index in range(start, stop):
                if not samples[members[index], tree[node, ROW], tree[node, COLUMN]] >> tree[node, BIT] & 1:
                    members[index], members[middle] = members[middle], members[index]
                    middle += 1
            tree[node, CHILD] = used
            tree[used, NEGATIVES], tree[used, POSITIVES] = start, middle
            tree[used + 1, NEGATIVES], tree[used + 1, POSITIVES] = middle, stop
            used += 2
        node, waiting = waiting, waiting + 1
    return used


@kernel("void(u1[:, :, ::1], i4[:, ::1], i4[:, :, ::1], i4[::1], i8, i8, f8, i8, i8, i8)")
def _insert(
    samples: Bytes, leaf_of: Ints, nodes: Ints, nodes_used: Ints, slot: int, regrow: int,
    max_gini: float, min_split: int, tests: int, seed: int,
) -> None:  # fmt: skip
    """File the sample in `slot` in every tree, in place of the old one. Tree `regrow` starts anew."""
    counter = POSITIVES if slot >= len(samples) // 2 else NEGATIVES
    members = np.empty(len(samples), np.int32)
    for index in range(len(nodes)):
        tree, leaves = nodes[index], leaf_of[index]
        if leaves[slot] != NOWHERE:
            tree[leaves[slot], counter] -= 1
        leaf = _descend(tree, samples[slot], 0, 0)
        leaves[slot] = leaf
        tree[leaf, counter] += 1
        size = tree[leaf, NEGATIVES] + tree[leaf, POSITIVES]
        anew = index == regrow or nodes_used[index] + 2 * size > len(tree)
        if anew or _gini(tree[leaf, POSITIVES], size) > max_gini:
            count = 0
            for other in range(len(leaves)):
                if leaves[other] == leaf or (anew and leaves[other] != NOWHERE):
                    members[count] = other
                    count += 1
            used, root = (1, 0) if anew else (nodes_used[index], leaf)
            random = seed * (2 * index + 1) * 7919 % 2147483646 + 1
            nodes_used[index] = _grow(
                samples, leaves, tree, used, members, count, root, min_split, tests, random
            )
