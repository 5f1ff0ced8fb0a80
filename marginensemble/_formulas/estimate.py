"""The expected error of a committee of any size, estimated from one fit."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Bunch

from .domain import Floats, Integers, as_integers
from .error import largest_odd
from .plurality import MAX_CONTESTED_SIZE, distinct_counts, drawn_errors

_N_DEFAULT_SIZES = 40


def expected_error(
    counts: ArrayLike, y: ArrayLike, k: ArrayLike | None = None, *, ties: str = "fair"
) -> Bunch:
    """Estimate the expected error of k hard votes from a table of counted votes.

    Each row contributes the error of k of its votes drawn without replacement,
    which is unbiased. Nothing is unbiased for a row with fewer than k votes: it
    contributes the error of the largest odd committee that it can fill.

    Parameters
    ----------
    counts : array-like of int of shape (n_rows, n_classes)
        Votes for each class from members that were not fitted on the row.
    y : array-like of int of shape (n_rows,)
        The index of each row's class.
    k : int or array-like of int, default=None
        Committee sizes. By default, up to 40 odd sizes from 1 to the median number
        of votes on a row.
    ties : {"error", "fair"}, default="fair"
        Whether a tie for first place counts as an error or is settled by lot.

    Returns
    -------
    :class:`~sklearn.utils.Bunch`
        With these attributes, the arrays shaped like `k`.

        k : ndarray of int
            The committee sizes.
        error : ndarray of float
            The estimated error at each size.
        standard_error : ndarray of float
            Its standard error if the rows were independent, which out-of-bag rows
            are only roughly.
        effective_k : ndarray of float
            The mean size used on a row. Where it is below `k`, the estimate is for
            a smaller committee than was asked for.
        n_rows_without_votes : int
            Rows that were left out.
    """
    return estimate_errors(counts, y, k, ties, extrapolate=False)


def odd_sizes(largest: float) -> Integers:
    """Return odd committee sizes from 1 to `largest`, closest among the small ones."""
    grid = np.geomspace(1, largest, _N_DEFAULT_SIZES).round().astype(np.int64)
    return np.unique(largest_odd(np.minimum(grid, int(largest))))


def estimate_errors(
    counts: ArrayLike, y: ArrayLike, k: ArrayLike | None, ties: str, extrapolate: bool
) -> Bunch:
    """Do what `expected_error` describes, and perhaps go on beyond a row's votes."""
    own, rivals, inverse = distinct_counts(counts, y)
    n_votes = own + rivals.sum(axis=1)
    voted = n_votes > 0
    if not voted.any():
        raise ValueError("No row has a vote, so there is no error to estimate.")
    repeats = np.bincount(inverse)[voted]
    n_votes, n_rows = n_votes[voted, None], int(repeats.sum())
    if k is None:
        k = odd_sizes(min(np.median(np.repeat(n_votes, repeats)), MAX_CONTESTED_SIZE))
    k = as_integers(k, "k")
    sizes = np.where(k.ravel() <= n_votes, k.ravel(), largest_odd(n_votes))
    own, rivals = own[voted], rivals[voted]
    errors = drawn_errors(own, rivals, sizes, ties)
    if extrapolate and (sizes < k.ravel()).any():
        slopes = _slopes(own, rivals, largest_odd(n_votes), ties)
        errors -= slopes * (1 / sizes - 1 / k.ravel())
    mean = repeats @ errors / n_rows
    variance = repeats @ (errors - mean) ** 2 / max(n_rows - 1, 1)
    return Bunch(
        k=k,
        error=mean.clip(0, 1).reshape(k.shape),
        standard_error=np.sqrt(variance / n_rows).reshape(k.shape),
        effective_k=(repeats @ sizes / n_rows).reshape(k.shape),
        n_rows_without_votes=len(inverse) - n_rows,
    )


def _slopes(own: Integers, rivals: Integers, sizes: Integers, ties: str) -> Floats:
    """Return b, for a row's error of a + b / k, from its votes and half of them."""
    halves = largest_odd(np.maximum(sizes // 2, 1))
    errors = drawn_errors(own, rivals, np.hstack([halves, sizes]), ties)
    steps = np.where(halves < sizes, 1 / halves - 1 / sizes, np.inf)
    return (errors[:, :1] - errors[:, 1:]) / steps
