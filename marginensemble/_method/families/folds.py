"""What the families share: their splits, their weights and their result."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._members.block import Block
from ..._members.rows import Rows
from ..training import TrainingData

TINY_TABLE = 750  # Up to so many rows, more members cost little and steady the scores.
SMALL_TABLE = 5000  # Up to so many rows, every family scores all of them.
_N_HEAVIEST = 5


class Scored(NamedTuple):
    """A fitted family, with its probabilities for rows that it was not fitted on."""

    block: Block
    shares: np.ndarray  # (n_rows, n_classes), NaN for a row that was not scored
    # The accuracy that those lose because only some of the members score each row.
    shortfall: float = 0.0


def usable_rows(data: TrainingData) -> Rows:
    """Return the rows with zeros, which members skip, in the unused columns."""
    rows, usable = data.rows, data.schema.usable
    if usable.all() or not isinstance(rows.X, np.ndarray):
        return rows
    return replace(rows, X=np.where(usable, rows.X, 0), n_levels=rows.n_levels * usable)


def deal_folds(rows: Rows, n_folds: int, rng: np.random.Generator) -> np.ndarray:
    """Deal rows, or whole groups, into folds with about the same mix of classes.

    No fold is empty, so there are fewer if the rows or groups are too few.
    """
    units = rows.units()
    labels = rows.y if units is None else rows.y[np.unique(units, return_index=True)[1]]
    order = rng.permutation(len(labels))
    order = order[np.argsort(labels[order].astype(np.uint16), kind="stable")]
    places, sizes = np.arange(len(labels)), np.bincount(labels)
    if len(rows) > SMALL_TABLE and sizes.max() >= n_folds:
        # Only the first folds may be scored, so even a tiny class starts in them.
        places -= np.repeat(sizes.cumsum() - sizes, sizes)
    folds = np.empty(len(labels), np.intp)
    folds[order] = places % n_folds
    return folds if units is None else folds[units]


def learning_weights(rows: Rows) -> np.ndarray:
    """Return the rows' sample and class weights, with a mean of one.

    None of the few heaviest rows counts more than all the others together. A learner
    with a penalty would otherwise learn nothing from those.
    """
    weights = rows.weights()
    if weights is None:
        return np.ones(len(rows))
    n_others = len(rows) - min(_N_HEAVIEST, len(rows) // 4)
    weights = np.minimum(weights, np.sort(weights)[:n_others].sum())
    return weights / weights.mean()
