from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from seesay import InputError, Matcher
from seesay.matching.methods.baselines import logistic_regression
from seesay.matching.methods.ssm import choose_references, distances, scale_and_bias
from seesay.matching.metrics import mean_average_precision, recall
from seesay.matching.numerics import softmax


@given(seed=st.integers(0, 999))
def test_distances_agree_with_scipy(seed):
    points = np.random.default_rng(seed).normal(size=(9, 12))
    assert distances(points, points[:4], False) == pytest.approx(
        cdist(points, points[:4]), abs=1e-6
    )
    bits = points > 0
    assert distances(bits, bits[:4], True) == pytest.approx(12 * cdist(bits, bits[:4], "hamming"))


@given(seed=st.integers(0, 999), balance=st.sampled_from([0, 1, 20]))
def test_references_are_nearly_the_best_subset(seed, balance):
    random = np.random.default_rng(seed)
    points, variances = random.normal(size=(9, 3)), random.random(9)
    between = cdist(points, points)

    def worth(rows):
        return between[np.ix_(rows, rows)].sum() / 2 + balance * variances[list(rows)].sum()

    best = max(map(worth, combinations(range(9), 4)))
    assert worth(choose_references(between, variances, 4, balance)) > 0.93 * best


def test_scale_and_bias_recover_a_line_and_shrink_to_one():
    source = np.random.default_rng(0).normal(size=(30, 2))
    scale, bias = scale_and_bias(source, source * [2, 3] + [5, -1], 0)
    assert (scale, bias) == (pytest.approx([2, 3]), pytest.approx([5, -1]))
    assert scale_and_bias(source, source * [2, 3], 1e6)[0] == pytest.approx([1, 1], abs=1e-4)


@pytest.mark.parametrize("target", ["left", "right"])
def test_the_target_side_is_its_distances_to_the_references(world, target):
    matcher = Matcher("ssm", target=target, ranking="euclidean", references=7)
    matcher.fit(world.left, world.right, world.pairs(12))
    left, right = matcher.transform(left=world.left), matcher.transform(right=world.right)
    assert matcher.similarity() == pytest.approx(-cdist(left, right, "sqeuclidean"), abs=1e-4)
    placed, pool = (left, world.left) if target == "left" else (right, world.right)
    expected = cdist(pool, pool[placed.argmin(axis=0)])
    assert placed.shape == (240, 7)
    assert placed / placed.mean() == pytest.approx(expected / expected.mean(), abs=1e-4)


def test_bits_match_real_vectors(world):
    bits = world.right @ np.random.default_rng(0).normal(size=(40, 256)) > 0
    matcher = Matcher("ssm", distance=("euclidean", "hamming"))
    similarity = matcher.fit(world.left, bits, world.pairs(18)).similarity()[:, world.partners]
    assert mean_average_precision(similarity, world.classes, world.classes) > 0.9


def test_logistic_regression_agrees_with_scikit_learn(world):
    linear_model = pytest.importorskip("sklearn.linear_model")
    rows, labels = world.left[:30] / 10, world.classes[:30]
    weights, bias = logistic_regression(rows, labels)
    theirs = linear_model.LogisticRegression(C=10, tol=1e-8).fit(rows, labels)
    assert softmax(rows @ weights + bias) == pytest.approx(theirs.predict_proba(rows), abs=1e-3)


def test_metrics_by_hand():
    similarity = np.array([[3.0, 2, 1], [3, 2, 1], [3, 2, 1]])
    precision = mean_average_precision(similarity, np.array([0, 1, 7]), np.array([0, 1, 0]))
    assert precision == pytest.approx(((1 + 2 / 3) / 2 + 1 / 2) / 2)
    assert recall(similarity, np.arange(3), 2) == pytest.approx(2 / 3)
    assert recall(np.zeros((3, 3)), np.arange(3), 2) == 0


def test_what_is_not_bits_or_not_a_distance_is_refused(world):
    mixed = np.sign(world.left).astype(int)
    mixed[7, 0] = 0
    with pytest.raises(InputError, match="row 7 of left is not bits"):
        Matcher("ssm", distance="hamming").fit(mixed, world.right > 0, world.pairs(6))
    with pytest.raises(InputError, match="distance must be"):
        Matcher("ssm", distance=5).check()
