"""Growing bagged members in parallel, for the pilot and for the committee."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, sqrt
from typing import Any, Protocol

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from ._committee import Committee
from ._progress import progress_bar
from ._rows import Rows
from ._sampling import Bags, bag_share, plan_bags
from ._spaces import Space

_WORK_PER_TASK = 2**21  # rows times members times root width: a fraction of a second


class Grower(Protocol):
    """All that an estimator adds to the procedure: how members are grown."""

    def grow(self, spaces: np.ndarray, counts: np.ndarray, seeds: np.ndarray) -> Any:
        """Grow member ``i`` in ``spaces[i]`` on the rows counted in ``counts[i]``."""

    def assemble(self, batches: list[Any]) -> Committee:
        """Join what `grow` returned."""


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
        self, rows: Rows, spaces: np.ndarray, rng: np.random.Generator, stage: str
    ) -> tuple[Committee, Bags]:
        """Grow one member for each entry of `spaces`, each on a fresh bag of `rows`."""
        bag_seeds, seeds = rng.integers(2**64, size=(2, len(spaces)), dtype=np.uint64)
        bootstrap = np.array([space.learner.bootstrap for space in self.spaces])
        share = bag_share(self.max_samples, len(self.rows), len(rows))
        bags = plan_bags(rows, bag_seeds, bootstrap[spaces], share)
        if self._grower is None or self._grower[0] is not rows:
            self._grower = rows, self.make_grower(rows, self.spaces, rng)
        grower, batches = self._grower[1], self._batches(rows, len(spaces))
        parallel = Parallel(self.n_jobs, prefer="threads", return_as="generator")
        grown = []
        with progress_bar(stage, len(spaces), self.verbose) as advance:
            results = parallel(
                delayed(_grow_batch)(
                    grower, spaces[batch], bags.take(batch), seeds[batch]
                )
                for batch in batches
            )
            for batch, result in zip(batches, results, strict=True):
                grown.append(result)
                advance(batch.stop - batch.start)
        return grower.assemble(grown), bags

    def _batches(self, rows: Rows, n_members: int) -> list[slice]:
        """Cut the work finely enough to share it out, and for Ctrl-C to be heard."""
        work = n_members * len(rows) * sqrt(rows.X.shape[1])
        n_workers = effective_n_jobs(self.n_jobs)
        least = 4 * n_workers if n_workers > 1 else 1
        n_batches = min(max(ceil(work / _WORK_PER_TASK), least), n_members)
        edges = (n_members * i // n_batches for i in range(n_batches + 1))
        return [slice(*pair) for pair in pairwise(edges)]


def _grow_batch(
    grower: Grower, spaces: np.ndarray, bags: Bags, seeds: np.ndarray
) -> Any:
    return grower.grow(spaces, bags.counts(), seeds)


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
