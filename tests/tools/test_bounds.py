"""The confidence bounds as functions of arrays: formulas, and how often they fail."""

from functools import partial
from itertools import combinations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import brentq
from scipy.stats import binom, entropy, norm

from marginensemble import bounds, margins


def set_loss(cast, label):
    """The loss of one, two or three votes on a row."""
    wrong = [vote for vote in cast if vote != label]
    if len(cast) == 2:
        return 0 if len(wrong) < 2 else 1 if wrong[0] == wrong[1] else 0.5
    return 2 * len(wrong) > len(cast)


def slow_oob_bound(votes, y, order, delta, n_spaces):
    """The bound, set by set, with its constant found by trying every losing vote."""
    sets = list(combinations(range(len(votes)), order))
    kappa = min(
        np.mean([set_loss([cast[t] for t in members], 0) for members in sets])
        for cast in product(range(3), repeat=len(votes))
        if cast.count(0) <= max(cast.count(1), cast.count(2))
    )
    means, sizes = [], []
    for members in sets:
        cast = votes[list(members)]
        if len(rows := np.flatnonzero((cast >= 0).all(axis=0))):
            means.append(np.mean([set_loss(cast[:, i], y[i]) for i in rows]))
            sizes.append(len(rows))
    mean, empty = np.mean(means), 1 - len(means) / len(sets)
    cost = (1 - np.log(delta) + order * np.log(n_spaces)) * np.mean(1 / np.array(sizes))
    limit = brentq(
        lambda q: entropy([mean, 1 - mean], [q, 1 - q]) - cost, mean, 1 - 1e-15
    )
    return (empty + (1 - empty) * limit) / kappa


@pytest.mark.parametrize(
    ("order", "plain", "charged"),
    [(1, 0.3701461, 0.3919780), (2, 0.2372769, 0.3350949), (3, 0.1610371, 0.2373081)],
)
def test_the_oob_bound_has_the_reference_values(order, plain, charged):
    i, t = np.arange(3000), np.arange(6)[:, None]
    votes = np.where((i + 3 * t) % 23 == 0, 2, ((i + t) % 10 == 0) | (i % 50 == 0))
    votes = np.where(i * (t + 1) % 7 < 3, votes, -1)
    bound = partial(bounds.oob_bound_from_votes, votes, 0 * i, orders=[order])
    assert_allclose([bound(), bound(n_spaces=25)], [plain, charged], atol=1e-7)


@pytest.mark.parametrize("n_members", [5, 6])
def test_the_oob_bound_equals_its_definition(n_members):
    rng = np.random.default_rng(n_members)
    y, shape = rng.integers(4, size=1500), (n_members, 1500)
    votes = np.where(rng.random(shape) < 0.2, rng.integers(4, size=shape), y)
    votes[rng.random(shape) < 0.4] = -1
    votes[0, :750] = votes[1, 750:] = -1  # a pair that shares no row
    slow = [slow_oob_bound(votes, y, order, 0.025, 3) for order in (1, 2, 3)]
    assert max(slow) < 1
    bound = partial(bounds.oob_bound_from_votes, votes, y, n_spaces=3)
    assert_allclose([bound(0.025, orders=[order]) for order in (1, 2, 3)], slow)
    assert_allclose(bound(0.05), min(slow[:2]))


@pytest.mark.parametrize("order", [1, 2, 3])
def test_the_oob_bound_fails_less_often_than_delta_where_it_is_tightest(order):
    # On 30% of the rows two of the three members are wrong, and elsewhere none is,
    # so the step from the sets to the committee gives nothing away.
    rng, found = np.random.default_rng(order), []
    for _ in range(150):
        hard, spared = rng.random(2000) < 0.3, rng.integers(3, size=2000)
        votes = (hard & (spared != np.arange(3)[:, None])).astype(int)
        if order == 2:  # the worst case for pairs: the two disagree
            votes *= votes.cumsum(axis=0)
        votes[rng.random(votes.shape) < 0.1] = -1
        found.append(
            bounds.oob_bound_from_votes(votes, 0 * spared, 0.2, orders=[order])
        )
    assert np.mean(found) < 0.4
    assert np.mean(np.less(found, 0.3)) <= 0.2


def test_choosing_among_spaces_must_be_paid_for():
    # In each of 300 spaces the committee errs on 30% of the rows, as above. The space
    # that looks best on the sample is chosen.
    rng, free, charged = np.random.default_rng(0), [], []
    y = np.zeros(200, dtype=int)
    for _ in range(60):
        spaces = rng.random((300, 200)) < 0.3
        hard = spaces[spaces.sum(axis=1).argmin()]
        votes = np.array([hard, hard, y])
        votes[:, rng.random(200) < 0.05] = -1
        bound = partial(bounds.oob_bound_from_votes, votes, y, 0.2, orders=[3])
        free.append(bound())
        charged.append(bound(n_spaces=300))
    assert np.mean(np.less(free, 0.3)) > 0.2
    assert np.mean(np.less(charged, 0.3)) <= 0.2


def test_without_out_of_bag_rows_the_bound_is_one():
    assert bounds.oob_bound_from_votes(np.full((3, 4), -1), [0, 1, 0, 1]) == 1


