"""Cutting grown trees back, to what scikit-learn's limits on gain and size allow.

A node's split depends on its own rows alone. Growing a tree in full and then undoing
splits therefore gives the tree that stopping early would have given.
"""

import heapq
from typing import NamedTuple

import numpy as np

from .layout import TreeArrays, starts, tree_of_splits


class Pruning(NamedTuple):
    """RandomForestClassifier's parameters of the same names."""

    min_impurity_decrease: float = 0.0
    max_leaf_nodes: int | None = None
    ccp_alpha: float = 0.0


def prune_trees(trees: TreeArrays, pruning: Pruning, n_classes: int) -> TreeArrays:
    """Apply the three limits in turn to trees that were grown depth first."""
    if pruning == Pruning():
        return trees
    sizes = np.diff(trees.split_start)
    roots = np.repeat(trees.split_start[:-1], sizes)
    # Each child as a split of all the trees. A leaf is the spare place after the last.
    below = np.where(trees.children >= 0, trees.children + roots[:, None], len(roots))
    levels = [trees.split_start[:-1][sizes > 0]]
    while len(levels[-1]):
        children = below[levels[-1]].ravel()
        levels.append(children[children < len(roots)])

    gain = trees.gain.astype(np.float64)
    kept = np.append(trees.gain >= np.float32(pruning.min_impurity_decrease), False)
    if pruning.max_leaf_nodes is not None:
        kept = _best_first(below, gain, kept, levels[0], pruning.max_leaf_nodes - 1)
    if pruning.ccp_alpha > 0:
        # A subtree stays if its best pruned form gains more than its leaves cost.
        profit = np.zeros(len(kept))
        for level in reversed(levels):
            own = gain[level] - pruning.ccp_alpha + profit[below[level]].sum(axis=1)
            profit[level] = np.maximum(own, 0) * kept[level]
        kept = profit > 0
    for level in levels:
        kept[below[level[~kept[level]]]] = False
    return _keep_splits(trees, kept, below, levels, n_classes)


def _best_first(
    below: np.ndarray,
    gain: np.ndarray,
    allowed: np.ndarray,
    roots: np.ndarray,
    most: int,
) -> np.ndarray:
    """In each tree, make the best of the splits within reach, up to `most` times."""
    kept = np.zeros_like(allowed)
    for root in roots[allowed[roots]].tolist():
        frontier = [(-gain[root], root)]
        for _ in range(most):
            if not frontier:
                break
            _, split = heapq.heappop(frontier)
            kept[split] = True
            for child in below[split].tolist():
                if allowed[child]:
                    heapq.heappush(frontier, (-gain[child], child))
    return kept


def _keep_splits(
    trees: TreeArrays,
    kept: np.ndarray,
    below: np.ndarray,
    levels: list[np.ndarray],
    n_classes: int,
) -> TreeArrays:
    """Turn the subtrees that are not kept into leaves."""
    n_trees = len(trees.split_start) - 1
    tree_of = tree_of_splits(trees)
    first_leaves = trees.split_start[:-1] + np.arange(n_trees)

    # The leaves under a node are consecutive, so the leftmost can stand for them all.
    leftmost = ~trees.children + first_leaves[tree_of, None]
    for level in reversed(levels):
        for side in range(2):
            splits = level[trees.children[level, side] >= 0]
            leftmost[splits, side] = leftmost[below[splits, side], 0]
    splits = np.flatnonzero(kept)
    is_first = np.zeros(len(trees.entry_start) - 1, bool)
    is_first[first_leaves] = is_first[leftmost[splits]] = True
    new_leaf, new_split = is_first.cumsum() - 1, starts(kept)
    split_start = new_split[trees.split_start]
    children = np.where(
        kept[below[splits]],
        new_split[below[splits]] - split_start[tree_of[splits], None],
        ~(new_leaf[leftmost[splits]] - new_leaf[first_leaves[tree_of[splits]], None]),
    )

    owners = np.repeat(new_leaf, np.diff(trees.entry_start))
    cells, places = np.unique(
        owners * n_classes + trees.entry_class, return_inverse=True
    )
    n_terms = np.diff(trees.term_start).astype(np.intp)
    terms = np.repeat(kept[:-1], n_terms)
    return trees._replace(
        split_start=split_start,
        children=children,
        column=trees.column[splits],
        threshold=trees.threshold[splits],
        missing_right=trees.missing_right[splits],
        gain=trees.gain[splits],
        term_start=starts(n_terms[splits]),
        term_column=trees.term_column[terms],
        term_weight=trees.term_weight[terms],
        entry_start=starts(np.bincount(cells // n_classes)),
        entry_class=cells % n_classes,
        entry_weight=np.bincount(places, trees.entry_weight),
    )
