"""The exact binomial bound from rows that fitting never saw."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainccinv
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline

from .._fitted import is_supported, read
from .._formulas.domain import Floats, as_delta, as_integers, refuse
from .._table import read_labels
from .._table.limits import check_length


def clopper_pearson_bound(
    n_errors: ArrayLike, n_rows: ArrayLike, delta: ArrayLike = 0.05
) -> Floats:
    """Return the exact one-sided upper confidence limit of an error rate.

    Parameters
    ----------
    n_errors : array-like of int
        Errors counted, at most `n_rows`.
    n_rows : array-like of int
        Independent rows that they were counted on.
    delta : array-like of float, default=0.05
        The probability that the bound fails.

    Returns
    -------
    ndarray of float
        The error rate at which so few errors have probability `delta`.
    """
    n_errors = as_integers(n_errors, "n_errors", minimum=0)
    n_right = as_integers(n_rows, "n_rows") - n_errors
    refuse(n_errors, n_right < 0, "n_errors must be at most n_rows")
    limit = betainccinv(n_errors + 1, np.maximum(n_right, 1), as_delta(delta))
    return np.where(n_right == 0, 1.0, limit)[()]


def holdout_bound(estimator: Any, X: Any, y: ArrayLike, delta: float = 0.05) -> float:
    """Bound the true error of ``estimator.predict`` from rows that it never saw.

    The bound holds with probability ``1 - delta`` if the rows are independent draws
    from the distribution of interest and no step of fitting, tuning or pruning saw
    them. It does not carry over to a model refitted on more rows.

    Parameters
    ----------
    estimator : fitted classifier
        Any classifier, including a pipeline, a search or a pruned model.
    X : array-like, sparse matrix or data frame of shape (n_rows, n_features)
        The held-out rows.
    y : array-like of shape (n_rows,)
        Their labels. A class that fitting never met counts as an error.
    delta : float, default=0.05
        The probability that the bound fails.

    Returns
    -------
    float
        The Clopper-Pearson upper limit.

    Raises
    ------
    ValueError
        If the rows are recognised as those that an ensemble was fitted or pruned
        on. A part or a reordering of those rows cannot be recognised.
    """
    delta = float(as_delta(delta))
    if not is_classifier(estimator):
        raise TypeError(f"Expected a classifier; got {type(estimator).__name__}.")
    predicted = estimator.predict(X)
    n_errors = _count_errors(np.asarray(predicted), y, estimator.classes_)
    if _has_seen(estimator, X, y):
        raise ValueError(
            "X and y are the rows that the estimator was fitted or pruned on, so they "
            "give no holdout bound. Pass rows that it never saw, or use oob_bound on "
            "the training rows of a model that is not pruned."
        )
    return float(clopper_pearson_bound(n_errors, len(predicted), delta))


def _count_errors(predicted: np.ndarray, y: ArrayLike, classes: ArrayLike) -> int:
    labels, indices = read_labels(y)
    check_length("y", len(indices), len(predicted))
    if set(labels.tolist()).isdisjoint(np.asarray(classes).tolist()):
        raise ValueError(
            f"No label of y, such as {labels.tolist()[0]!r}, is among the estimator's "
            "classes_. Pass labels of the type that it was fitted on."
        )
    return int(np.count_nonzero(predicted.ravel() != labels[indices]))


def _has_seen(estimator: Any, X: Any, y: ArrayLike) -> bool:
    if hasattr(estimator, "best_estimator_"):
        return _has_seen(estimator.best_estimator_, X, y)
    if type(estimator) is Pipeline:
        for _, step in estimator.steps[:-1]:
            X = X if step in (None, "passthrough") else step.transform(X)
        return _has_seen(estimator[-1], X, y)
    if not is_supported(estimator):
        return False
    ensemble = read(estimator)
    try:
        rows = ensemble.encode_labelled(X, y)
    except ValueError:  # The training rows would have no class that fitting never met.
        return False
    return ensemble.is_training_data(*rows) or (
        bool(ensemble.pruning_digests)
        and ensemble.fingerprint(*rows) in ensemble.pruning_digests
    )
