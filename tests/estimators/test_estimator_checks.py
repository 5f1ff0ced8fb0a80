"""scikit-learn's own checks of the estimator contract."""

import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from marginensemble import (
    MarginEnsembleClassifier,
    MarginForestClassifier,
    MarginSubspaceClassifier,
)

SMALL = {"n_estimators": 11, "n_subspaces": 5, "n_pilot_estimators": 3, "gammas": [0.3]}
ESTIMATORS = [
    MarginForestClassifier(),
    MarginEnsembleClassifier(),
    MarginSubspaceClassifier(**SMALL),
    MarginSubspaceClassifier(
        [DecisionTreeClassifier(), LogisticRegression(C=0.1)], voting="soft", **SMALL
    ),
]


def excused(estimator):
    reason = "Repeated rows are bagged one by one, and a weighted row as a whole."
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason
        for kind in ("dense", "sparse")
    }


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=excused)
def test_estimator_contract(estimator, check):
    check(estimator)


def test_column_names_are_checked_as_in_scikit_learn(make):
    check_dataframe_column_names_consistency(make.func.__name__, make())
