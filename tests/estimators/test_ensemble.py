"""MarginEnsembleClassifier as users meet it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.neighbors import KNeighborsClassifier

from marginensemble import MarginEnsembleClassifier

BUILT_IN = ["forest", "boosted", "kernel"]
each_family = pytest.mark.parametrize(
    "family", [*BUILT_IN, LogisticRegression()], ids=[*BUILT_IN, "user's"]
)
X, y = make_classification(600, 6, n_informative=4, n_classes=3, random_state=0)


def fit(families=BUILT_IN, X=X[:300], y=y[:300], *rest, groups=None, **parameters):
    model = MarginEnsembleClassifier(families, random_state=0, **parameters)
    return model.fit(X, y, *rest, groups=groups)


@pytest.fixture(scope="module")
def model():
    return fit()


def test_the_mixture_is_about_as_good_as_its_best_family(model):
    alone = [fit([family]).score(X[300:], y[300:]) for family in BUILT_IN]
    assert model.score(X[300:], y[300:]) > max(alone) - 0.02
    assert min(alone) > 0.7
    assert list(model.family_weights_) == list(model.family_errors_) == BUILT_IN
    assert sum(model.family_weights_.values()) == pytest.approx(1)


def test_the_out_of_bag_attributes_agree(model):
    scores = model.oob_decision_function_
    assert_allclose(scores.sum(axis=1), 1)
    is_right = scores.argmax(axis=1) == y[:300]
    assert model.oob_score_ == pytest.approx(is_right.mean(), abs=0.005)
    assert_array_equal(model.oob_margins_ > 0, is_right)


def test_calibration_is_one_last_temperature(model):
    plain = fit(calibrate=False)
    assert plain.temperature_ == 1
    assert_array_equal(plain.predict_proba(X), model.predict_shares(X))
    powers = (model.predict_shares(X) + 0.01 / 3) ** model.temperature_
    assert_allclose(model.predict_proba(X), powers / powers.sum(axis=1)[:, None])


@each_family
def test_a_row_scores_the_same_alone_as_in_a_batch(family):
    model = fit([family])
    alone = np.vstack([model.predict_proba(row[None]) for row in X[:40]])
    rounding = 0 if isinstance(family, str) else 1e-12
    assert_allclose(alone, model.predict_proba(X)[:40], rtol=rounding)


def test_a_useless_family_is_listed_and_not_kept():
    model = fit(["boosted", DummyClassifier()])
    assert model.family_weights_ == {"boosted": 1, "DummyClassifier": 0}
    assert model.family_errors_["DummyClassifier"] > 0.6
    model.set_params(families=["boosted"])
    assert b"sklearn.dummy" not in pickle.dumps(model)


def test_a_family_that_suits_the_table_gets_most_weight():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 30))
    model = fit(["forest", LogisticRegression()], X, X.sum(axis=1) > 0)
    assert model.family_weights_["LogisticRegression"] > 2 / 3


def test_classifiers_of_one_class_are_numbered():
    model = fit([LogisticRegression(), LogisticRegression(C=0.1)])
    assert list(model.family_weights_) == [f"LogisticRegression-{i}" for i in (1, 2)]


class Recorder(ClassifierMixin, BaseEstimator):
    """Gives the second class to the rows whose first column it saw in fit."""

    def fit(self, X, y):
        self.classes_, self.seen_ = np.unique(y), X[:, 0]
        return self

    def predict(self, X):
        return np.isin(X[:, 0], self.seen_).astype(int)


def test_a_classifier_never_scores_a_group_that_it_saw():
    groups = np.arange(90) // 3
    model = fit([Recorder()], groups[:, None], np.arange(90) % 2, groups=groups)
    assert (model.oob_decision_function_.argmax(axis=1) == 0).all()
    assert (model.predict(groups[:, None]) == 1).all()


@each_family
def test_related_rows_do_not_raise_the_score(family):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(150), 4)
    X = pd.DataFrame(rng.normal(size=(150, 20))[groups]).add_prefix("x")
    X["group"] = [f"g{group}" for group in groups]
    y = rng.integers(2, size=150)[groups]
    assert fit([family], X, y, groups=groups).oob_score_ < 0.62
    assert fit([family], X, y).oob_score_ > 0.7


def test_pure_noise_scores_near_chance():
    rng = np.random.default_rng(0)
    scores = [
        fit(BUILT_IN, rng.normal(size=(200, 100)), rng.integers(2, size=200)).oob_score_
        for _ in range(4)
    ]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.06)


def test_rows_of_no_weight_have_no_effect(model):
    weights = np.repeat([3.0, 0.0], 300)
    weighted = fit(BUILT_IN, X, y, weights)
    assert_array_equal(weighted.predict_proba(X), model.predict_proba(X))
    assert_array_equal(weighted.oob_margins_[:300], model.oob_margins_)
    assert np.isnan(weighted.oob_decision_function_[300:]).all()


@each_family
def test_heavy_rows_outvote_light_ones(family):
    x = np.tile(np.linspace(-1, 1, 100), 4)[:, None]
    is_heavy = np.arange(400) < 100
    y = (x[:, 0] > 0) == is_heavy
    model = fit([family], x, y, np.where(is_heavy, 30, 1), groups=np.arange(400) % 100)
    assert model.score(x[is_heavy], y[is_heavy]) > 0.9
    assert model.oob_score_ > 0.8


@each_family
def test_one_huge_weight_does_not_erase_the_other_rows(family):
    x, y = np.arange(40)[:, None], np.arange(40) >= 20
    assert fit([family], x, y, np.r_[1e12, np.ones(39)]).score(x, y) >= 0.9


@each_family
def test_class_weights_raise_the_recall_of_a_rare_class(family):
    X, y = make_classification(3000, 6, weights=[0.95], class_sep=0.6, random_state=1)
    plain, balanced = (
        recall_score(
            y[800:], fit([family], X[:800], y[:800], class_weight=w).predict(X[800:])
        )
        for w in (None, "balanced")
    )
    assert balanced > plain + 0.05


@pytest.mark.parametrize("families", [BUILT_IN, ["boosted"], ["kernel"]], ids=str)
@pytest.mark.parametrize(
    "y", [[7], [7, 7, 7], [0, 1], [0, 0, 1], [0] * 20 + [1] * 19 + [2]], ids=len
)
@pytest.mark.parametrize("slope", [1, 0], ids=["varying", "constant"])
@pytest.mark.filterwarnings("error")
def test_tiny_tables_give_full_probabilities(families, y, slope):
    X = slope * np.arange(len(y))[:, None]
    model = fit(families, X, y)
    probabilities = model.predict_proba(X)
    assert probabilities.shape == (len(y), len(set(y)))
    assert_allclose(probabilities.sum(axis=1), 1)
    assert sum(model.family_weights_.values()) == pytest.approx(1)
    assert np.isfinite(model.feature_importances_).all()


def test_a_classifier_that_cannot_be_fitted_steps_aside():
    greedy = KNeighborsClassifier(1000)
    with pytest.warns(FitFailedWarning, match="KNeighborsClassifier.*n_neighbors"):
        model = fit(["boosted", greedy])
    assert model.family_weights_ == {"boosted": 1, "KNeighborsClassifier": 0}
    with pytest.raises(ValueError, match="n_neighbors"):
        fit([greedy])


@pytest.mark.parametrize(
    ("families", "message"),
    [
        ([], "non-empty list"),
        (["lightgbm"], "one of 'forest'"),
        ([LogisticRegression], "classifier instance"),
        (["forest", "forest"], "twice"),
        (["kernel", LogisticRegression(C=-1)], "'C' parameter"),
    ],
)
def test_wrong_families_are_refused(families, message):
    with pytest.raises(ValueError, match=message):
        fit(families)


def test_a_large_table_is_scored_in_part_and_without_the_kernel():
    X, y = make_classification(6000, 5, random_state=0)
    model = fit(["boosted", "kernel"], X, y)
    assert model.family_weights_ == {"boosted": 1, "kernel": 0}
    assert np.isnan(model.family_errors_["kernel"])
    unscored = np.isnan(model.oob_margins_)
    assert 0.5 < unscored.mean() < 0.9
    assert_array_equal(np.isnan(model.oob_decision_function_).all(axis=1), unscored)


def test_hundreds_of_classes():
    rng = np.random.default_rng(0)
    y = np.arange(1200) % 200
    X = 5 * rng.normal(size=(200, 8))[y] + rng.normal(size=(1200, 8))
    assert fit(BUILT_IN, X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.95


@pytest.mark.parametrize("density", [0.03, 0.5])
@pytest.mark.parametrize("family", ["boosted", "kernel"])
def test_a_sparse_table_gives_the_model_of_its_dense_form(family, density):
    rng = np.random.default_rng(0)
    dense = rng.random((300, 100)) * (rng.random((300, 100)) < density)
    y = dense[:, :20].sum(axis=1) > dense[:, 20:40].sum(axis=1)
    forms = (dense, sparse.csr_array(dense))
    results = [fit([family], a, y).predict_proba(b) for a in forms for b in forms]
    assert_array_equal(results, results[:1] * 4)


@pytest.mark.parametrize("family", BUILT_IN)
def test_importances_find_the_useful_columns(family):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 5))).add_prefix("x")
    X["kind"] = rng.choice(["a", "b"], 400)
    importances = fit([family], X, (X.x1 > 0) ^ (X.kind == "a")).feature_importances_
    assert set(np.argsort(importances)[-2:]) == {1, 5}
    assert importances.sum() == pytest.approx(1)
