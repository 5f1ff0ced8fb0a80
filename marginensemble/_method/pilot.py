"""The pilot: estimating each space's margins from out-of-bag votes on a sample."""

from dataclasses import replace

import numpy as np

from .._members.block import Grower
from .._members.rows import Rows
from .committee import Committee
from .growing import Plan, grow_members
from .sampling import priority_sample
from .workers import Workers

MAX_PILOT_VOTES = 2**31
_AUTO_ROWS = (1000, 10_000)  # the range of a pilot that takes a quarter of the rows
_RESERVED_SHARE = 0.25  # of a capped pilot, divided equally among the classes
_MOST_CLASSES_TO_COUNT = 64


def pilot_size(max_pilot_samples: int | str | None, n_rows: int) -> int:
    """Return the number of rows that the pilot uses."""
    if isinstance(max_pilot_samples, str):
        max_pilot_samples = int(np.clip(n_rows // 4, *_AUTO_ROWS))
    return min(max_pilot_samples or n_rows, n_rows)


def check_pilot_size(n_spaces: int, n_members: int, n_rows: int) -> None:
    """Refuse a pilot whose votes would not fit in memory."""
    if n_spaces * n_members * n_rows > MAX_PILOT_VOTES:
        raise ValueError(
            f"A pilot of n_pilot_estimators={n_members} in each of {n_spaces} spaces, "
            f"on {n_rows:,} rows, is over the limit of {MAX_PILOT_VOTES:,} votes. "
            "Lower n_pilot_estimators, n_subspaces or max_pilot_samples."
        )


def pilot_sample(rows: Rows, size: int, rng: np.random.Generator) -> Rows:
    """Draw `size` of the rows by their weights, and rare classes more often."""
    if len(rows) <= size:
        return rows
    weights = rows.sample_weight
    is_weighted = weights is not None and weights.min() < weights.max()
    if weights is None or not is_weighted:
        weights = np.ones(len(rows))
    weights = np.maximum(weights / weights.max(), 1e-100)
    sizes = np.bincount(rows.y, minlength=rows.n_classes)
    quotas = _class_quotas(sizes, np.bincount(rows.y, weights, rows.n_classes), size)

    by_class = np.argsort(rows.y.astype(np.uint16), kind="stable")
    new_weights = np.zeros(len(rows))
    for members, quota in zip(np.split(by_class, sizes.cumsum()), quotas, strict=False):
        kept, kept_weights = priority_sample(weights[members], quota, rng)
        new_weights[members[kept]] = kept_weights
    kept = np.flatnonzero(new_weights)
    sample = rows.take(kept)
    if is_weighted:
        return replace(sample, sample_weight=new_weights[kept])
    if rows.class_weight is None or rows.survival() is None:
        return sample
    # Class weights are meant for the classes' true sizes.
    return replace(sample, class_weight=rows.class_weight * sizes / quotas.clip(1))


def _class_quotas(sizes: np.ndarray, totals: np.ndarray, size: int) -> np.ndarray:
    """Share `size` rows among the classes by their total weights, after a reserve."""
    sizes = np.minimum(sizes, size)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    place = np.arange(len(labels)) - np.repeat(sizes.cumsum() - sizes, sizes)
    # Each row queues at its place in its class over the class's weight.
    reserved = max(_RESERVED_SHARE * size / np.count_nonzero(sizes), 1)
    queue = np.where(place < reserved, place - reserved, place / totals[labels])
    first = np.argsort(queue, kind="stable")[:size]
    return np.bincount(labels[first], minlength=len(sizes))


def run_pilot(
    grower: Grower, plan: Plan, workers: Workers
) -> tuple[np.ndarray, np.ndarray]:
    """Grow the planned members, and count the out-of-bag votes of each space.

    Returns counts of shape (n_spaces, n_rows, n_classes), and the rows' classes.
    """
    rows, spaces, y = plan.rows, plan.spaces, plan.rows.y
    votes = np.empty((len(spaces), len(rows)), dtype=np.int16)
    for batch, block in grow_members(grower, plan, workers, "pilot"):
        mask = plan.bags.take(batch).out_of_bag()
        votes[batch] = Committee.of(block).votes(rows.X, mask)
    if rows.n_classes > _MOST_CLASSES_TO_COUNT:
        votes, y = _number_classes_by_row(votes, y)
    n_classes = int(max(votes.max(), y.max(), 1)) + 1
    counts = np.zeros((spaces.max() + 1, len(y), n_classes), dtype=np.int32)
    for space in range(len(counts)):
        cast = votes[spaces == space]
        cells = (np.arange(len(y)) * n_classes + cast)[cast >= 0]
        counts[space].ravel()[:] = np.bincount(cells, minlength=counts[space].size)
    return counts, y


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
