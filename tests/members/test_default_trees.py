"""The default trees and pilot of MarginSubspaceClassifier."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.naive_bayes import GaussianNB

from marginensemble import MarginSubspaceClassifier
from marginensemble._members.fitted_learner import subspace_of
from marginensemble._members.learner_grower import LearnerGrower

X = np.random.default_rng(0).normal(size=(120, 9))
y = X[:, 0] > 0


@pytest.mark.parametrize(
    ("parameters", "weights", "n_each", "n_gammas"),
    [
        ({}, None, 2, 2),
        ({}, np.full(120, 1e300), 2, 2),
        ({}, np.where(np.arange(120) < 3, 1e3, 1), 12, 2),
        ({"n_subspaces": 4}, None, 6, 2),
        ({"n_pilot_estimators": 1}, np.exp(3 * X[:, 1]), 1, 2),
        ({"estimator": GaussianNB()}, None, 6, 20),
    ],
)
def test_the_size_of_the_search(parameters, weights, n_each, n_gammas, monkeypatch):
    grown, grow = [], LearnerGrower.grow

    def counting(grower, spaces, counts, seeds):
        grown.extend(spaces)
        return grow(grower, spaces, counts, seeds)

    monkeypatch.setattr(LearnerGrower, "grow", counting)
    model = MarginSubspaceClassifier(n_estimators=3, random_state=0, **parameters)
    model.fit(X, y, weights)
    assert len(grown) == n_each * len(model.subspaces_) + 3
    assert len(model.gamma_search_.gammas) == n_gammas


def test_a_coarse_tree_has_small_leaves_only_for_a_rare_class():
    table = np.random.default_rng(0).normal(size=(900, 2))
    labels = np.append(2, table[1:, 0] > 0)
    model = MarginSubspaceClassifier(n_estimators=60, gammas=[0], random_state=0)
    model.fit(table, labels)
    leaves = {
        (0 in bag, member.estimator_.min_samples_leaf)
        for member, bag, space in zip(
            model.estimators_,
            model.estimators_samples_,
            model.estimators_spaces_,
            strict=True,
        )
        if model.subspace_styles_[space] == "coarse"
    }
    assert leaves == {(True, 1), (False, 5)}


def spread_out(table, stride):
    cells = sparse.coo_array(table)
    shape = (table.shape[0], table.shape[1] * stride)
    return sparse.csr_array((cells.data, (cells.row, cells.col * stride)), shape)


@pytest.mark.parametrize("columns", [[4], [8, 0, 5], [1, 2, 3, 4, 5, 6, 7]])
def test_a_subspace_of_very_wide_rows_holds_the_same_cells(columns):
    table = X * (np.abs(X) > 1)
    cut = subspace_of(spread_out(table, 2**17), np.array(columns) * 2**17)
    np.testing.assert_array_equal(cut.toarray(), table[:, columns])


def test_empty_sparse_columns_change_neither_the_votes_nor_much_of_the_size():
    model, results = MarginSubspaceClassifier(n_estimators=9, random_state=0), []
    for table in (spread_out(X, 1), spread_out(X, 2**17)):
        model.fit(table, y)
        results.append((model.predict_proba(table), len(pickle.dumps(model))))
    (narrow, narrow_size), (wide, wide_size) = results
    np.testing.assert_array_equal(wide, narrow)
    assert wide_size < 1.5 * narrow_size
