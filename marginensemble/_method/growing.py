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
from .workers import Workers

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


def grow_members(
    grower: Grower, plan: Plan, workers: Workers, stage: str
) -> Iterator[tuple[slice, Block]]:
    """Yield the planned members in order, a batch at a time."""
    rows, spaces, bags, seeds = plan
    batches = _batches(rows, len(spaces), workers)
    tasks = ((grower, bags, each, spaces[each], seeds[each]) for each in batches)
    with workers.progress(stage, len(spaces)) as advance:
        for batch, block in zip(batches, workers.run(_grow_batch, tasks), strict=True):
            yield batch, block
            advance(len(block))


def _batches(rows: Rows, n_members: int, workers: Workers) -> list[slice]:
    """Cut the work finely enough to share it out, and for Ctrl-C to be heard."""
    work = n_members * len(rows) * (sqrt(rows.X.shape[1]) + rows.n_classes / 4)
    n_workers = effective_n_jobs(workers.n_jobs)
    least = max(4 * n_workers if n_workers > 1 else 1, 20 if workers.verbose else 1)
    n_batches = min(max(ceil(work / _WORK_PER_TASK), least), n_members)
    edges = (n_members * i // n_batches for i in range(n_batches + 1))
    return [slice(*pair) for pair in pairwise(edges)]


def _grow_batch(
    grower: Grower, bags: Bags, batch: slice, spaces: np.ndarray, seeds: np.ndarray
) -> Block:
    return grower.grow(spaces, bags.take(batch).counts(), seeds)
