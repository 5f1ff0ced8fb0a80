"""shap's explainers on exported trees."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import shap
import sklearn
from numpy.testing import assert_allclose
from packaging.version import Version
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import OrdinalEncoder

from marginensemble import (
    MarginForestClassifier,
    MarginSubspaceClassifier,
    export,
    prune,
)

AXIS_ALIGNED = ["coarse", "greedy", "random"]


@pytest.fixture
def make_axis(make):
    styles = {"styles": AXIS_ALIGNED} if make.func is MarginForestClassifier else {}
    return lambda **parameters: make(**styles, **parameters)


def numbers(n_classes=3, missing=0.1):
    X, y = make_classification(
        300, 4, n_informative=4, n_redundant=0, n_classes=n_classes, random_state=0
    )
    X[np.random.default_rng(0).random(X.shape) < missing] = np.nan
    return X, y


def table():
    X, y = numbers(missing=0)
    colour = np.array(["red", "green", "blue"])[np.digitize(X[:, 3], [-1, 1])]
    return pd.DataFrame(X[:, :3], columns=["a", "b", "c"]).assign(colour=colour), y


def assert_adds_up(model, X, background=None, tolerance=1e-10):
    explainer = shap.TreeExplainer(export.to_shap(model), background)
    totals = explainer.shap_values(X).sum(axis=1) + explainer.expected_value
    assert_allclose(totals.reshape(len(X), -1), model.predict_shares(X), atol=tolerance)


@pytest.mark.parametrize("voting", ["hard", "soft"])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_values_add_up_to_predict_shares(make_axis, voting, n_classes):
    X, y = numbers(n_classes)
    assert_adds_up(make_axis(voting=voting).fit(X[:200], y[:200]), X[150:])


@pytest.mark.parametrize(
    ("scale", "shift"), [(1, 0), (1, 1.7e9), (1e30, 0), (1e-30, 0)]
)
def test_values_add_up_on_and_beside_thresholds(make_axis, scale, shift):
    X, y = numbers()
    X = X * scale + shift
    model = make_axis().fit(X, y)
    roots = [
        tree
        for tree in export.to_shap(model)["trees"]
        if tree["thresholds"][0] < np.inf
    ]
    rows = X[: len(roots)].copy()
    for row, tree in zip(rows, roots, strict=True):
        row[tree["features"][0]] = tree["thresholds"][0]
    assert_adds_up(model, np.vstack([rows, np.nextafter(rows, np.inf), X[:30]]))


def test_64_bit_integers_add_up_as_floats_with_a_warning(make_axis):
    steps = np.random.default_rng(0).integers(50_000, size=(200, 2))
    X = 2**62 + steps
    model = make_axis().fit(X, steps.sum(axis=1) > 50_000)
    with pytest.warns(UserWarning, match=r"beyond 2\*\*53"):
        assert_adds_up(model, X.astype(np.float64))


def test_values_add_up_against_background_data(make_axis):
    X, y = numbers()
    assert_adds_up(make_axis().fit(X[:200], y[:200]), X[200:], X[:20], tolerance=1e-6)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pruned_and_trivial_models_add_up(make_axis):
    X, y = numbers()
    assert_adds_up(prune(make_axis(voting="soft").fit(X, y), X, y, 4), X[:50])
    assert_adds_up(make_axis().fit(X, 0 * y), X[:5])
    assert_adds_up(make_axis().fit(X[:6], np.arange(6) == 0), X[:50])


def test_values_are_shapley_values_under_the_weights_of_the_bags(make_axis):
    # Older random splitters may count a row with gaps in a leaf that it never reaches.
    X, y = numbers(missing=0.1 * (Version(sklearn.__version__) >= Version("1.9")))
    model = make_axis(n_estimators=3, voting="soft").fit(X, y)
    exported, row = export.to_shap(model), X[0]

    def expectation(tree, node, known, bag):
        """Follow the row on known columns, and the bag's own rows on the others."""
        column = tree["features"][node]
        if column < 0:
            return tree["values"][node]
        left, right = tree["children_left"][node], tree["children_right"][node]
        values = np.append(bag[:, column], row[column])
        goes_left = values <= tree["thresholds"][node]
        goes_left[np.isnan(values)] = tree["children_default"][node] == left
        share = goes_left[-1] if column in known else goes_left[:-1].mean()
        on_left = expectation(tree, left, known, bag[goes_left[:-1]])
        on_right = expectation(tree, right, known, bag[~goes_left[:-1]])
        return share * on_left + (1 - share) * on_right

    expected, orders = np.zeros((4, 3)), list(permutations(range(4)))
    for tree, bag in zip(exported["trees"], model.estimators_samples_, strict=True):
        for order in orders:
            worths = [expectation(tree, 0, order[:k], X[bag]) for k in range(5)]
            expected[list(order)] += np.diff(worths, axis=0) / len(orders)
    assert np.abs(expected).max() > 0.01
    assert_allclose(shap.TreeExplainer(exported).shap_values(row), expected, atol=1e-10)


