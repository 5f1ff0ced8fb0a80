"""Step 2 of the method: estimating each space's margins from out-of-bag votes."""

import numpy as np

from ._procedure import Nursery
from ._rows import Rows

_MOST_CLASSES_TO_COUNT = 64


def run_pilot(
    nursery: Nursery, rows: Rows, n_members: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Bag members in each space, and count their out-of-bag votes.

    Returns counts of shape (n_spaces, n_rows, n_classes), and the rows' classes.
    """
    spaces = np.repeat(np.arange(len(nursery.spaces)), n_members)
    votes, y = nursery.poll(rows, spaces, rng), rows.y
    if rows.n_classes > _MOST_CLASSES_TO_COUNT:
        votes, y = _number_classes_by_row(votes, y)
    shape = (len(nursery.spaces), len(y), max(votes.max(), y.max(), 1) + 1)
    members, voted = np.nonzero(votes >= 0)
    cells = (spaces[members] * len(y) + voted) * shape[2] + votes[members, voted]
    return np.bincount(cells, minlength=np.prod(shape)).reshape(shape), y


def _number_classes_by_row(
    votes: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Leave out, row by row, the classes that got no vote. No margin changes."""
    named = np.vstack([y, np.where(votes < 0, y, votes)])
    order = np.argsort(named, axis=0)
    ordered = np.take_along_axis(named, order, axis=0)
    ranks = (np.diff(ordered, axis=0, prepend=ordered[:1]) > 0).cumsum(axis=0)
    np.put_along_axis(named, order, ranks, axis=0)
    return np.where(votes < 0, -1, named[1:]), named[0]
