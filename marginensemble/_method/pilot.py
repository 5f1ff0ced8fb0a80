"""The pilot: estimating each space's margins from out-of-bag votes on a sample."""

from dataclasses import replace

import numpy as np

from .._members.block import Grower
from .._members.rows import Rows
from .committee import Committee
from .growing import Plan, Workers

_RESERVED_SHARE = 0.25  # of a capped pilot, divided equally among the classes
_MOST_CLASSES_TO_COUNT = 64


def pilot_sample(rows: Rows, cap: int | None, rng: np.random.Generator) -> Rows:
    """Return at most `cap` of the rows, with rare classes over-represented."""
    if cap is None or len(rows) <= cap:
        return rows
    order = rng.permutation(len(rows))
    labels, sizes = rows.y[order], np.bincount(rows.y, minlength=rows.n_classes)
    # Each row queues at its relative place in its class; the reserved ones go first.
    by_class = np.argsort(labels.astype(np.uint16), kind="stable")
    place = np.empty(len(rows))
    place[by_class] = np.arange(len(rows)) - np.repeat(sizes.cumsum() - sizes, sizes)
    reserved = max(_RESERVED_SHARE * cap / np.count_nonzero(sizes), 1)
    queue = np.where(place < reserved, place - reserved, place / sizes[labels])
    sample = rows.take(np.sort(order[np.argpartition(queue, cap)[:cap]]))
    if rows.class_weight is None or rows.survival() is None:
        return sample
    # Class weights are meant for the classes' true sizes.
    kept = np.bincount(sample.y, minlength=rows.n_classes)
    return replace(sample, class_weight=rows.class_weight * sizes / kept.clip(1))


def run_pilot(
    grower: Grower, plan: Plan, workers: Workers
) -> tuple[np.ndarray, np.ndarray]:
    """Grow the planned members, and count the out-of-bag votes of each space.

    Returns counts of shape (n_spaces, n_rows, n_classes), and the rows' classes.
    """
    rows, spaces, y = plan.rows, plan.spaces, plan.rows.y
    votes = np.empty((len(spaces), len(rows)), dtype=np.int32)
    for batch, block in workers.grow(grower, plan, "pilot"):
        mask = plan.bags.take(batch).out_of_bag()
        votes[batch] = Committee.of(block).votes(rows.X, mask)
    if rows.n_classes > _MOST_CLASSES_TO_COUNT:
        votes, y = _number_classes_by_row(votes, y)
    shape = (spaces.max() + 1, len(y), max(votes.max(), y.max(), 1) + 1)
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
