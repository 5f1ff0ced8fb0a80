"""Sending rows down the trees with ONNX's general operators.

Its tree operators compare one input with a threshold, so an oblique tree would need
every projection worked out for every row, not only those on the row's path. Here a
block of rows is first spread into a *table* of all that any split reads. Every split
is then a weighted sum of cells, and all trees descend together, a level at a time.
"""

from typing import NamedTuple

import numpy as np

from .._graph import Graph, Port
from .importances import tree_of_splits
from .layout import MAX_SCORE, TreeArrays
from .leaves import LeafVotes

_BLOCK_CELLS = 2**18  # in the largest array of a block
_MOST_BLOCK_ROWS = 512
_LEVELS_PER_TURN = 4  # between two removals of the rows that have reached a leaf
_LARGEST = float(np.finfo(np.float64).max)


class Readings(NamedTuple):
    """The columns behind each part of the table, and the cells that splits read.

    After a cell that is always zero come the values, the scores, and the codes that
    each tree has for each categorical column.
    """

    values: np.ndarray  # 2 * column + missing_right
    scored: np.ndarray
    coded: np.ndarray
    width: int
    split: np.ndarray  # (n_readings,), as are the next three
    term: np.ndarray
    cell: np.ndarray
    weight: np.ndarray


def add_votes(
    graph: Graph, encoded: str, trees: TreeArrays, votes: LeafVotes, n_classes: int
) -> str:
    """Add the nodes that sum the trees' votes, of shape (n_rows, n_classes)."""
    n_trees = len(trees.split_start) - 1
    tree_of = tree_of_splits(trees)
    table = _plan_table(trees, tree_of)
    outcome, classes, shares = _list_outcomes(votes, n_classes)
    # Trees descend with those whose splits are about as wide, since all are padded.
    n_terms = np.ones(n_trees, dtype=np.intp)
    np.maximum.at(n_terms, tree_of[table.split], table.term + 1)
    kinds = np.ceil(np.log2(n_terms))
    groups = [kinds == kind for kind in np.unique(kinds)]
    per_row = max(table.width, n_terms.sum(), n_trees * classes.shape[1])
    most_rows = int(np.clip(_BLOCK_CELLS // per_row, 1, _MOST_BLOCK_ROWS))

    # Blocks must be of one size to be stacked, so the last may repeat the last row.
    n_rows = graph("Squeeze", graph("Shape", encoded, end=1))
    last_row = graph("Sub", n_rows, 1)
    n_blocks = graph("Max", graph("Add", graph("Div", last_row, most_rows), 1), 1)
    size = graph("Div", graph("Add", last_row, n_blocks), n_blocks)
    places = graph("Range", 0, size, 1)
    bases = graph.cast(graph("Mul", places, table.width), np.int32)

    def vote_on_block(index: str) -> tuple[str, list[Port]]:
        rows = graph("Min", graph("Add", places, graph("Mul", index, size)), last_row)
        cells = _fill_table(graph, graph("Gather", encoded, rows), trees, table)
        found = [
            _descend(graph, cells, bases, _pack(trees, tree_of, table, outcome, group))
            for group in groups
        ]
        # In the members' own order, the sums round as those of predict_proba do.
        order = np.argsort(np.argsort(kinds, kind="stable"))
        reached = graph(
            "Transpose", graph("Gather", graph("Concat", *found, axis=0), order)
        )
        cast_for, amounts = (
            graph("Flatten", graph("Gather", part, reached))
            for part in (classes, shares)
        )
        shape = graph("Concat", graph("Shape", bases), [n_classes], axis=0)
        zeros = graph("Expand", 0.0, shape)
        sums = graph(
            "ScatterElements", zeros, cast_for, amounts, axis=1, reduction="add"
        )
        return graph("Identity", True), [Port(sums, np.float64, [None, n_classes])]

    (blocks,) = graph.loop(n_blocks, [], vote_on_block)
    return graph(
        "Slice", graph("Flatten", blocks, axis=2), [0], graph("Shape", encoded, end=1)
    )


def _plan_table(trees: TreeArrays, tree_of: np.ndarray) -> Readings:
    n_trees, plain = len(trees.codes), np.flatnonzero(trees.column >= 0)
    term_start, columns = trees.term_start.astype(np.intp), trees.term_column
    owner = np.repeat(np.arange(len(tree_of)), np.diff(term_start))
    is_coded = np.diff(trees.level_start) > 0
    is_read = np.bincount(columns, minlength=len(is_coded)) > 0
    scored, coded = (
        np.flatnonzero(is_read & ~is_coded),
        np.flatnonzero(is_read & is_coded),
    )
    keys = 2 * trees.column[plain] + trees.missing_right[plain]
    values = np.flatnonzero(np.bincount(keys))
    first_score, first_code = 1 + len(values), 1 + len(values) + len(scored)
    first_cell = np.zeros(len(is_coded), dtype=np.intp)
    first_cell[scored] = first_score + np.arange(len(scored))
    first_cell[coded] = first_code + n_trees * np.arange(len(coded))
    term_cell = first_cell[columns] + is_coded[columns] * tree_of[owner]
    return Readings(
        values,
        scored,
        coded,
        width=first_code + n_trees * len(coded),
        split=np.append(plain, owner),
        term=np.append(0 * plain, np.arange(len(owner)) - term_start[owner]),
        cell=np.append(1 + np.searchsorted(values, keys), term_cell),
        weight=np.append(np.ones(len(plain), np.int16), trees.term_weight),
    )


def _fill_table(graph: Graph, block: str, trees: TreeArrays, table: Readings) -> str:
    """Spread encoded rows into the table, and flatten it."""

    def read(columns: np.ndarray) -> str:
        return graph("Gather", block, columns, axis=1)

    def fill(values: str, fills: np.ndarray | float, limit: float) -> str:
        clipped = graph("Clip", values, -limit, limit)
        return graph("Where", graph("IsNaN", values), fills, clipped)

    shape = graph("Concat", graph("Shape", block, end=1), [1], axis=0)
    parts = [graph("Expand", 0.0, shape)]
    if len(table.values):  # a missing value lies beyond all others, on its own side
        ends = np.where(table.values % 2, np.inf, -np.inf)
        parts.append(fill(read(table.values // 2), ends, _LARGEST))
    if len(table.scored):
        centred = graph("Sub", read(table.scored), trees.centre[table.scored])
        scaled = graph("Mul", centred, trees.scale[table.scored])
        parts.append(graph("Round", fill(scaled, 0.0, float(MAX_SCORE))))
    if len(table.coded):
        levels = graph.cast(read(table.coded), np.int64)
        levels = graph("Add", levels, trees.level_start[table.coded])
        codes = graph("Flatten", graph("Gather", trees.codes.T, levels))
        parts.append(graph.cast(codes, np.float64))
    return graph("Reshape", graph("Concat", *parts, axis=1), [-1])


def _list_outcomes(
    votes: LeafVotes, n_classes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give each leaf a row of classes and shares. Pure leaves share their class's.

    Rows are counted from the end, as negative numbers, which tells them from splits.
    """
    sizes = np.diff(votes.start)
    is_mixed = sizes > 1
    own_row = n_classes - 1 + is_mixed.cumsum()
    outcome = np.where(is_mixed, own_row, votes.classes[votes.start[:-1]])
    shape = (own_row[-1] + 1, sizes.max())
    classes, shares = np.zeros(shape, np.int32), np.zeros(shape)
    terms = np.arange(len(votes.leaf)) - votes.start[votes.leaf]
    classes[outcome[votes.leaf], terms] = votes.classes
    shares[outcome[votes.leaf], terms] = votes.shares
    return outcome - shape[0], classes, shares


class Group(NamedTuple):
    """Some trees' splits, from 1 on. Rows that are in a leaf idle in split 0."""

    roots: np.ndarray  # (n_trees,), a split or an outcome
    children: np.ndarray  # (2 * n_splits,), the same
    threshold: np.ndarray  # (n_splits,)
    cells: np.ndarray  # (n_terms, n_splits)
    weights: np.ndarray  # (n_terms, n_splits)


def _pack(
    trees: TreeArrays,
    tree_of: np.ndarray,
    table: Readings,
    outcome: np.ndarray,
    chosen: np.ndarray,
) -> Group:
    """Gather the chosen trees' splits, padded to one width."""
    is_kept = chosen[tree_of]
    number = np.append(is_kept.cumsum(), 0)

    def link(tree: np.ndarray, child: np.ndarray) -> np.ndarray:
        first = trees.split_start[tree]
        leaf = outcome[first + tree + np.maximum(~child, 0)]
        split = number[first + np.maximum(child, 0)]
        return np.where(child < 0, leaf, split).astype(np.int32)

    members, read = np.flatnonzero(chosen), is_kept[table.split]
    places = table.term[read], number[table.split[read]]
    shape = (places[0].max(initial=0) + 1, is_kept.sum() + 1)
    cells = np.zeros(shape, np.int16 if table.width < 2**15 else np.int32)
    weights = np.zeros(shape, np.int16)
    cells[places], weights[places] = table.cell[read], table.weight[read]
    children = link(tree_of[is_kept, None], trees.children[is_kept])
    return Group(
        roots=link(members, np.where(np.diff(trees.split_start)[members], 0, -1)),
        children=np.append(np.zeros(2, np.int32), children),
        threshold=np.append(0.0, np.minimum(trees.threshold[is_kept], _LARGEST)),
        cells=cells,
        weights=weights,
    )


def _descend(graph: Graph, table: str, bases: str, group: Group) -> str:
    """Find the outcome of each tree for the rows that begin at `bases` in the table."""
    n_terms, zero = len(group.cells), graph.constant(np.int32(0))
    is_weighted = n_terms > 1 or (group.weights[:, 1:] != 1).any()
    children, threshold, cells = map(graph.constant, group[1:4])
    weights = graph.constant(group.weights) if is_weighted else ""

    def step(node: str, base: str) -> str:
        split = graph("Max", node, zero)
        splits = graph("Expand", split, [n_terms, 1])
        cell = graph.cast(graph("GatherElements", cells, splits, axis=1), np.int32)
        cell = graph("Reshape", graph("Add", cell, base), [-1])
        value = graph("GatherElements", table, cell)
        if is_weighted:
            weight = graph("GatherElements", weights, splits, axis=1)
            value = graph("Reshape", value, graph("Shape", splits), allowzero=1)
            value = graph("Mul", value, graph.cast(weight, np.float64))
            value = graph("ReduceSum", value, [0], keepdims=0)
        right = graph("Greater", value, graph("GatherElements", threshold, split))
        side = graph("Add", graph("Add", split, split), graph.cast(right, np.int32))
        child = graph("GatherElements", children, side)
        return graph("Add", child, graph("Min", node, zero))

    def turn(index: str, found: str, *moving: str) -> tuple[str, list[Port]]:
        node, base, place = moving
        for _ in range(_LEVELS_PER_TURN):
            node = step(node, base)
        found = graph("ScatterElements", found, place, node)
        rest = graph("Reshape", graph("NonZero", graph("Greater", node, zero)), [-1])
        kept = [graph("GatherElements", part, rest) for part in (node, base, place)]
        return graph("Greater", graph("Size", rest), 0), _vectors(found, *kept)

    shape = graph("Concat", [len(group.roots)], graph("Shape", bases), axis=0)
    node, base = (
        graph("Reshape", graph("Expand", part, shape), [-1])
        for part in (group.roots[:, None], bases)
    )
    place = graph.cast(graph("Range", 0, graph("Size", node), 1), np.int32)
    found = graph.loop("", _vectors(node, node, base, place), turn)[0]
    return graph("Reshape", found, shape, allowzero=1)


def _vectors(*names: str) -> list[Port]:
    return [Port(name, np.int32, [None]) for name in names]
