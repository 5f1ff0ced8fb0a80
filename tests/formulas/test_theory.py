"""The formulas of the theory module, against enumeration and simulation."""

from fractions import Fraction
from itertools import combinations, product
from math import comb, prod

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binom, multinomial

from marginensemble import theory

TIES = pytest.mark.parametrize("ties", ["error", "fair"])
FOUR_MARGINS = [-0.2, 0.2, 0.6, 1.0]


def loss(counts, label, ties):
    """The exact loss of one plurality vote."""
    winners = [c for c, count in enumerate(counts) if count == max(counts)]
    if label not in winners:
        return Fraction(1)
    return 1 - Fraction(1, len(winners)) if ties == "fair" else int(len(winners) > 1)


def tables(total, n_classes):
    """Every way to split `total` votes among the classes."""
    for head in product(range(total + 1), repeat=n_classes - 1):
        if sum(head) <= total:
            yield (*head, total - sum(head))


@pytest.mark.parametrize(
    ("margin", "k", "expected"),
    [
        (0.5, 3, 5 / 32),
        (0.2, 5, 992 / 3125),
        (-0.2, 5, 2133 / 3125),
        (0.5, 4, 67 / 256),
        (0.5, 2, 7 / 16),
        (1, 7, 0),
        (-1, 8, 1),
        (0, 100, 0.5397946187),
    ],
)
def test_binomial_error_has_the_reference_values(margin, k, expected):
    assert_allclose(theory.binomial_error(margin, k), expected, rtol=1e-9)


@TIES
def test_binomial_error_is_the_sum_over_all_votes(ties):
    margins, sizes = np.linspace(-1, 1, 9), np.arange(1, 10)
    expected = [
        [
            sum(
                binom.pmf(e, k, (1 - margin) / 2) * float(loss((k - e, e), 0, ties))
                for e in range(k + 1)
            )
            for k in sizes
        ]
        for margin in margins
    ]
    errors = theory.binomial_error(margins[:, None], sizes, ties=ties)
    assert_allclose(errors, expected, atol=1e-14)


def test_binomial_error_passes_nan_and_forgives_rounding():
    assert_array_equal(theory.binomial_error([np.nan, 1 + 1e-12], 3), [np.nan, 0])


def test_hypergeometric_error_has_the_reference_values():
    errors = theory.hypergeometric_error([5, 10, 6], [3, 5, 4], [2, 4, 2])
    assert_allclose(errors, [3 / 10, 11 / 42, 2 / 5])


@TIES
def test_hypergeometric_error_is_the_mean_over_all_subcommittees(ties):
    for k, n_wrong in product(range(1, 8), range(8)):
        wrong = [sum(m < n_wrong for m in kept) for kept in combinations(range(7), k)]
        expected = np.mean([float(loss((k - e, e), 0, ties)) for e in wrong])
        error = theory.hypergeometric_error(7, k, n_wrong, ties=ties)
        assert_allclose(error, expected, atol=1e-14)


@pytest.mark.parametrize(
    ("shares", "k", "strict", "fair"),
    [
        ([0.4, 0.3, 0.3], 3, 81 / 125, 72 / 125),
        ([0.5, 0.25, 0.25], 4, 1 / 2, 13 / 32),
        ([0.4, 0.2, 0.2, 0.2], 5, 1893 / 3125, 1533 / 3125),
    ],
)
def test_plurality_error_has_the_reference_values(shares, k, strict, fair):
    assert_allclose(theory.plurality_error([shares], [0], k), [strict])
    assert_allclose(theory.plurality_error([shares], [0], k, ties="fair"), [fair])


@TIES
@pytest.mark.parametrize(
    ("n_classes", "sizes"), [(2, [1, 2, 9, 10]), (3, [1, 6, 60]), (6, [1, 2, 3, 6])]
)
def test_plurality_error_is_the_sum_over_all_votes(n_classes, sizes, ties):
    rng = np.random.default_rng(0)
    shares, y = rng.dirichlet(np.ones(n_classes), 6), rng.integers(n_classes, size=6)
    shares[0], shares[1] = np.eye(n_classes)[0], 1 / n_classes
    errors = theory.plurality_error(shares, y, sizes, ties=ties)
    for column, k in enumerate(sizes):
        votes = list(tables(k, n_classes))
        for row, label in enumerate(y):
            losses = [float(loss(counts, label, ties)) for counts in votes]
            expected = multinomial.pmf(votes, k, shares[row]) @ losses
            assert_allclose(errors[row, column], expected, atol=1e-12)


