"""Sending many dense rows down one tree at a time.

The tree is first packed so that a step needs no branch: the children of split ``s``
are the nodes ``2 * s + 1`` and ``2 * s + 2``, and a leaf leads to itself. Then a
hundred rows or so take turns to make a few steps, so that their loads overlap.
"""

from typing import NamedTuple

import numpy as np

from ..layout import TreeArrays
from .buffers import as_buffers
from .jit import kernel, step
from .lanes import WIDTH, load, prefetch, store, totals
from .scores import level_index, score, term_range

N_MOVING = 128  # rows on their way down at once
NODE = np.dtype(
    [("threshold", np.int64), ("cell", np.uint32), ("left", np.uint32)], align=True
)
_STEPS_AT_ONCE = 4
_CELLS_AHEAD = 48  # of a row that are fetched as it starts, eight to a cache line
_LOWEST, _HIGHEST = -(2**63) + 1, 2**63 - 1


class Block(NamedTuple):
    """Some rows and one tree, in packed form.

    A row's line of `cells` has its categorical columns, then its numeric ones with
    missing values least, then those that have any again with them greatest, and a
    zero. Its line of `scores` has the first two of these parts.
    """

    cell_of: np.ndarray  # int64 (n_features, 2), if missing values go left and right
    n_coded: int
    n_cells: int
    width: int  # of a line of scores, in whole vectors
    cells: np.ndarray  # int64 (n_rows, n_cells)
    scores: np.ndarray  # int16 (n_rows, width)
    levels: np.ndarray  # uint32 (n_rows, n_coded), places in a row of codes
    nodes: np.ndarray  # NODE records (2 * n_splits + 1,)
    node_of: np.ndarray  # uint32 (n_splits + 1,), the node of each split
    direction_of: np.ndarray  # uint32 for each node; 0 unless it is oblique
    directions: np.ndarray  # int16 (n_splits + 1, width); empty to read terms instead
    rows: np.ndarray  # uint32 (n_rows + 1,)
    moving: np.ndarray  # uint32 (N_MOVING,), the rows on their way
    lines: np.ndarray  # uint32 (N_MOVING,), where their cells begin
    places: np.ndarray  # uint32 (N_MOVING,), their nodes
    projections: np.ndarray  # int32 (N_MOVING,)
    products: np.ndarray  # int32 (N_MOVING, WIDTH)


@kernel
def descend_block(
    trees: TreeArrays, X: np.ndarray, first: int, block: Block, leaves: np.ndarray
) -> None:
    """Replace each ``leaves[t, i]`` that is zero by row i's leaf in tree ``first + t``.

    The call in which `first` is zero packs the rows for the later ones.
    """
    (n_trees, n_rows), n_levels = leaves.shape, trees.codes.shape[1]
    trees, X, block, leaves = as_buffers((trees, X, block, leaves))
    if first == 0:
        _pack_rows(trees, X, n_rows, block)
    for tree in range(first, first + n_trees):
        root, stop = trees.split_start[tree], trees.split_start[tree + 1]
        own, n_asked = leaves[(tree - first) * n_rows :], 0
        for row in range(n_rows * (stop > root)):
            block.rows[n_asked] = row
            n_asked += own[row] == 0
        if n_asked:
            is_oblique = _pack_tree(trees, root, stop, block)
            rows, codes = block.rows[:n_asked], trees.codes[tree * n_levels :]
            _descend(trees, root, codes, is_oblique, rows, block, own)
            for i in range(n_asked):
                own[rows[i]] = ~trees.children[2 * root + own[rows[i]] - 1]


@step
def _pack_rows(trees: TreeArrays, X: np.ndarray, n_rows: int, block: Block) -> None:
    n_features = len(trees.centre)
    for row in range(n_rows):
        cells = block.cells[row * block.n_cells :]
        cells[block.n_cells - 1] = 0
        for column in range(n_features):
            value, cell = X[row * n_features + column], block.cell_of[2 * column]
            if cell < block.n_coded:
                start, stop = trees.level_start[column], trees.level_start[column + 1]
                block.levels[row * block.n_coded + cell] = level_index(
                    value, start, stop
                )
            else:
                cells[cell] = _cell(value) if value == value else _LOWEST
                last = block.cell_of[2 * column + 1]
                cells[last] = _cell(value) if value == value else _HIGHEST
                centre, scale = trees.centre[column], trees.scale[column]
                block.scores[row * block.width + cell] = score(value, centre, scale)


