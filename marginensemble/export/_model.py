"""What every export reads from a fitted model."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._ensemble import MarginEnsemble
from .._table import Schema
from .._table.names import column_title
from .._trees.layout import TreeArrays


class Ballots(NamedTuple):
    """What the leaves add to the vote: each its range of ``classes`` and ``shares``."""

    start: np.ndarray  # (n_leaves + 1,)
    leaf: np.ndarray  # (n_entries,)
    classes: np.ndarray  # (n_entries,)
    shares: np.ndarray  # (n_entries,), which sum to one in a leaf


def read_trees(estimator: Any, remedy: str) -> TreeArrays:
    """Return the trees of a fitted model, or say why it has none and what to do."""
    if not isinstance(estimator, MarginEnsemble):
        raise TypeError(
            "estimator must be a MarginForestClassifier or MarginSubspaceClassifier; "
            f"got {type(estimator).__name__}. From a search, pass best_estimator_; "
            "from a pipeline, pass its last step, and apply the other steps yourself."
        )
    check_is_fitted(estimator)
    if estimator.committee_.trees is None:
        raise ValueError(
            "Only a committee of decision trees can be exported, and this one has "
            f"other members. {remedy}"
        )
    return estimator.committee_.trees.arrays


def leaf_weights(trees: TreeArrays) -> tuple[np.ndarray, np.ndarray]:
    """Return the leaf of each entry, and each leaf's weight in its tree's bag."""
    sizes = np.diff(trees.entry_start)
    leaf = np.repeat(np.arange(len(sizes)), sizes)
    return leaf, np.bincount(leaf, trees.entry_weight)


def read_ballots(trees: TreeArrays, voting: str) -> Ballots:
    """Return the leaves' class shares or, if voting is hard, their first winners."""
    leaf, totals = leaf_weights(trees)
    if voting == "soft":
        shares = trees.entry_weight / totals[leaf]
        return Ballots(trees.entry_start, leaf, trees.entry_class, shares)
    most = np.maximum.reduceat(trees.entry_weight, trees.entry_start[:-1])
    tied = np.flatnonzero(trees.entry_weight == most[leaf])
    winners = trees.entry_class[tied[np.diff(leaf[tied], prepend=-1) > 0]]
    start = np.arange(len(winners) + 1)
    return Ballots(start, start[:-1], winners, np.ones(len(winners)))


def warn_of_rounding(schema: Schema, column: int, remedy: str) -> None:
    """Warn the caller of an export that a column will arrive as floats."""
    warnings.warn(
        f"{column_title(schema.names, column)} holds integers beyond 2**53, which "
        "floats round. The export agrees with predict_proba on the rounded values, "
        f"and may differ on the exact ones. {remedy}",
        UserWarning,
        stacklevel=3,
    )
