"""The arrays in which trees are kept."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

MAX_SCORE = 2047  # scores and codes lie within this many units of zero
SCORE_UNIT = 400.0  # units in a standard deviation
STEP_UNIT = 2.0**-12  # of log odds, in which the leaves of boosted trees count
PROJECTION = -1  # in place of a column
N_FOLDS = 5  # in which category codes are cross-fitted


class TreeArrays(NamedTuple):
    """Any number of trees, end to end.

    A tree of ``s`` splits has ``s + 1`` leaves, so the leaves of tree ``t`` begin
    at ``split_start[t] + t``. Item ``i`` of an array named ``*_start`` owns the
    range ``start[i]:start[i + 1]`` of the arrays that follow it.

    A split sends a row right if its value exceeds the threshold. The value is
    either the row's entry in one numeric column, or a *projection*: the sum over
    the split's terms of a weight times the row's *score* in a column. A number
    scores ``rint(clip((x - centre) * scale, -MAX_SCORE, MAX_SCORE))``, or zero if
    it is missing. A level of a categorical column scores the tree's own code for
    it, so a split on categories is a projection with one term. Projections are
    sums of small integers: they are exact, in any order and on any machine.
    """

    split_start: np.ndarray  # (n_trees + 1,)
    children: np.ndarray  # (n_splits, 2), within the tree: a later split, or ~leaf
    column: np.ndarray  # (n_splits,), or PROJECTION
    threshold: np.ndarray  # (n_splits,), infinite to split off missing values only
    missing_right: np.ndarray  # (n_splits,), where NaN in `column` goes
    gain: np.ndarray  # (n_splits,), fall in impurity times the share of the bag
    term_start: np.ndarray  # (n_splits + 1,)
    term_column: np.ndarray  # (n_terms,)
    term_weight: np.ndarray  # (n_terms,)
    entry_start: np.ndarray  # (n_leaves + 1,)
    entry_class: np.ndarray  # (n_entries,), the classes in the leaf, ascending
    entry_weight: np.ndarray  # (n_entries,), their weights in the bag
    codes: np.ndarray  # (n_trees, n_levels of all columns)
    level_start: np.ndarray  # (n_features + 1,), into a row of `codes`
    centre: np.ndarray  # (n_features,)
    scale: np.ndarray  # (n_features,), zero if no projection reads it as a number


DTYPES: dict[str, Any] = {
    "split_start": np.int64,
    "children": np.int32,
    "column": np.int32,
    "threshold": np.float64,
    "missing_right": np.bool_,
    "gain": np.float32,
    "term_start": np.uint64,
    "term_column": np.uint32,
    "term_weight": np.int16,
    "entry_start": np.int64,
    "entry_class": np.uint16,
    "entry_weight": np.float64,
    "codes": np.int16,
    "level_start": np.int64,
    "centre": np.float64,
    "scale": np.float64,
}
_SHARED = ("level_start", "centre", "scale")  # the same for all trees of a committee


def starts(sizes: np.ndarray) -> np.ndarray:
    """Turn the sizes of consecutive ranges into their boundaries."""
    boundaries = np.zeros(len(sizes) + 1, dtype=np.int64)
    np.cumsum(sizes, dtype=np.int64, out=boundaries[1:])
    return boundaries


def tree_of_splits(trees: TreeArrays) -> np.ndarray:
    """Return the index of the tree that each split belongs to."""
    sizes = np.diff(trees.split_start)
    return np.repeat(np.arange(len(sizes)), sizes)


def cut_out(trees: TreeArrays, first: int, stop: int) -> TreeArrays:
    """Return views of consecutive trees, whose boundaries `join` must yet shift."""
    splits = slice(trees.split_start[first], trees.split_start[stop])
    term_start = trees.term_start[splits.start : splits.stop + 1]
    entry_start = trees.entry_start[splits.start + first : splits.stop + stop + 1]
    terms = slice(term_start[0], term_start[-1])
    entries = slice(entry_start[0], entry_start[-1])
    return trees._replace(
        split_start=trees.split_start[first : stop + 1],
        children=trees.children[splits],
        column=trees.column[splits],
        threshold=trees.threshold[splits],
        missing_right=trees.missing_right[splits],
        gain=trees.gain[splits],
        term_start=term_start,
        term_column=trees.term_column[terms],
        term_weight=trees.term_weight[terms],
        entry_start=entry_start,
        entry_class=trees.entry_class[entries],
        entry_weight=trees.entry_weight[entries],
        codes=trees.codes[first:stop],
    )


def take(trees: TreeArrays, indices: Iterable[int]) -> TreeArrays:
    """Copy some of the trees."""
    return join(cut_out(trees, index, index + 1) for index in indices)


def join(parts: Iterable[TreeArrays]) -> TreeArrays:
    """Copy trees end to end, into arrays of the right types.

    Parts are appended as they come, so a forest is never held twice in memory.
    """
    buffers = {name: bytearray() for name in DTYPES if name not in _SHARED}
    ends = {name: 0 for name in buffers if name.endswith("_start")}
    for name in ends:
        buffers[name] += np.zeros(1, DTYPES[name]).data
    for part in parts:
        for name, buffer in buffers.items():
            array = np.ascontiguousarray(getattr(part, name), DTYPES[name])
            if name in ends:
                shifted = array - array[0] + ends[name]
                array, ends[name] = shifted[1:], shifted[-1]
            buffer += array.ravel().data
    joined = {name: np.frombuffer(buffers[name], DTYPES[name]) for name in buffers}
    joined["children"] = joined["children"].reshape(-1, 2)
    n_trees = len(joined["split_start"]) - 1
    joined["codes"] = joined["codes"].reshape(n_trees, part.codes.shape[1])
    return part._replace(**joined)
