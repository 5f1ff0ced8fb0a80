"""MarginForestClassifier's trees, against exhaustive search and scikit-learn."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from marginensemble import MarginForestClassifier
from marginensemble._trees.layout import PROJECTION
from marginensemble._trees.styles import STYLES
from tests.trees.twins import impurity, leaf_of, least_impurity, probabilities_of


def forest(**parameters):
    """A forest on all columns, with next to no pilot."""
    defaults = {"n_estimators": 5, "n_subspaces": 1, "n_pilot_estimators": 1}
    return MarginForestClassifier(**defaults | {"random_state": 0} | parameters)


def exact(**parameters):
    return forest(styles=["greedy"], max_features=None, **parameters)


def bag_weights(model, n_rows):
    return [np.bincount(bag, minlength=n_rows) for bag in model.estimators_samples_]


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("min_leaf", [1, 3, 25])
@pytest.mark.parametrize("zeros", [0, 0.96])
def test_a_stump_is_as_pure_as_exhaustive_search_finds(
    criterion, n_classes, min_leaf, zeros
):
    rng = np.random.default_rng(n_classes + min_leaf)
    X = rng.integers(-20, 20, size=(300, 5)).astype(float)
    X[:, :3][rng.random((300, 3)) < 0.15] = np.nan
    X[:, 1:][rng.random((300, 4)) < zeros] = 0
    y, weights = rng.integers(n_classes, size=300), rng.exponential(size=300)
    model = exact(max_depth=1, criterion=criterion, min_samples_leaf=min_leaf)
    trees = model.fit(X, y, weights)._model.committee.trees
    for tree, counts in enumerate(bag_weights(model, 300)):
        bag = counts > 0
        table, labels, mass = X[bag], y[bag], (counts * weights)[bag]
        leaves = np.array([leaf_of(trees, tree, row) for row in table])
        sides = (leaves == leaf for leaf in set(leaves))
        found = sum(impurity(labels[side], mass[side], criterion) for side in sides)
        assert found == pytest.approx(
            least_impurity(table, labels, mass, criterion, min_leaf)
        )


@pytest.mark.parametrize("criterion", ["gini", "log_loss"])
def test_a_tree_equals_scikit_learns_where_random_weights_rule_out_ties(criterion):
    # Few enough rows that no node is sampled, and values for the buckets to be exact.
    rng = np.random.default_rng(0)
    X, unseen = rng.integers(40, size=(290, 4)), 40 * rng.random((290, 4))
    y, weights = (X[:, 0] + X[:, 1] + rng.integers(30, size=290)) // 40, rng.random(290)
    settings = {"criterion": criterion, "max_depth": 4, "min_samples_leaf": 10}
    model = exact(**settings).fit(X, y, weights)
    importances = np.zeros(4)
    for member, counts in zip(model.estimators_, bag_weights(model, 290), strict=True):
        twin = DecisionTreeClassifier(**settings).fit(X, y, counts * weights)
        assert twin.get_n_leaves() > 8
        np.testing.assert_allclose(
            member.predict_proba(unseen), twin.predict_proba(unseen)
        )
        importances += twin.feature_importances_ / 5
    np.testing.assert_allclose(model.feature_importances_, importances, atol=1e-6)


@pytest.mark.parametrize("style", STYLES)
def test_prediction_equals_a_row_by_row_walk_and_finds_the_leaves_that_grew(style):
    rng = np.random.default_rng(0)
    X, y = make_classification(3000, 6, n_informative=4, n_classes=3, random_state=0)
    X[:, 5] = np.digitize(X[:, 5], [-1, 0, 1])
    X[rng.random(X.shape) < 0.1] = np.nan
    model = forest(styles=[style], n_estimators=2, categorical_features=[5]).fit(X, y)
    trees, encoded = model._model.committee.trees, model._model.schema.encode(X)
    assert (np.diff(trees.term_start).max() > 1) == ("oblique" in style)
    assert (trees.column == PROJECTION).any()
    walked, filled = np.zeros((len(X), 3)), np.zeros((len(trees.entry_start) - 1, 3))
    for tree, counts in enumerate(bag_weights(model, len(X))):
        leaves = np.array([leaf_of(trees, tree, row) for row in encoded])
        walked += [probabilities_of(trees, leaf, 3) / 2 for leaf in leaves]
        np.add.at(filled, (leaves, y), counts)
    np.testing.assert_allclose(model.predict_shares(X), walked)
    np.testing.assert_array_equal(filled[filled > 0], trees.entry_weight)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    ("settings", "fewest_rows", "most_leaves"),
    [
        ({"max_depth": 3}, 1, 8),
        ({"min_samples_leaf": 40}, 40, 50),
        ({"min_samples_leaf": 0.05}, 100, 20),
        ({"min_samples_split": 0.9}, 1, 1),
    ],
)
def test_limits_on_growth_hold_in_every_style(
    style, settings, fewest_rows, most_leaves
):
    X, y = make_classification(2000, 6, flip_y=0.3, random_state=0)
    model = forest(styles=[style], n_estimators=2, **settings).fit(X, y)
    for tree, bag in enumerate(model.estimators_samples_):
        leaves = [
            leaf_of(model._model.committee.trees, tree, row)
            for row in X[np.unique(bag)]
        ]
        sizes = np.unique(leaves, return_counts=True)[1]
        assert sizes.min() >= fewest_rows
        assert most_leaves / 4 <= len(sizes) <= most_leaves


@pytest.mark.parametrize(
    ("max_features", "share"),
    [(None, 1), (1, 1 / 16), (0.5, 1 / 2), ("sqrt", 1 / 4), ("log2", 1 / 4)],
)
def test_max_features_sets_how_often_the_useful_column_is_tried(max_features, share):
    X = np.random.default_rng(0).normal(size=(60, 16))
    model = forest(
        styles=["greedy"], n_estimators=1000, max_depth=1, max_features=max_features
    )
    roots = model.fit(X, X[:, 7] > 0)._model.committee.trees.column
    assert np.mean(roots == 7) == pytest.approx(share, abs=0.05)


def test_shallow_trees_rank_and_calibrate_no_worse_than_a_random_forests():
    X, X_test, y, y_test = train_test_split(
        *load_digits(return_X_y=True), random_state=0
    )
    ours, theirs = (
        kind(max_depth=3, random_state=0).fit(X, y).predict_proba(X_test)
        for kind in (MarginForestClassifier, RandomForestClassifier)
    )
    assert log_loss(y_test, ours) < log_loss(y_test, theirs)
    ours, theirs = (roc_auc_score(y_test, p, multi_class="ovr") for p in (ours, theirs))
    assert ours > theirs


@pytest.mark.parametrize("style", ["coarse", "greedy"])
def test_a_flag_too_rare_for_a_nodes_sample_still_beats_noise(style):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30_000, 6)), rng.integers(2, size=30_000)
    X[:, 4] = np.arange(30_000) < 90
    model = forest(styles=[style], max_features=None, max_depth=1).fit(
        X, y | (X[:, 4] > 0)
    )
    assert set(model._model.committee.trees.column) == {4}


def test_a_stump_finds_a_rare_tail_exactly():
    x = np.random.default_rng(0).permutation(100_000)[:, None]
    model = exact(max_depth=1).fit(x, x[:, 0] >= 99_980)
    np.testing.assert_allclose(model._model.committee.trees.threshold, 99_979.5, atol=3)


@pytest.mark.parametrize("styles", [None, ["coarse"], ["greedy"], ["oblique"]])
def test_a_narrow_range_is_found(styles):
    X = np.random.default_rng(0).random((50_000, 2))
    model = MarginForestClassifier(15, styles=styles, random_state=0)
    model.fit(X, np.abs(X[:, 0] - 0.4) < 0.001)
    probes = np.c_[
        np.repeat([0.398, 0.4, 0.402], 20), np.tile(np.linspace(0, 1, 20), 3)
    ]
    assert np.mean(model.predict(probes) == (probes[:, 0] == 0.4)) > 0.95


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    "values",
    [
        np.r_[-1e30, 1 + np.arange(198) * 1e-6, 1e30],
        np.r_[1 + np.arange(150) * 1e-6, np.full(50, 1.7e308)],
        1 + np.arange(200) * np.finfo(float).eps,
        np.arange(200) * 5e-324,
    ],
    ids=["outliers", "many outliers", "adjacent", "subnormal"],
)
def test_extreme_values_stay_apart(style, values):
    y = np.arange(200) >= 100
    model = forest(styles=[style], n_estimators=25).fit(values[:, None], y)
    assert model.score(values[:, None], y) >= 0.99


@pytest.mark.parametrize("style", ["oblique", "wide_oblique"])
def test_oblique_styles_find_a_diagonal_among_constant_and_collinear_columns(style):
    a, b = np.random.default_rng(0).normal(size=(2, 1200))
    X, y = np.c_[a, b, 2 * a, a - b, np.ones(1200), np.zeros(1200)], a + b > 0
    scores = [
        forest(styles=[name], n_estimators=15)
        .fit(X[:200], y[:200])
        .score(X[200:], y[200:])
        for name in (style, "coarse")
    ]
    assert scores[0] > max(0.96, scores[1])


@pytest.mark.parametrize("style", STYLES)
def test_no_label_outside_a_bag_shapes_its_tree(style):
    rng = np.random.default_rng(0)
    X = np.c_[
        rng.normal(size=(300, 2)), rng.integers(60, size=300), rng.integers(4, size=300)
    ]
    y = rng.integers(3, size=300)
    model = forest(styles=[style], n_estimators=1, categorical_features=[2, 3])
    before = model.fit(X, y).predict_shares(X)
    in_bag = np.isin(np.arange(300), model.estimators_samples_[0])
    after = model.fit(X, np.where(in_bag, y, (y + 1) % 3)).predict_shares(X)
    np.testing.assert_array_equal(before, after)


@pytest.mark.parametrize("style", STYLES)
def test_the_dense_and_sparse_forms_of_a_wide_table_give_the_same_trees(style):
    X = sparse.random(280, 300, density=0.02, format="csr", random_state=0)
    X.data -= 0.3
    X.data[::17] = np.nan
    y = np.nan_to_num(X[:, :60].toarray(), nan=1).sum(axis=1) > 0
    model = forest(styles=[style])
    expected = model.fit(X, y).predict_proba(X)
    assert model.score(X, y) > 0.7
    np.testing.assert_array_equal(model.fit(X.toarray(), y).predict_proba(X), expected)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("styles", ["bushy"]),
        ("styles", []),
        ("criterion", "mse"),
        ("max_depth", 0),
        ("min_samples_split", 1),
        ("min_samples_leaf", 0),
        ("max_features", "auto"),
        ("max_features", 1.5),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        forest(**{name: value}).fit([[0], [1]], [0, 1])
