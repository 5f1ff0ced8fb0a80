"""Which columns some trees read, and how much each column gains them."""

import numpy as np

from .layout import TreeArrays, tree_of_splits


def used_columns(trees: TreeArrays) -> np.ndarray:
    """Return a mask of shape (n_trees, n_features) of what each tree reads."""
    splits, columns, _ = _readings(trees)
    used = np.zeros((len(trees.codes), len(trees.centre)), dtype=bool)
    used[tree_of_splits(trees)[splits], columns] = True
    return used


def importances(
    trees: TreeArrays, tree_weights: np.ndarray | None = None
) -> np.ndarray:
    """Return each column's share of the fall in impurity, as a mean over trees.

    A projection's gain is divided in proportion to the size of its weights.
    """
    splits, columns, shares = _readings(trees)
    tree_of, gain = tree_of_splits(trees), trees.gain.astype(np.float64)
    totals = np.bincount(tree_of, gain, len(trees.codes))[tree_of]
    gain = np.divide(gain, totals, out=gain, where=totals > 0)
    if tree_weights is not None:
        gain *= tree_weights[tree_of]
    credit = np.bincount(columns, gain[splits] * shares, len(trees.centre))
    return credit / (credit.sum() or 1.0)


def _readings(trees: TreeArrays) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """List each time that a split reads a column, with its share in the split."""
    plain = np.flatnonzero(trees.column >= 0)
    n_terms = np.diff(trees.term_start).astype(np.intp)
    owners = np.repeat(np.arange(len(n_terms)), n_terms)
    sizes = np.abs(trees.term_weight).astype(np.float64)
    shares = sizes / np.bincount(owners, sizes)[owners]
    return (
        np.concatenate([plain, owners]),
        np.concatenate([trees.column[plain], trees.term_column], dtype=np.intp),
        np.concatenate([np.ones(len(plain)), shares]),
    )
