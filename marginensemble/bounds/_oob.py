"""A confidence bound from out-of-bag votes. The proof is in docs/theory.md."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr

from .._fitted import read
from .._formulas.domain import (
    Floats,
    Integers,
    Mask,
    as_delta,
    as_integer,
    as_integers,
    refuse,
)
from .._formulas.error import hypergeometric_error

# Small enough for counts to be exact in single precision, and to stay in cache.
_BATCH_ROWS = 2**13


def oob_bound(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    delta: float = 0.05,
    *,
    orders: Sequence[int] = (1, 2),
) -> float:
    """Bound the true error of a bagged committee without a test set.

    The bound holds with probability ``1 - delta`` if the rows are independent draws
    from the distribution of interest, each member depends only on its own uniformly
    drawn bag, and the vote is hard. It is several times the real error, where
    :func:`holdout_bound` is close to it. The result is this package's own and has
    not been peer reviewed.

    Two conditions cannot be checked. Nothing before the estimator, such as an
    imputer or a feature selector, may have been fitted on these rows. And if the
    estimator is the best of G settings tried on them, pass ``delta / G``.

    Parameters
    ----------
    estimator : fitted ensemble
        A ``MarginSubspaceClassifier``; or a ``RandomForestClassifier``, bootstrapped
        ``ExtraTreesClassifier`` or ``BaggingClassifier`` of trees with pure leaves.
    X : array-like, sparse matrix or data frame of shape (n_rows, n_features)
        The training rows, in their original order.
    y : array-like of shape (n_rows,)
        Their labels.
    delta : float, default=0.05
        The probability that the bound fails.
    orders : sequence of {1, 2, 3}, default=(1, 2)
        See :func:`oob_bound_from_votes`.

    Returns
    -------
    float
        The bound on the error of ``estimator.predict``, at most 1.

    Raises
    ------
    ValueError
        With the reason, if a condition fails or the rows are not the training rows.
    """
    ensemble = read(estimator)
    try:
        ensemble.committee.check_divisible()
        matrix, labels = ensemble.encode_labelled(X, y)
        mask = ensemble.out_of_bag(matrix, labels)
    except ValueError as error:
        raise _refusal(str(error)) from None
    obstacles = ensemble.bound_obstacles(matrix, labels)
    if len(ensemble.committee) < 3:
        obstacles.append("it has fewer than three members")
    if obstacles:
        reasons = "; ".join(reason.rstrip(".") for reason in obstacles)
        raise _refusal(f"Its conditions fail for this estimator: {reasons}.")
    return oob_bound_from_votes(
        ensemble.committee.votes(matrix, mask),
        labels,
        delta,
        n_spaces=ensemble.n_spaces,
        orders=orders,
    )


def oob_bound_from_votes(
    votes: ArrayLike,
    y: ArrayLike,
    delta: float = 0.05,
    *,
    n_spaces: int = 1,
    orders: Sequence[int] = (1, 2),
) -> float:
    """Compute :func:`oob_bound` from a table of votes, trusting its conditions.

    Parameters
    ----------
    votes : array-like of int of shape (n_members, n_rows)
        The class index that each of at least three members votes for, and -1 where
        the row is in the member's bag.
    y : array-like of int of shape (n_rows,)
        The index of each row's class.
    delta : float, default=0.05
        The probability that the bound fails.
    n_spaces : int, default=1
        The number of candidates among which the data chose each member's subspace
        and learner, counting those that were never chosen.
    orders : sequence of {1, 2, 3}, default=(1, 2)
        The sizes of the sets of members that are scored together. Each gets an equal
        part of `delta` and the best bound is returned, so choose them beforehand.
        Order 3 takes `n_members` times longer and helps only on many rows.

    Returns
    -------
    float
        The bound on the error of the plurality vote, with ties as errors; at most 1.
    """
    votes, y = np.asarray(votes), as_integers(y, "A class index in y", minimum=0)
    if votes.dtype.kind != "i" or votes.ndim != 2 or votes.shape[1:] != y.shape:
        raise ValueError(
            "votes must be signed integers of shape (n_members, n_rows) and y of shape "
            f"(n_rows,); got {votes.dtype} of shape {votes.shape}, and {y.shape}."
        )
    n_members = as_integer(len(votes), "The number of members", minimum=3)
    as_integer(votes.min(initial=0), "A vote", minimum=-1)
    sizes = np.unique(as_integers(orders, "An order"))
    if not sizes.size or sizes.max() > 3:
        raise ValueError(f"orders must be chosen from 1, 2 and 3; got {orders!r}.")
    confidence = 1 + np.log(len(sizes) / float(as_delta(delta)))
    choice = np.log(as_integer(n_spaces, "n_spaces"))
    bounds = [
        _mean_loss_bound(_SET_LOSSES[order](votes, y), confidence + order * choice)
        / _least_loss_when_wrong(order, n_members)
        for order in sizes
    ]
    return float(min(1.0, *bounds))


def kl_upper_bound(mean: ArrayLike, divergence: ArrayLike) -> Floats:
    """Return the largest q with ``kl(mean, q) <= divergence``, rounded upwards.

    Here kl is the Kullback-Leibler divergence between two Bernoulli distributions.

    Parameters
    ----------
    mean : array-like of float
        Observed mean losses, in [0, 1].
    divergence : array-like of float
        Limits on the divergence, at least 0.

    Returns
    -------
    ndarray of float
        Values in [mean, 1], with the arguments broadcast.
    """
    mean, divergence = np.asarray(mean, np.float64), np.asarray(divergence, np.float64)
    refuse(mean, ~((mean >= 0) & (mean <= 1)), "mean must lie in [0, 1]")
    refuse(divergence, ~(divergence >= 0), "divergence must be at least 0")
    low, high = mean, np.ones_like(mean)
    for _ in range(60):
        middle = (low + high) / 2
        inside = rel_entr(mean, middle) + rel_entr(1 - mean, 1 - middle) <= divergence
        low, high = np.where(inside, middle, low), np.where(inside, high, middle)
    return high[()]


def _refusal(reason: str) -> ValueError:
    return ValueError(
        f"There is no out-of-bag bound. {reason} holdout_bound, on rows kept out of "
        "fitting, works for any classifier."
    )


def _least_loss_when_wrong(order: int, n_members: int) -> float:
    """Return the least mean loss of the sets on a row where the committee errs."""
    wrong, right = (n_members + 1) // 2, n_members // 2
    if order == 2:
        pairs = wrong * (wrong - 1) + right * (right - 1)
        return pairs / (2 * n_members * (n_members - 1))
    return float(hypergeometric_error(n_members, order, wrong))


# Batches of sets of members: each set's total loss and number of out-of-bag rows.
SetLosses = Iterator[tuple[Floats, Floats]]


def _mean_loss_bound(sets: SetLosses, cost: float) -> float:
    """Bound the true loss averaged over the sets; one with no rows counts as 1."""
    n_sets, n_scored, loss, reciprocal = 0, 0, 0.0, 0.0
    for totals, n_rows in sets:
        scored = n_rows > 0
        n_sets += len(n_rows)
        n_scored += int(scored.sum())
        loss += np.sum(totals[scored] / n_rows[scored])
        reciprocal += np.sum(1 / n_rows[scored])
    if not n_scored:
        return 1.0
    limit = kl_upper_bound(loss / n_scored, cost * reciprocal / n_scored)
    return float(n_sets - n_scored + n_scored * limit) / n_sets


def _single_losses(votes: Integers, y: Integers) -> SetLosses:
    """A member loses 1 where it is wrong."""
    n_rows = np.array([np.count_nonzero(cast >= 0) for cast in votes], dtype=float)
    yield n_rows - [np.count_nonzero(cast == y) for cast in votes], n_rows


def _pair_losses(votes: Integers, y: Integers) -> SetLosses:
    """A pair loses 1/2 where both are wrong, and 1/2 more if they agree."""
    totals, n_rows = np.zeros((2, len(votes), len(votes)))
    for start in range(0, len(y), _BATCH_ROWS):
        rows = slice(start, start + _BATCH_ROWS)
        block = votes[:, rows]
        wrong = (block >= 0) & (block != y[rows])
        n_rows += _together(block >= 0)
        totals += _together(wrong) / 2
        for label in np.flatnonzero(np.bincount(block[wrong])):
            totals += _together(wrong & (block == label)) / 2
    pairs = np.triu_indices(len(votes), 1)
    yield totals[pairs], n_rows[pairs]


def _triple_losses(votes: Integers, y: Integers) -> SetLosses:
    """A triple loses 1 where at least two are wrong."""
    for first in range(len(votes) - 2):
        seen = votes[first] >= 0
        others, labels = votes[first + 1 :, seen], y[seen]
        first_wrong = votes[first, seen] != labels
        asked, right = others >= 0, others == labels
        totals = (
            _together(asked & first_wrong)
            - _together(right & first_wrong)
            + _together(asked & ~right & ~first_wrong)
        )
        pairs = np.triu_indices(len(others), 1)
        yield totals[pairs], _together(asked)[pairs]


def _together(marks: Mask) -> Floats:
    """Count the rows marked for both of two members; only off-diagonals are right."""
    counts = np.zeros((len(marks), len(marks)))
    shared = np.flatnonzero(marks.sum(axis=0, dtype=np.int32) > 1)
    for start in range(0, len(shared), _BATCH_ROWS):
        block = marks.take(shared[start : start + _BATCH_ROWS], axis=1)
        dense = block.astype(np.float32)
        counts += dense @ dense.T
    return counts


_SET_LOSSES = {1: _single_losses, 2: _pair_losses, 3: _triple_losses}
