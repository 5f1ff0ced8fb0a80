"""Growing bagged members in parallel, for the pilot and for the committee."""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np
from joblib import effective_n_jobs

from .._members.block import Block, Grower
from .._members.rows import Rows
from .bags import Bagging, Bags
from .parallel import run_tasks
from .progress import progress_bar

_WORK_PER_TASK = 2**21  # a fraction of a second of compiled trees


class Plan(NamedTuple):
    """The rows to grow members on, and each member's space, bag and seed.

    All is drawn beforehand, so batches, threads and machines cannot change a model.
    """

    rows: Rows
    spaces: np.ndarray
    bags: Bags
    seeds: np.ndarray


def plan_members(
    rows: Rows, spaces: np.ndarray, baggings: list[Bagging], rng: np.random.Generator
) -> Plan:
    """Plan a member for each entry of `spaces`, which are indices into `baggings`."""
    bag_seeds, seeds = rng.integers(2**64, size=(2, len(spaces)), dtype=np.uint64)
    shares, replace = (np.array(part)[spaces] for part in zip(*baggings, strict=True))
    bags = Bags(len(rows), bag_seeds, shares, replace, rows.units(), rows.survival())
    return Plan(rows, spaces, bags, seeds)


class Workers(NamedTuple):
    """The joblib workers that grow members, and whether their progress is shown."""

    n_jobs: int | None
    verbose: int

    def grow(
        self, grower: Grower, plan: Plan, stage: str
    ) -> Iterator[tuple[slice, Block]]:
        """Yield the planned members in order, a batch at a time."""
        _, spaces, bags, seeds = plan
        batches = self._batches(plan.rows, len(spaces))
        with progress_bar(stage, len(spaces), self.verbose) as advance:
            tasks = (
                (grower, bags, each, spaces[each], seeds[each]) for each in batches
            )
            blocks = run_tasks(_grow_batch, tasks, self.n_jobs)
            for batch, block in zip(batches, blocks, strict=True):
                yield batch, block
                advance(len(block))

    def grow_block(self, grower: Grower, plan: Plan) -> Block:
        """Return all the planned members as one block."""
        return grower.join(block for _, block in self.grow(grower, plan, "committee"))

    def _batches(self, rows: Rows, n_members: int) -> list[slice]:
        """Cut the work finely enough to share it out, and for Ctrl-C to be heard."""
        work = n_members * len(rows) * (sqrt(rows.X.shape[1]) + rows.n_classes / 4)
        n_workers = effective_n_jobs(self.n_jobs)
        least = max(4 * n_workers if n_workers > 1 else 1, 20 if self.verbose else 1)
        n_batches = min(max(ceil(work / _WORK_PER_TASK), least), n_members)
        edges = (n_members * i // n_batches for i in range(n_batches + 1))
        return [slice(*pair) for pair in pairwise(edges)]


def _grow_batch(
    grower: Grower, bags: Bags, batch: slice, spaces: np.ndarray, seeds: np.ndarray
) -> Block:
    return grower.grow(spaces, bags.take(batch).counts(), seeds)
