"""What the pilot cannot see is not lost, and what weighs much is seen."""

import pickle
import warnings

import joblib
import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import linprog

from marginensemble import MarginForestClassifier, MarginSubspaceClassifier
from marginensemble._method.pilot import pilot_sample, pilot_size
from marginensemble._method.training import read_training_data
from marginensemble._method.workers import Workers
from marginensemble.weights import Constraint, search_gammas, solve_program


@pytest.mark.parametrize(("seed", "n_sets"), [(0, 1), (1, 6), (2, 300)])
def test_the_constrained_program_has_the_optimum_of_the_plain_formulation(seed, n_sets):
    rng = np.random.default_rng(seed)
    n_spaces, n_rows, gamma = 14, 80, 0.4
    shares = rng.beta(3, 2, (n_spaces, n_rows))
    shares[0] *= 0.7  # The one space that is in every set is a poor one.
    sets = (rng.random((n_sets, n_spaces)) < 0.4) | (np.arange(n_spaces) == 0)
    sets[:, shares.mean(axis=1).argmax()] = False
    votes, y = np.stack([shares, 1 - shares], axis=2), np.zeros(n_rows, int)
    expected = linprog(
        np.r_[np.zeros(n_spaces), np.ones(n_rows)],
        -np.block(
            [[2 * shares.T - 1, np.eye(n_rows)], [sets, np.zeros((n_sets, n_rows))]]
        ),
        -np.r_[np.full(n_rows, gamma), np.full(n_sets, 0.9)],
        [np.r_[np.ones(n_spaces), np.zeros(n_rows)]],
        [1],
    ).fun
    weights, shortfall = solve_program(
        votes, y, gamma, constraint=Constraint(sets, 0.9)
    )
    assert shortfall == pytest.approx(expected)
    assert shortfall > solve_program(votes, y, gamma)[1] + 0.01
    assert (sets @ weights).min() > 0.9 - 1e-7


def test_a_constraint_binds_equal_weights_too():
    votes, constraint = (
        np.ones((4, 5, 2)),
        Constraint([[True, False, False, False]], 0.7),
    )
    search = search_gammas(votes, np.zeros(5, int), [0.5], 11, constraint=constraint)
    assert np.isnan(search.gamma)
    assert_allclose(search.weights, [0.7, 0.1, 0.1, 0.1])


@pytest.mark.parametrize(
    ("sets", "least"), [([[1, 0], [0, 1]], 0.6), ([[1, 1]], 2), ([[1]], 1)]
)
def test_an_impossible_constraint_is_refused(sets, least):
    with pytest.raises(ValueError, match=r"every set|least|spaces"):
        solve_program(
            np.ones((2, 3, 2)), [0, 0, 0], 0.5, constraint=Constraint(sets, least)
        )


def rare_flag(n_rows, seed):
    X = np.random.default_rng(seed).normal(size=(n_rows, 9))
    X[:, 4] = np.arange(n_rows) % 300 == 0
    return X, (X[:, 0] > 0) ^ (X[:, 4] == 1) & (X[:, 0] <= 0)


@pytest.mark.parametrize(
    ("kind", "least"),
    [(MarginForestClassifier, 2 / 3), (MarginSubspaceClassifier, 3 / 4)],
)
@pytest.mark.parametrize("seed", range(3))
def test_a_flag_that_the_pilot_misses_keeps_its_weight_and_its_rows(kind, least, seed):
    X, y = rare_flag(6000, seed)
    model = kind(n_estimators=31, max_pilot_samples=100, random_state=seed).fit(X, y)
    holds = [np.isin(range(9), columns) for columns in model.subspaces_]
    assert (model.subspace_weights_ @ holds).min() > least - 1e-7
    X[:300, 4] = 1
    assert model.predict(X[:300]).mean() > 0.9


def test_without_the_full_space_the_program_is_as_published(make):
    X, y = rare_flag(300, 0)
    model = make(include_full_space=False, n_subspaces=12, subspace_size=2).fit(X, y)
    holds = [np.isin(range(9), columns) for columns in model.subspaces_]
    assert (model.subspace_weights_ @ holds).min() < 0.1


def test_the_pilot_takes_a_quarter_of_the_rows_within_limits():
    sizes = [pilot_size("auto", n_rows) for n_rows in (300, 2000, 12_000, 10**6)]
    assert sizes == [300, 1000, 3000, 10_000]


def test_the_pilot_sees_a_small_heavy_subgroup_at_its_weight():
    is_heavy = np.arange(20_000) % 401 == 0
    X, y = is_heavy[:, None] * 1.0, np.arange(20_000) % 2
    rows = read_training_data(X, y, np.where(is_heavy, 400, 1), None, None, None).rows
    sample = pilot_sample(rows, 500, np.random.default_rng(0))
    assert (len(sample), sample.X.sum()) == (500, is_heavy.sum())
    assert np.average(sample.X[:, 0], weights=sample.weights()) == pytest.approx(
        0.5, 0.1
    )


@pytest.mark.parametrize(
    "sizes",
    [
        {"n_pilot_estimators": 10**6},
        {"n_pilot_estimators": 10_000, "n_subspaces": 5000},
    ],
)
def test_an_absurd_pilot_is_refused_with_the_limit(make, sizes):
    X = np.random.default_rng(0).normal(size=(300, 20))
    with pytest.raises(ValueError, match=r"n_pilot_estimators.*(10,000|2,147,483,648)"):
        make(**sizes).fit(X, X[:, 0] > 0)


def test_empty_columns_of_a_hashed_table_are_in_no_subspace_and_take_no_room(make):
    narrow = sparse.random(80, 300, 0.05, format="csr", random_state=0)
    wide = sparse.csr_array(
        (narrow.data, narrow.indices * 500, narrow.indptr), (80, 2**18)
    )
    models = [make().fit(X, np.arange(80) % 2) for X in (narrow, wide)]
    assert set(np.concatenate(models[1].subspaces_)) == set(wide.indices)
    assert len(pickle.dumps(models[1])) < 2 * len(pickle.dumps(models[0]))


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_scikit_learns_settings_reach_the_workers(backend):
    with sklearn.config_context(working_memory=77), joblib.parallel_config(backend):
        configs = list(Workers(2, 0).run(sklearn.get_config, [()] * 4))
    assert [config["working_memory"] for config in configs] == [77] * 4


@pytest.mark.parametrize("seed", range(2))
def test_skewed_weights_give_a_low_error_where_the_weight_is(make, seed):
    X, X_new = np.random.default_rng(seed).normal(size=(2, 5000, 6))
    X_new[:, 1] -= 3
    y, y_new = (np.where(t[:, 1] < -2, t[:, 3] > 0, t[:, 4] > 0) for t in (X, X_new))
    model = make(n_estimators=31).fit(X, y, np.exp(-3 * X[:, 1]))
    assert model.score(X_new, y_new) > 0.96


def test_threads_leave_the_callers_warning_filters_in_place():
    filters = warnings.filters
    assert all(Workers(2, 0).run(lambda: warnings.filters is filters, [()] * 8))
