"""Sending one row at a time down all trees at once, for few or sparse rows.

The trees take turns to make a step, so that their loads overlap.
"""

from typing import NamedTuple

import numpy as np

from ..layout import TreeArrays
from .buffers import as_buffers
from .jit import kernel, step
from .scores import level_index, score, term_range

WALKER = np.dtype([("tree", np.int64), ("root", np.int64), ("split", np.int64)])


class Scratch(NamedTuple):
    """Room for one row."""

    row: np.ndarray  # float64 (n_features,), zeros
    scores: np.ndarray  # int16 (n_features,), zeros
    scored: np.ndarray  # int64, the numeric columns whose scores can be other than zero
    walkers: np.ndarray  # WALKER records


@kernel
def walk_rows(
    trees: TreeArrays,
    data: np.ndarray,
    indices: np.ndarray,
    row_start: np.ndarray,
    first: int,
    scratch: Scratch,
    leaves: np.ndarray,
) -> None:
    """Replace each ``leaves[t, i]`` that is zero by row i's leaf in tree ``first + t``.

    The rows are in CSR form or, if `row_start` is empty, lie end to end in `data`.
    """
    n_trees, n_rows = leaves.shape
    own = as_buffers((trees, data, indices, row_start, scratch, leaves))
    trees, data, indices, row_start, scratch, leaves = own
    row, scores, scored, walkers = scratch
    n_features = len(row)
    for i in range(n_rows):
        start, stop = (row_start[i], row_start[i + 1]) if len(row_start) else (0, 0)
        for j in range(n_features if len(row_start) == 0 else 0):
            row[j] = data[i * n_features + j]
        for entry in range(start, stop):
            row[indices[entry]] = data[entry]
        for j in range(len(scored)):
            column = scored[j]
            scores[column] = score(
                row[column], trees.centre[column], trees.scale[column]
            )
        n_walkers = 0
        for tree in range(first, first + n_trees):
            walker, root = walkers[n_walkers], trees.split_start[tree]
            walker.tree, walker.root, walker.split = tree, root, root
            has_splits = trees.split_start[tree + 1] > root
            n_walkers += has_splits & (leaves[(tree - first) * n_rows + i] == 0)
        while n_walkers:
            n_before, n_walkers = n_walkers, 0
            for j in range(n_before):
                tree, root, split = walkers[j].tree, walkers[j].root, walkers[j].split
                if len(row_start):
                    split = _skip_left(trees, root, split, row)
                child = trees.children[
                    2 * split + _side(trees, tree, split, row, scores)
                ]
                walker = walkers[n_walkers]
                walker.tree, walker.root, walker.split = tree, root, root + child
                if child < 0:
                    leaves[(tree - first) * n_rows + i] = ~child
                else:
                    n_walkers += 1
        for entry in range(start, stop):
            row[indices[entry]] = 0.0


@step
def _skip_left(trees: TreeArrays, root: int, split: int, row: np.ndarray) -> int:
    """Pass the splits that send a row left, for as long as each leads to the next.

    The zeros of a sparse row do so hundreds of times on end. A processor predicts
    that, and then need not wait for one step before it begins another.
    """
    while trees.children[2 * split] == split + 1 - root and trees.column[split] >= 0:
        if not row[trees.column[split]] <= trees.threshold[split]:
            break
        split += 1
    return split


@step
def _side(
    trees: TreeArrays, tree: int, split: int, row: np.ndarray, scores: np.ndarray
) -> bool:
    """Tell whether a row goes right."""
    column, threshold = trees.column[split], trees.threshold[split]
    if column >= 0:
        value = row[column]
        return (value > threshold) | ((value != value) & trees.missing_right[split])
    n_levels, total = trees.level_start[len(row)], 0
    first, last = term_range(trees, split)
    for term in range(first, last):
        total += trees.term_weight[term] * scores[trees.term_column[term]]
    for term in range(first, last if n_levels else first):
        column = trees.term_column[term]
        start, stop = trees.level_start[column], trees.level_start[column + 1]
        if start < stop:
            code = trees.codes[tree * n_levels + level_index(row[column], start, stop)]
            total += trees.term_weight[term] * code
    return total > threshold
