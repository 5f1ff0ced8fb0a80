"""Slow, obvious readings of packed trees."""

import numpy as np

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
