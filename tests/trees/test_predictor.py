"""Both ways down the trees, against a row-by-row walk."""

import numpy as np
import pytest
from scipy import sparse

from marginensemble._trees.predictor import Predictor
from tests.trees.test_grower import forest
from tests.trees.twins import leaf_of


@pytest.fixture(scope="module", params=[5, 40, 90])
def fitted(request):
    """Trees of every style, and new rows that lie on and beside their thresholds."""
    rng = np.random.default_rng(0)
    X = rng.integers(-9, 9, size=(500, request.param)).astype(float)
    y = (X[:, 0] + X[:, 1] + X[:, 2] % 3 * 4 + rng.integers(6, size=500)) // 12
    X[:, 1:4][rng.random((500, 3)) < 0.1] = np.nan
    model = forest(n_estimators=6, n_subspaces=5, categorical_features=[2])
    model = model.fit(X, y)._model
    rows = model.schema.encode(X[:150])
    rows[:, [0, 1, 3]] += rng.choice([0, 0.5, np.nextafter(0.5, 1), 1e300], (150, 3))
    rows[::7, 0], rows[::5, 4] = np.nan, -0.0
    trees = model.committee.trees
    expected = np.array([[leaf_of(trees, t, row) for row in rows] for t in range(6)])
    first_leaves = trees.split_start[:-1] + np.arange(6)
    return Predictor(trees, len(model.classes)), rows, expected - first_leaves[:, None]


def test_a_batch_single_rows_and_sparse_rows_reach_the_same_leaves(fitted):
    predictor, rows, expected = fitted
    many = predictor.apply(np.tile(rows, (10, 1)))
    np.testing.assert_array_equal(many, np.tile(expected, 10))
    np.testing.assert_array_equal(predictor.apply(sparse.csr_array(rows)), expected)
    singly = np.hstack([predictor.apply(row[None]) for row in rows])
    np.testing.assert_array_equal(singly, expected)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_long_range_of_rows_comes_in_batches_under_a_mask(fitted, form):
    predictor, rows, expected = fitted
    rows, expected = np.tile(rows, (200, 1)), np.tile(expected, 200)
    mask = np.random.default_rng(0).random(expected.shape) < 0.3
    found, n_batches = np.full(expected.shape, -2), 0
    for trees, part, leaves in predictor.batches(form(rows), slice(9, 30_000), mask):
        found[trees, part], n_batches = leaves, n_batches + 1
    assert n_batches > 1
    np.testing.assert_array_equal(found[:, 9:], np.where(mask, expected, -1)[:, 9:])
    assert (found[:, :9] == -2).all()


@pytest.mark.parametrize("n_rows", [1, 1500])
@pytest.mark.parametrize("value", [-1, -1e12, 1e12, np.inf, np.nan])
def test_a_level_out_of_range_counts_as_the_last(fitted, n_rows, value):
    predictor, rows, _ = fitted
    bad, last = np.tile(rows, (2, 10, 1))[:, :n_rows]
    bad[:, 2], last[:, 2] = value, predictor.trees.level_start[-1] - 1
    np.testing.assert_array_equal(predictor.apply(bad), predictor.apply(last))


@pytest.mark.parametrize(
    ("part", "value"), [("indices", -1), ("indices", 10**9), ("indptr", 10**6)]
)
def test_a_broken_sparse_matrix_is_refused(fitted, part, value):
    predictor, rows, _ = fitted
    matrix = sparse.csr_array(rows)
    getattr(matrix, part)[3] = value
    with pytest.raises(ValueError, match="out of range"):
        predictor.apply(matrix)
