"""The exact binomial bound from rows that fitting never saw."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainccinv
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline

from .._fitted import is_supported, read
from .._formulas.domain import Floats, as_delta, as_integers, refuse
from .._table import check_rows, label_positions, read_labels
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
        If the rows are recognised as those that an ensemble was fitted or pruned on.
        This package's classifiers also refuse rows on which they do clearly better
        than out of bag, as on any part of their training rows that they memorised.
    """
    delta = float(as_delta(delta))
    if not is_classifier(estimator):
        raise TypeError(f"Expected a classifier; got {type(estimator).__name__}.")
    check_rows(X, y=y)
    predicted = estimator.predict(X)
    n_errors = _count_errors(np.asarray(predicted), y, estimator.classes_)
    if evidence := _evidence_of_use(estimator, X, y):
        raise ValueError(
            f"{evidence}, so they give no holdout bound. Pass rows that it never saw, "
            "from the distribution that it was fitted on, or use oob_bound on the "
            "training rows of a model that is not pruned."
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


def _evidence_of_use(estimator: Any, X: Any, y: ArrayLike) -> str:
    """Say what, if anything, shows that the estimator has seen these rows."""
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps[:-1]:
            # A resampler, like "passthrough", leaves the rows of a prediction alone.
            X = step.transform(X) if hasattr(step, "transform") else X
        return _evidence_of_use(estimator[-1], X, y)
    if not is_supported(estimator):
        found = (_evidence_of_use(part, X, own) for part, own in _parts(estimator, y))
        return next(filter(None, found), "")
    ensemble = read(estimator)
    matrix, labels = ensemble.encode(X), label_positions(y, ensemble.classes)
    known = np.flatnonzero(labels >= 0)
    if not len(known):
        return ""
    if len(known) < len(labels):  # Rows of a new class cannot be training rows.
        matrix, labels = matrix[known], labels[known]
    if ensemble.is_training_data(matrix, labels) or (
        ensemble.pruning_digests
        and ensemble.fingerprint(matrix, labels) in ensemble.pruning_digests
    ):
        return "X and y are the rows that the estimator was fitted or pruned on"
    if ensemble.has_memorised(matrix, labels):
        return (
            "X and y look like rows that the estimator was fitted or pruned on: they "
            "equal its training rows, or it does far better on them than on its own "
            "out-of-bag rows"
        )
    return ""


def _parts(estimator: Any, y: ArrayLike) -> list[tuple[Any, ArrayLike]]:
    """List the fitted classifiers in a wrapper, each with the labels that it knows."""
    # These are slow to import, and fitting never needs them.
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.ensemble import StackingClassifier, VotingClassifier
    from sklearn.frozen import FrozenEstimator
    from sklearn.model_selection import (
        FixedThresholdClassifier,
        TunedThresholdClassifierCV,
    )
    from sklearn.multiclass import OneVsRestClassifier

    if isinstance(estimator, FrozenEstimator):
        return [(estimator.estimator, y)]
    if hasattr(estimator, "best_estimator_"):
        return [(estimator.best_estimator_, y)]
    if isinstance(estimator, FixedThresholdClassifier | TunedThresholdClassifierCV):
        return [(getattr(estimator, "estimator_", estimator.estimator), y)]
    if isinstance(estimator, CalibratedClassifierCV):
        return [(each.estimator, y) for each in estimator.calibrated_classifiers_]
    if isinstance(estimator, VotingClassifier | StackingClassifier):
        is_prefit = getattr(estimator, "cv", None) == "prefit"
        own = y if is_prefit else label_positions(y, estimator.classes_)
        return [(part, own) for part in estimator.estimators_]
    if isinstance(estimator, OneVsRestClassifier):
        # Its last classifier tells the last class from all others.
        is_last = label_positions(y, estimator.classes_) == len(estimator.classes_) - 1
        return [(estimator.estimators_[-1], is_last.astype(int))]
    return []
