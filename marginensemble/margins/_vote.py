"""Margins of fitted ensembles, and the distribution of any margins."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._fitted import read
from .._formulas.domain import Floats, as_sample, refuse


def ensemble_margins(estimator: Any, X: Any, y: ArrayLike) -> Floats:
    """Return the margin of all members' hard votes on each of the given rows.

    Parameters
    ----------
    estimator : fitted ensemble
        One of this package's classifiers, or a ``RandomForestClassifier``,
        ``ExtraTreesClassifier`` or ``BaggingClassifier``; pruned or not.
    X : array-like, sparse matrix or data frame of shape (n_rows, n_features)
        The rows. On training rows the margins flatter; see :func:`oob_margins`.
    y : array-like of shape (n_rows,)
        Their labels.

    Returns
    -------
    ndarray of shape (n_rows,)
        Margins in [-1, 1].
    """
    return read(estimator).margins(X, y, oob=False)[0]


def oob_margins(estimator: Any, X: Any, y: ArrayLike) -> Floats:
    """Return each training row's margin among the members not fitted on it.

    Parameters
    ----------
    estimator : fitted ensemble
        One of this package's classifiers, or a ``RandomForestClassifier``,
        bootstrapped ``ExtraTreesClassifier`` or ``BaggingClassifier``.
    X : array-like, sparse matrix or data frame of shape (n_rows, n_features)
        The training rows, in their original order. Other rows are refused where the
        estimator can tell; a ``BaggingClassifier`` can only if its members are trees.
    y : array-like of shape (n_rows,)
        Their labels.

    Returns
    -------
    ndarray of shape (n_rows,)
        Margins of hard votes, in [-1, 1]. NaN for a row that is in every bag.
    """
    return read(estimator).margins(X, y, oob=True)[0]


def margin_distribution(margins: ArrayLike, threshold: ArrayLike) -> Floats:
    """Return F(threshold), the share of margins that are at most `threshold`.

    Parameters
    ----------
    margins : array-like of shape (n_rows,)
        Margins of any kind. NaN is left out.
    threshold : array-like of float
        Where to evaluate. F(0) is the error with ties counted as errors.

    Returns
    -------
    ndarray of float
        Shares, shaped like `threshold`.
    """
    return _share(margins, threshold, "threshold", "right")


def margin_risk(margins: ArrayLike, gamma: ArrayLike) -> Floats:
    """Return the gamma-margin risk, the share of margins strictly below `gamma`.

    Parameters
    ----------
    margins : array-like of shape (n_rows,)
        Margins of any kind. NaN is left out.
    gamma : array-like of float
        The margin that a row must reach.

    Returns
    -------
    ndarray of float
        Shares, shaped like `gamma`.
    """
    return _share(margins, gamma, "gamma", "left")


def _share(
    margins: ArrayLike, points: ArrayLike, name: str, side: Literal["left", "right"]
) -> Floats:
    sample, points = np.sort(as_sample(margins)), np.asarray(points, dtype=np.float64)
    refuse(points, np.isnan(points), f"{name} must be a number")
    return np.searchsorted(sample, points, side=side) / len(sample)
