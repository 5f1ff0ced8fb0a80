"""Kroon's margin: the distance to the decision boundary, negative on its wrong side."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._formulas.domain import Floats, as_integer, as_positive, refuse


def generalized_margins(
    outputs: Any,
    y: ArrayLike,
    *,
    distance: Callable[[Any], ArrayLike],
    decide: Callable[[Any], ArrayLike],
) -> Floats:
    """Return the margins of a classifier whose outputs lie in any metric space.

    Parameters
    ----------
    outputs : object
        The classifier's outputs on all rows, in whatever form the two functions take.
    y : array-like of shape (n_rows,)
        The labels, of any type.
    distance : callable
        Maps `outputs` to each row's unsigned distance from the decision boundary.
        With several classes, use the distance to the set of wrong outputs. Covering
        numbers for a bound must be taken in the same metric.
    decide : callable
        Maps `outputs` to each row's predicted label.

    Returns
    -------
    ndarray of shape (n_rows,)
        The distance where the prediction is right, and its negative elsewhere.

    Examples
    --------
    >>> import numpy as np
    >>> generalized_margins(np.array([2.0, -0.5]), [1, 1], distance=abs, decide=np.sign)
    array([ 2. , -0.5])
    """
    y, predicted = np.asarray(y), np.asarray(decide(outputs))
    distances = _finite(distance(outputs), "distance(outputs)", ndim=1)
    if not y.shape == predicted.shape == distances.shape:
        raise ValueError(
            "y, decide(outputs) and distance(outputs) must each hold one value for "
            f"each row; got shapes {y.shape}, {predicted.shape} and {distances.shape}."
        )
    refuse(distances, distances < 0, "distance must be unsigned: decide gives the sign")
    return np.where(predicted == y, distances, -distances)


def line_margins(
    scores: ArrayLike,
    y: ArrayLike,
    *,
    threshold: float = 0.0,
    squash: Callable[[Floats], ArrayLike] | None = None,
) -> Floats:
    """Return ``y * (scores - threshold)``, the margins on the real line.

    Parameters
    ----------
    scores : array-like of shape (n_rows,)
        Real outputs, such as those of ``decision_function``.
    y : array-like of shape (n_rows,)
        Labels, -1 or +1.
    threshold : float, default=0.0
        The score from which +1 is predicted.
    squash : callable, default=None
        A non-decreasing function, such as ``numpy.tanh``, applied to the scores and
        the threshold before their distance is taken.

    Returns
    -------
    ndarray of shape (n_rows,)
        The margins.
    """
    scores = _finite(scores, "scores", ndim=1)
    boundary = _finite(threshold, "threshold", ndim=0)
    signed = scores - boundary
    if squash is not None:
        squashed = np.subtract(squash(scores), squash(boundary))
        squashed = _finite(squashed, "squash(scores)", ndim=1)
        refuse(squashed, squashed * signed < 0, "squash must not decrease")
        signed = squashed
    return _with_labels(signed, y)


def sphere_margins(
    outputs: ArrayLike, y: ArrayLike, *, center: ArrayLike = 0.0, radius: float
) -> Floats:
    """Return the Euclidean margins of a rule that predicts +1 inside a sphere.

    Parameters
    ----------
    outputs : array-like of shape (n_rows, n_dimensions)
        The classifier's outputs.
    y : array-like of shape (n_rows,)
        Labels, -1 or +1.
    center : float or array-like of shape (n_dimensions,), default=0.0
        The centre of the sphere.
    radius : float
        Its radius.

    Returns
    -------
    ndarray of shape (n_rows,)
        ``y * (radius - norm(outputs - center))``.
    """
    outputs = _finite(outputs, "outputs", ndim=2)
    center = _finite(np.atleast_1d(center), "center", ndim=1)
    if len(center) not in (1, outputs.shape[1]):
        raise ValueError(
            f"center has {len(center)} coordinates but outputs has {outputs.shape[1]}."
        )
    lengths = np.linalg.norm(outputs - center, axis=1)
    return _with_labels(as_positive(radius, "radius") - lengths, y)


def committee_margins(scores: ArrayLike, y: ArrayLike, *, quorum: int) -> Floats:
    """Return the Manhattan margins of a (j, N) voting committee.

    The committee predicts +1 if at least j = `quorum` of its N scores are not
    negative. The distance is the least total change of scores that alters this.

    Parameters
    ----------
    scores : array-like of shape (n_rows, n_members)
        The members' real outputs.
    y : array-like of shape (n_rows,)
        Labels, -1 or +1.
    quorum : int
        Members needed to predict +1, from 1 to `n_members`.

    Returns
    -------
    ndarray of shape (n_rows,)
        The margins. A margin of 0 does not say which class was predicted.

    Examples
    --------
    >>> committee_margins([[3, -1, 2, -4, 0.5]], [1], quorum=2)
    array([2.5])
    """
    scores, quorum = _finite(scores, "scores", ndim=2), as_integer(quorum, "quorum")
    if quorum > scores.shape[1]:
        raise ValueError(
            f"quorum must be at most the {scores.shape[1]} members; got {quorum}."
        )
    ranked = -np.sort(-scores, axis=1)
    # Only one of the two sums is not zero: that on the side of the deciding score.
    surplus = np.maximum(ranked[:, quorum - 1 :], 0).sum(axis=1)
    shortfall = np.minimum(ranked[:, :quorum], 0).sum(axis=1)
    return _with_labels(surplus + shortfall, y)


def epsilon_insensitive_margins(
    predictions: ArrayLike, y: ArrayLike, *, epsilon: float
) -> Floats:
    """Return the margins of a regression that may miss by `epsilon` without loss.

    Parameters
    ----------
    predictions : array-like of shape (n_rows,)
        Predicted values.
    y : array-like of shape (n_rows,)
        True values.
    epsilon : float
        The positive tolerance.

    Returns
    -------
    ndarray of shape (n_rows,)
        ``epsilon - abs(predictions - y)``, negative where there is a loss.
    """
    predictions = _finite(predictions, "predictions", ndim=1)
    y = _finite(y, "y", ndim=1)
    _check_length(predictions, y)
    return as_positive(epsilon, "epsilon") - np.abs(predictions - y)


def _finite(values: ArrayLike, name: str, ndim: int) -> Floats:
    array = np.asarray(values, dtype=np.float64)
    if array.ndim != ndim:
        raise ValueError(f"{name} must be {ndim}-dimensional; got shape {array.shape}.")
    refuse(array, ~np.isfinite(array), f"{name} must be finite")
    return array


def _check_length(values: Floats, y: np.ndarray) -> None:
    if y.shape != values.shape:
        raise ValueError(f"y must have shape {values.shape}; got {y.shape}.")


def _with_labels(signed_distances: Floats, y: ArrayLike) -> Floats:
    """Turn distances that are positive on the side of +1 into margins."""
    y = np.asarray(y)
    _check_length(signed_distances, y)
    refuse(
        y,
        (y != 1) & (y != -1),
        "y must hold -1 and +1, as from np.where(labels == positive, 1, -1)",
    )
    return np.where(y == 1, signed_distances, -signed_distances)