def test_plurality_error_of_a_large_committee_agrees_with_simulation():
    shares = np.array([0.23, 0.21, 0.2, 0.19, 0.17])
    votes = np.random.default_rng(0).multinomial(1001, shares, 100_000)
    simulated = np.mean(votes[:, 0] <= votes[:, 1:].max(axis=1))
    assert 0.1 < simulated < 0.5
    assert_allclose(theory.plurality_error([shares], [0], 1001), simulated, atol=0.006)


def test_a_row_without_votes_has_no_plurality_error():
    errors = theory.plurality_error([[0, 0, 0], [4, 3, 3]], [0, 0], 1)
    assert_allclose(errors, [np.nan, 0.6])


@TIES
@pytest.mark.parametrize("n_classes", [2, 3, 6])
def test_subcommittee_error_is_the_sum_over_all_draws(n_classes, ties):
    rng = np.random.default_rng(1)
    counts = rng.multinomial(12, rng.dirichlet(np.ones(n_classes), 25))
    y, sizes = rng.integers(n_classes, size=25), np.arange(1, 13)
    expected = np.zeros((25, 12))
    for row, table in enumerate(counts.tolist()):
        for drawn in product(*(range(count + 1) for count in table)):
            if k := sum(drawn):
                chance = Fraction(prod(map(comb, table, drawn)), comb(12, k))
                expected[row, k - 1] += chance * loss(drawn, y[row], ties)
    errors = theory.subcommittee_error(counts, y, sizes, ties=ties)
    assert_allclose(errors, expected, atol=1e-12)


def test_subcommittee_error_has_the_reference_values():
    assert_allclose(theory.subcommittee_error([[3, 2, 1]], [0], 3), [1 / 2])
    assert_allclose(theory.subcommittee_error([[3, 2, 1]], [0], 3, ties="fair"), [0.4])


@pytest.mark.parametrize(
    ("counts", "k"), [([40_000, 35_000, 25_000], 101), ([520, 500, 480], 1000)]
)
def test_subcommittee_error_does_not_overflow(counts, k):
    votes = np.random.default_rng(0).multivariate_hypergeometric(counts, k, 50_000)
    simulated = np.mean(votes[:, 0] <= votes[:, 1:].max(axis=1))
    assert_allclose(theory.subcommittee_error([counts], [0], k), simulated, atol=0.008)


@TIES
@pytest.mark.parametrize("shares", [(0.7, 0.3), (0.4, 0.35, 0.25)])
def test_expected_error_is_exactly_unbiased(shares, ties):
    votes, sizes = list(tables(6, len(shares))), [1, 2, 3, 5, 6]
    estimates = [theory.expected_error([v], [0], sizes, ties=ties).error for v in votes]
    truth = theory.plurality_error([shares], [0], sizes, ties=ties)[0]
    assert_allclose(multinomial.pmf(votes, 6, shares) @ estimates, truth)


def test_expected_error_says_when_votes_are_too_few():
    counts, y = [[3, 1], [0, 0], [4, 3], [4, 3]], [0, 0, 0, 0]
    curve = theory.expected_error(counts, y, [3, 5, 101])
    assert curve.n_rows_without_votes == 1
    assert_allclose(curve.effective_k, [3, 13 / 3, 17 / 3])
    per_row = [0, 13 / 35, 13 / 35]
    assert_allclose(curve.error, [np.mean(per_row), 2 / 3 * 6 / 21, 0])
    assert_allclose(curve.standard_error[0], np.std(per_row, ddof=1) / 3**0.5)
    assert_array_equal(theory.expected_error(counts, y).k, [1, 3, 5, 7])


def test_tail_bound_holds_on_both_sides_and_beats_hoeffding():
    margins, k = np.linspace(-1, 1, 40)[:, None], np.arange(1, 120)
    errors, bound = theory.binomial_error(margins, k), theory.tail_bound(margins, k)
    assert np.all(np.where(margins > 0, errors, 1 - errors) <= bound + 1e-15)
    assert np.all(bound <= np.exp(-k * margins**2 / 2))
    assert_allclose(theory.tail_bound(0.2, 101), 0.127262, atol=1e-6)


