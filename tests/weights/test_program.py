"""The linear program and the search over gamma, against a primal written apart."""

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.stats import binom

from marginensemble.weights import search_gammas, solve_program


def shares_of(margins):
    """Two-class shares, all rows of class 0, from one column of margins a space."""
    right = (1 + np.array(margins).T) / 2
    return np.stack([right, 1 - right], axis=2)


def random_votes(seed, n_rows, n_classes, n_spaces=6):
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=n_rows)
    odds = rng.gamma(1.0, size=(n_spaces, n_rows, n_classes))
    odds[:, np.arange(n_rows), y] += 2 * rng.random((n_spaces, 1)) * rng.random(n_rows)
    return rng.multinomial(5, odds / odds.sum(axis=2, keepdims=True)) / 5, y


def margins_of(shares, y, weights):
    mixed = np.tensordot(weights, shares, axes=1)
    rows = zip(mixed, y, strict=True)
    return np.array([row[label] - np.delete(row, label).max() for row, label in rows])


def primal_optimum(shares, y, gamma, costs):
    n_spaces, n_rows, n_classes = shares.shape
    constraints = [
        np.r_[
            shares[:, row, rival] - shares[:, row, y[row]], -np.eye(1, n_rows, row)[0]
        ]
        for row in range(n_rows)
        for rival in range(n_classes)
        if rival != y[row]
    ]
    return linprog(
        np.r_[np.zeros(n_spaces), costs],
        constraints,
        np.full(len(constraints), -gamma),
        [np.r_[np.ones(n_spaces), np.zeros(n_rows)]],
        [1.0],
    ).fun


@pytest.mark.parametrize(
    ("gamma", "weights", "optimum"),
    [
        (1 / 4, [1 / 2, 1 / 2], 1 / 8),
        (1 / 2, [2 / 3, 1 / 3], 7 / 12),
        (1, [1, 0], 7 / 4),
    ],
)
def test_worked_example(gamma, weights, optimum):
    shares = shares_of([[1, -1 / 2], [-1 / 4, 1 / 2], [1 / 2, 1 / 4]])
    found, shortfall = solve_program(shares, [0, 0, 0], gamma)
    np.testing.assert_allclose(found, weights, atol=1e-9)
    assert shortfall == pytest.approx(optimum)


def test_shares_are_mixed_rather_than_margins():
    # Each space has margin 0, yet their mean has 1/4.
    shares = [[[1 / 2, 1 / 2, 0]], [[1 / 2, 0, 1 / 2]]]
    assert solve_program(shares, [0], 1 / 2)[1] == pytest.approx(1 / 4)


@pytest.mark.parametrize("gamma", [0, 0.15, 0.5, 1])
@pytest.mark.parametrize(("n_rows", "n_classes"), [(7, 2), (900, 2), (9, 4), (400, 6)])
def test_optimum_equals_that_of_the_primal(n_rows, n_classes, gamma):
    shares, y = random_votes(n_rows, n_rows, n_classes)
    costs = np.random.default_rng(0).integers(4, size=n_rows).astype(float)
    weights, shortfall = solve_program(shares, y, gamma, sample_weight=costs)
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    reached = costs @ np.maximum(gamma - margins_of(shares, y, weights), 0)
    assert shortfall == pytest.approx(reached)
    assert shortfall == pytest.approx(primal_optimum(shares, y, gamma, costs), abs=1e-6)


def test_search_keeps_the_smallest_objective():
    shares, y = random_votes(3, 600, 2)
    search = search_gammas(shares, y, [0.1, 0.4, 0.7, 1.0], k=11)
    wrong = (1 - margins_of(shares, y, search.weights)) / 2
    assert search.objective == pytest.approx(binom.sf(5, 11, wrong).mean())
    assert search.objective == search.objectives.min() < search.objectives.max()
    assert search.objective < search.uniform_objective
    assert search.gamma == search.gammas[search.objectives.argmin()]


def test_equal_weights_win_where_the_grid_misses_them():
    shares = shares_of([[1, -0.5], [-0.4, 1]])  # gamma=1 picks one space alone
    search = search_gammas(shares, [0, 0], [1.0], k=101)
    np.testing.assert_array_equal(search.weights, [0.5, 0.5])
    assert np.isnan(search.gamma)


def test_a_space_without_votes_on_a_row_takes_the_mean_of_the_others():
    shares, y = random_votes(0, 50, 3)
    gappy, filled = shares.copy(), shares.copy()
    gappy[0, :20], filled[0, :20] = 0, shares[1:, :20].mean(axis=0)
    gappy[:, -1] = 0  # and a row without any is left out
    expected = primal_optimum(filled[:, :-1], y[:-1], 0.4, np.ones(49))
    assert solve_program(gappy, y, 0.4)[1] == pytest.approx(expected)


def test_no_votes_at_all_give_equal_weights():
    search = search_gammas(np.zeros((4, 3, 2)), [0, 1, 0], [0.5], k=3)
    np.testing.assert_array_equal(search.weights, np.full(4, 0.25))


@pytest.mark.parametrize(
    ("votes", "y", "gamma", "message"),
    [
        (np.ones((3, 2)), [0, 1, 0], 0.5, "shape"),
        (np.ones((2, 3, 2)), [0, 1], 0.5, "shape"),
        (-np.ones((2, 1, 2)), [0], 0.5, "non-negative"),
        (np.full((2, 1, 2), np.nan), [0], 0.5, "finite"),
        (np.ones((2, 1, 2)), [2], 0.5, "class indices"),
        (np.ones((2, 1, 2)), [0], 1.5, "gamma"),
    ],
)
def test_bad_arguments_are_named(votes, y, gamma, message):
    with pytest.raises(ValueError, match=message):
        solve_program(votes, y, gamma)
