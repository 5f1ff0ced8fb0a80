"""TreeGrower on any rows, labels and weights, node by node against slow twins."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from marginensemble._trees.codes import sort_by_class
from marginensemble._trees.columns import rank_columns
from marginensemble._trees.grower import TreeGrower
from marginensemble._trees.layout import N_FOLDS, SCORE_UNIT, join
from marginensemble._trees.predictor import Predictor
from marginensemble._trees.styles import UNLIMITED, Rules
from tests.trees.twins import impurity, least_impurity, nodes_of, score_of


def grower_for(X, n_classes=2, n_levels=None):
    n_levels = np.zeros(X.shape[1], int) if n_levels is None else np.array(n_levels)
    folds = np.arange(X.shape[0]) % N_FOLDS
    return TreeGrower(rank_columns(X, n_levels, folds), n_classes)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 1000),
    n_classes=st.integers(2, 5),
    criterion=st.sampled_from(["gini", "entropy"]),
    min_leaf=st.integers(1, 4),
)
def test_every_node_of_an_exhaustive_tree_is_as_pure_as_can_be(
    seed, n_classes, criterion, min_leaf
):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(70, 3)).round(1)
    X[rng.random(X.shape) < 0.1] = np.nan
    rows, weights = rng.permutation(70)[:50], rng.exponential(size=50)
    y, entropy = rng.integers(n_classes, size=50), criterion == "entropy"
    rules = Rules(3, exhaustive=True, min_leaf=min_leaf, entropy=entropy)
    tree = grower_for(X, n_classes).grow(rows, y, rules, seed, weights)
    for link, own, right in nodes_of(tree, X[rows]):
        best = least_impurity(X[rows][own], y[own], weights[own], criterion, min_leaf)
        if link < 0:
            assert best is None or np.ptp(y[own]) == 0
            continue
        sides = (own[right], own[~right])
        found = sum(impurity(y[side], weights[side], criterion) for side in sides)
        assert found == pytest.approx(best, rel=1e-5, abs=1e-5)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 1000),
    width=st.sampled_from([1, 7, 20, 100]),
    n_terms=st.sampled_from([0, 3, 16]),
    min_leaf=st.sampled_from([1, 9]),
    is_weighted=st.booleans(),
    refine=st.booleans(),
)
def test_any_tree_records_the_leaves_gains_and_midpoints_of_its_rows(
    seed, width, n_terms, min_leaf, is_weighted, refine
):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(300, width))
    X[:, 20:] *= rng.random((300, 1)) * (rng.random(X[:, 20:].shape) < 0.03)
    X[rng.random(X.shape) < 0.02] = np.nan
    y, weights = rng.integers(3, size=300), np.exp(is_weighted * rng.normal(size=300))
    rules = Rules(5, n_terms, refine=refine, min_leaf=min_leaf, sample_rows=32)
    grower = grower_for(X, 3)
    tree = grower.grow(np.arange(300), y, rules, seed, weights if is_weighted else None)
    leaves = grower.leaves(tree)
    for link, own, right in nodes_of(tree, X):
        if link < 0:
            assert len(own) >= min_leaf
            assert (leaves[own] == ~link).all()
            entries = slice(*tree.entry_start[~link : ~link + 2])
            classes, totals = np.unique(y[own]), np.bincount(y[own], weights[own])
            np.testing.assert_array_equal(tree.entry_class[entries], classes)
            np.testing.assert_allclose(tree.entry_weight[entries], totals[classes])
            assert len(classes) == 1 or min_leaf > 1 or np.isnan(X[own]).all()
            continue
        parts = (own, own[right], own[~right])
        before, *after = (impurity(y[part], weights[part], "gini") for part in parts)
        gain = (before - sum(after)) / weights.sum()
        assert tree.gain[link] == pytest.approx(gain, rel=1e-5, abs=1e-12)
        if tree.column[link] >= 0 and tree.threshold[link] < np.inf:
            values = X[own, tree.column[link]]
            middle = np.nanmax(values[~right]) / 2 + np.nanmin(values[right]) / 2
            assert tree.threshold[link] == middle


@pytest.mark.parametrize("width", [2, 7, 16])
def test_a_direction_is_fishers_with_a_shrunken_covariance(width):
    rng = np.random.default_rng(width)
    X = rng.normal(size=(80, width)) @ rng.normal(size=(width, width))
    y = (X / X.std(axis=0)).sum(axis=1).argsort().argsort() // 40
    rules = Rules(1, n_terms=width, refine=False, max_depth=1)
    tree = grower_for(X).grow(np.arange(80), y, rules, seed=1)
    scores = np.array([[score_of(tree, 0, row, j) for j in range(width)] for row in X])
    covariance = np.cov(scores.T, bias=True)
    ridge = covariance.diagonal() * (0.05 + width / 160) + 0.001 * SCORE_UNIT**2
    gap = scores[y == 1].mean(axis=0) - scores[y == 0].mean(axis=0)
    expected = np.linalg.solve(covariance + np.diag(ridge), gap)
    found = np.bincount(tree.term_column, tree.term_weight, width)
    expected *= 127 / np.abs(expected).max() * np.sign(found @ expected)
    np.testing.assert_allclose(found, expected, atol=0.51)


def test_samples_follow_the_weights():
    rng = np.random.default_rng(0)
    X, heavy = rng.normal(size=(20_000, 4)), np.arange(20_000) < 60
    y = np.where(heavy, X[:, 1] + X[:, 2] > 0, X[:, 0] > 0).astype(int)
    grower, rules = grower_for(X), Rules(4, n_terms=4, max_depth=1)
    for seed in range(10):
        tree = grower.grow(np.arange(20_000), y, rules, seed, 1 + 1e5 * heavy)
        assert abs(np.corrcoef(grower.leaves(tree)[heavy], y[heavy])[0, 1]) > 0.8


def test_values_stay_apart_where_ranks_outnumber_the_keys():
    X = np.random.default_rng(0).permutation(150_000)[:, None].astype(float)
    y = np.isin(X[:, 0], [5, 77_001, 77_003, 149_998]).astype(int)
    grower = grower_for(X)
    tree = grower.grow(np.arange(len(X)), y, Rules(1, refine=False), seed=0)
    assert (np.diff(tree.entry_start) == 1).all()
    np.testing.assert_array_equal(tree.entry_class[grower.leaves(tree)], y)
    np.testing.assert_array_equal(Predictor(tree, 2).apply(X)[0], grower.leaves(tree))


def test_a_tree_keeps_to_its_subspace():
    X = sparse.random(400, 300, density=0.03, format="csr", random_state=0).toarray()
    X[:, :20] += 1
    subspace = np.arange(3, 300, 7)
    rules = Rules(UNLIMITED, n_terms=4, n_thin_tries=UNLIMITED)
    grower, rows = grower_for(X), np.arange(400)
    labelled = sort_by_class(rows, rows % 2, 2, None)
    spaces = [(grower.columns.slots(subspace), rules)]
    tree = grower.grow_bagged(labelled, spaces, [0], np.ones((1, 400)), [0])
    used = np.r_[tree.column[tree.column >= 0], tree.term_column]
    assert len(set(used)) > 20
    assert set(used) <= set(subspace)


def test_codes_rank_levels_by_their_targets_and_hide_a_rows_own():
    rng = np.random.default_rng(0)
    X = np.c_[rng.integers(5, size=2000), np.arange(2000)].astype(float)
    train, means = np.arange(1500), np.array([3.0, -1.0, 0.5, 8.0, -4.0])
    noise, grower = rng.normal(size=1500), grower_for(X, n_levels=[5, 2000])
    grower.recode(train, means[X[train, 0].astype(int)] + noise, seed=0)
    tree = grower.grow(train, (noise > 0).astype(int), Rules(2), seed=0)
    np.testing.assert_array_equal(tree.codes[0, :5].argsort(), means.argsort())

    grower.recode(train, noise, seed=0)
    stump = grower.grow(train, (noise > 0).astype(int), Rules(2, max_depth=1), seed=0)
    assert np.corrcoef(stump.codes[0, 5:1505], noise)[0, 1] > 0.9
    assert stump.gain[0] < 0.01
    both = Predictor(join([tree, stump]), 2).apply(X)
    np.testing.assert_array_equal(both[1, 1500:], grower.leaves(stump)[1500:])


@pytest.mark.parametrize(
    ("rows", "labels", "weights"),
    [
        ([], [], None),
        ([0, 9], [0, 1], None),
        ([0, -1], [0, 1], None),
        ([0, 1], [0, 2], None),
        ([0, 1], [0], None),
        ([0, 1], [0, 1], np.array([1.0, 0.0])),
        ([0, 1], [0, 1], np.array([1.0, np.nan])),
    ],
)
def test_what_a_kernel_could_not_take_is_refused(rows, labels, weights):
    grower = grower_for(np.arange(9.0)[:, None])
    with pytest.raises(ValueError, match=r"rows|label|weights"):
        grower.grow(np.array(rows, int), np.array(labels, int), Rules(1), 0, weights)
