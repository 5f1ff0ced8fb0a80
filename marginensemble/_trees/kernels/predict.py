"""Sending rows down packed trees.

A block of rows goes down one tree at a time, and is divided at each split that it
reaches. So a split is read, and its kind told, once for all of its rows.
"""

from typing import NamedTuple

import numpy as np

from ..layout import TreeArrays
from .jit import kernel, step
from .scores import dot, score


class Block(NamedTuple):
    """Scratch for the rows that descend together."""

    scores: np.ndarray  # int16 (n_rows, width), what projections add up
    direction: np.ndarray  # int16 (width,), zeros; width is at least n_features
    scored_by: np.ndarray  # int32 (n_features,), the last tree to score it, or -1
    rows: np.ndarray  # uint32 (2, n_rows), each node's rows side by side; and room
    sums: np.ndarray  # int32 (n_rows,), projections
    pending: np.ndarray  # int32 (n_rows, 3): child, start, stop


@kernel
def vote(
    trees: TreeArrays,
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
    for column in range(len(block.scored_by)):
        block.scored_by[column] = -1
    soft, hard, rows, pending = soft[first:], hard[first:], block.rows[0], block.pending
    for tree in range(len(trees.split_start) - 1):
        start, stop = 0, _choose_rows(mask, tree, first, rows[: len(X)])
        root, n_pending = trees.split_start[tree], 0
        node = 0 if trees.split_start[tree + 1] > root else ~0
        while start < stop:
            if node < 0:
                leaf, reached = root + tree + ~node, rows[start:stop]
                winner = _add_leaf(trees, leaf, reached, soft, hard)
                for row in reached[: len(reached) if votes.size else 0]:
                    votes[tree, first + row] = winner
                if n_pending == 0:
                    break
                n_pending -= 1
                node, start = pending[n_pending, 0], pending[n_pending, 1]
                stop = pending[n_pending, 2]
                continue
            split = root + node
            middle = start + _divide(trees, tree, split, X, rows[start:stop], block)
            # The right side waits if both have rows. Otherwise this is overwritten.
            pending[n_pending, 0] = trees.children[split, 1]
            pending[n_pending, 1], pending[n_pending, 2] = middle, stop
            n_pending += (start < middle) & (middle < stop)
            node = trees.children[split, np.uint8(middle == start)]
            stop = stop if middle == start else middle


@step
def _choose_rows(mask: np.ndarray, tree: int, first: int, rows: np.ndarray) -> int:
    if not mask.size:
        for row in range(len(rows)):
            rows[row] = row
        return len(rows)
    count, wanted = 0, mask[tree, first:]
    for row in range(len(rows)):
        rows[count] = row
        count += wanted[row]
    return count


@step
def _divide(
    trees: TreeArrays,
    tree: int,
    split: int,
    X: np.ndarray,
    rows: np.ndarray,
    block: Block,
) -> int:
    """Move the rows that go left to the front, and return their number."""
    column, threshold = trees.column[split], trees.threshold[split]
    goes_right = block.sums
    if column >= 0:
        missing_right = trees.missing_right[split]
        for i in range(len(rows)):
            value = X[rows[i], np.uint32(column)]
            goes_right[i] = (value > threshold) | ((value != value) & missing_right)
    else:
        _project(trees, tree, split, X, rows, block)
        for i in range(len(rows)):
            goes_right[i] = block.sums[i] > threshold
    # Each row is written to both sides and one advances, so that there is no branch.
    n_right, room = np.uint64(0), block.rows[1]
    for i in range(len(rows)):
        rows[np.uint64(i) - n_right] = room[n_right] = rows[i]
        n_right += np.uint32(goes_right[i])
    n_left = np.uint64(len(rows)) - n_right
    for i in range(n_right):
        rows[n_left + i] = room[i]
    return int(np.int64(n_left))


@step
def _project(
    trees: TreeArrays,
    tree: int,
    split: int,
    X: np.ndarray,
    rows: np.ndarray,
    block: Block,
) -> None:
    """Write the rows' projections to ``block.sums``."""
    start, stop = trees.term_start[split], trees.term_start[split + 1]
    columns, weights = trees.term_column[start:stop], trees.term_weight[start:stop]
    for column in columns:
        if block.scored_by[column] != tree:
            _score_column(trees, tree, column, X, block)
    if len(columns) < 8 or len(block.direction) > 4 * len(columns):
        for i in range(len(rows)):
            scores, total = block.scores[rows[i]], 0
            for term in range(len(columns)):
                total += weights[term] * scores[columns[term]]
            block.sums[i] = total
        return
    # With most of a row in use, vector instructions on all of it beat picking terms.
    for term in range(len(columns)):
        block.direction[columns[term]] = weights[term]
    for i in range(len(rows)):
        block.sums[i] = dot(block.direction, block.scores[rows[i]])
    for column in columns:
        block.direction[column] = 0


@step
def _score_column(
    trees: TreeArrays, tree: int, column: int, X: np.ndarray, block: Block
) -> None:
    """Score the whole block: numbers when first needed, and levels for each tree."""
    codes = trees.codes[tree, trees.level_start[column] : trees.level_start[column + 1]]
    if len(codes):
        for row in range(len(X)):
            level = min(int(X[row, column]), len(codes) - 1)
            block.scores[row, column] = codes[level]
    elif block.scored_by[column] < 0:
        centre, scale = trees.centre[column], trees.scale[column]
        for row in range(len(X)):
            block.scores[row, column] = score(X[row, column], centre, scale)
    block.scored_by[column] = tree


@step
def _add_leaf(
    trees: TreeArrays, leaf: int, rows: np.ndarray, soft: np.ndarray, hard: np.ndarray
) -> int:
    """Add a leaf's probabilities and its vote to the rows, and return the vote."""
    start, stop = trees.entry_start[leaf], trees.entry_start[leaf + 1]
    best, total = start, 0.0
    for entry in range(start, stop):
        total += trees.entry_weight[entry]
        if trees.entry_weight[entry] > trees.entry_weight[best]:
            best = entry
    if soft.size:
        for entry in range(start, stop):
            label, share = trees.entry_class[entry], trees.entry_weight[entry] / total
            for row in rows:
                soft[row, label] += share
    winner = trees.entry_class[best]
    if hard.size:
        for row in rows:
            hard[row, winner] += 1
    return winner
