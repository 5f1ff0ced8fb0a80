"""What the leaves of some trees add to the vote."""

from typing import NamedTuple

import numpy as np

from .layout import TreeArrays


class LeafVotes(NamedTuple):
    """What the leaves add to the vote: each its range of ``classes`` and ``shares``."""

    start: np.ndarray  # (n_leaves + 1,)
    leaf: np.ndarray  # (n_entries,)
    classes: np.ndarray  # (n_entries,)
    shares: np.ndarray  # (n_entries,), which sum to one in a leaf


def leaf_weights(trees: TreeArrays) -> tuple[np.ndarray, np.ndarray]:
    """Return the leaf of each entry, and each leaf's weight in its tree's bag."""
    sizes = np.diff(trees.entry_start)
    leaf = np.repeat(np.arange(len(sizes)), sizes)
    return leaf, np.bincount(leaf, trees.entry_weight)


def leaf_votes(trees: TreeArrays, voting: str) -> LeafVotes:
    """Return the leaves' class shares or, if voting is hard, their first winners."""
    leaf, totals = leaf_weights(trees)
    if voting == "soft":
        shares = trees.entry_weight / totals[leaf]
        return LeafVotes(trees.entry_start, leaf, trees.entry_class, shares)
    most = np.maximum.reduceat(trees.entry_weight, trees.entry_start[:-1])
    tied = np.flatnonzero(trees.entry_weight == most[leaf])
    winners = trees.entry_class[tied[np.diff(leaf[tied], prepend=-1) > 0]]
    start = np.arange(len(winners) + 1)
    return LeafVotes(start, start[:-1], winners, np.ones(len(winners)))
