"""Sending the rows of the training table down a tree that was grown on it."""

import numpy as np

from ..layout import PROJECTION, TreeArrays
from .buffers import as_buffers
from .jit import kernel, step
from .lanes import WIDTH, load, store, total
from .scores import term_range
from .table import LAST_KEY, Table, last_at_most, read_keys

WAITING = np.dtype([("child", np.int64), ("start", np.int64), ("stop", np.int64)])


@kernel
def find_leaves(
    table: Table,
    slot_of: np.ndarray,
    tree: TreeArrays,
    rows: np.ndarray,
    keys: np.ndarray,
    places: np.ndarray,
    waiting: np.ndarray,
    leaves: np.ndarray,
) -> None:
    """Write the leaf of every row, reading categories by the table's present codes.

    `slot_of` gives each column's slot. The other arrays are scratch: `rows` has two
    halves, as when growing, and `keys` has room for two more vectors.
    """
    own = as_buffers((table, slot_of, tree, rows, keys, places, waiting, leaves))
    table, slot_of, tree, rows, keys, places, waiting, leaves = own
    half, n_waiting = len(leaves), 1
    for row in range(half):
        rows[row] = row
    waiting[0].child = 0 if len(tree.column) else ~0
    waiting[0].start, waiting[0].stop = 0, half
    while n_waiting:
        n_waiting -= 1
        item = waiting[n_waiting]
        split, start, reached = item.child, item.start, rows[item.start : item.stop]
        if split < 0:
            for i in range(len(reached)):
                leaves[reached[i]] = ~split
            continue

        if tree.column[split] == PROJECTION:
            _project(table, slot_of, tree, split, reached, keys)
            cut, bits = int(tree.threshold[split]), -1
        else:
            slot = slot_of[tree.column[split]]
            read_keys(table, slot, reached, places, keys)
            column = table.slots[slot]
            values = table.values[column.value_start : column.value_stop]
            cut = last_at_most(values, tree.threshold[split])
            bits = LAST_KEY if tree.missing_right[split] else -1

        first = left = start + half if start < half else start - half
        right = first + len(reached)
        for i in range(len(reached)):
            rows[left] = rows[right - 1] = reached[i]
            goes_right = (keys[i] & bits) > cut
            left, right = left + (not goes_right), right - goes_right
        edges = (first, left, first + len(reached))
        for side in range(2):
            item = waiting[n_waiting]
            item.child = tree.children[2 * split + side]
            item.start, item.stop = edges[side], edges[side + 1]
            n_waiting += item.start < item.stop


@step
def _project(
    table: Table,
    slot_of: np.ndarray,
    tree: TreeArrays,
    split: int,
    rows: np.ndarray,
    keys: np.ndarray,
) -> None:
    """Write the rows' projections, whose terms lie in at most two groups."""
    start, stop = term_range(tree, split)
    slot = slot_of[tree.term_column[start]]
    if stop - start == 1:
        weight = tree.term_weight[start]
        for i in range(len(rows)):
            keys[i] = weight * table.scores[rows[i] * table.width + slot]
        return
    first = second = slot - slot % WIDTH
    store(keys, 0, 0)
    store(keys, WIDTH, 0)
    for term in range(start, stop):
        slot = slot_of[tree.term_column[term]]
        group = slot - slot % WIDTH
        second = second if group == first else group
        keys[WIDTH * (group != first) + slot - group] = tree.term_weight[term]
    in_first, in_second = load(keys, 0), load(keys, WIDTH)
    for i in range(len(rows)):
        cell = rows[i] * table.width
        products = load(table.scores, cell + first) * in_first
        keys[i] = total(products + load(table.scores, cell + second) * in_second)
