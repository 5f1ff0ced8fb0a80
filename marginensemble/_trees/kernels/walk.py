"""Sending one row at a time down all trees at once, for few or sparse rows.

The trees take turns to make a step, so that their loads overlap.
"""

import numpy as np

from ..layout import TreeArrays
from .buffers import as_buffers
from .jit import kernel, step
from .scores import level_index, score, term_range

WALKER = np.dtype([("tree", np.int64), ("root", np.int64), ("split", np.int64)])


@kernel
def walk_rows(
    trees: TreeArrays,
    data: np.ndarray,
    indices: np.ndarray,
    row_start: np.ndarray,
    row: np.ndarray,
    walkers: np.ndarray,
    leaves: np.ndarray,
) -> None:
    """Replace each ``leaves[tree, i]`` that is zero by the leaf that row ``i`` reaches.

    The rows are in CSR form or, if `row_start` is empty, lie end to end in `data`.
    `row` is scratch with a zero for each column, and `walkers` has a record a tree.
    """
    own = as_buffers((trees, data, indices, row_start, row, walkers, leaves))
    trees, data, indices, row_start, row, walkers, leaves = own
    n_rows, n_features = len(leaves) // len(walkers), len(row)
    for i in range(n_rows):
        start, stop = (row_start[i], row_start[i + 1]) if len(row_start) else (0, 0)
        for j in range(n_features if len(row_start) == 0 else 0):
            row[j] = data[i * n_features + j]
        for entry in range(start, stop):
            row[indices[entry]] = data[entry]
        n_walkers = 0
        for tree in range(len(walkers)):
            walker, root = walkers[n_walkers], trees.split_start[tree]
            walker.tree, walker.root, walker.split = tree, root, root
            has_splits = trees.split_start[tree + 1] > root
            n_walkers += has_splits & (leaves[tree * n_rows + i] == 0)
        while n_walkers:
            n_before, n_walkers = n_walkers, 0
            for j in range(n_before):
                tree, root, split = walkers[j].tree, walkers[j].root, walkers[j].split
                child = trees.children[2 * split + _side(trees, tree, split, row)]
                walker = walkers[n_walkers]
                walker.tree, walker.root, walker.split = tree, root, root + child
                if child < 0:
                    leaves[tree * n_rows + i] = ~child
                else:
                    n_walkers += 1
        for entry in range(start, stop):
            row[indices[entry]] = 0.0


@step
def _side(trees: TreeArrays, tree: int, split: int, row: np.ndarray) -> bool:
    """Tell whether a row goes right."""
    column, threshold = trees.column[split], trees.threshold[split]
    if column >= 0:
        value = row[column]
        return (value > threshold) | ((value != value) & trees.missing_right[split])
    codes, total = trees.codes[tree * trees.level_start[len(row)] :], 0
    first, last = term_range(trees, split)
    for term in range(first, last):
        column = trees.term_column[term]
        start, stop = trees.level_start[column], trees.level_start[column + 1]
        if start < stop:
            own = codes[level_index(row[column], start, stop)]
        else:
            own = score(row[column], trees.centre[column], trees.scale[column])
        total += trees.term_weight[term] * own
    return total > threshold
