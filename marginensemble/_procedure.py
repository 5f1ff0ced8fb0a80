"""Growing bagged members in parallel, for the pilot and for the committee."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, sqrt
from typing import Protocol

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from ._committee import Committee
from ._progress import progress_bar
from ._rows import Rows
from ._sampling import Bags, bag_share, plan_bags
from ._spaces import Space

_WORK_PER_TASK = 2**21  # a fraction of a second of compiled trees


class Grower(Protocol):
    """All that an estimator adds to the procedure: how members are grown."""

    def grow(
        self, spaces: np.ndarray, counts: np.ndarray, seeds: np.ndarray
    ) -> Committee:
        """Grow member ``i`` in ``spaces[i]`` on the rows counted in ``counts[i]``."""


@dataclass
class Nursery:
    """Grows bagged members in the candidate spaces, on all rows or a sample of them."""

    rows: Rows
    spaces: list[Space]
    make_grower: Callable[[Rows, list[Space], np.random.Generator], Grower]
    max_samples: float | None
    n_jobs: int | None
    verbose: int
    _grower: tuple[Rows, Grower] | None = None

    def grow(
        self, spaces: np.ndarray, rng: np.random.Generator
    ) -> tuple[Committee, Bags]:
        """Grow a member for each entry of `spaces`, on a fresh bag of all the rows."""
        bags = self._plan(self.rows, spaces, rng)
        batches = self._run(self.rows, spaces, bags, rng, "committee")
        parts = (members for _, members in batches)
        return Committee.join(parts, self.rows.n_classes), bags

    def poll(
        self, rows: Rows, spaces: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Grow members on bags of `rows`, and keep only their out-of-bag votes."""
        bags = self._plan(rows, spaces, rng)
        batches = self._run(rows, spaces, bags, rng, "pilot")
        return np.vstack(
            [
                members.votes(rows.X, bags.take(batch).out_of_bag())
                for batch, members in batches
            ]
        )

    def _plan(self, rows: Rows, spaces: np.ndarray, rng: np.random.Generator) -> Bags:
        draws = np.array([space.learner.draws for space in self.spaces])
        share = bag_share(self.max_samples, len(self.rows), len(rows))
        return plan_bags(rows, _seeds(len(spaces), rng), draws[spaces], share)

    def _run(
        self,
        rows: Rows,
        spaces: np.ndarray,
        bags: Bags,
        rng: np.random.Generator,
        stage: str,
    ) -> Iterator[tuple[slice, Committee]]:
        """Yield the members in order. Each has its own seed, so batching is unseen."""
        seeds, batches = _seeds(len(spaces), rng), self._batches(rows, len(spaces))
        if self._grower is None or self._grower[0] is not rows:
            self._grower = rows, self.make_grower(rows, self.spaces, rng)
        grower = self._grower[1]
        with progress_bar(stage, len(spaces), self.verbose) as advance:
            grown = _parallel(self.n_jobs)(
                delayed(_grow_batch)(grower, bags, batch, spaces[batch], seeds[batch])
                for batch in batches
            )
            for batch, members in zip(batches, grown, strict=True):
                yield batch, members
                advance(len(members))

    def _batches(self, rows: Rows, n_members: int) -> list[slice]:
        """Cut the work finely enough to share it out, and for Ctrl-C to be heard."""
        work = n_members * len(rows) * (sqrt(rows.X.shape[1]) + rows.n_classes / 4)
        n_workers = effective_n_jobs(self.n_jobs)
        least = max(4 * n_workers if n_workers > 1 else 1, 20 if self.verbose else 1)
        n_batches = min(max(ceil(work / _WORK_PER_TASK), least), n_members)
        edges = (n_members * i // n_batches for i in range(n_batches + 1))
        return [slice(*pair) for pair in pairwise(edges)]


def _parallel(n_jobs: int | None) -> Parallel:
    try:
        return Parallel(n_jobs, prefer="threads", return_as="generator")
    except ValueError:  # the multiprocessing backend returns all results at once
        return Parallel(n_jobs, prefer="threads")


def _seeds(count: int, rng: np.random.Generator) -> np.ndarray:
    return rng.integers(2**64, size=count, dtype=np.uint64)


def _grow_batch(
    grower: Grower, bags: Bags, batch: slice, spaces: np.ndarray, seeds: np.ndarray
) -> Committee:
    return grower.grow(spaces, bags.take(batch).counts(), seeds)


def seat_members(
    weights: np.ndarray, n_members: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw a space for each member, with the probabilities `weights`.

    The draws are systematic: a space gets its share of the seats to within one.
    """
    edges = np.cumsum(weights)
    points = (rng.random() + np.arange(n_members)) / n_members * edges[-1]
    spaces = np.searchsorted(edges, points, side="right")
    return rng.permutation(np.minimum(spaces, np.flatnonzero(weights)[-1]))