def test_deviation_bounds_have_the_reference_values():
    above, below = theory.deviation_bounds(FOUR_MARGINS, 5, [1, 0.5, 1e-3])
    assert_allclose(above, [1173 / 12500, 1173 / 6250, 1])
    assert_allclose(below, [248 / 3125, 496 / 3125, 1])
    # The case in which the paper's printed bound, 0, is below the probability, 2/5.
    assert_allclose(theory.deviation_bounds([-0.2], 1, 0.5)[1], 0.8)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_random_committees_obey_propositions_4_and_5(n_classes):
    rng, k = np.random.default_rng(2), 7
    skill = rng.choice([0.05, 0.75], size=20, p=[0.3, 0.7])
    noise = rng.integers(n_classes, size=(60, 20))
    pool = np.where(rng.random((60, 20)) < skill, 0, np.maximum(noise, 1))
    cast = np.eye(n_classes, dtype=np.int8)[pool]
    shares, y = cast.mean(axis=0), np.zeros(20, dtype=int)
    margins = shares[:, 0] - shares[:, 1:].max(axis=1)
    votes = cast[rng.integers(60, size=(20_000, k))].sum(axis=1)
    risks = np.mean(votes[..., 0] <= votes[..., 1:].max(axis=2), axis=1)

    errors = theory.plurality_error(shares, y, k)
    assert_allclose(risks.mean(), errors.mean(), atol=0.002)
    thresholds, epsilon = np.array([[0.0], [0.4]]), np.array([0.05, 0.1, 0.2])
    above, below = theory.deviation_bounds(
        margins,
        k,
        epsilon,
        threshold=thresholds,
        errors=None if n_classes == 2 else errors,
    )
    excess = risks[:, None, None] - np.mean(margins <= thresholds, axis=1)[:, None]
    seen_above = np.mean(excess >= epsilon, axis=0)
    seen_below = np.mean(excess <= -epsilon, axis=0)
    assert np.any((seen_above > 0) & (above < 1))
    assert np.any(below < 1)
    assert np.all(seen_above <= above)
    assert np.all(seen_below <= below)


def test_the_limit_counts_half_of_the_zero_margins():
    margins = np.array([-0.2, 0, 0, 0.1, 1])
    limit = theory.limit_error([*margins, np.nan])
    assert_allclose(limit, 0.4)
    assert_allclose(theory.binomial_error(margins, 100_001).mean(), limit)


def test_sufficient_size_has_the_reference_value():
    assert theory.sufficient_size(FOUR_MARGINS, 0.1) == 265
    assert_array_equal(theory.sufficient_size(FOUR_MARGINS, [0.1, 0.5]), [265, 12])
    assert theory.sufficient_size(FOUR_MARGINS, 0.1, n_classes=11) == 381
    assert theory.sufficient_size([-0.5, 0.0], 0.1) == 1


@pytest.mark.parametrize("seed", range(5))
def test_the_sufficient_size_satisfies_the_deviation_bound(seed):
    margins, delta = np.random.default_rng(seed).uniform(-0.3, 1, 200), 0.1
    k = theory.sufficient_size(margins, delta)
    conceded = np.sort(margins[margins > 0])[9]  # delta / 2 of the rows
    assert (
        theory.deviation_bounds(margins, k, delta / 2, threshold=conceded)[0] <= delta
    )


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("binomial_error", (1.5, 3), r"in \[-1, 1\]; got 1.5"),
        ("binomial_error", (0.5, [3, 0]), "at least 1; got 0"),
        ("binomial_error", (0.5, 2.5), "whole number"),
        ("binomial_error", (0.5, True), "whole number"),
        ("hypergeometric_error", (5, 6, 1), "k must be at most n_members"),
        ("hypergeometric_error", ([5, 9], 3, 6), "n_wrong must be at most"),
        ("plurality_error", ([0.5, 0.5], [0], 3), "must have shape"),
        ("plurality_error", ([[0.5, -0.5]], [0], 3), "not negative"),
        ("plurality_error", ([[0.5, 0.5]], [2], 3), "indices below 2"),
        ("subcommittee_error", ([[2, 1]], [0], 5), "at least k votes"),
        ("subcommittee_error", ([[900] * 3], [0], 1001), "at most 1000"),
        ("expected_error", ([[0.7, 0.3]], [0]), "vote count must be a whole"),
        ("expected_error", ([[0, 0]], [0]), "No row has a vote"),
        ("deviation_bounds", ([0.5], 3, 0), "epsilon must be positive"),
        ("limit_error", ([np.nan],), "not NaN"),
        ("sufficient_size", ([0.5], 95), "delta must lie"),
        ("sufficient_size", ([1e-17],), "too near 0"),
    ],
)
def test_arguments_outside_the_domain_are_refused(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(theory, name)(*arguments)


def test_an_unknown_tie_rule_is_refused():
    with pytest.raises(ValueError, match="ties must be"):
        theory.binomial_error(0.5, 2, ties="first")
