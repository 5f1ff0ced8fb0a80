"""Fitting the kernel machine, whose held-out scores have a closed form."""

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from ..._members.kernel import KernelMachine, Landmarks, matern, to_probabilities
from ..._members.kernel_features import KernelFeatures, is_mostly_zeros
from ..._members.rows import Rows
from ..._trees.cholesky import solve_positive
from ..sampling import priority_sample
from ..workers import Workers
from .folds import SMALL_TABLE, Scored, learning_weights

_MOST_LANDMARKS = 3000  # Time grows with their cube.
_MOST_OTHER_ROWS = 20_000  # that are scored
_TUNING_ROWS = 400
_BANDWIDTH = 1 / 3  # of the root mean square of the distances between rows
_RIDGES = (0.01, 0.05, 0.3, 2.0)
_LEAST_RIDGE = 0.003  # outweighs the rounding of float32
_BATCH_ROWS = 64


def kernel_is_useful(rows: Rows) -> bool:
    """Return whether the kernel machine is worth its time beside other families.

    On a long table, trees that see every row are better, unless it is one of words.
    """
    return len(rows) <= SMALL_TABLE or is_mostly_zeros(rows.X, rows.n_levels)


def fit_kernel(rows: Rows, rng: np.random.Generator, workers: Workers) -> Scored | None:
    """Regress the classes' indicators on at most `_MOST_LANDMARKS` of the rows.

    Returns None if the rows do not differ, or if rounding defeats the solver.
    """
    chosen, weights = priority_sample(learning_weights(rows), _MOST_LANDMARKS, rng)
    sample, weights = rows.take(chosen), weights / weights.mean()
    features = KernelFeatures.of(sample.X, rows.n_levels)
    points = features.transform(sample.X)
    variance = (points**2).mean(axis=0).sum() - (points.mean(axis=0) ** 2).sum()
    if variance < 1e-9:
        return None
    bandwidth = _BANDWIDTH * float(np.sqrt(2 * variance))

    with workers.progress("kernel", 1) as advance:
        kernel = _kernel_matrix((points / bandwidth).astype(np.float32))
        ridge = _choose_ridge(kernel, sample, weights, rng)
        coefficients, scores = solve_ridge(kernel, sample, ridge / weights)
        advance(1)
    if not np.isfinite(scores).all():
        return None
    coefficients = np.ascontiguousarray(coefficients.T, np.float64)
    machine = KernelMachine(features, points, bandwidth, coefficients, rows.X.shape[1])

    shares = np.full((len(rows), rows.n_classes), np.nan)
    shares[chosen] = to_probabilities(scores.astype(np.float64))
    units = np.arange(len(rows)) if rows.groups is None else rows.groups
    unseen = np.flatnonzero(~np.isin(units, units[chosen]))
    unseen = np.sort(rng.permutation(unseen)[:_MOST_OTHER_ROWS])
    if len(unseen):
        shares[unseen] = machine.probabilities(rows.X[unseen])
    return Scored(machine, shares)


def solve_ridge(
    kernel: np.ndarray, rows: Rows, ridges: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients, and each row's scores from a fit without its group.

    With ``A`` the inverse of the kernel matrix plus the ridges, such a fit misses the
    targets of group ``g`` by ``solve(A[g, g], coefficients[g])``. `kernel` is changed.
    """
    targets = np.zeros((len(rows), rows.n_classes), kernel.dtype)
    targets[np.arange(len(rows)), rows.y] = 1
    kernel[np.diag_indices_from(kernel)] += ridges.clip(_LEAST_RIDGE, 1e6)
    coefficients, root = solve_positive(kernel, targets)
    misses = coefficients / np.einsum("ij,ij->j", root, root)[:, None]
    if (units := rows.units()) is not None:
        for unit in np.flatnonzero(np.bincount(units) > 1):
            group = np.flatnonzero(units == unit)
            part = np.ascontiguousarray(root[group[0] :, group].T)
            block = np.einsum("ir,jr->ij", part, part)
            misses[group] = solve_positive(block, coefficients[group])[0]
    return coefficients, targets - misses


def _kernel_matrix(points: sparse.csr_array) -> np.ndarray:
    landmarks = Landmarks(points)
    kernel = np.empty((len(landmarks), len(landmarks)), points.dtype)
    for batch in gen_batches(len(kernel), _BATCH_ROWS):
        kernel[batch] = matern(landmarks.distances(points[batch]))
    return kernel


def _choose_ridge(
    kernel: np.ndarray, rows: Rows, weights: np.ndarray, rng: np.random.Generator
) -> float:
    """Return the ridge of the least held-out squared error on some of the rows."""
    chosen, weights = priority_sample(weights, _TUNING_ROWS, rng)
    rows, weights = rows.take(chosen), weights / weights.mean()
    kernel = kernel[np.ix_(chosen, chosen)]

    def error(ridge: float) -> float:
        misses = solve_ridge(kernel.copy(), rows, ridge / weights)[1].clip(0, 1)
        misses[np.arange(len(rows)), rows.y] -= 1
        return float((weights[:, None] * misses**2).sum())

    return min(_RIDGES, key=error)