@step
def _pack_tree(trees: TreeArrays, root: int, stop: int, block: Block) -> bool:
    """Make all nodes leaves, then fill in the splits. Tell if any is oblique."""
    n_oblique, unused = 0, stop - root
    block.node_of[0] = 0
    for split in range(stop - root):
        for side in range(2):
            place, child = (
                2 * split + 1 + side,
                trees.children[2 * (root + split) + side],
            )
            node, block.direction_of[place] = block.nodes[place], 0
            node.threshold, node.cell, node.left = _HIGHEST, block.n_cells - 1, place
            block.node_of[child if child >= 0 else unused] = place
    for split in range(root, stop):
        place, column = block.node_of[split - root], trees.column[split]
        node, block.direction_of[place] = block.nodes[place], 0
        node.left = 2 * (split - root) + 1
        if column >= 0:
            node.cell = block.cell_of[2 * column + trees.missing_right[split]]
            node.threshold = _cell(trees.threshold[split])
            continue
        node.threshold = np.floor(min(max(trees.threshold[split], -1e18), 1e18))
        first, last = term_range(trees, split)
        if last - first == 1 and trees.term_weight[first] == 1:
            node.cell = block.cell_of[2 * trees.term_column[first]]
            if node.cell < block.n_coded:
                continue
        n_oblique, node.cell = n_oblique + 1, block.n_cells - 1
        block.direction_of[place] = n_oblique
        if len(block.directions):
            weights = block.directions[n_oblique * block.width :]
            for cell in range(0, block.width, WIDTH):
                store(weights, cell, 0)
            for term in range(first, last):
                cell = block.cell_of[2 * trees.term_column[term]]
                weights[cell] += trees.term_weight[term]
    return n_oblique > 0


@step
def _descend(
    trees: TreeArrays,
    root: int,
    codes: np.ndarray,
    is_oblique: bool,
    rows: np.ndarray,
    block: Block,
    reached: np.ndarray,
) -> None:
    """Keep N_MOVING rows going until all have arrived, and note their last nodes."""
    nodes, n_coded, projections = block.nodes, block.n_coded, block.projections
    moving, lines, places = block.moving, block.lines, block.places
    for i in range(0, N_MOVING, WIDTH):  # Spare places make harmless steps too.
        store(places, i, 0)
        store(lines, i, 0)
    n_moving = n_started = 0
    while n_moving or n_started < len(rows):
        n_new = min(N_MOVING - n_moving, len(rows) - n_started)
        for i in range(n_new):
            row = moving[n_moving + i] = rows[n_started + i]
            places[n_moving + i], lines[n_moving + i] = 0, row * block.n_cells
            for cell in range(0, min(block.n_cells, _CELLS_AHEAD), 8):
                prefetch(block.cells, row * block.n_cells + cell)
        for i in range(n_started, n_started + n_new if n_coded else 0):
            levels, cells = (
                block.levels[rows[i] * n_coded :],
                block.cells[rows[i] * block.n_cells :],
            )
            scores = block.scores[rows[i] * block.width :]
            if is_oblique:
                for cell in range(n_coded):
                    cells[cell] = scores[cell] = codes[levels[cell]]
            else:
                for cell in range(n_coded):
                    cells[cell] = codes[levels[cell]]
        n_moving, n_started = n_moving + n_new, n_started + n_new

        # Short loops with little work for each row let the processor run far ahead.
        for _ in range(_STEPS_AT_ONCE - is_oblique):
            if is_oblique:
                _project(trees, root, n_moving, block)
                for i in range(0, n_moving, 2):
                    _advance(nodes, block.cells, lines, places, i, projections[i])
                    _advance(
                        nodes, block.cells, lines, places, i + 1, projections[i + 1]
                    )
            else:
                for i in range(0, n_moving, 4):
                    _advance(nodes, block.cells, lines, places, i, 0)
                    _advance(nodes, block.cells, lines, places, i + 1, 0)
                    _advance(nodes, block.cells, lines, places, i + 2, 0)
                    _advance(nodes, block.cells, lines, places, i + 3, 0)

        n_before, n_moving = n_moving, 0
        for i in range(n_before):
            row, place = moving[i], places[i]
            moving[n_moving], lines[n_moving] = row, lines[i]
            places[n_moving] = reached[row] = place
            n_moving += nodes[place].left != place


@step
def _advance(
    nodes: np.ndarray,
    cells: np.ndarray,
    lines: np.ndarray,
    places: np.ndarray,
    i: int,
    projection: int,
) -> None:
    node = nodes[places[i]]
    places[i] = node.left + (cells[lines[i] + node.cell] + projection > node.threshold)


@step
def _project(trees: TreeArrays, root: int, n_moving: int, block: Block) -> None:
    """Write each moving row's projection, which is zero unless its node is oblique."""
    width, products = block.width, block.products
    if len(block.directions) == 0:
        for i in range(n_moving):
            place, projection = block.places[i], 0
            if block.direction_of[place]:
                scores = block.scores[block.moving[i] * width :]
                first, last = term_range(trees, root + (block.nodes[place].left >> 1))
                for term in range(first, last):
                    cell = block.cell_of[2 * trees.term_column[term]]
                    projection += trees.term_weight[term] * scores[cell]
            block.projections[i] = projection
        return
    for cell in range(0, width, WIDTH):
        directions, scores = block.directions[cell:], block.scores[cell:]
        for i in range(n_moving):
            weights = load(directions, block.direction_of[block.places[i]] * width)
            sums = weights * load(scores, block.moving[i] * width)
            store(
                products, i * WIDTH, sums + load(products, i * WIDTH) if cell else sums
            )
    for i in range(0, n_moving, WIDTH):
        store(block.projections, i, totals(products, i * WIDTH))


@step
def _cell(value: float) -> int:
    """Map numbers to integers in the same order, above _LOWEST and below _HIGHEST."""
    bits = int(np.float64(value + 0.0).view(np.int64))
    return bits ^ ((bits >> 63) & _HIGHEST)
