"""One temperature turns the shares into probabilities."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss

from marginensemble import margins, prune
from marginensemble._method.calibration import calibrate, fit_temperature
from marginensemble._method.sampling import priority_sample

X, y = load_digits(return_X_y=True)
TRAIN, HELD, TEST = ((X[start::3], y[start::3]) for start in range(3))


def by_formula(shares, temperature):
    return softmax(temperature * np.log(shares + 0.01 / shares.shape[1]), axis=1)


def drawn(n_rows, temperature, seed=0):
    """Return shares, and labels that follow them at a known temperature."""
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet([0.7] * 4, n_rows)
    return shares, rng.multinomial(1, by_formula(shares, temperature)).argmax(axis=1)


@pytest.mark.parametrize("temperature", [0.5, 1.0, 4.0])
@pytest.mark.parametrize("n_rows", [6000, 60_000], ids=["all rows", "a sample"])
def test_a_known_temperature_is_recovered(n_rows, temperature):
    assert fit_temperature(*drawn(n_rows, temperature)) == pytest.approx(
        temperature, 0.08
    )


def test_the_temperature_follows_the_weights():
    shares, labels = map(
        np.concatenate, zip(drawn(30_000, 0.5), drawn(2000, 4, 1), strict=True)
    )
    weights = np.repeat([1e-6, 1], [30_000, 2000])
    assert fit_temperature(shares, labels, weights) == pytest.approx(4, 0.1)


def test_few_rows_hold_the_temperature_near_one():
    assert fit_temperature(np.full((5, 2), np.nan), np.zeros(5, int)) == 1
    sure = np.array([[0.7, 0.3]] * 1000), np.zeros(1000, int)
    assert fit_temperature(sure[0][:2], sure[1][:2]) < 1.5 < 5 < fit_temperature(*sure)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.floats(0.135, 33.2), st.integers(2, 10_000), st.floats(0.01, 0.5))
def test_calibration_keeps_the_winner_and_gives_no_zero(temperature, n_classes, share):
    shares = np.zeros((2, n_classes))
    shares[:, :2] = [[share, np.nextafter(share, 1)], [share, share]]
    probabilities = calibrate(shares, temperature)
    assert_array_equal(probabilities.argmax(axis=1), [1, 0])
    assert probabilities.min() > 0
    assert_allclose(probabilities, by_formula(shares, temperature), 1e-9)


def test_a_priority_sample_estimates_sums_without_bias():
    weights, rng = np.r_[500.0, np.linspace(0.1, 5, 30)], np.random.default_rng(0)
    totals = np.zeros(len(weights))
    for _ in range(8000):
        kept, new_weights = priority_sample(weights, 12, rng)
        totals[kept] += new_weights / 8000
    assert_allclose(totals, weights, atol=0.15)


def test_calibration_lowers_the_log_loss_and_changes_nothing_else(make):
    model, plain = (make(calibrate=flag).fit(*TRAIN) for flag in (True, False))
    shares = model.predict_shares(TEST[0])
    assert_array_equal(plain.predict_proba(TEST[0]), shares)
    assert_array_equal(plain.predict(TEST[0]), model.predict(TEST[0]))
    assert_array_equal(plain.oob_margins_, model.oob_margins_)
    assert_array_equal(*(margins.ensemble_margins(m, *TEST) for m in (model, plain)))
    assert (plain.temperature_, plain.oob_score_) == (1, model.oob_score_)

    probabilities = model.predict_proba(TEST[0])
    assert_allclose(probabilities, by_formula(shares, model.temperature_))
    assert_allclose(
        model.oob_decision_function_,
        by_formula(plain.oob_decision_function_, model.temperature_),
    )
    assert shares.min() == 0 < probabilities.min()
    assert log_loss(TEST[1], probabilities) < log_loss(TEST[1], shares)


def test_prune_calibrates_again_on_its_rows(make):
    pruned = prune(make(n_estimators=31).fit(*TRAIN), *HELD, 7)
    shares, grid = pruned.predict_shares(HELD[0]), np.geomspace(0.3, 5, 200)
    losses = [log_loss(HELD[1], by_formula(shares, each)) for each in grid]
    assert pruned.temperature_ == pytest.approx(grid[np.argmin(losses)], 0.03)


@pytest.mark.parametrize("order", [1, -1], ids=["in order", "reversed"])
def test_pruning_on_the_training_rows_does_not_make_a_model_overconfident(make, order):
    noisy = np.where(np.arange(len(TRAIN[1])) % 4, TRAIN[1], TRAIN[1][::-1])
    model = make(n_estimators=41).fit(TRAIN[0], noisy)
    assert prune(model, TRAIN[0][::order], noisy[::order], 15).temperature_ < 1.2
