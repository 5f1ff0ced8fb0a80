"""The chance that at least half of a randomly drawn committee is wrong."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, gammaln

from .domain import Floats, Integers, as_integers, as_margins, refuse, ties_are_fair


def binomial_error(margin: ArrayLike, k: ArrayLike, *, ties: str = "error") -> Floats:
    """Return B(margin, k), the error of k independent votes between two classes.

    This is ``P(Binomial(k, (1 - margin) / 2) >= k / 2)``. Its mean over the rows
    is the expected error of a committee of k members (Propositions 1 and 4).

    Parameters
    ----------
    margin : array-like of float
        Margins in [-1, 1]. NaN gives NaN.
    k : array-like of int
        Committee sizes, broadcast against `margin`.
    ties : {"error", "fair"}, default="error"
        Whether a tie counts as an error, as in the paper, or is settled by lot.

    Returns
    -------
    ndarray of float
        The probability of a wrong decision.

    See Also
    --------
    plurality_error : The error with more classes, which B does not bound.
    expected_error : An estimate from counted votes. B at an estimated margin is
        biased towards one half.

    Examples
    --------
    >>> binomial_error(0.5, [1, 3])
    array([0.25   , 0.15625])
    """
    k = _deciding_size(as_integers(k, "k"), ties)
    return betainc((k + 1) // 2, k // 2 + 1, (1 - as_margins(margin)) / 2)


def hypergeometric_error(
    n_members: ArrayLike, k: ArrayLike, n_wrong: ArrayLike, *, ties: str = "error"
) -> Floats:
    """Return the two-class error of k members drawn without replacement.

    Some subcommittee errs no more often than the mean of this over the rows
    (Proposition 2), and :func:`marginensemble.prune` finds one.

    Parameters
    ----------
    n_members : array-like of int
        Members to draw from.
    k : array-like of int
        Members drawn, at most `n_members`.
    n_wrong : array-like of int
        Members that are wrong on the row, at most `n_members`.
    ties : {"error", "fair"}, default="error"
        Whether a tie counts as an error, as in the paper, or is settled by lot.

    Returns
    -------
    ndarray of float
        The probability of a wrong decision, with the arguments broadcast.

    Examples
    --------
    >>> hypergeometric_error(5, 3, [2, 3])
    array([0.3, 0.7])
    """
    from scipy.stats import hypergeom  # slow to import, and fitting never needs it

    n_members, k = as_integers(n_members, "n_members"), as_integers(k, "k")
    n_wrong = as_integers(n_wrong, "n_wrong", minimum=0)
    refuse(k, k > n_members, "k must be at most n_members")
    refuse(n_wrong, n_wrong > n_members, "n_wrong must be at most n_members")
    k = _deciding_size(k, ties)
    return hypergeom.sf((k - 1) // 2, n_members, n_wrong, k)


def largest_odd(k: Integers) -> Integers:
    """Return the largest odd number that is at most k."""
    return k - 1 + k % 2


def log_binomial(n: ArrayLike, k: ArrayLike) -> Floats:
    """Return the logarithm of n choose k, which is -inf unless 0 <= k <= n."""
    n, k = np.asarray(n), np.asarray(k)
    # The poles of the gamma function give the -inf.
    return gammaln(np.maximum(n, 0) + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def _deciding_size(k: Integers, ties: str) -> Integers:
    """Settling a two-class tie by lot is the same as dropping one member."""
    return largest_odd(k) if ties_are_fair(ties) else k
