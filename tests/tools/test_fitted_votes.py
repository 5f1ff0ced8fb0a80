"""Margins, expected errors and importances read from fitted ensembles."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import (
    BaggingClassifier,
    ExtraTreesClassifier,
    RandomForestClassifier,
)
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression

from marginensemble import (
    MarginForestClassifier,
    MarginSubspaceClassifier,
    margins,
    theory,
)

SMALL = {"n_estimators": 9, "random_state": 0}
OURS = SMALL | {"n_subspaces": 5, "n_pilot_estimators": 4}
TREES = {
    "forest": RandomForestClassifier(**SMALL),
    "shallow": RandomForestClassifier(max_depth=2, class_weight="balanced", **SMALL),
    "extra": ExtraTreesClassifier(bootstrap=True, **SMALL),
    "bagger": BaggingClassifier(max_features=4, bootstrap_features=True, **SMALL),
    "subspace": MarginSubspaceClassifier(**OURS),
    "margin_forest": MarginForestClassifier(**OURS),
}
OTHERS = {
    "linear_bagger": BaggingClassifier(LogisticRegression(), max_features=3, **SMALL),
    "linear_subspace": MarginSubspaceClassifier(estimator=LogisticRegression(), **OURS),
}


def each(models):
    return pytest.mark.parametrize("model", models.values(), ids=models)


def table(n_rows=120, n_columns=6, n_classes=3):
    return make_classification(
        n_rows, n_columns, n_informative=3, n_classes=n_classes, random_state=0
    )


def slow_counts(model, X, oob):
    """Ask each member in turn. The labels must be 0, 1, ..."""
    X = X.toarray() if sparse.issparse(X) else X
    counts = np.zeros((len(X), len(model.classes_)), dtype=int)
    features = getattr(model, "estimators_features_", [slice(None)] * 9)
    for member, columns, bag in zip(
        model.estimators_, features, model.estimators_samples_, strict=True
    ):
        rows = np.setdiff1d(np.arange(len(X)), bag if oob else [])
        counts[rows, member.predict(X[rows][:, columns]).astype(int)] += 1
    return counts


@each(TREES | OTHERS)
def test_margins_and_curves_come_from_the_members_hard_votes(model):
    X, y = table()
    model = clone(model).fit(X, y)
    everyone, outside = slow_counts(model, X, False), slow_counts(model, X, True)
    found = margins.ensemble_margins(model, X, y)
    assert_allclose(found, margins.vote_margins(everyone, y))
    assert_allclose(margins.oob_margins(model, X, y), margins.vote_margins(outside, y))
    for oob, counts in ((False, everyone), (True, outside)):
        curve = theory.expected_error_curve(model, X, y, [1, 3], oob=oob)
        assert_allclose(curve.error, theory.expected_error(counts, y, [1, 3]).error)


def test_oob_margins_agree_with_scikit_learns_own_out_of_bag_votes():
    X, y = table(70_000, 5)  # more rows than one batch
    X, y = X.round(), (X.round()[:, 0] > X.round()[:, 1]).astype(int)
    forest = RandomForestClassifier(12, max_samples=300, oob_score=True, random_state=0)
    expected = margins.vote_margins(forest.fit(X, y).oob_decision_function_, y)
    assert expected.min() < 0.5
    assert_allclose(margins.oob_margins(forest, X, y), expected, atol=1e-12)


@each(TREES)
def test_frames_with_missing_values_and_text_labels_work(model):
    X, y = table()
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    expected = margins.oob_margins(clone(model).fit(X, y), X, y)
    frame, names = pd.DataFrame(X).add_prefix("x"), pd.Series(y).map("class {}".format)
    found = margins.oob_margins(clone(model).fit(frame, names), frame, names)
    assert_array_equal(found, expected)


@each(TREES)
def test_other_rows_than_the_training_rows_are_refused(model):
    X, y = table()
    model = clone(model).fit(X, y)
    for rows in ((X[::-1], y[::-1]), (X[:80], y[:80]), (X + 0.5, y), (X, (y + 1) % 3)):
        with pytest.raises(ValueError, match="not the rows"):
            margins.oob_margins(model, *rows)


def test_a_bagger_of_other_members_knows_the_number_of_its_rows():
    X, y = table()
    model = clone(OTHERS["linear_bagger"]).fit(X[:90], y[:90])
    for n_rows in (60, 120):
        with pytest.raises(ValueError, match="not the rows"):
            margins.oob_margins(model, X[:n_rows], y[:n_rows])


def test_a_bagger_fitted_with_metadata_routing_is_read_too():
    X, y = table()
    y[y == 2], y[0] = 0, 2
    y = (y + 1) % 3  # the first class is missing from some bags
    with config_context(enable_metadata_routing=True):
        model = BaggingClassifier(**SMALL).fit(X, y)
    expected = margins.vote_margins(slow_counts(model, X, True), y)
    assert_allclose(margins.oob_margins(model, X, y), expected)


def test_rows_of_weight_zero_do_not_hide_the_training_rows():
    X, y = table()
    model = clone(TREES["forest"]).fit(X, y, sample_weight=np.arange(120) % 3)
    expected = margins.vote_margins(slow_counts(model, X, True), y)
    assert_allclose(margins.oob_margins(model, X, y), expected)


def test_unsuitable_models_and_labels_are_refused():
    X, y = table()
    with pytest.raises(TypeError, match="got LogisticRegression"):
        margins.oob_margins(LogisticRegression().fit(X, y), X, y)
    for unfitted in (RandomForestClassifier(), MarginForestClassifier()):
        with pytest.raises(NotFittedError):
            margins.oob_margins(unfitted, X, y)
    with pytest.raises(ValueError, match="Multi-output"):
        margins.oob_margins(clone(TREES["forest"]).fit(X, np.c_[y, y]), X, y)
    model = ExtraTreesClassifier(**SMALL).fit(X, y)
    with pytest.raises(ValueError, match="bootstrap=True"):
        margins.oob_margins(model, X, y)
    with pytest.raises(ValueError, match="not seen at fit"):
        margins.ensemble_margins(model, X, y + 1)
    with pytest.raises(ValueError, match="infinity"):
        margins.ensemble_margins(model, X * np.inf, y)
    grown = BaggingClassifier(warm_start=True, **SMALL).fit(X, y)
    with pytest.raises(ValueError, match="warm_start"):
        margins.oob_margins(grown.set_params(n_estimators=12).fit(X, y), X, y)


def test_the_out_of_bag_curve_predicts_the_error_of_smaller_forests():
    X, y = table(12_000, 8)
    forest = RandomForestClassifier(60, random_state=0).fit(X[:3000], y[:3000])
    curve = theory.expected_error_curve(forest, X[:3000], y[:3000], [1, 3, 15])
    votes = np.array([tree.predict_proba(X[3000:]) for tree in forest])
    measured = [
        np.mean(votes.reshape(-1, k, 9000, 3).sum(axis=1).argmax(axis=2) != y[3000:])
        for k in curve.k
    ]
    assert measured[0] > measured[2] + 0.05
    assert_allclose(curve.error, measured, atol=0.015)


@pytest.mark.parametrize("layout", ["narrow", "wide", "sparse"])
@each(TREES | OTHERS)
def test_importance_equals_shuffling_each_column_in_turn(model, layout):
    X, y = table(30, {"narrow": 6, "wide": 130, "sparse": 12}[layout])
    X[np.abs(X) < 0.7] = 0
    given = sparse.csr_matrix(X) if layout == "sparse" else X.copy()
    model = clone(model).fit(given, y)
    result = margins.oob_permutation_importance(
        model, given, y, n_repeats=7, random_state=0
    )
    before = margins.vote_margins(slow_counts(model, X, True), y)
    rows = np.flatnonzero(~np.isnan(before))
    rng = np.random.RandomState(0)
    orders = [rng.permutation(len(rows)) for _ in range(7)]
    checked = np.argsort(-np.abs(result.importances_mean))[[0, 1, 2, 3, 4, -1]]
    for column, repeat in zip(checked, [0, 6, 4, 1, 5, 2], strict=True):
        shuffled = X.copy()
        shuffled[rows, column] = X[rows[orders[repeat]], column]
        after = margins.vote_margins(slow_counts(model, shuffled, True), y)
        expected = np.nanmean(before - after)
        assert_allclose(result.importances[column, repeat], expected, atol=1e-12)
    assert result.importances_mean[checked[0]] != 0
    assert_array_equal(given.toarray() if layout == "sparse" else given, X)


@pytest.mark.parametrize("name", ["forest", "subspace", "margin_forest"])
def test_noise_of_many_values_ranks_last_where_impurity_does_not(name):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(2, size=(2000, 3)), columns=["a", "b", "c"])
    y = X.sum(axis=1) + rng.normal(size=2000) > 1.5
    X["noise"] = rng.permutation(2000)
    model = clone(TREES[name]).set_params(n_estimators=31)
    if name != "forest":  # left to itself, the program would avoid the noise
        model.set_params(subspaces=[list(X)] * 2)
    model.fit(X, y)
    result = margins.oob_permutation_importance(
        model, X, y, max_samples=1500, random_state=0
    )
    assert result.importances.shape == (4, 5)
    assert result.importances_mean.argmin() == 3
    assert abs(result.importances_mean[3]) < result.importances_mean[:3].min() / 3
    assert model.feature_importances_.argmin() != 3


def test_a_categorical_column_has_one_importance():
    rng = np.random.default_rng(0)
    level = rng.integers(12, size=600)
    X = pd.DataFrame({"noise": rng.random(600), "town": [f"t{i}" for i in level]})
    model = MarginForestClassifier(**OURS).fit(X, level % 2)
    result = margins.oob_permutation_importance(model, X, level % 2, random_state=0)
    assert_allclose(result.importances_mean, [0, 1], atol=0.2)
