"""Growing trees, depth first, straight into packed arrays."""

from typing import Any, NamedTuple

import numpy as np

from ..layout import PROJECTION, TreeArrays
from .codes import code_levels
from .cuts import MISSING_KEY
from .jit import kernel, outline, step
from .nodes import (
    CODE_TO_KEY,
    Node,
    divide,
    is_categorical,
    neighbours,
    node_purity,
    open_node,
    total_weight,
)
from .oblique import PROJECTION_TO_KEY
from .splits import Split, Workspace, find_split


class Training(NamedTuple):
    """The labelled rows, and the spaces that trees may be grown in."""

    order: np.ndarray  # uint32 (n_rows,), the rows in order of class
    labels: np.ndarray  # uint16 (n_rows,)
    weights: np.ndarray  # int64 (n_rows,)
    rules: np.ndarray  # records (n_spaces,)
    feature_start: np.ndarray  # int64 (n_spaces + 1,)
    features: np.ndarray  # int64


class Growth(NamedTuple):
    """Scratch for one tree at a time."""

    bag: Node
    features: np.ndarray  # int64 (n_features,)
    pending: np.ndarray  # int64 (n_rows, 5): start, stop, depth, link, n_constant
    targets: np.ndarray  # float64 (n_rows,), for learn_codes
    level_sums: np.ndarray  # float64, for learn_codes


@kernel
def grow_trees(
    training: Training,
    spaces: np.ndarray,
    bags: np.ndarray,
    seeds: np.ndarray,
    work: Workspace,
    growth: Growth,
    trees: TreeArrays,
) -> None:
    """Grow tree ``t`` in ``spaces[t]`` on the rows counted in ``bags[t]``."""
    columns, bag = work.table.columns, growth.bag
    for tree in range(len(spaces)):
        work.state[0] = seeds[tree]
        n_rows = _fill_bag(training, bags[tree], bag)
        width = _copy_features(training, spaces[tree], growth.features)
        features = growth.features[:width]
        code_levels(
            columns.keys,
            columns.cell_start,
            columns.row_step,
            columns.level_start,
            features,
            bag.rows[:n_rows],
            bag.labels[:n_rows],
            bag.weights[:n_rows],
            work.state,
            growth.targets,
            growth.level_sums,
            work.table.codes,
            trees.codes[tree],
        )
        rules = training.rules[spaces[tree]]
        _grow_tree(training, n_rows, features, rules, work, growth, trees, tree)


@step
def _fill_bag(training: Training, counts: np.ndarray, bag: Node) -> int:
    n_rows = 0
    for row in training.order:
        bag.rows[n_rows] = row
        bag.labels[n_rows] = training.labels[row]
        bag.weights[n_rows] = training.weights[row] * counts[row]
        n_rows += counts[row] > 0
    return n_rows


@step
def _copy_features(training: Training, space: int, room: np.ndarray) -> int:
    start, stop = training.feature_start[space], training.feature_start[space + 1]
    for i in range(stop - start):
        room[i] = training.features[start + i]
    return stop - start


@outline
def _grow_tree(
    training: Training,
    n_rows: int,
    features: np.ndarray,
    rules: Any,
    work: Workspace,
    growth: Growth,
    trees: TreeArrays,
    tree: int,
) -> None:
    root, n_splits, n_leaves, bag_weight = trees.split_start[tree], 0, 0, 0
    pending, n_pending = growth.pending, 1
    _push(pending[0], 0, n_rows, 0, -1, 0)
    while n_pending:
        n_pending -= 1
        start, stop, depth, link, n_constant = _pop(pending[n_pending])
        node = open_node(growth.bag, start, stop)
        bag_weight = bag_weight or total_weight(node)
        is_split = _may_split(node, depth, rules)
        if is_split:
            split = find_split(work, node, features, n_constant, rules)
            is_split = split.cut.score > -np.inf
        if link >= 0:
            trees.children[root + link // 2, link % 2] = (
                n_splits if is_split else ~n_leaves
            )
        if not is_split:
            _write_leaf(training, node, trees, root + tree + n_leaves)
            n_leaves += 1
            continue
        n_left = _write_split(work, node, split, trees, root + n_splits)
        gain = split.cut.score - node_purity(node, rules.entropy)
        trees.gain[root + n_splits] = max(gain, 0.0) / bag_weight
        middle, link, known = start + n_left, 2 * n_splits, split.n_constant
        _push(pending[n_pending], middle, stop, depth + 1, link + 1, known)
        _push(pending[n_pending + 1], start, middle, depth + 1, link, known)
        n_pending += 2
        n_splits += 1
    trees.split_start[tree + 1] = root + n_splits


@step
def _push(
    slot: np.ndarray, start: int, stop: int, depth: int, link: int, n_constant: int
) -> None:
    slot[0], slot[1], slot[2], slot[3], slot[4] = start, stop, depth, link, n_constant


@step
def _pop(slot: np.ndarray) -> tuple[int, int, int, int, int]:
    return slot[0], slot[1], slot[2], slot[3], slot[4]


@step
def _may_split(node: Node, depth: int, rules: Any) -> bool:
    is_mixed = len(node.totals) > 1
    return is_mixed and len(node.rows) >= rules.min_split and depth < rules.max_depth


@step
def _write_leaf(training: Training, node: Node, trees: TreeArrays, leaf: int) -> None:
    entry = trees.entry_start[leaf]
    for label in range(len(node.totals)):
        row = node.rows[node.class_start[label]]
        trees.entry_class[entry + label] = training.labels[row]
        trees.entry_weight[entry + label] = node.totals[label]
    trees.entry_start[leaf + 1] = entry + len(node.totals)


@step
def _write_split(
    work: Workspace, node: Node, split: Split, trees: TreeArrays, index: int
) -> int:
    """Record the split and divide the node's rows. Return how many go left."""
    table, direction, column = work.table, work.direction, split.column
    keys, n_terms = work.keys[split.slot, : len(node.rows)], 0
    lower, upper, has_missing = neighbours(keys, split.cut)
    threshold = float((lower + upper) // 2)
    if column == PROJECTION:
        n_terms, threshold = split.n_terms, threshold - PROJECTION_TO_KEY
    elif is_categorical(table, column):
        direction.columns[0], direction.weights[0], column = column, 1, PROJECTION
        n_terms, threshold = 1, threshold - CODE_TO_KEY
    elif upper == MISSING_KEY:
        threshold = np.inf
    else:
        values, start = table.columns.values, table.columns.value_start[column]
        threshold = midpoint(values[start + lower], values[start + upper])
    first = np.int64(trees.term_start[index])
    for term in range(n_terms):
        trees.term_column[first + term] = direction.columns[term]
        trees.term_weight[first + term] = direction.weights[term]
    trees.term_start[index + 1] = first + n_terms
    trees.column[index], trees.threshold[index] = column, threshold
    n_left = divide(node, keys, split.cut, work.room)
    is_right_larger = 2 * n_left < len(keys)  # for a value that was never missing here
    trees.missing_right[index] = (
        split.cut.missing_right if has_missing else is_right_larger
    )
    return n_left


@step
def midpoint(lower: float, upper: float) -> float:
    """Return a threshold that separates two values, even if they are adjacent."""
    middle = lower / 2 + upper / 2
    return middle if lower <= middle < upper else lower
