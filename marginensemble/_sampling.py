"""Which rows each member sees: the bags, and the pilot's sample."""

from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from ._parameters import MAX_BAG_SHARE
from ._rows import Rows

SUBSAMPLE_SHARE = 0.8  # of the rows, for members that do not bootstrap
_RESERVED_SHARE = 0.25  # of a capped pilot, divided equally among the classes


@dataclass(frozen=True, eq=False)
class Bags:
    """The members' bags, kept as seeds and drawn again on demand.

    Attributes
    ----------
    n_rows : int
        The number of rows given to ``fit``.
    seeds : ndarray of shape (n_members,), dtype=uint64
        Each determines one bag.
    n_draws : ndarray of shape (n_members,)
        Units drawn with replacement; 0 for a share of them without replacement.
    units : ndarray or None
        The group of each eligible row. Without groups, a row is its own unit.
    survival : ndarray or None
        The chance that a draw of each eligible row is kept.
    eligible : ndarray or None
        The rows of positive weight, unless that is all of them.
    """

    n_rows: int
    seeds: np.ndarray
    n_draws: np.ndarray
    units: np.ndarray | None = None
    survival: np.ndarray | None = None
    eligible: np.ndarray | None = None

    def __sizeof__(self) -> int:
        """Let dask send large bags to each worker once, as it does the grower."""
        return sum(getattr(value, "nbytes", 0) for value in vars(self).values())

    def take(self, members: np.ndarray | slice) -> "Bags":
        """Return the bags of some members."""
        return replace(self, seeds=self.seeds[members], n_draws=self.n_draws[members])

    def counts(self) -> np.ndarray:
        """Return how often each eligible row is in each bag.

        A row is out of bag at 0. It counts -1 if only others of its group may be in.
        """
        from ._trees.kernels.bags import draw_bags

        n_eligible = self.n_rows if self.eligible is None else len(self.eligible)
        counts = np.empty((len(self.seeds), n_eligible), dtype=np.int32)
        units = np.array([] if self.units is None else self.units, dtype=np.uint32)
        draw_bags(
            np.array(self.seeds, dtype=np.uint64),
            np.array(self.n_draws, dtype=np.int64),
            SUBSAMPLE_SHARE,
            units,
            np.array([] if self.survival is None else self.survival, dtype=np.float64),
            np.empty(units.max(initial=0) + 1, dtype=np.int32),
            counts,
        )
        return counts

    def out_of_bag(self) -> np.ndarray:
        """Return a mask of shape (n_members, n_rows) of the rows each may vote on."""
        # A row of zero weight is in no bag, but the rest of its group may be.
        mask = np.full((len(self.seeds), self.n_rows), self.units is None)
        rows = slice(None) if self.eligible is None else self.eligible
        size = 2**20 // self.n_rows + 1
        for start in range(0, len(mask), size):
            members = slice(start, start + size)
            mask[members, rows] = self.take(members).counts() == 0
        return mask

    def samples(self) -> list[np.ndarray]:
        """Return the rows of each bag, repeated as often as they were drawn."""
        rows = np.arange(self.n_rows) if self.eligible is None else self.eligible
        members = (slice(i, i + 1) for i in range(len(self.seeds)))
        return [np.repeat(rows, self.take(i).counts()[0].clip(0)) for i in members]


def plan_bags(
    rows: Rows, seeds: np.ndarray, draws: np.ndarray, share: float | None
) -> Bags:
    """Plan a bag for each seed, with its learner's `draws` unless `share` is given."""
    units = rows.units()
    n_units = len(rows) if units is None else units.max() + 1
    if share is not None:
        draws = np.full(len(seeds), max(share, 1 / n_units))
    n_draws = np.rint(draws * n_units).astype(np.int64)
    return Bags(len(rows), seeds, n_draws, units, rows.survival())


def bag_share(max_samples: float | None, n_rows: int, n_used: int) -> float | None:
    """Return the share of `n_used` rows, out of `n_rows`, that a bag draws.

    A capped pilot's bags come as near to the committee's size as its rows allow.
    """
    if max_samples is None:
        return None
    size = max_samples if isinstance(max_samples, Integral) else max_samples * n_rows
    if size > MAX_BAG_SHARE * n_rows:
        raise ValueError(
            f"max_samples={max_samples} is over {MAX_BAG_SHARE} times the {n_rows} "
            "rows of X. Give a smaller number, or a fraction of the rows."
        )
    return min(size / n_used, max(size / n_rows, 1.0))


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
