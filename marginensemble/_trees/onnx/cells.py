"""The cells that splits read, worked out from a block of encoded rows."""

import numpy as np

from ..._graph import Graph
from ..layout import TreeArrays


def is_categorical(trees: TreeArrays) -> np.ndarray:
    """Return a mask of the columns that are scored by the trees' codes."""
    return np.diff(trees.level_start) > 0


def count_terms(trees: TreeArrays) -> np.ndarray:
    """Return the number of terms of each split, which is zero for a plain one."""
    return np.diff(trees.term_start).astype(np.intp)


def pick(graph: Graph, matrix: str, columns: np.ndarray) -> str:
    """Select columns. onnxruntime's Gather takes five times as long to do this."""
    places = graph.repeat(columns.astype(np.int32), like=matrix)
    return graph("GatherElements", matrix, places, axis=1)


def look_up_codes(
    graph: Graph, block: str, trees: TreeArrays, columns: np.ndarray, dtype: type
) -> str:
    """Return the first tree's codes for the levels in some columns, and so on.

    The shape is (n_rows, n_trees * n_columns).
    """
    first, stop = trees.level_start[columns], trees.level_start[columns + 1]
    codes = np.hstack([trees.codes[:, a:b] for a, b in zip(first, stop, strict=True)])
    own_start = (stop - first).cumsum() - (stop - first)
    offsets = codes.shape[1] * np.arange(len(codes))[:, None] + own_start
    levels = graph.cast(pick(graph, block, np.tile(columns, len(codes))), np.int32)
    places = graph("Add", levels, offsets.ravel().astype(np.int32))
    found = graph("GatherElements", codes.ravel(), graph("Reshape", places, [-1]))
    shaped = graph("Reshape", found, graph("Shape", places), allowzero=1)
    return graph.cast(shaped, dtype)
