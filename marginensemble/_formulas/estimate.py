"""The expected error of a committee of any size, estimated from one fit."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Bunch

from .domain import as_integers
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
    own, rivals, inverse = distinct_counts(counts, y)
    n_votes = own + rivals.sum(axis=1)
    voted = n_votes > 0
    if not voted.any():
        raise ValueError("No row has a vote, so there is no error to estimate.")
    repeats = np.bincount(inverse)[voted]
    n_votes, n_rows = n_votes[voted, None], int(repeats.sum())
    if k is None:
        largest = min(np.median(np.repeat(n_votes, repeats)), MAX_CONTESTED_SIZE)
        grid = np.geomspace(1, largest, _N_DEFAULT_SIZES).round().astype(np.int64)
        k = np.unique(largest_odd(np.minimum(grid, int(largest))))
    k = as_integers(k, "k")
    sizes = np.where(k.ravel() <= n_votes, k.ravel(), largest_odd(n_votes))
    errors = drawn_errors(own[voted], rivals[voted], sizes, ties)
    mean = repeats @ errors / n_rows
    variance = repeats @ (errors - mean) ** 2 / max(n_rows - 1, 1)
    return Bunch(
        k=k,
        error=mean.reshape(k.shape),
        standard_error=np.sqrt(variance / n_rows).reshape(k.shape),
        effective_k=(repeats @ sizes / n_rows).reshape(k.shape),
        n_rows_without_votes=len(inverse) - n_rows,
    )
