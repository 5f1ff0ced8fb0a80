"""The families' parts, against scikit-learn and brute force."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax
from sklearn.datasets import make_classification
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_ridge import KernelRidge

from marginensemble._members.kernel import OFFSET, Landmarks, matern
from marginensemble._members.rows import Rows
from marginensemble._method.families import kernel as kernel_family
from marginensemble._method.families.folds import deal_folds
from marginensemble._method.families.kernel import fit_kernel, solve_ridge
from marginensemble._method.families.mixing import weigh_families
from marginensemble._method.workers import Workers
from marginensemble._trees.boosting import PENALTY, Booster
from marginensemble._trees.cholesky import solve_positive
from marginensemble._trees.columns import rank_columns
from marginensemble._trees.kernels.boost import draw_rows
from marginensemble._trees.layout import STEP_UNIT
from marginensemble._trees.predictor import Predictor
from marginensemble._trees.styles import Recipe, Rules

X, y = make_classification(120, 5, n_informative=3, n_classes=3, random_state=0)
ROWS = Rows(X, y, np.arange(3), np.zeros(5, int), None, None, None)
SERIAL = Workers(None, 0)


def rng(seed=0):
    return np.random.default_rng(seed)


@pytest.mark.parametrize("n_groups", [2, 3, 40])
def test_folds_keep_groups_whole_and_none_is_empty(n_groups):
    groups = np.arange(120) % n_groups
    folds = deal_folds(replace(ROWS, groups=groups), 4, rng())
    assert set(folds) == set(range(min(n_groups, 4)))
    assert all(np.ptp(folds[groups == group]) == 0 for group in range(n_groups))


def test_folds_share_out_each_class():
    folds = deal_folds(ROWS, 4, rng())
    assert all(np.ptp(np.bincount(folds[y == label])) <= 1 for label in range(3))


def test_the_kernel_is_scikit_learns():
    points = sparse.csr_array(X)
    expected = Matern(np.sqrt(3), nu=1.5)(X) + OFFSET
    assert_allclose(matern(Landmarks(points).distances(points)), expected)


@pytest.mark.parametrize("groups", [None, rng().integers(40, size=120)], ids=type)
def test_held_out_kernel_scores_equal_those_of_refitting(groups):
    kernel, weights = Matern(nu=1.5)(X), rng().uniform(0.2, 3, 120)
    scores = solve_ridge(kernel.copy(), replace(ROWS, groups=groups), 0.3 / weights)[1]
    units = np.arange(120) if groups is None else groups
    for unit in units[:15]:
        held, seen = units == unit, units != unit
        oracle = KernelRidge(alpha=0.3, kernel="precomputed")
        oracle.fit(kernel[seen][:, seen], np.eye(3)[y[seen]], weights[seen])
        assert_allclose(scores[held], oracle.predict(kernel[held][:, seen]), atol=1e-4)


def test_a_sample_of_landmarks_scores_no_row_of_their_groups_as_new(monkeypatch):
    monkeypatch.setattr(kernel_family, "_MOST_LANDMARKS", 150)
    groups = np.repeat(np.arange(200), 3)
    noise = replace(ROWS, X=rng().normal(size=(200, 5))[groups], y=groups % 3)
    shares = fit_kernel(replace(noise, groups=groups), rng(), SERIAL).shares
    scored = ~np.isnan(shares[:, 0])
    assert 150 < scored.sum() < 600
    assert np.mean(shares[scored].argmax(axis=1) == noise.y[scored]) < 0.45


@pytest.mark.parametrize(("size", "n_sides"), [(1, 1), (5, 70), (64, 2), (300, 3)])
def test_the_solver_agrees_with_lapack(size, n_sides):
    A = Matern(nu=1.5)(rng().normal(size=(size, 3))) + 0.1 * np.eye(size)
    B = rng().normal(size=(size, n_sides))
    solution, root = solve_positive(A, B)
    assert_allclose(solution, np.linalg.solve(A, B), atol=2e-3)
    assert_allclose(root, np.linalg.inv(np.linalg.cholesky(A)), atol=1e-4)
    assert np.isnan(solve_positive(-A, B)[0]).all()


def test_rows_are_drawn_in_proportion_to_their_sizes():
    sizes = np.array([0, 0.1, 0.4, 5, 0.25, 0], np.float32)
    counts, rows = np.zeros(6), np.empty(7, np.uint32)
    for offset in np.arange(1000) / 1000:
        counts[rows[: draw_rows(sizes, 2.0, offset, rows)]] += 1
    assert_allclose(counts / 1000, np.minimum(2 * sizes, 1), atol=0.002)


def boost(table, y, weights, n_levels, n_trees):
    columns = rank_columns(table, n_levels, np.arange(len(y)) % 5)
    styles = (Rules(5, max_depth=3), Rules(5, n_terms=3, max_depth=3))
    booster = Booster(columns, y, Recipe(styles, 2, rate=0.3, ramp=10, n_draws=60))
    start = np.full((len(y), y.max() + 1), 1 / (y.max() + 1))
    return booster.boost(start, weights, range(n_trees), seed=0)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_each_leaf_takes_a_newton_step(n_classes):
    labels, weights = y % n_classes, rng().integers(3, size=120)
    stage = boost(X, labels, weights, ROWS.n_levels, 6)
    log_odds, first = np.zeros((120, n_classes)), 0
    for turn, leaves in enumerate(Predictor(stage.trees, 2).apply(X)):
        p, is_in = softmax(log_odds, axis=1), np.eye(leaves.max() + 1)[leaves].T
        slopes = is_in * weights @ (np.eye(n_classes)[labels] - p)
        curvatures = is_in * weights @ (p * (1 - p))
        steps = STEP_UNIT * stage.steps[first : first + len(is_in)]
        newton = np.clip(slopes / (curvatures + PENALTY), -4, 4)
        rate = 0.3 * (1 + turn / 10)
        assert_allclose(steps, rate * newton, atol=STEP_UNIT)
        log_odds, first = log_odds + steps[leaves], first + len(is_in)
    assert_allclose(stage.chances, softmax(log_odds, axis=1), atol=1e-5)


def test_the_labels_of_held_out_rows_change_neither_trees_nor_codes():
    table = np.c_[X, rng().integers(30, size=120)]
    n_levels, weights = np.r_[ROWS.n_levels, 30], np.arange(120) % 4 > 0
    stages = [
        boost(table, labels, weights, n_levels, 20)
        for labels in (y, np.where(weights, y, (y + 1) % 3))
    ]
    assert stages[0].trees.codes.any()
    assert_array_equal(stages[0].trees.codes, stages[1].trees.codes)
    assert_array_equal(stages[0].chances, stages[1].chances)


def test_families_are_weighted_by_the_heavy_rows_that_all_of_them_scored():
    labels, is_early = np.arange(100) % 2, np.arange(100) < 50
    early = np.where(np.eye(2)[labels] == is_early[:, None], 0.7, 0.3)
    late, weights = 1 - early, np.where(is_early, 9.0, 1.0)
    assert_allclose(weigh_families([early, late], labels, weights, rng()), [1, 0])
    late[is_early] = np.nan
    assert_allclose(weigh_families([early, late], labels, weights, rng()), [0, 1])
