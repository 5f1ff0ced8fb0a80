"""Sending rows down packed trees."""

from typing import NamedTuple

import numpy as np

from .._trees.layout import MAX_SCORE, TreeArrays
from .jit import kernel, step


class Block(NamedTuple):
    """Scratch for the rows that descend together."""

    scores: np.ndarray  # int16 (n_rows, n_features), what projections add up
    nodes: np.ndarray  # int32 (n_rows,), where each row is
    voters: np.ndarray  # uint32 (n_rows,), the rows that the tree votes on
    moving: np.ndarray  # uint32 (n_rows,), those of them not yet in a leaf


@step
def score(value: float, centre: float, scale: float) -> int:
    """Standardise a value to a small integer. A missing one sits at the centre."""
    scaled = (value - centre) * scale
    scaled = scaled if scaled == scaled else 0.0
    return int(np.rint(min(max(scaled, -MAX_SCORE), MAX_SCORE)))


@kernel
def score_columns(
    values: np.ndarray, centre: np.ndarray, scale: np.ndarray, scores: np.ndarray
) -> None:
    """Standardise ``values[column, row]`` exactly as prediction will."""
    for column in range(values.shape[0]):
        for row in range(values.shape[1]):
            scores[column, row] = score(
                values[column, row], centre[column], scale[column]
            )


@kernel
def vote(
    trees: TreeArrays,
    scaled: np.ndarray,
    categorical: np.ndarray,
    X: np.ndarray,
    first: int,
    mask: np.ndarray,
    block: Block,
    soft: np.ndarray,
    hard: np.ndarray,
    votes: np.ndarray,
) -> None:
    """Let every tree vote on ``X``, which holds the rows from ``first`` on.

    Leaf probabilities are added to ``soft[row]``, the winning class is counted in
    ``hard[row]`` and noted in ``votes[tree, row]``, wherever ``mask[tree, row]``.
    Any of these four may be empty, and is then left out.
    """
    for row in range(len(X)):
        for column in scaled:
            block.scores[row, column] = score(
                X[row, column], trees.centre[column], trees.scale[column]
            )
    for tree in range(len(trees.split_start) - 1):
        n_voters = _choose_voters(mask, tree, first, block.voters[: len(X)])
        voters = block.voters[:n_voters]
        for column in categorical:
            codes = trees.codes[tree, trees.level_start[column] :]
            for row in voters:
                block.scores[row, column] = codes[np.uint32(X[row, column])]
        _descend(trees, tree, X, voters, block)
        first_leaf = trees.split_start[tree] + tree
        for row in voters:
            leaf = first_leaf + ~block.nodes[row]
            start, stop = trees.entry_start[leaf], trees.entry_start[leaf + 1]
            if soft.size:
                _add_probabilities(trees, start, stop, soft[first + row])
            if hard.size:
                hard[first + row, _winner(trees, start, stop)] += 1
            if votes.size:
                votes[tree, first + row] = _winner(trees, start, stop)


@step
def _choose_voters(mask: np.ndarray, tree: int, first: int, rows: np.ndarray) -> int:
    count = 0
    for row in range(len(rows)):
        rows[count] = row
        count += mask[tree, first + row] if mask.size else 1
    return count


@step
def _descend(
    trees: TreeArrays, tree: int, X: np.ndarray, voters: np.ndarray, block: Block
) -> None:
    """Move all rows one level at a time, leaving ``~leaf`` in ``block.nodes``.

    The steps of different rows do not wait for each other and need no branch, so
    the processor overlaps them.
    """
    root = trees.split_start[tree]
    has_splits = trees.split_start[tree + 1] > root
    for i in range(len(voters)):
        block.moving[i] = voters[i]
        block.nodes[voters[i]] = 0 if has_splits else -1
    n_moving = len(voters) if has_splits else 0
    while n_moving:
        still_moving = np.uint64(0)
        for i in range(n_moving):
            row = block.moving[i]
            split = np.uint64(root + block.nodes[row])
            child = trees.children[split, _side(trees, split, X, block.scores, row)]
            block.nodes[row] = child
            block.moving[still_moving] = row
            still_moving += np.uint64(child >= 0)
        n_moving = int(np.int64(still_moving))


@step
def _side(
    trees: TreeArrays, split: np.uint64, X: np.ndarray, scores: np.ndarray, row: int
) -> np.uint8:
    """Return 0 if the row goes left and 1 if it goes right."""
    column = trees.column[split]
    if column >= 0:
        value = X[row, column]
        if value != value:
            return np.uint8(trees.missing_right[split])
        return np.uint8(value > trees.threshold[split])
    projection = 0
    term, stop = trees.term_start[split], trees.term_start[split + np.uint64(1)]
    while term < stop:
        projection += trees.term_weight[term] * scores[row, trees.term_column[term]]
        term += np.uint64(1)
    return np.uint8(projection > trees.threshold[split])


@step
def _add_probabilities(
    trees: TreeArrays, start: int, stop: int, sums: np.ndarray
) -> None:
    if stop - start == 1:
        sums[trees.entry_class[start]] += 1.0
        return
    total = 0.0
    for entry in range(start, stop):
        total += trees.entry_weight[entry]
    for entry in range(start, stop):
        sums[trees.entry_class[entry]] += trees.entry_weight[entry] / total


@step
def _winner(trees: TreeArrays, start: int, stop: int) -> int:
    best = start
    for entry in range(start + 1, stop):
        if trees.entry_weight[entry] > trees.entry_weight[best]:
            best = entry
    return trees.entry_class[best]
