"""How the error of a random committee settles as the committee grows."""

import numpy as np
from numpy.typing import ArrayLike

from .domain import (
    Floats,
    Integers,
    as_delta,
    as_integers,
    as_margins,
    as_positive,
    as_sample,
    refuse,
)
from .error import binomial_error


def tail_bound(margin: ArrayLike, k: ArrayLike) -> Floats:
    """Bound the chance that k votes go against the sign of the margin (Lemma 6).

    The bound is ``(1 - margin**2) ** (k / 2)``, at most ``exp(-k * margin**2 / 2)``.
    It holds for B(margin, k) at a positive margin and for 1 - B at a negative one.

    Parameters
    ----------
    margin : array-like of float
        Two-class margins in [-1, 1]. NaN gives NaN.
    k : array-like of int
        Committee sizes, broadcast against `margin`.

    Returns
    -------
    ndarray of float
        The upper bound.
    """
    return (1 - as_margins(margin) ** 2) ** (as_integers(k, "k") / 2)


def deviation_bounds(
    margins: ArrayLike,
    k: ArrayLike,
    epsilon: ArrayLike,
    *,
    threshold: ArrayLike = 0.0,
    errors: ArrayLike | None = None,
) -> tuple[Floats, Floats]:
    """Bound how far a random committee's error strays from F(threshold).

    This is Proposition 5. F(t) is the share of `margins` that are at most t, taken
    as the true distribution, and the probability is over the draw of the members.

    Parameters
    ----------
    margins : array-like of shape (n_rows,)
        Margins in [-1, 1]. NaN is left out.
    k : array-like of int
        Committee sizes.
    epsilon : array-like of float
        Positive deviations.
    threshold : array-like of float, default=0.0
        The margin t, in [-1, 1]. It is broadcast with `k` and `epsilon`.
    errors : array-like of shape (n_rows,) + k.shape, default=None
        Each row's :func:`plurality_error` at `k`, required for the bounds to hold
        with more than two classes. By default, :func:`binomial_error`.

    Returns
    -------
    above : ndarray of float
        An upper bound on ``P(error >= F(threshold) + epsilon)``, at most 1.
    below : ndarray of float
        An upper bound on ``P(error <= F(threshold) - epsilon)``, at most 1.
    """
    sample, k = as_margins(as_sample(margins)), as_integers(k, "k")
    epsilon, threshold = as_positive(epsilon, "epsilon"), as_margins(threshold)
    refuse(threshold, np.isnan(threshold), "threshold must lie in [-1, 1]")
    if errors is None:
        sample, counts = np.unique(sample, return_counts=True)
        chances, mass = binomial_error(sample, k[..., None]), counts / counts.sum()
    else:
        chances, mass = _row_errors(errors, margins, k), np.array(1 / len(sample))
    beyond = sample > threshold[..., None]
    above = (chances * mass * beyond).sum(axis=-1)
    below = ((1 - chances) * mass * ~beyond).sum(axis=-1)
    return np.minimum(above / epsilon, 1), np.minimum(below / epsilon, 1)


def limit_error(margins: ArrayLike) -> float:
    """Return the two-class expected error of an endless committee (Corollary 7).

    Parameters
    ----------
    margins : array-like of shape (n_rows,)
        Margins in [-1, 1]. NaN is left out.

    Returns
    -------
    float
        The share of negative margins plus half the share of zero margins.
    """
    return float(np.mean(1 - np.sign(as_margins(as_sample(margins)))) / 2)


def sufficient_size(
    margins: ArrayLike, delta: ArrayLike = 0.05, *, n_classes: ArrayLike = 2
) -> Integers:
    """Return a committee size whose error is near the limit (Corollary 7).

    A random committee of at least this size has an error of at most
    ``F(0) + delta`` with probability ``1 - delta``, where F(t) is the share of
    `margins` that are at most t. With estimated margins this is cautious advice
    and no guarantee; :func:`expected_error_curve` usually justifies far fewer.

    Parameters
    ----------
    margins : array-like of shape (n_rows,)
        Margins in [-1, 1]. NaN is left out.
    delta : array-like of float, default=0.05
        Both the excess error and the chance of exceeding it, in (0, 1).
    n_classes : array-like of int, default=2
        The number of classes.

    Returns
    -------
    ndarray of int
        ``ceil(2 * log(2 * (n_classes - 1) / delta**2) / a**2)``, where a is the
        smallest margin with ``F(a) > F(0) + delta / 2``; 1 if there is none.

    Examples
    --------
    >>> int(sufficient_size([-0.2, 0.2, 0.6, 1.0], delta=0.1))
    265
    """
    sample, delta = as_margins(as_sample(margins)), as_delta(delta)
    n_rivals = as_integers(n_classes, "n_classes", minimum=2) - 1
    positive = np.append(np.sort(sample[sample > 0]), np.inf)
    n_conceded = np.floor(len(sample) * delta / 2).astype(np.intp)
    smallest = positive[np.minimum(n_conceded, len(positive) - 1)]
    with np.errstate(over="ignore", divide="ignore"):
        size = np.ceil(2 * np.log(2 * n_rivals / delta**2) / smallest**2)
    refuse(smallest, size >= 2.0**63, "The deciding margin is too near 0 for any size")
    return np.maximum(size, 1).astype(np.int64)


def _row_errors(errors: ArrayLike, margins: ArrayLike, k: Integers) -> Floats:
    """Return the errors of the rows that have a margin, rows on the last axis."""
    array, known = np.asarray(errors, np.float64), ~np.isnan(np.asarray(margins, float))
    if array.shape != known.shape + k.shape:
        raise ValueError(
            f"errors must have shape {known.shape + k.shape}, one value for each "
            f"margin and size; got {array.shape}."
        )
    array = array[known]
    refuse(array, ~((array >= 0) & (array <= 1)), "errors must lie in [0, 1]")
    return np.moveaxis(array, 0, -1)
