"""Growing trees, depth first, straight into their arrays."""

from typing import Any, NamedTuple

import numpy as np

from ..layout import TreeArrays
from .buffers import as_buffers
from .children import are_allowed, make_children, node_of, push, push_children
from .codes import Coder, learn_from_classes, write_rows
from .impurity import NO_CUT, Judge, impurity
from .jit import kernel, step
from .nodes import Labelled, Node, Sample, open_bag, take_sample
from .record import clip_leaf, record_leaf, record_split
from .screen import Scratch
from .spaces import Space, open_space
from .splits import find_split
from .table import Table


class Batch(NamedTuple):
    """The trees to grow. Tree ``t`` has the rules and columns of ``spaces[t]``."""

    spaces: np.ndarray  # int64 (n_trees,)
    counts: np.ndarray  # int32 (n_trees, n_rows), the times that a row is in the bag
    seeds: np.ndarray  # uint64 (n_trees,)
    rules: np.ndarray  # RULES records (n_spaces,)
    slot_start: np.ndarray  # int64 (n_spaces + 1,), into the next
    slots: np.ndarray  # int64
    learns_codes: bool  # if not, the table's codes are used as they are


class Growth(NamedTuple):
    """Room for one tree at a time."""

    nodes: Node  # two halves; a node's children take its place in the other half
    pending: np.ndarray  # PENDING records (n_rows + 1,)
    weights: np.ndarray  # float64 (n_rows,)
    ones: np.ndarray  # int32 (n_rows,)
    space: Space
    sample: Sample


@kernel
def grow_trees(
    table: Table,
    coder: Coder,
    labelled: Labelled,
    batch: Batch,
    growth: Growth,
    scratch: Scratch,
    trees: TreeArrays,
) -> None:
    """Grow a batch of trees. No bag may be empty, and gains are left unclipped."""
    own = as_buffers((table, coder, labelled, batch, growth, scratch, trees))
    table, coder, labelled, batch, growth, scratch, trees = own
    nodes, pending, state = growth.nodes, growth.pending, scratch.state
    n_levels = len(trees.codes) // len(batch.spaces)
    for tree in range(len(batch.spaces)):
        state[0], number = batch.seeds[tree], batch.spaces[tree]
        rules, counts = batch.rules[number], batch.counts[tree * len(growth.ones) :]
        slots = batch.slots[batch.slot_start[number] : batch.slot_start[number + 1]]
        space = open_space(table, slots, rules, growth.space, state)
        bag, weights = open_bag(labelled, counts, growth.weights, nodes)
        if batch.learns_codes and len(coder.slots):
            # Codes draw on a stream of their own, so that an unused category changes
            # no split.
            for_splits = state[0]
            state[0] = ~for_splits
            learn_from_classes(
                coder, bag, weights, state, trees.codes[tree * n_levels :]
            )
            state[0] = for_splits
            write_rows(table, coder, bag.rows)

        root = index = trees.split_start[tree]
        n_leaves, n_pending, least_weight = 0, 1, rules.min_leaf_share * bag.weight
        push(pending[0], bag, 0, 0, 0, -1, (0.0, 1.0))
        while n_pending:
            n_pending -= 1
            item = pending[n_pending]
            node, link = node_of(item, nodes), item.link
            before = impurity(node, rules.entropy) if len(node.runs) > 1 else 0.0
            weighted_impurity = before * node.weight / bag.weight

            # A node is searched on ever larger samples, until one gives a good split.
            is_last = not _may_split(node, item.depth, least_weight, rules)
            is_split, quota = False, rules.sample_rows
            while not (is_last or is_split):
                sample = take_sample(
                    node, quota, weights, growth.sample, growth.ones, state
                )
                is_last, quota = len(sample.rows) == len(node.rows), 8 * quota
                judge = _judge(node, sample, least_weight, item, rules)
                split = find_split(
                    table, space, sample, is_last, before, rules, judge, scratch
                )
                evidence = (before - split.cut.loss) * len(sample.rows)
                if split.cut.loss < NO_CUT and (
                    is_last or evidence > rules.evidence * before
                ):
                    children = make_children(
                        table, item, split, weights, nodes, scratch
                    )
                    is_split = are_allowed(children, item, least_weight, rules)
                    if is_split:
                        record_split(table, split, children, trees, index)
                        push_children(pending[n_pending:], children, index)

            if link >= 0:
                trees.children[link] = index - root if is_split else ~n_leaves
                trees.gain[link >> 1] -= weighted_impurity
            if is_split:
                trees.gain[index] = weighted_impurity
                index, n_pending = index + 1, n_pending + 2
            else:
                record_leaf(node, trees, root + tree + n_leaves)
                if rules.monotonic:
                    clip_leaf(node, item.low, item.high, trees, root + tree + n_leaves)
                n_leaves += 1
        trees.split_start[tree + 1] = index


@step
def _may_split(node: Node, depth: int, least_weight: float, rules: Any) -> bool:
    is_large = len(node.rows) >= rules.min_split and node.weight >= 2 * least_weight
    return len(node.runs) > 1 and is_large and depth < rules.max_depth


@step
def _judge(
    node: Node, sample: Sample, least_weight: float, item: Any, rules: Any
) -> Judge:
    """Translate the limits on a node's children to its sample."""
    least_rows = rules.min_leaf
    if len(sample.rows) < len(node.rows):
        least_rows = max(least_rows * len(sample.rows) // len(node.rows), 1)
    # The slack keeps rounding from refusing a side of exactly the least weight.
    least_share = least_weight / node.weight * (1 - 1e-6)
    second_class = int(node.runs[1].label == 1) if rules.monotonic else -1
    return Judge(
        rules.entropy, least_rows, least_share, second_class, item.low, item.high
    )
