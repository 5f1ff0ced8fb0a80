"""Both estimators work inside scikit-learn's pipelines, searches and ensembles."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import clone, config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    StratifiedKFold,
    cross_val_score,
    cross_validate,
)
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def table(n_rows, seed):
    """Make a table in which `size` and `city` decide the label."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "size": rng.normal(size=n_rows),
            "noise": np.where(rng.random(n_rows) < 0.1, np.nan, rng.random(n_rows)),
            "city": rng.choice(["Oslo", "Rome", "Lima"], n_rows),
            "colour": rng.choice(["red", "green"], n_rows),
        }
    )
    return X, np.where(X["size"] + 2 * (X.city == "Oslo") > 0.5, "yes", "no")


X, y = table(240, seed=0)
X_TEST, Y_TEST = table(300, seed=1)
GROUPS = np.arange(240) // 4


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_columns_may_pass_through_a_column_transformer(make, output):
    columns = make_column_transformer(
        (StandardScaler(), ["size"]), remainder="passthrough"
    )
    pipeline = make_pipeline(columns, make()).set_output(transform=output)
    assert pipeline.fit(X, y).score(X_TEST, Y_TEST) > 0.9


def test_a_column_transformer_may_give_a_sparse_matrix(make):
    columns = make_column_transformer(
        ("passthrough", ["size"]),
        (OneHotEncoder(), ["colour"]),
        (TfidfVectorizer(), "city"),
        sparse_threshold=1,
    )
    assert make_pipeline(columns, make()).fit(X, y).score(X_TEST, Y_TEST) > 0.9
    assert columns.sparse_output_


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
def test_probabilities_can_be_calibrated(make, method):
    model = CalibratedClassifierCV(make(), method=method, cv=2).fit(X, y)
    assert brier_score_loss(Y_TEST == "yes", model.predict_proba(X_TEST)[:, 1]) < 0.08


def test_it_can_be_stacked_and_can_vote(make):
    members = [("a", make()), ("b", make(random_state=1))]
    stack = StackingClassifier(members, final_estimator=make(), cv=2)
    assert stack.fit(X, y).score(X_TEST, Y_TEST) > 0.9
    vote = VotingClassifier(members, voting="soft").fit(X, y)
    alone = [model.fit(X, y).predict_proba(X_TEST) for _, model in members]
    assert_allclose(vote.predict_proba(X_TEST), np.mean(alone, axis=0))


def test_selectors_keep_the_informative_columns(make):
    selector = SelectFromModel(make(), max_features=2, threshold=-np.inf).fit(X, y)
    assert selector.get_feature_names_out().tolist() == ["size", "city"]
    numeric = X.assign(city=X.city == "Oslo", colour=X.colour == "red")
    support = RFE(make(), n_features_to_select=2).fit(numeric, y).support_
    assert support.tolist() == [True, False, True, False]


def test_permutation_importance_finds_the_informative_columns(make):
    result = permutation_importance(
        make().fit(X, y), X_TEST, Y_TEST, n_repeats=2, random_state=0
    )
    assert (result.importances_mean > 0.1).tolist() == [True, False, True, False]


def test_partial_dependence_follows_the_true_rule(make):
    result = partial_dependence(make().fit(X, y), X, ["size"], grid_resolution=4)
    sizes = result["grid_values"][0]
    truth = [np.mean(size + 2 * (X.city == "Oslo") > 0.5) for size in sizes]
    assert_allclose(result["average"][0][[1, 3]], np.take(truth, [1, 3]), atol=0.1)


def test_two_targets_fit_through_the_wrapper_that_the_error_names(make):
    numeric = X[["size", "noise"]]
    targets = np.column_stack([X["size"] > 0, X["size"] > 1])
    assert (
        MultiOutputClassifier(make()).fit(numeric, targets).score(numeric, targets)
        > 0.95
    )


def test_cross_validation_stratifies(make):
    order = np.argsort(y)
    assert_array_equal(
        cross_val_score(make(), X.iloc[order], y[order], cv=2),
        cross_val_score(make(), X.iloc[order], y[order], cv=StratifiedKFold(2)),
    )


@pytest.mark.parametrize("routing", [False, True])
def test_a_grouped_search_keeps_groups_to_its_splitter_unless_asked(make, routing):
    search = GridSearchCV(make(), {"n_estimators": [5]}, cv=GroupKFold(2))
    with config_context(enable_metadata_routing=routing):
        search.fit(X, y, groups=GROUPS)
    assert_array_equal(
        search.predict_proba(X_TEST),
        make(n_estimators=5).fit(X, y).predict_proba(X_TEST),
    )


def test_requested_groups_and_weights_are_routed_to_each_fold(make_any):
    weights = 1 + np.arange(240) % 3
    with config_context(enable_metadata_routing=True):
        model = make_any().set_fit_request(groups=True, sample_weight=True)
        result = cross_validate(
            model.set_score_request(sample_weight=False),
            X,
            y,
            cv=GroupKFold(2),
            params={"groups": GROUPS, "sample_weight": weights},
            error_score="raise",
            return_estimator=True,
            return_indices=True,
        )
    for fitted, rows in zip(
        result["estimator"], result["indices"]["train"], strict=True
    ):
        direct = clone(model).fit(X.iloc[rows], y[rows], weights[rows], GROUPS[rows])
        assert_array_equal(fitted.predict_proba(X_TEST), direct.predict_proba(X_TEST))


def test_without_routing_a_pipeline_passes_groups_by_step_name(make_any):
    pipeline = make_pipeline(make_any())
    pipeline.fit(X, y, **{f"{pipeline.steps[0][0]}__groups": GROUPS})
    assert_array_equal(
        pipeline.predict_proba(X_TEST),
        make_any().fit(X, y, groups=GROUPS).predict_proba(X_TEST),
    )
