"""Walking large oblique trees, with ONNX's general operators.

The tree operator compares one input with a threshold, so it needs every projection
worked out for every row, not only those on the row's path. Here all pairs of a row and
a tree descend together, a level at a time. A split compares the sum of a value and a
projection, one of which is zero, with its threshold.
"""

from typing import NamedTuple

import numpy as np

from ..._graph import Graph, Port
from ..layout import TreeArrays, tree_of_splits
from .cells import pick
from .projections import Projections, measure

_BLOCK_CELLS = 2**17  # in the largest array of a block, so that it stays in the cache
_LEVELS_PER_TURN = 4  # between two removals of the pairs that have reached a leaf
_SPLITS_PER_GROUP = 2**13
_MOST_GROUPS = 4  # more suit the cache better, but each slows down a single row
_LARGEST = float(np.finfo(np.float64).max)


class Splits(NamedTuple):
    """Splits, numbered from 1. Pairs that are in a leaf idle in split 0.

    A link is a split or, if it is negative, ``~outcome``.
    """

    roots: np.ndarray  # (n_trees,), links
    children: np.ndarray  # (2 * n_splits,), links
    threshold: np.ndarray  # (n_splits,)
    cell: np.ndarray  # (n_splits,), in the table of values
    readings: np.ndarray  # 2 * column + missing_right for each cell after the first


def group(trees: TreeArrays, members: np.ndarray) -> list[np.ndarray]:
    """Put together a few trees whose splits are about as wide, since all are padded."""
    sizes = measure(trees)
    widths, is_dense = sizes.widths, sizes.is_dense
    kinds = np.where(is_dense, -np.ceil(widths / 32), np.ceil(np.log2(widths)))[members]
    groups = []
    for kind in np.unique(kinds):
        alike = members[kinds == kind]
        n_groups = np.diff(trees.split_start)[alike].sum() // _SPLITS_PER_GROUP + 1
        groups += np.array_split(alike, min(n_groups, len(alike), _MOST_GROUPS))
    return groups


def find_outcomes(
    graph: Graph, encoded: str, trees: TreeArrays, of_leaf: np.ndarray
) -> str:
    """Return the outcome of the leaf that each row reaches: (n_rows, n_trees)."""
    splits = _number_splits(trees, of_leaf)
    projections = Projections(graph, trees, dense=all(measure(trees).is_dense))
    n_cells = max(projections.cells_per_row, 2 * len(splits.readings))
    return graph.by_blocks(
        encoded,
        _BLOCK_CELLS // n_cells,
        lambda block: _descend(graph, block, splits, projections),
    )


def _number_splits(trees: TreeArrays, of_leaf: np.ndarray) -> Splits:
    tree_of, is_plain = tree_of_splits(trees)[:, None], trees.column >= 0
    first = trees.split_start[tree_of]
    outcomes = of_leaf[first + tree_of + np.maximum(~trees.children, 0)]
    links = np.where(trees.children < 0, ~outcomes, 1 + first + trees.children)
    keys = (2 * trees.column + trees.missing_right)[is_plain]
    readings, places = np.unique(keys, return_inverse=True)
    cell = np.zeros(len(is_plain), np.int32)
    cell[is_plain] = 1 + places
    return Splits(
        roots=(1 + trees.split_start[:-1]).astype(np.int32),
        children=np.append([0, 0], links).astype(np.int32),
        threshold=np.append(0.0, np.minimum(trees.threshold, _LARGEST)),
        cell=np.append(0, cell),
        readings=readings,
    )


def _fill_values(graph: Graph, block: str, readings: np.ndarray) -> str:
    """Return a flat table in which each row has a zero and then its readings."""
    table = graph.repeat(np.zeros(1), like=block)
    if len(readings):
        # A missing value lies beyond all others, on the side that it goes to.
        values = pick(graph, block, readings // 2)
        ends = np.where(readings % 2, np.inf, -np.inf)
        clipped = graph("Clip", values, -_LARGEST, _LARGEST)
        filled = graph("Where", graph("IsNaN", values), ends, clipped)
        table = graph("Concat", table, filled, axis=1)
    return graph("Reshape", table, [-1])


def _descend(
    graph: Graph, block: str, splits: Splits, projections: Projections
) -> Port:
    n_trees, zero = len(splits.roots), graph.constant(np.int32(0))
    values, of_pairs = (
        _fill_values(graph, block, splits.readings),
        projections.along_paths(block),
    )
    children, threshold = map(graph.constant, (splits.children, splits.threshold))
    cell = graph.compact_constant(splits.cell, np.int32)

    def turn(index: str, found: str, links: str, pairs: str) -> tuple[str, list[Port]]:
        project, rows = of_pairs(pairs), graph("Div", pairs, np.int32(n_trees))
        first_cell = graph("Mul", rows, np.int32(1 + len(splits.readings)))
        for _ in range(_LEVELS_PER_TURN):
            split = graph("Max", links, zero)
            place = graph("Add", first_cell, graph("GatherElements", cell, split))
            value = graph("Add", graph("GatherElements", values, place), project(split))
            right = graph("Greater", value, graph("GatherElements", threshold, split))
            side = graph("Add", graph("Add", split, split), graph.cast(right, np.int32))
            child = graph("GatherElements", children, side)
            links = graph("Add", child, graph("Min", links, zero))
        found = graph("ScatterElements", found, pairs, links)
        pairs = graph("Compress", pairs, graph("Greater", links, zero))
        links = graph("GatherElements", found, pairs)
        return graph("Greater", graph("Size", pairs), 0), _vectors(found, links, pairs)

    roots = graph("Reshape", graph.repeat(splits.roots, like=block), [-1])
    pairs = graph.cast(graph("Range", 0, graph("Size", roots), 1), np.int32)
    found = graph.loop("", _vectors(roots, roots, pairs), turn)[0]
    outcomes = graph("Reshape", graph("Sub", np.int32(-1), found), [-1, n_trees])
    return Port(outcomes, np.int32, [None, n_trees])


def _vectors(*names: str) -> list[Port]:
    return [Port(name, np.int32, [None]) for name in names]