@pytest.mark.parametrize("n_background", [0, 20])
def test_the_pieces_of_a_tree_have_its_values(make_axis, monkeypatch, n_background):
    X, y = numbers()
    model = make_axis(n_estimators=3, voting="soft").fit(X, y)

    def explained():
        exported = export.to_shap(model)
        explainer = shap.TreeExplainer(exported, X[:20] if n_background else None)
        sizes = [len(tree["features"]) for tree in exported["trees"]]
        return max(sizes), explainer.shap_values(X[:40]), explainer.expected_value

    size, values, base = explained()
    monkeypatch.setattr("marginensemble.export._shap_pieces.MAX_NODES", 63)
    piece_size, piece_values, piece_base = explained()
    assert piece_size <= 63 < size
    assert_allclose(piece_values, values, atol=1e-6 if n_background else 1e-12)
    assert_allclose(piece_base, base, atol=1e-12)
    monkeypatch.setattr("marginensemble.export._shap_pieces.MAX_NODES", 9)
    with pytest.raises(ValueError, match=r"deep.*max_depth"):
        export.to_shap(model)


def test_a_tree_with_more_nodes_than_shap_can_number_adds_up():
    rng = np.random.default_rng(1)
    X, y = rng.integers(500, size=(40_000, 3)), rng.integers(8, size=40_000)
    model = MarginForestClassifier(1, styles="random", n_subspaces=1, random_state=0)
    exported = export.to_shap(model.fit(X, y))
    # A failure here is kinder than the crash that would follow.
    assert len(exported["trees"]) > 1
    assert all(len(tree["features"]) < 2**15 for tree in exported["trees"])
    assert_adds_up(model, X[:10].astype(float), X[10:20].astype(float), tolerance=1e-6)


def test_oblique_splits_are_refused_with_both_remedies():
    model = MarginForestClassifier(5, styles="oblique").fit(*numbers())
    with pytest.raises(ValueError, match=r"oblique.*styles=.*explain"):
        export.to_shap(model)


def test_categories_and_times_are_refused_by_name(make_axis):
    X, y = table()
    with pytest.raises(ValueError, match=r"colour.*OrdinalEncoder.*explain"):
        export.to_shap(make_axis().fit(X, y))
    with pytest.raises(ValueError, match=r"day.*datetime"):
        export.to_shap(make_axis().fit(pd.DataFrame({"day": y.astype("M8[D]")}), y))


def test_members_that_are_not_trees_are_refused():
    model = MarginSubspaceClassifier(GaussianNB(), 3, n_subspaces=2).fit(*numbers())
    with pytest.raises(ValueError, match=r"decision trees.*explain"):
        export.to_shap(model)


def test_the_first_remedy_is_axis_aligned_trees_on_encoded_columns(make_axis):
    X, y = table()
    encoder = make_column_transformer(
        (OrdinalEncoder(), ["colour"]), remainder="passthrough"
    )
    encoded = encoder.fit_transform(X)
    assert_adds_up(make_axis().fit(encoded, y), encoded[:50])
