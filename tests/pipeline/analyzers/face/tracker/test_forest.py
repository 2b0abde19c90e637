import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesClassifier

from pipeline.analyzers.face.tracker.forest import (
    BIT,
    CHILD,
    COLUMN,
    NEGATIVES,
    NOWHERE,
    POSITIVES,
    ROW,
    Forest,
)
from pipeline.analyzers.face.tracker.patterns import PATCH, SIDE, as_vectors, encode
from pipeline.analyzers.face.tracker.pose import Pose
from pipeline.analyzers.face.tracker.sampling import patches, to_grey
from pipeline.analyzers.face.tracker.settings import ForestSettings

settings = st.builds(
    ForestSettings,
    trees=st.integers(1, 3),
    samples_per_class=st.integers(3, 25),
    founders=st.integers(0, 2),
    max_gini=st.sampled_from([0.0, 0.05, 0.3]),
    min_split=st.integers(2, 5),
    tests_per_split=st.integers(1, 8),
    regrow_every=st.sampled_from([1, 7, 10**9]),
)
# Few distinct samples make duplicates with both labels, which no split can part.
lessons = st.lists(
    st.tuples(st.integers(0, 5) | st.integers(0, 10**6), st.booleans()), min_size=1, max_size=150
)


def sample(seed):
    return np.random.default_rng(seed).integers(0, 4, (1, SIDE, SIDE), np.uint8)


def taught(settings, lessons):
    forest = Forest(settings, np.random.default_rng(0))
    for seed, positive in lessons:
        forest.add(sample(seed), positive)
    return forest


def leaves(tree, node=0):
    child = tree[node, CHILD]
    return leaves(tree, child) + leaves(tree, child + 1) if child else [node]


@given(settings, lessons)
def test_leaves_count_exactly_the_samples_that_they_hold(settings, lessons):
    forest = taught(settings, lessons)
    labels = [positive for _, positive in lessons]
    assert forest.stored == [min(labels.count(label), settings.samples_per_class) for label in (False, True)]
    for tree, leaf_of in zip(forest.nodes, forest.leaf_of, strict=True):
        assert tree[leaves(tree)][:, [NEGATIVES, POSITIVES]].sum(axis=0).tolist() == forest.stored
        for leaf in leaves(tree):
            assert (
                tree[leaf, [NEGATIVES, POSITIVES]].tolist()
                == (leaf_of == leaf).reshape(2, -1).sum(1).tolist()
            )


@given(settings, lessons)
def test_the_splits_lead_each_sample_to_its_leaf(settings, lessons):
    forest = taught(settings, lessons)
    for tree, leaf_of in zip(forest.nodes, forest.leaf_of, strict=True):
        for slot in np.flatnonzero(leaf_of != NOWHERE):
            node = 0
            while tree[node, CHILD]:
                code = forest.samples[slot, tree[node, ROW], tree[node, COLUMN]]
                node = tree[node, CHILD] + (code >> tree[node, BIT] & 1)
            assert node == leaf_of[slot]


@given(settings, lessons)
def test_every_tree_stays_inside_its_nodes_and_wastes_none(settings, lessons):
    forest = taught(settings, lessons)
    assert forest.nodes.shape[:2] == (settings.trees, 8 * settings.samples_per_class)
    for tree, used in zip(forest.nodes, forest.nodes_used, strict=True):
        assert 2 * len(leaves(tree)) - 1 == used <= len(tree)


@given(st.lists(st.booleans(), min_size=1, max_size=60))
def test_impure_leaves_are_split_until_distinct_samples_are_told_apart(labels):
    forest = taught(ForestSettings(trees=3, max_gini=0), list(enumerate(labels)))
    scores = forest.score(np.vstack([sample(seed) for seed in range(len(labels))]))
    assert scores == pytest.approx(np.array(labels, float))


def test_a_tree_that_runs_out_of_nodes_is_regrown_and_the_founders_stay():
    small = ForestSettings(trees=2, samples_per_class=5, founders=1, max_gini=0, regrow_every=10**9)
    forest = taught(small, [(seed, bool(seed % 2)) for seed in range(3000)])
    assert (forest.nodes_used <= 40).all()
    assert forest.score(np.vstack([sample(0), sample(1)])).tolist() == pytest.approx([0, 1])


def test_a_scan_scores_each_window_as_if_it_were_cut_out():
    forest = taught(ForestSettings(), [(seed, bool(seed % 2)) for seed in range(40)])
    codes = np.random.default_rng(1).integers(0, 4, (SIDE + 6, SIDE + 8), np.uint8)
    windows = np.lib.stride_tricks.sliding_window_view(codes, (SIDE, SIDE))[::2, ::2].reshape(-1, SIDE, SIDE)
    scanned = forest.scan(codes, np.ones((4, 5), bool), stride=2, floor=0)
    assert scanned.ravel() == pytest.approx(forest.score(windows))


def test_accuracy_is_within_two_points_of_scikit_learn(clip):
    """Boxes on a real face against boxes a fifth of a box off it, which neither forest finds easy."""
    david, rng = clip("david"), np.random.default_rng(0)
    codes, labels = [], []
    for rgb, xyxy in zip(david.frames, david.truth_xyxy, strict=True):
        face = Pose.from_xyxy(xyxy)
        for positive in (True, False) * 3:
            turn, away = rng.uniform(0, 2 * np.pi), 0 if positive else 0.2 * face.size
            box = face._replace(x=face.x + away * np.cos(turn), y=face.y + away * np.sin(turn))
            codes.append(encode(patches(to_grey(rgb), box.jittered(rng, 1, 0.06), PATCH)))
            labels.append(positive)
    codes, labels = np.vstack(codes), np.array(labels)
    train, test = np.split(rng.permutation(len(labels)), [550])

    forest = Forest(ForestSettings(trees=50), rng)
    for index in train:
        forest.add(codes[index : index + 1], bool(labels[index]))
    reference = ExtraTreesClassifier(50, random_state=0).fit(as_vectors(codes[train]), labels[train])

    ours = ((forest.score(codes[test]) > 0.5) == labels[test]).mean()
    theirs = reference.score(as_vectors(codes[test]), labels[test])
    print(f"ours {ours:.3f}, scikit-learn {theirs:.3f}")
    assert 0.7 < theirs < 0.98
    assert ours == pytest.approx(theirs, abs=0.02)
