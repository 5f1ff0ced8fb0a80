"""The limits on a tree that scikit-learn has, with its meaning."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

from marginensemble import MarginForestClassifier
from marginensemble._trees.styles import STYLES
from tests.trees.test_grower import bag_weights, exact, forest


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize(
    "limits",
    [
        {"max_leaf_nodes": 2},
        {"max_leaf_nodes": 11},
        {"max_leaf_nodes": 9, "max_depth": 4},
        {"min_impurity_decrease": 0.008},
        {"min_impurity_decrease": 2.0},
        {"min_weight_fraction_leaf": 0.08},
        {"ccp_alpha": 0.009},
        {"ccp_alpha": 0.006, "max_leaf_nodes": 12, "min_impurity_decrease": 0.004},
        {"monotonic_cst": [1, -1, 0, 1], "max_depth": 3},
    ],
    ids=str,
)
def test_a_limited_tree_equals_scikit_learns(criterion, limits):
    # Random weights and leaves of ten rows rule out ties between splits.
    rng = np.random.default_rng(1)
    X, unseen = rng.integers(40, size=(400, 4)), 40 * rng.random((400, 4))
    y = (X[:, 0] + X[:, 2] + np.abs(X[:, 1] - 20) + rng.integers(50, size=400)) // 38
    y, weights = y > 1 if "monotonic_cst" in limits else y, rng.random(400)
    settings = {"criterion": criterion, "min_samples_leaf": 10} | limits
    model = exact(**settings).fit(X, y, weights)
    for member, counts in zip(model.estimators_, bag_weights(model, 400), strict=True):
        twin = DecisionTreeClassifier(**settings).fit(X, y, counts * weights)
        np.testing.assert_allclose(
            member.predict_proba(unseen), twin.predict_proba(unseen)
        )
        np.testing.assert_allclose(
            member.feature_importances_, twin.feature_importances_, atol=1e-5
        )


@pytest.mark.parametrize("style", STYLES)
def test_the_limits_hold_in_every_style(style):
    X, y = make_classification(6000, 6, flip_y=0.2, random_state=0)
    X[:, 5], weights = X[:, 5].round().clip(-2, 2), np.exp(X[:, 0])
    settings = {"styles": [style], "categorical_features": [5]}

    model = forest(max_leaf_nodes=13, **settings).fit(X, y)
    assert [len(set(leaves)) for leaves in model.apply(X).T] == [13] * 5
    assert model.score(X, y) > 0.8

    model = forest(min_impurity_decrease=0.0005, **settings).fit(X, y)
    assert 0.0005 <= model._model.committee.trees.gain.min() < 0.001

    model = forest(min_weight_fraction_leaf=0.03, **settings).fit(X, y, weights)
    for leaves, counts in zip(model.apply(X).T, bag_weights(model, 6000), strict=True):
        shares = np.bincount(leaves, counts * weights) / (counts @ weights)
        assert 0.03 <= shares[shares > 0].min() < 0.04


@pytest.mark.parametrize("voting", ["soft", "hard"])
@pytest.mark.parametrize("zeros", [0, 0.96])
def test_the_probability_is_monotonic_in_constrained_columns(voting, zeros):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 80 if zeros else 6))
    X[:, 1:] *= rng.random(X[:, 1:].shape) >= zeros
    y = X[:, 0] - 3 * X[:, 1] + np.sin(4 * X[:, 0]) + X[:, 2] > rng.normal(size=3000)
    X[rng.random(X.shape) < 0.01] = np.nan
    trends = np.zeros(X.shape[1], int)
    trends[:2] = 1, -1
    model = MarginForestClassifier(
        15, monotonic_cst=trends, voting=voting, random_state=0
    )
    model.fit(sparse.csr_array(X) if zeros else X, y)
    assert not {0, 1} & set(model._model.committee.trees.term_column)
    change = 0
    for column in (0, 1):
        probes = np.repeat(X[:100], 60, axis=0)
        probes[:, column] = np.tile(np.linspace(-3, 3, 60), 100)
        steps = np.diff(model.predict_proba(probes)[:, 1].reshape(100, 60))
        assert (trends[column] * steps).min() > -1e-12
        change += np.abs(steps).sum(axis=1).mean()
    assert change > 0.7


@pytest.mark.parametrize(
    ("parameters", "n_classes", "message"),
    [
        ({"monotonic_cst": [1, 0]}, 3, "multiclass"),
        ({"monotonic_cst": [1]}, 2, "has shape 1"),
        ({"monotonic_cst": [1, 0.5]}, 2, "-1, 0 or 1"),
        ({"monotonic_cst": [0, 1], "categorical_features": [1]}, 2, "categories"),
        ({"max_leaf_nodes": 1}, 2, "max_leaf_nodes"),
        ({"min_weight_fraction_leaf": 0.6}, 2, "min_weight_fraction_leaf"),
        ({"min_impurity_decrease": -1}, 2, "min_impurity_decrease"),
        ({"ccp_alpha": np.nan}, 2, "ccp_alpha"),
    ],
)
def test_a_limit_that_cannot_hold_is_refused(parameters, n_classes, message):
    X = np.arange(60).reshape(30, 2) % 7
    with pytest.raises(ValueError, match=message):
        forest(**parameters).fit(X, np.arange(30) % n_classes)
