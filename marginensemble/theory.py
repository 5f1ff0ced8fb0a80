"""The error of a randomly drawn committee (Cai, Zhang and Peng, 2008)."""

from typing import Any

from numpy.typing import ArrayLike
from sklearn.utils import Bunch

from ._fitted import read
from ._formulas.convergence import (
    deviation_bounds,
    limit_error,
    sufficient_size,
    tail_bound,
)
from ._formulas.error import binomial_error, hypergeometric_error
from ._formulas.estimate import estimate_errors, expected_error, odd_sizes
from ._formulas.plurality import MAX_CONTESTED_SIZE, plurality_error, subcommittee_error

__all__ = [
    "binomial_error",
    "deviation_bounds",
    "expected_error",
    "expected_error_curve",
    "hypergeometric_error",
    "limit_error",
    "plurality_error",
    "subcommittee_error",
    "sufficient_size",
    "tail_bound",
]


def expected_error_curve(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    k: ArrayLike | None = None,
    *,
    oob: bool = True,
    ties: str = "fair",
) -> Bunch:
    """Estimate the error of committees of several sizes from one fitted ensemble.

    The estimate is for the hard vote of k members grown like those of `estimator`.
    A row is out of bag for only a fifth to a third of the members. Beyond that many,
    which ``effective_k`` reports, the curve is an extrapolation: it assumes that the
    error goes on falling in proportion to 1 / k.

    Parameters
    ----------
    estimator : fitted ensemble
        One of this package's classifiers, or a ``RandomForestClassifier``,
        ``ExtraTreesClassifier`` or ``BaggingClassifier``.
    X : array-like, sparse matrix or data frame of shape (n_rows, n_features)
        The training rows in their original order or, if `oob` is false, unseen rows.
    y : array-like of shape (n_rows,)
        Their labels.
    k : int or array-like of int, default=None
        Committee sizes. By default, odd sizes up to that of the committee.
    oob : bool, default=True
        Whether to count only the votes of members that were not fitted on a row.
    ties : {"error", "fair"}, default="fair"
        Whether a tie for first place counts as an error or is settled by lot.

    Returns
    -------
    :class:`~sklearn.utils.Bunch`
        The attributes that :func:`expected_error` describes.
    """
    ensemble = read(estimator)
    counts, labels = ensemble.count_votes(X, y, oob=oob)
    if k is None:
        k = odd_sizes(min(len(ensemble.committee), MAX_CONTESTED_SIZE))
    return estimate_errors(counts, labels, k, ties, extrapolate=True)
