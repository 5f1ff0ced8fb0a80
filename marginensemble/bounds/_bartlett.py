"""Bartlett's margin bound, and covering numbers to put into it."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from .._formulas.domain import Floats, as_delta, as_integers, as_positive, refuse
from .._formulas.error import log_binomial
from ..margins import margin_risk


def bartlett_bound(
    margins: ArrayLike, gamma: ArrayLike, log_cover: ArrayLike, delta: float = 0.05
) -> float:
    """Bound the true error of any function of a class by its training margins.

    With probability ``1 - delta`` over m independent rows, every function of the
    class has an error of at most
    ``margin_risk(margins, gamma) + sqrt(2 / m * (log_cover + log(2 / delta)))``
    (Bartlett, 1998). Kroon (2009) shows that generalised margins may be used.

    Parameters
    ----------
    margins : array-like of shape (n_rows,)
        The margins of one function on all training rows. Out-of-bag margins do not
        qualify: each comes from a different function.
    gamma : float or array-like of shape (n_gammas,)
        Positive margins, fixed before seeing the rows. Of several, each gets an
        equal part of `delta` and the best bound is returned.
    log_cover : float or array-like of shape (n_gammas,)
        The natural logarithm of the number of functions needed to approximate the
        class within ``gamma / 2`` on any 2m points, as the ``log_cover_*`` functions
        give it. The class too must be fixed before seeing the rows.
    delta : float, default=0.05
        The probability that the bound fails.

    Returns
    -------
    float
        The bound, at most 1.
    """
    margins, gamma = np.asarray(margins, np.float64), as_positive(gamma, "gamma")
    refuse(margins, np.isnan(margins), "Every training row needs a margin")
    log_cover = np.asarray(log_cover, dtype=np.float64)
    refuse(log_cover, ~(log_cover >= 0), "log_cover must be at least 0")
    if not gamma.size or log_cover.shape not in ((), gamma.shape):
        raise ValueError(
            "gamma must not be empty, and log_cover must hold one number or one for "
            f"each gamma; got shapes {gamma.shape} and {log_cover.shape}."
        )
    risk = margin_risk(margins, gamma)
    confidence = np.log(2 * gamma.size / float(as_delta(delta)))
    slack = np.sqrt(2 / len(margins) * (log_cover + confidence))
    return min(1.0, float(np.min(risk + slack)))


def log_cover_finite(n_functions: ArrayLike) -> Floats:
    """Return the log covering number of a finite class, at any margin.

    Parameters
    ----------
    n_functions : array-like of int
        Functions that were listed before seeing the rows. The trees of a forest
        fitted on those rows are no such list.

    Returns
    -------
    ndarray of float
        ``log(n_functions)``.
    """
    return np.log(as_integers(n_functions, "n_functions"))


def log_cover_linear(
    gamma: ArrayLike,
    n_features: ArrayLike,
    *,
    weight_norm: ArrayLike = 1.0,
    input_norm: ArrayLike = 1.0,
) -> Floats:
    """Bound the log covering number of the functions ``x @ w`` of limited norm.

    Parameters
    ----------
    gamma : array-like of float
        Positive margins. The cover has radius ``gamma / 2``.
    n_features : array-like of int
        The dimension. An intercept is one more, constant, feature.
    weight_norm : array-like of float, default=1.0
        A limit on the Euclidean norm of w, set in advance.
    input_norm : array-like of float, default=1.0
        A limit on the Euclidean norm of every possible x, not only those sampled.

    Returns
    -------
    ndarray of float
        ``n_features * log(1 + 4 * weight_norm * input_norm / gamma)``.
    """
    reach = as_positive(weight_norm, "weight_norm") * as_positive(
        input_norm, "input_norm"
    )
    per_feature = np.log1p(4 * reach / as_positive(gamma, "gamma"))
    return per_feature * as_integers(n_features, "n_features").astype(np.float64)


def log_cover_mixture(
    gamma: ArrayLike, n_functions: ArrayLike, n_rows: ArrayLike
) -> Floats:
    """Bound the log covering number of weighted means of fixed functions.

    Weights that are multiples of 1 / q cover all mixtures, either by rounding, or
    by sampling q functions; the smaller sufficient q is used.

    Parameters
    ----------
    gamma : array-like of float
        Positive margins. The cover has radius ``gamma / 2``.
    n_functions : array-like of int
        Functions into [-1, 1] that do not depend on the rows, such as trees that
        were fitted on other rows.
    n_rows : array-like of int
        Rows on which the weights are fitted and the margins taken.

    Returns
    -------
    ndarray of float
        The logarithm of ``q + n_functions - 1`` choose ``n_functions - 1``.
    """
    gamma, n = as_positive(gamma, "gamma"), as_integers(n_functions, "n_functions")
    sampled = 8 * np.log(4.0 * as_integers(n_rows, "n_rows")) / gamma**2
    q = 1 + np.floor(np.minimum(n / gamma, sampled))
    return np.maximum(log_binomial(q + n - 1, n - 1), 0)


def log_cover_committee(
    gamma: ArrayLike, members: Sequence[Callable[[Floats], ArrayLike]]
) -> Floats:
    """Bound the log covering number of a voting committee in the Manhattan metric.

    This goes with :func:`marginensemble.margins.committee_margins`.

    Parameters
    ----------
    gamma : array-like of float
        Positive margins. The cover has radius ``gamma / 2``.
    members : sequence of callable
        For each member, the log covering number of its class as a function of the
        margin, such as ``functools.partial(log_cover_linear, n_features=2)``.

    Returns
    -------
    ndarray of float
        The sum of the members' values at ``gamma / len(members)``.
    """
    if not members:
        raise ValueError("members must hold one function for each member; got none.")
    part = as_positive(gamma, "gamma") / len(members)
    return sum((np.asarray(member(part)) for member in members), np.zeros(part.shape))
