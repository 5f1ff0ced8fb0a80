"""Growing trees, depth first, straight into their arrays."""

from typing import Any, NamedTuple

import numpy as np

from ..layout import PROJECTION, TreeArrays
from .buffers import as_buffers
from .codes import Coder, learn_from_classes, write_rows
from .cuts import key_range, send_missing
from .impurity import NO_CUT, Judge, impurity
from .jit import kernel, step
from .nodes import Labelled, Node, Sample, divide, open_bag, take_sample
from .record import record_leaf, record_split
from .screen import Scratch
from .spaces import NOT_IN_SPACE, Space, open_space
from .splits import find_split, read_candidate
from .table import Table

PENDING = np.dtype(
    [
        ("start", np.int64),  # of the node's rows, in Growth.nodes
        ("n_rows", np.int64),
        ("first_run", np.int64),
        ("n_runs", np.int64),
        ("weight", np.float64),
        ("depth", np.int64),
        ("link", np.int64),  # its place in the flattened `children`, or -1 for the root
        ("low", np.float64),  # as in Judge
        ("high", np.float64),
    ]
)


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
    coded: np.ndarray  # CODED records, for the categorical columns of the space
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
    half, n_levels = len(growth.weights), len(trees.codes) // len(batch.spaces)
    for tree in range(len(batch.spaces)):
        state[0], index = batch.seeds[tree], batch.spaces[tree]
        rules = batch.rules[index]
        slots = batch.slots[batch.slot_start[index] : batch.slot_start[index + 1]]
        space = open_space(table, slots, rules.n_tries, growth.space, state)
        counts = batch.counts[tree * half :]
        bag, n_weights = open_bag(labelled, counts, growth.weights, nodes)
        weights = growth.weights[:n_weights]
        if batch.learns_codes and len(coder.columns):
            coded = growth.coded[: _list_coded(coder, space, growth.coded)]
            codes = trees.codes[tree * n_levels :]
            learn_from_classes(coder, coded, bag, weights, state, codes)
            write_rows(table, coder, coded, bag.rows)

        root, n_splits, n_leaves, n_pending = trees.split_start[tree], 0, 0, 1
        least_weight = rules.min_leaf_share * bag.weight
        _push(pending[0], bag, 0, 0, 0, -1, 0.0, 1.0)
        while n_pending:
            n_pending -= 1
            item = pending[n_pending]
            start, depth, link = item.start, item.depth, item.link
            rows = nodes.rows[start : start + item.n_rows]
            runs = nodes.runs[item.first_run : item.first_run + item.n_runs]
            node, before = Node(rows, runs, item.weight), 0.0
            if len(runs) > 1:
                before = impurity(node, rules.entropy)
                if link >= 0:
                    trees.gain[link >> 1] -= before * node.weight / bag.weight

            # A node is searched on ever larger samples, until one gives a good split.
            is_whole = len(runs) == 1 or len(rows) < rules.min_split
            is_whole |= depth >= rules.max_depth or node.weight < 2 * least_weight
            is_split, quota = False, rules.sample_rows
            while not (is_whole or is_split):
                sample = take_sample(
                    node, quota, weights, growth.sample, growth.ones, state
                )
                is_whole, quota = len(sample.rows) == len(rows), 8 * quota
                judge = _judge(node, sample, least_weight, item, rules)
                split = find_split(
                    table, space, sample, is_whole, rules, judge, scratch
                )
                slot, (loss, cut, missing_right) = split.slot, split.cut
                evidence = (before - loss) * len(sample.rows) / before
                if loss == NO_CUT or not (is_whole or evidence > rules.evidence):
                    continue

                keys = scratch.keys[max(split.line, 0) :]
                if split.line < 0 or not is_whole:
                    read_candidate(
                        table, slot, split.direction, rows, scratch.places, keys
                    )
                has_missing = slot != PROJECTION and table.slots[slot].has_missing
                if has_missing:
                    lowest, highest, has_missing = key_range(keys, len(rows))
                    if cut < lowest:  # Missing values that are split off go right.
                        cut, missing_right = highest, True
                    send_missing(keys, len(rows), missing_right)
                first = start + half if start < half else start - half
                stop = first + len(rows)
                room = Node(nodes.rows[first:stop], nodes.runs[first:stop], 0.0)
                left, right, lower, upper = divide(node, keys, cut, weights, room)

                # What held for a sample need not hold for all rows.
                is_split = min(len(left.rows), len(right.rows)) >= rules.min_leaf
                is_split &= min(left.weight, right.weight) >= least_weight
                left_low = right_low = item.low
                left_high = right_high = item.high
                if is_split and rules.monotonic:
                    a, b = _second_share(left), _second_share(right)
                    trend = 0 if slot == PROJECTION else table.slots[slot].trend
                    is_split = item.low <= min(a, b) and max(a, b) <= item.high
                    is_split &= (b - a) * trend >= 0
                    if trend > 0:
                        left_high = right_low = (a + b) / 2
                    elif trend < 0:
                        left_low = right_high = (a + b) / 2
                if is_split:
                    index = root + n_splits
                    record_split(table, split, lower, upper, trees, index)
                    if not has_missing:  # They will follow the side with more rows.
                        missing_right = len(right.rows) > len(left.rows)
                    trees.missing_right[index] = missing_right
                    trees.gain[index] = before * node.weight / bag.weight
                    middle, run = first + len(left.rows), stop - len(right.runs)
                    _push(
                        item,
                        right,
                        middle,
                        run,
                        depth + 1,
                        2 * index + 1,
                        right_low,
                        right_high,
                    )
                    item = pending[n_pending + 1]
                    _push(
                        item,
                        left,
                        first,
                        first,
                        depth + 1,
                        2 * index,
                        left_low,
                        left_high,
                    )

            if link >= 0:
                trees.children[link] = n_splits if is_split else ~n_leaves
            if is_split:
                n_splits, n_pending = n_splits + 1, n_pending + 2
            else:
                record_leaf(node, trees, root + tree + n_leaves)
                n_leaves += 1
        trees.split_start[tree + 1] = root + n_splits


@step
def _list_coded(coder: Coder, space: Space, coded: np.ndarray) -> int:
    """List the categorical columns of a space, and return their number."""
    count = 0
    for j in range(len(coder.columns)):
        coded[count] = coder.columns[j]
        count += space.rank[coder.columns[j].slot] != NOT_IN_SPACE
    return count


@step
def _push(
    item: Any,
    node: Node,
    start: int,
    first_run: int,
    depth: int,
    link: int,
    low: float,
    high: float,
) -> None:
    item.start, item.n_rows, item.weight = start, len(node.rows), node.weight
    item.first_run, item.n_runs = first_run, len(node.runs)
    item.depth, item.link, item.low, item.high = depth, link, low, high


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


@step
def _second_share(node: Node) -> float:
    """Return the second class's share of a node's weight."""
    weight = 0.0
    for c in range(len(node.runs)):
        weight += node.runs[c].weight * (node.runs[c].label == 1)
    return weight / node.weight
