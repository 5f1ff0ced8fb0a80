"""Weights, rare classes, groups and the out-of-bag score, in both estimators."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import average_precision_score, recall_score

X40 = np.arange(40)[:, None]
Y40 = np.repeat([0, 1], 20)


def rare_problem(n_rows, share, shift, seed):
    """Make rows of which the last few are positive, shifted in two of four columns."""
    X = np.random.default_rng(seed).normal(size=(n_rows, 4))
    y = np.arange(n_rows) >= n_rows - round(share * n_rows)
    X[y, :2] += shift
    return X, y


def recall_and_precision(model, n_rows, share):
    """Fit on a rare problem, and score on a new one with 200 positives."""
    model.fit(*rare_problem(n_rows, share, 2, seed=0))
    X, y = rare_problem(round(200 / share), share, 2, seed=1)
    scores = model.predict_proba(X)[:, 1]
    return recall_score(y, scores > 0.5), average_precision_score(y, scores)


@cache
def random_forest_scores(n_rows, share, **options):
    forest = RandomForestClassifier(random_state=0, **options)
    return recall_and_precision(forest, n_rows, share)


def in_bag(model, n_rows):
    return np.array([np.isin(range(n_rows), bag) for bag in model.estimators_samples_])


@pytest.mark.parametrize("weight", [1, 1 / 40, 1e-300, 1e307])
def test_equal_weights_give_the_unweighted_model(make, weight):
    X, y = rare_problem(40, 0.5, 1, seed=0)
    plain, model = make().fit(X, y), make().fit(X, y, np.full(40, weight))
    assert_array_equal(model.predict_proba(X), plain.predict_proba(X))
    assert_array_equal(model.subspace_weights_, plain.subspace_weights_)
    assert model.oob_score_ == plain.oob_score_


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_rows_of_zero_weight_have_no_effect(make, class_weight):
    rng = np.random.default_rng(0)
    numbers, y = rare_problem(150, 0.3, 1, seed=0)
    X = pd.DataFrame(numbers, columns=list("abcd"))
    X["level"] = pd.Categorical(rng.integers(40, size=150))
    weights = rng.integers(3, size=150)
    keep = weights > 0
    X.loc[~keep, "a"] = 1e12
    model = make(class_weight=class_weight).fit(X, y, weights)
    alone = make(class_weight=class_weight).fit(X[keep], y[keep], weights[keep])
    assert_array_equal(model.predict_proba(X), alone.predict_proba(X))
    assert_array_equal(model.subspace_weights_, alone.subspace_weights_)
    assert model.oob_score_ == alone.oob_score_
    assert_array_equal(model.oob_margins_[keep], alone.oob_margins_)
    assert not in_bag(model, 150)[:, ~keep].any()


def test_a_class_with_no_weight_keeps_its_column(make):
    y = np.repeat([0, 1, 2], [15, 10, 15])
    model = make(class_weight="balanced").fit(X40, y, y != 1)
    assert_array_equal(model.predict_shares(X40)[:, 1], 0)
    assert model.predict([[0], [39]]).tolist() == [0, 2]


@pytest.mark.parametrize("weights", [[1e9] + [1] * 39, [1] + [0] * 38 + [1]])
def test_lopsided_weights_leave_no_bag_empty(make, weights):
    model = make(n_estimators=41).fit(X40, Y40, weights)
    assert min(map(len, model.estimators_samples_)) > 0
    assert model.predict([[0], [39]]).tolist() == [0, 1]


@pytest.mark.parametrize("heavy", ["no", "yes"])
def test_the_heavier_label_wins_where_rows_conflict(make, heavy):
    X, y = np.zeros((200, 1)), np.array(["no", "yes"] * 100)
    by_row = make().fit(X, y, np.where(y == heavy, 9, 1))
    by_class = make(class_weight={heavy: 9}).fit(X, y)
    assert by_row.predict(X[:1]) == by_class.predict(X[:1]) == heavy


def test_sample_weights_reach_the_subspace_weights(make):
    rng = np.random.default_rng(0)
    X = rng.choice([-1.0, 1.0], size=(400, 2))
    half = np.arange(400) % 2
    y = X[np.arange(400), half] > 0  # each column explains one half of the rows
    for column in (0, 1):
        model = make(subspaces=[[0], [1]]).fit(X, y, np.where(half == column, 20, 1))
        on_column = [subspace[0] == column for subspace in model.subspaces_]
        assert model.subspace_weights_[on_column].sum() > 0.5


def test_the_out_of_bag_score_is_the_weighted_accuracy_of_its_decisions(make):
    X, y = rare_problem(200, 0.5, 1, seed=0)
    weights = np.random.default_rng(0).exponential(size=200)
    model = make(n_estimators=2).fit(X, y, weights)  # too few to correct the score
    voted = ~np.isnan(model.oob_margins_)
    right = model.oob_decision_function_[voted].argmax(axis=1) == y[voted]
    weights = weights[voted]
    assert_allclose(model.oob_score_, np.average(right, weights=weights))
    assert abs(model.oob_score_ - right.mean()) > 1e-3


@pytest.mark.parametrize(
    ("share", "n_rows", "class_weight"),
    [(0.03, 3000, "balanced"), (0.003, 15_000, "balanced_subsample")],
)
def test_balancing_matches_a_random_forests_recall_and_ranking(
    make, share, n_rows, class_weight
):
    model = make.func(class_weight=class_weight, random_state=0)
    recall, precision = recall_and_precision(model, n_rows, share)
    theirs = random_forest_scores(n_rows, share, class_weight=class_weight)
    assert recall > theirs[0] > 0.1
    assert precision > theirs[1] - 0.03
    assert np.isfinite(model.oob_margins_).all()


def test_a_capped_pilot_finds_the_columns_of_a_one_in_a_thousand_class(make):
    X, y = rare_problem(200_000, 0.001, 8, seed=0)
    model = make(n_estimators=3, subspaces=[[2], [0], [3]], max_pilot_samples=300)
    model.fit(X.round(1), y)
    informative = [subspace[0] == 0 for subspace in model.subspaces_]
    assert model.subspace_weights_[informative].sum() > 0.5


def test_a_rare_class_is_ranked_as_well_as_by_a_random_forest(make):
    # With 20 positives one draw says little, so this is a mean over three.
    X, y = rare_problem(60_000, 0.001, 2, seed=9)
    precisions = [
        average_precision_score(y, model.fit(*train).predict_proba(X)[:, 1])
        for train in (rare_problem(20_000, 0.001, 2, seed) for seed in range(3))
        for model in (make.func(random_state=0), RandomForestClassifier(random_state=0))
    ]
    ours, theirs = np.reshape(precisions, (3, 2)).mean(axis=0)
    assert theirs > 0.05  # chance is 0.001
    assert ours > theirs - 0.02


def test_rows_never_out_of_bag_have_no_margin_and_no_part_in_the_score(make):
    X, y = rare_problem(100, 0.5, 1, seed=0)
    model = make(n_estimators=2, n_pilot_estimators=1).fit(X, y)
    never = in_bag(model, 100).all(axis=0)
    assert 0 < never.sum() < 100
    assert_array_equal(np.isnan(model.oob_margins_), never)
    assert np.isnan(model.oob_decision_function_[never]).all()
    right = model.oob_decision_function_[~never].argmax(axis=1) == y[~never]
    assert_allclose(model.oob_score_, right.mean())
    assert_allclose(model.subspace_weights_.sum(), 1)


@pytest.mark.parametrize(
    "options",
    [{}, {"max_pilot_samples": 300}, {"max_samples": 0.8}, {"class_weight": {0: 1.5}}],
    ids=str,
)
def test_groups_are_left_out_whole(make, options):
    scores = []
    for rng in np.random.default_rng(0).spawn(4):  # one score varies by 0.05
        groups = rng.permutation(np.repeat(np.arange(200), 5))
        X, y = rng.normal(size=(200, 5))[groups], rng.integers(2, size=200)[groups]
        model = make(**options).fit(X, y, groups=[f"patient {g}" for g in groups])
        scores.append(model.oob_score_)
    assert abs(np.mean(scores) - 0.5) < 0.08
    assert make(**options).fit(X, y).oob_score_ > 0.75
    if "class_weight" not in options:
        for bag in in_bag(model, 1000):
            assert not set(groups[bag]) & set(groups[~bag])


def test_duplicate_rows_are_not_grouped_unasked(make):
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (25, 1))
    assert make().fit(X, X[:, 0] ^ X[:, 1]).oob_score_ > 0.95


def test_the_out_of_bag_score_of_pure_noise_is_chance(make):
    rng = np.random.default_rng(0)
    scores = [
        make(n_subspaces=15)
        .fit(rng.normal(size=(200, 500)), rng.permutation(200) % 2)
        .oob_score_
        for _ in range(3)
    ]
    assert abs(np.mean(scores) - 0.5) < 0.06


def test_weights_in_the_same_ratios_give_the_same_model(make):
    X, y = rare_problem(200, 0.5, 1, seed=0)
    weights = np.random.default_rng(0).random(200) + 0.1
    first, second = (
        make().fit(X, y, k * weights).predict_proba(X + 0.1) for k in (1, 3)
    )
    assert_array_equal(first, second)