def test_kl_upper_bound_has_the_reference_values():
    found = bounds.kl_upper_bound([0, 0.1, 1, 0.3], [0.04, 0.04, 0.04, np.inf])
    assert_allclose(found, [0.0392106, 0.2052119, 1, 1], atol=1e-7)


def test_clopper_pearson_has_the_reference_values():
    found = bounds.clopper_pearson_bound([0, 5, 100], 100)
    assert_allclose(found, [0.0295130, 0.1022534, 1], atol=1e-7)


def test_clopper_pearson_fails_with_probability_just_below_delta():
    errors, truths = np.arange(81), np.linspace(0.001, 0.999, 999)[:, None]
    fails = bounds.clopper_pearson_bound(errors, 80, 0.1) < truths
    chances = (binom.pmf(errors, 80, truths) * fails).sum(axis=1)
    assert 0.099 < chances.max() <= 0.1


@pytest.mark.parametrize(
    ("n_rows", "size", "slack"),
    [(200, 1, 0.192065), (1000, 1000, 0.145579), (1000, 441, 0.139842)],
)
def test_bartletts_bound_has_the_reference_values(n_rows, size, slack):
    sample = np.where(np.arange(n_rows) < n_rows / 10, 0.1, 0.2)
    found = bounds.bartlett_bound(sample, 0.2, bounds.log_cover_finite(size))
    assert_allclose(found, 0.1 + slack, atol=1e-6)


def test_a_grid_of_gammas_shares_delta():
    sample, gammas = np.linspace(-0.1, 1, 5000), [0.01, 0.05, 0.2, 0.5]
    covers = bounds.log_cover_linear(gammas, 2)
    each = map(partial(bounds.bartlett_bound, sample, delta=0.05 / 4), gammas, covers)
    assert_allclose(bounds.bartlett_bound(sample, gammas, covers), min(each))
    assert bounds.bartlett_bound(sample, gammas, 1e6) == 1


@pytest.mark.parametrize(
    ("log_cover", "n_rows"),
    [
        (bounds.log_cover_finite(1000), 2120),
        (bounds.log_cover_linear(0.2, 2), 1956),
        (bounds.log_cover_linear(0.2, 30, weight_norm=4, input_norm=0.25), 19_005),
        (bounds.log_cover_mixture(0.2, 25, 13_443), 13_443),
        (
            bounds.log_cover_committee(
                0.2, [partial(bounds.log_cover_linear, n_features=2)] * 5
            ),
            9969,
        ),
    ],
)
def test_each_class_needs_the_reference_number_of_rows(log_cover, n_rows):
    assert bounds.bartlett_bound(np.ones(n_rows), 0.2, log_cover) < 0.1
    assert bounds.bartlett_bound(np.ones(n_rows - 1), 0.2, log_cover) >= 0.1


def test_the_mixture_cover_counts_a_grid_that_really_covers():
    grid = np.array([w for w in product(range(8), repeat=3) if sum(w) == 7]) / 7
    assert_allclose(np.exp(bounds.log_cover_mixture(0.5, 3, 100)), len(grid))
    weights = np.random.default_rng(0).dirichlet(np.ones(3), 2000)
    assert np.abs(weights[:, None] - grid).sum(axis=2).min(axis=1).max() < 0.25


def test_bartletts_bound_on_a_fitted_direction_is_useful_and_fails_rarely():
    rng, gammas, slack = np.random.default_rng(0), np.array([0.02, 0.05, 0.1]), []
    covers = bounds.log_cover_linear(gammas, 2)
    for _ in range(100):
        y = rng.choice([-1, 1], 2000)
        X = rng.normal(size=(2000, 2)) + np.outer(y, [1.5, 0])
        X /= np.linalg.norm(X, axis=1, keepdims=True)
        w = y @ X / np.linalg.norm(y @ X)
        bound = bounds.bartlett_bound(margins.line_margins(X @ w, y), gammas, covers)
        slack.append(bound - norm.sf(1.5 * w[0]))
    assert np.mean(np.less(slack, 0)) <= 0.05
    assert max(slack) < 0.2


VOTES = np.zeros((3, 2), dtype=int)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (partial(bounds.bartlett_bound, [1], 0, 1), "gamma must be positive"),
        (partial(bounds.bartlett_bound, [1], 0.1, -1), "log_cover must be at least"),
        (partial(bounds.bartlett_bound, [1], 0.1, [1, 2]), "one for each gamma"),
        (partial(bounds.bartlett_bound, [1, np.nan], 0.1, 1), "needs a margin"),
        (partial(bounds.bartlett_bound, [1], 0.1, 1, 0), "delta must lie"),
        (partial(bounds.log_cover_committee, 0.1, []), "got none"),
        (partial(bounds.clopper_pearson_bound, 3, 2), "at most n_rows"),
        (partial(bounds.kl_upper_bound, 1.1, 1), "mean must lie"),
        (partial(bounds.oob_bound_from_votes, VOTES[:2], [0, 0]), "at least 3"),
        (partial(bounds.oob_bound_from_votes, VOTES, [0]), "of shape"),
        (partial(bounds.oob_bound_from_votes, VOTES - 2, [0, 0]), "at least -1"),
        (partial(bounds.oob_bound_from_votes, VOTES, [0, 0], orders=[4]), "orders"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
