"""Slow, obvious readings of packed trees."""

import numpy as np
from scipy.special import entr

from marginensemble._trees.layout import MAX_SCORE, PROJECTION


def score_of(trees, tree, row, column):
    if trees.level_start[column + 1] > trees.level_start[column]:
        return int(trees.codes[tree, trees.level_start[column] + int(row[column])])
    if np.isnan(row[column]):
        return 0
    scaled = (row[column] - trees.centre[column]) * trees.scale[column]
    return round(min(max(scaled, -MAX_SCORE), MAX_SCORE))


def goes_right(trees, tree, split, row):
    if trees.column[split] == PROJECTION:
        value = sum(
            int(trees.term_weight[t]) * score_of(trees, tree, row, trees.term_column[t])
            for t in range(trees.term_start[split], trees.term_start[split + 1])
        )
    else:
        value = row[trees.column[split]]
    return (
        trees.missing_right[split]
        if np.isnan(value)
        else value > trees.threshold[split]
    )


def leaf_of(trees, tree, row):
    """Return the index, among those of all trees, of the leaf that a row reaches."""
    root = trees.split_start[tree]
    node = 0 if trees.split_start[tree + 1] > root else ~0
    while node >= 0:
        node = trees.children[
            root + node, int(goes_right(trees, tree, root + node, row))
        ]
    return root + tree + ~node


def probabilities_of(trees, leaf, n_classes):
    entries = slice(*trees.entry_start[leaf : leaf + 2])
    weights = np.bincount(
        trees.entry_class[entries], trees.entry_weight[entries], n_classes
    )
    return weights / weights.sum()


def impurity(y, weights, criterion):
    """Return the Gini impurity or the entropy in bits, times the weight."""
    shares = np.bincount(y, weights) / weights.sum()
    mean = (
        entr(shares).sum() / np.log(2)
        if criterion == "entropy"
        else 1 - shares @ shares
    )
    return weights.sum() * mean


def least_impurity(X, y, weights, criterion, min_leaf):
    """Try every threshold of every column, with missing values on either side."""
    sides = (
        (column <= threshold) | (np.isnan(column) & missing_left)
        for column in X.T
        for threshold in np.unique(column)
        for missing_left in (False, True)
    )
    losses = (
        sum(impurity(y[side], weights[side], criterion) for side in (left, ~left))
        for left in sides
        if min(left.sum(), (~left).sum()) >= min_leaf
    )
    return min(losses, default=None)


def nodes_of(tree, X):
    """Yield each node of one tree: its link, its rows, and which of them go right."""
    pending = [(0 if len(tree.column) else ~0, np.arange(len(X)))]
    while pending:
        link, rows = pending.pop()
        if link < 0:
            yield link, rows, None
            continue
        right = np.array([goes_right(tree, 0, link, row) for row in X[rows]], bool)
        yield link, rows, right
        pending += zip(tree.children[link], (rows[~right], rows[right]), strict=True)
